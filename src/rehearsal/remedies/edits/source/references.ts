/**
 * Finds every reference to a resource or data source and to its attributes. The engine's errors would not show them all,
 * since `lookup` and `try` hide a missing attribute. Nothing is evaluated. Objects are followed through indexes, splats,
 * `for`, locals, `each`, iterators, module variables and outputs, and functions that only pass their arguments on.
 */
import type { Node } from "web-tree-sitter";
import {
  type HclFile,
  type Holder,
  holderOf,
  type Member,
  membersAt,
  parseHcl,
  type Range,
  textAt,
} from "../../../../hcl/index.js";
import { depthOf, type FieldPath, fieldAt, fieldsOf } from "../evidence/fields.js";
import { type Declaration, type SourceModule, schemaFor } from "./declarations.js";

/** One name in an expression that refers to a declaration's attribute or, with an empty path, to the declaration itself. */
export interface Reference {
  readonly target: Declaration;
  readonly path: FieldPath;
  readonly file: HclFile;
  /** Where the attribute's name is written, or for an empty path the type's name. */
  readonly nameAt: Range;
  /** `step` is `.name`, `key` is a quoted name in an index or in `lookup`, and `ignored` is a name in `ignore_changes`. */
  readonly form: "step" | "key" | "ignored";
  /** The whole entry of `ignore_changes`. */
  readonly entry?: Range | undefined;
  /** The step that is written right after the name. `first` is the index 0. */
  readonly next?: (Range & { readonly kind: "first" | "index" | "splat" | "name" }) | undefined;
  readonly isInSplat: boolean;
  /** Whether the same name is also looked up in objects of another type, for which it must not change. */
  readonly isShared: boolean;
  /** The path at which the whole expression ends: `a.b` for the name `a` in `x.a[0].b`. */
  whole: FieldPath;
}

/**
 * What an expression may stand for: the objects at a path of a declaration, a called module, or the iterator of a
 * `for_each`. `depth` is the number of collections around it.
 */
type Referent = { readonly depth: number } & (
  | { readonly target: Declaration; readonly path: FieldPath; readonly references: readonly Reference[] }
  | { readonly called: SourceModule }
  | { readonly over: readonly Referent[] }
);

/** Where an expression is. `names` are the local names in force, and `shift` turns offsets of its syntax tree into those of the file. */
interface Scope {
  readonly module: SourceModule;
  readonly file: HclFile;
  readonly shift: number;
  readonly names: ReadonlyMap<string, readonly Referent[]>;
}

const partsOf = (node: Node | undefined): Node[] =>
  (node?.namedChildren ?? []).filter(({ type }) => type !== "comment");
const rangeOf = ({ shift }: Scope, node: Node): Range => ({
  start: node.startIndex + shift,
  end: node.endIndex + shift,
});
const textOf = (scope: Scope, node: Node | undefined): string =>
  node ? textAt(scope.file, rangeOf(scope, node)) : "";
const deeper = (referents: readonly Referent[], by: number): Referent[] =>
  referents.flatMap((referent) =>
    referent.depth + by < 0 ? [] : { ...referent, depth: referent.depth + by },
  );
const naming = (scope: Scope, name: string, referents: readonly Referent[]): Scope => ({
  ...scope,
  names: new Map(scope.names).set(name, referents),
});
const repeats = ({ members }: Holder): number =>
  Number(members.some(({ name }) => name === "count" || name === "for_each"));
const whole = (target: Declaration, depth: number): Referent => ({ target, path: [], references: [], depth });

/** Stands for a value that does not come from this provider. */
const FOREIGN: Referent = { over: [], depth: Number.POSITIVE_INFINITY };

/** The referents of several alternatives, as in a conditional. An alternative that is null or empty has no attributes, and is left out. */
const eitherOf = (
  branches: readonly (readonly [text: string, referents: readonly Referent[]])[],
): Referent[] =>
  branches.flatMap(([text, referents]) =>
    referents.length > 0 || /^(null|\[\s*\]|\{\s*\}|"")$/.test(text) ? referents : FOREIGN,
  );

const STEPS = new Set(["get_attr", "index", "splat"]);
/** Functions that return one element of their first argument. */
const PICKING = new Set(["one", "element"]);
/** Functions that return their arguments, or collections of the same elements. */
const PASSING = new Set(
  "try coalesce coalescelist concat merge values tolist toset tomap slice reverse distinct sensitive nonsensitive".split(
    " ",
  ),
);

/** Parses a string of a JSON file as an expression, keeping its offsets. It is a template, unless `bare` as in `depends_on`. */
function jsonExpression(raw: string, bare: boolean): Node | undefined {
  let opens = false;
  const inner = raw
    .slice(1, -1)
    .replace(/[$%]\{(?:[^{}]|\{[^{}]*\})*\}/g, (code) => code.replace(/\\./g, unescaped));
  function unescaped(escaped: string): string {
    if (escaped !== '\\"') return "  ";
    opens = !opens;
    return opens ? ' "' : '" ';
  }
  const file = parseHcl(bare ? `x= ${inner.replace(/\\./g, unescaped)}` : `x="${inner}"`, "string.tf");
  return file.hasError ? undefined : file.node.descendantsOfType("expression")[0];
}

export function findReferences(modules: readonly SourceModule[]): Reference[] {
  const references = new Map<string, Reference>();
  const named = new Map<SourceModule, Map<string, (() => Referent[])[]>>(
    modules.map((module) => [module, new Map()]),
  );

  /** Adds a definition of `local.x`, `var.x` or `output.x` in a module. It is followed at most once, which also ends cycles. */
  function define(
    module: SourceModule | undefined,
    name: string,
    follow: () => Referent[],
  ): () => Referent[] {
    let referents: Referent[] | undefined;
    const once = (): Referent[] => {
      if (!referents) {
        referents = [];
        referents = follow();
      }
      return referents;
    };
    const all = module && named.get(module);
    all?.set(name, [...(all.get(name) ?? []), once]);
    return once;
  }
  const lookUp = (module: SourceModule, name: string): Referent[] =>
    (named.get(module)?.get(name) ?? []).flatMap((source) => eitherOf([["", source()]]));

  function note(reference: Reference): Reference {
    const key = `${reference.file.path}:${reference.nameAt.start}`;
    // A file that is in several modules is visited for each, and a name may mean something else in each.
    const earlier = references.get(key);
    const isShared =
      reference.isShared ||
      Boolean(earlier && (earlier.isShared || earlier.target.type !== reference.target.type));
    references.set(key, { ...reference, isShared });
    return references.get(key) as Reference;
  }

  type Place = Pick<Reference, "nameAt" | "form" | "next" | "isInSplat" | "entry">;

  /** Looks a name up in each referent, and notes a reference where that is an attribute of a declaration. */
  function member(scope: Scope, referents: readonly Referent[], place: Place): Referent[] {
    const name = textAt(scope.file, place.nameAt);
    const kinds = new Set(
      referents.map((referent) =>
        "target" in referent ? `${referent.target.mode}.${referent.target.type}.${referent.path}` : "",
      ),
    );
    return referents.flatMap((referent): Referent[] => {
      if (referent.depth > 0) return deeper([referent], -1);
      if ("over" in referent) return name === "value" ? deeper(referent.over, -1) : [];
      if ("called" in referent) return lookUp(referent.called, `output.${name}`);
      const { target } = referent;
      const path = [...referent.path, name];
      const before = schemaFor(target.schemas.before, target.mode, target.type);
      const field = fieldAt(before && fieldsOf(before.block), path);
      if (!field) return [];
      const reference = note({
        ...place,
        target,
        path,
        whole: path,
        file: scope.file,
        isShared: kinds.size > 1,
      });
      for (const earlier of referent.references) earlier.whole = path;
      return [{ target, path, references: [...referent.references, reference], depth: depthOf(field.type) }];
    });
  }

  /** Where a string literal's text is, if the node is one. */
  function keyIn(scope: Scope, node: Node | undefined): Range | undefined {
    const { start, end } = node ? rangeOf(scope, node) : { start: 0, end: 0 };
    const [, lead, name] = /^(\\?"|\s?")([\w-]+)\\?"?\s?$/.exec(scope.file.text.slice(start, end)) ?? [];
    return lead && name ? { start: start + lead.length, end: start + lead.length + name.length } : undefined;
  }

  function nextOf(scope: Scope, node: Node | undefined): Reference["next"] {
    if (!node) return undefined;
    const isFirst = /^(\[\s*0\s*\]|\.0)$/.test(textOf(scope, node));
    const kind = isFirst ? "first" : node.type === "get_attr" ? "name" : (node.type as "index" | "splat");
    return { ...rangeOf(scope, node), kind };
  }

  /** Applies the steps of a traversal: attributes, indexes and splats. */
  function follow(
    scope: Scope,
    start: readonly Referent[],
    steps: readonly Node[],
    more: Partial<Place> = {},
  ): Referent[] {
    return steps.reduce<Referent[]>(
      (referents, step, index) => {
        const place = {
          form: "step",
          next: nextOf(scope, steps[index + 1]),
          isInSplat: false,
          ...more,
        } as const;
        const inner = partsOf(step)[0];
        if (step.type === "get_attr" && inner)
          return member(scope, referents, { ...place, nameAt: rangeOf(scope, inner) });
        if (step.type === "splat") {
          const each = referents.map((referent) => ({ ...referent, depth: Math.max(referent.depth - 1, 0) }));
          return deeper(follow(scope, each, partsOf(inner), { isInSplat: true }), 1);
        }
        const key = partsOf(inner)[0];
        if (key) visit(scope, key);
        const nameAt = keyIn(scope, key);
        return nameAt ? member(scope, referents, { ...place, form: "key", nameAt }) : deeper(referents, -1);
      },
      [...start],
    );
  }

  function traversal(scope: Scope, root: Node, steps: readonly Node[]): Referent[] {
    const name = textOf(scope, root);
    const bound = scope.names.get(name);
    if (root.type !== "variable_expr" || bound) return follow(scope, bound ?? visit(scope, root), steps);
    const count = name === "data" ? 2 : 1;
    const labels = steps.slice(0, count).map((step) => partsOf(step)[0]);
    const address = [name, ...labels.map((label) => textOf(scope, label))].join(".");
    const rest = steps.slice(count);
    const target = scope.module.declarations.get(address);
    if (!target)
      return follow(
        scope,
        lookUp(scope.module, address),
        steps.slice(0, count).every(({ type }) => type === "get_attr") ? rest : steps,
      );
    const nameAt = rangeOf(scope, (name === "data" && labels[0]) || root);
    note({
      target,
      path: [],
      whole: [],
      file: scope.file,
      nameAt,
      form: "step",
      isInSplat: false,
      isShared: false,
    });
    return follow(scope, [whole(target, repeats(target.holder))], rest);
  }

  function call(scope: Scope, node: Node): Referent[] {
    const name = textOf(scope, node).split("(")[0] ?? "";
    const given = partsOf(partsOf(node).find(({ type }) => type === "function_arguments"));
    const referents = given.map((argument) => visit(scope, argument));
    const [first = []] = referents;
    const nameAt = name === "lookup" ? keyIn(scope, given[1]) : undefined;
    if (nameAt) return member(scope, first, { nameAt, form: "key", isInSplat: false });
    if (name === "lookup" || PICKING.has(name)) return deeper(first, -1);
    if (name === "flatten") return first.map((referent) => ({ ...referent, depth: 1 }));
    return PASSING.has(name)
      ? eitherOf(given.map((one, index) => [textOf(scope, one), referents[index] ?? []]))
      : [];
  }

  /** The scope within a `for`. Its last name stands for each element. */
  function iterating(scope: Scope, intro: Node | undefined): Scope {
    const parts = partsOf(intro);
    const over = parts.find(({ type }) => type === "expression");
    const members = deeper(over ? visit(scope, over) : [], -1);
    const names = parts.filter(({ type }) => type === "identifier").map((name) => textOf(scope, name));
    return names.reduce(
      (inner, name, index) => naming(inner, name, index === names.length - 1 ? members : []),
      scope,
    );
  }

  /** Notes the references within a node, and returns what the node stands for. */
  function visit(scope: Scope, node: Node): Referent[] {
    if (node.type === "function_call") return call(scope, node);
    let parts = partsOf(node);
    const intro = parts.find(({ type }) => type === "for_intro" || type === "template_for_start");
    const inner = intro ? iterating(scope, intro) : scope;
    if (intro) parts = parts.filter(({ id }) => id !== intro.id);
    const branches: [string, Referent[]][] = [];
    for (let at = 0, end = 1; at < parts.length; at = end, end = at + 1) {
      while (STEPS.has(parts[end]?.type ?? "")) end++;
      const root = parts[at] as Node;
      const referents = traversal(inner, root, parts.slice(at + 1, end));
      if (!/^(for_cond|ellipsis)$|_(start|end)$/.test(root.type))
        branches.push([textOf(scope, root), referents]);
    }
    const values = branches.map(([, referents]) => referents);
    if (/^(expression|collection_value|for_expr)$/.test(node.type)) return values.flat();
    if (node.type === "conditional") return eitherOf(branches.slice(1));
    if (node.type === "tuple") return deeper(eitherOf(branches), 1);
    if (node.type.startsWith("for_") && intro) return deeper(values.at(-1) ?? [], 1);
    const isWrapper = /^(template_expr|quoted_template|template_interpolation)$/.test(node.type);
    return isWrapper && values.length === 1 ? values.flat() : [];
  }

  /** Runs `look` on each expression of an attribute: the value itself, or each string within it in JSON. */
  function within(
    scope: Scope,
    one: Member,
    bare: boolean,
    look: (scope: Scope, node: Node, range: Range) => Referent[],
  ): Referent[] {
    const each = (value: Extract<Member, { form: "attribute" }>["value"]): Referent[] => {
      if (value.kind === "tuple" && (bare || scope.file.isJson)) return deeper(value.items.flatMap(each), 1);
      if (!scope.file.isJson) return look(scope, value.node, value);
      if (value.kind === "object") {
        for (const inner of value.members) each(inner.value);
        return [];
      }
      const raw = textAt(scope.file, value);
      const node = value.kind === "string" && (bare || raw.includes("{")) && jsonExpression(raw, bare);
      return node ? look({ ...scope, shift: value.start - 2 }, node, value) : [];
    };
    return one.form === "block" ? [] : each(one.form === "dynamic" ? one.forEach : one.value);
  }

  const heldBy = (scope: Scope, one: Member): Referent[] =>
    within(scope, one, one.name === "depends_on" || one.name === "replace_triggered_by", visit);

  function ignored(scope: Scope, one: Member, target: Declaration): void {
    within(scope, one, true, (inner, node, entry) => {
      const [root, ...steps] = partsOf(node);
      const nameAt = keyIn(inner, node) ?? (root && rangeOf(inner, root));
      const place = { form: "ignored", entry, isInSplat: false } as const;
      const first = nameAt
        ? member(inner, [whole(target, 0)], { ...place, nameAt, next: nextOf(inner, steps[0]) })
        : [];
      return follow(inner, first, steps, place);
    });
  }

  function body(outer: Scope, holder: Holder, self: Declaration | undefined): void {
    for (const one of holder.members) {
      if (one.name === "ignore_changes" && self) ignored(outer, one, self);
      else if (one.form === "attribute" && !(outer.file.isJson && one.holders.length > 0)) heldBy(outer, one);
      else {
        const over = one.form === "dynamic" ? heldBy(outer, one) : undefined;
        const scope =
          over && one.form === "dynamic"
            ? naming(outer, one.iterator ?? one.name, [{ over, depth: 0 }])
            : outer;
        for (const inner of one.holders) body(scope, inner, self);
      }
    }
  }

  // All definitions have to be known before any expression is followed.
  const tasks: (() => unknown)[] = [];
  for (const module of modules)
    for (const file of module.files) {
      const base: Scope = { module, file, shift: 0, names: new Map() };
      for (const [type, labels] of BLOCKS)
        for (const block of file.body.blocks(type, labels)) {
          const holder = holderOf(file, block.body);
          const self = module.declarations.get(
            [...(type === "resource" ? [] : [type]), ...block.labels].join("."),
          );
          const scope = (): Scope => {
            const over = membersAt(holder, ["for_each"]).flatMap((one) => heldBy(base, one));
            return naming(naming(base, "each", [{ over, depth: 0 }]), "self", self ? [whole(self, 0)] : []);
          };
          const called = type === "module" ? module.children.get(block.labels[0] ?? "") : undefined;
          if (called) define(module, `module.${block.labels[0]}`, () => [{ called, depth: repeats(holder) }]);
          for (const one of holder.members) {
            const follows = (): Referent[] => heldBy(scope(), one);
            if (type === "locals") define(module, `local.${one.name}`, follows);
            else if (type === "output" && one.name === "value")
              define(module, `output.${block.labels[0]}`, follows);
            else if (called) define(called, `var.${one.name}`, follows);
          }
          tasks.push(() => body(scope(), holder, self));
        }
    }
  for (const task of tasks) task();
  return [...references.values()];
}

/** The blocks that may hold references, with their numbers of labels. `moved` and `removed` are left out: they name old addresses. */
const BLOCKS = Object.entries({
  resource: 2,
  data: 2,
  ephemeral: 2,
  provider: 1,
  module: 1,
  output: 1,
  variable: 1,
  check: 1,
  locals: 0,
  import: 0,
});
