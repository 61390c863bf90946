/**
 * Finds where expressions reach into a resource or data source. The engine cannot be left to find them, since
 * `lookup` and `try` fail in silence. Nothing is evaluated: it follows names, indexes, splats, `for`, locals, `each`,
 * iterators, modules' variables and outputs, and the functions that only pass objects on.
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
import { depthOf, fieldAt, fieldsOf, type Names } from "../evidence/fields.js";
import { type Declaration, type SourceModule, schemaFor } from "./declarations.js";

/** One step of an expression: to a declaration itself, with an empty path, or to one of its attributes. */
export interface Use {
  readonly target: Declaration;
  readonly path: Names;
  readonly file: HclFile;
  /** The attribute's name, or the type's for an empty path. */
  readonly nameAt: Range;
  readonly form: "step" | "key" | "ignored";
  /** The whole entry of `ignore_changes`. */
  readonly entry?: Range | undefined;
  /** What is written right after it, and where. */
  readonly next?: (Range & { readonly kind: "first" | "index" | "splat" | "name" }) | undefined;
  readonly isInSplat: boolean;
  /** Whether the name is looked up in objects of several types. */
  readonly isShared: boolean;
  /** The path at which the expression ends. */
  whole: Names;
}

/** What an expression may be: objects at a path of a declaration, a called module, or an iterator over something. */
type Thing = { readonly depth: number } & (
  | { readonly target: Declaration; readonly path: Names; readonly uses: readonly Use[] }
  | { readonly called: SourceModule }
  | { readonly over: readonly Thing[] }
);

/** A piece of syntax, and how far its offsets lie from those of its file. */
interface Scope {
  readonly module: SourceModule;
  readonly file: HclFile;
  readonly shift: number;
  readonly names: ReadonlyMap<string, readonly Thing[]>;
}

const partsOf = (node: Node | undefined): Node[] =>
  (node?.namedChildren ?? []).filter(({ type }) => type !== "comment");
const rangeOf = ({ shift }: Scope, node: Node): Range => ({
  start: node.startIndex + shift,
  end: node.endIndex + shift,
});
const textOf = (scope: Scope, node: Node | undefined): string =>
  node ? textAt(scope.file, rangeOf(scope, node)) : "";
const deeper = (things: readonly Thing[], by: number): Thing[] =>
  things.flatMap((thing) => (thing.depth + by < 0 ? [] : { ...thing, depth: thing.depth + by }));
const naming = (scope: Scope, name: string, things: readonly Thing[]): Scope => ({
  ...scope,
  names: new Map(scope.names).set(name, things),
});
const repeats = ({ members }: Holder): number =>
  Number(members.some(({ name }) => name === "count" || name === "for_each"));
const whole = (target: Declaration, depth: number): Thing => ({ target, path: [], uses: [], depth });

/** Something that is none of the provider's objects, at any depth. */
const FOREIGN: Thing = { over: [], depth: Number.POSITIVE_INFINITY };

/** What one of several expressions may be. A name that is also looked up in something foreign must stay as it is. */
const eitherOf = (branches: readonly (readonly [text: string, things: readonly Thing[]])[]): Thing[] =>
  branches.flatMap(([text, things]) =>
    things.length > 0 || /^(null|\[\s*\]|\{\s*\}|"")$/.test(text) ? things : FOREIGN,
  );

const STEPS = new Set(["get_attr", "index", "splat"]);
const PICKING = new Set(["one", "element"]);
const PASSING = new Set(
  "try coalesce coalescelist concat merge values tolist toset tomap slice reverse distinct sensitive nonsensitive".split(
    " ",
  ),
);

/** A JSON string as an expression with the same offsets: a template, or `bare` if it holds the expression itself. */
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

export function findUses(modules: readonly SourceModule[]): Use[] {
  const uses = new Map<string, Use>();
  const named = new Map<SourceModule, Map<string, (() => Thing[])[]>>(
    modules.map((module) => [module, new Map()]),
  );

  /** Gives `local.x`, `var.x` or `output.x` of a module one more source. Each is followed once, which also ends cycles. */
  function define(module: SourceModule | undefined, name: string, follow: () => Thing[]): () => Thing[] {
    let things: Thing[] | undefined;
    const once = (): Thing[] => {
      if (!things) {
        things = [];
        things = follow();
      }
      return things;
    };
    const all = module && named.get(module);
    all?.set(name, [...(all.get(name) ?? []), once]);
    return once;
  }
  const lookUp = (module: SourceModule, name: string): Thing[] =>
    (named.get(module)?.get(name) ?? []).flatMap((source) => eitherOf([["", source()]]));

  function note(use: Use): Use {
    uses.set(`${use.file.path}:${use.nameAt.start}`, use);
    return use;
  }

  type Place = Pick<Use, "nameAt" | "form" | "next" | "isInSplat" | "entry">;

  function member(scope: Scope, things: readonly Thing[], place: Place): Thing[] {
    const name = textAt(scope.file, place.nameAt);
    const kinds = new Set(
      things.map((thing) =>
        "target" in thing ? `${thing.target.mode}.${thing.target.type}.${thing.path}` : "",
      ),
    );
    return things.flatMap((thing): Thing[] => {
      if (thing.depth > 0) return deeper([thing], -1);
      if ("over" in thing) return name === "value" ? deeper(thing.over, -1) : [];
      if ("called" in thing) return lookUp(thing.called, `output.${name}`);
      const { target } = thing;
      const path = [...thing.path, name];
      const before = schemaFor(target.schemas.before, target.mode, target.type);
      const field = fieldAt(before && fieldsOf(before.block), path);
      if (!field) return [];
      const use = note({
        ...place,
        target,
        path,
        whole: path,
        file: scope.file,
        isShared: kinds.size > 1,
      });
      for (const earlier of thing.uses) earlier.whole = path;
      return [{ target, path, uses: [...thing.uses, use], depth: depthOf(field.type) }];
    });
  }

  /** Where a string literal's text is, if the node is one. */
  function keyIn(scope: Scope, node: Node | undefined): Range | undefined {
    const { start, end } = node ? rangeOf(scope, node) : { start: 0, end: 0 };
    const [, lead, name] = /^(\\?"|\s?")([\w-]+)\\?"?\s?$/.exec(scope.file.text.slice(start, end)) ?? [];
    return lead && name ? { start: start + lead.length, end: start + lead.length + name.length } : undefined;
  }

  function nextOf(scope: Scope, node: Node | undefined): Use["next"] {
    if (!node) return undefined;
    const isFirst = /^(\[\s*0\s*\]|\.0)$/.test(textOf(scope, node));
    const kind = isFirst ? "first" : node.type === "get_attr" ? "name" : (node.type as "index" | "splat");
    return { ...rangeOf(scope, node), kind };
  }

  function follow(
    scope: Scope,
    start: readonly Thing[],
    steps: readonly Node[],
    more: Partial<Place> = {},
  ): Thing[] {
    return steps.reduce<Thing[]>(
      (things, step, index) => {
        const place = {
          form: "step",
          next: nextOf(scope, steps[index + 1]),
          isInSplat: false,
          ...more,
        } as const;
        const inner = partsOf(step)[0];
        if (step.type === "get_attr" && inner)
          return member(scope, things, { ...place, nameAt: rangeOf(scope, inner) });
        if (step.type === "splat") {
          const each = things.map((thing) => ({ ...thing, depth: Math.max(thing.depth - 1, 0) }));
          return deeper(follow(scope, each, partsOf(inner), { isInSplat: true }), 1);
        }
        const key = partsOf(inner)[0];
        if (key) visit(scope, key);
        const nameAt = keyIn(scope, key);
        return nameAt ? member(scope, things, { ...place, form: "key", nameAt }) : deeper(things, -1);
      },
      [...start],
    );
  }

  function traversal(scope: Scope, root: Node, steps: readonly Node[]): Thing[] {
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

  function call(scope: Scope, node: Node): Thing[] {
    const name = textOf(scope, node).split("(")[0] ?? "";
    const given = partsOf(partsOf(node).find(({ type }) => type === "function_arguments"));
    const things = given.map((argument) => visit(scope, argument));
    const [first = []] = things;
    const nameAt = name === "lookup" ? keyIn(scope, given[1]) : undefined;
    if (nameAt) return member(scope, first, { nameAt, form: "key", isInSplat: false });
    if (name === "lookup" || PICKING.has(name)) return deeper(first, -1);
    if (name === "flatten") return first.map((thing) => ({ ...thing, depth: 1 }));
    return PASSING.has(name)
      ? eitherOf(given.map((one, index) => [textOf(scope, one), things[index] ?? []]))
      : [];
  }

  /** Binds the names of a `for`, whose last one is the member. */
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

  function visit(scope: Scope, node: Node): Thing[] {
    if (node.type === "function_call") return call(scope, node);
    let parts = partsOf(node);
    const intro = parts.find(({ type }) => type === "for_intro" || type === "template_for_start");
    const inner = intro ? iterating(scope, intro) : scope;
    if (intro) parts = parts.filter(({ id }) => id !== intro.id);
    const branches: [string, Thing[]][] = [];
    for (let at = 0, end = 1; at < parts.length; at = end, end = at + 1) {
      while (STEPS.has(parts[end]?.type ?? "")) end++;
      const root = parts[at] as Node;
      const things = traversal(inner, root, parts.slice(at + 1, end));
      if (!/^(for_cond|ellipsis)$|_(start|end)$/.test(root.type))
        branches.push([textOf(scope, root), things]);
    }
    const values = branches.map(([, things]) => things);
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
    look: (scope: Scope, node: Node, range: Range) => Thing[],
  ): Thing[] {
    const each = (value: Extract<Member, { form: "attribute" }>["value"]): Thing[] => {
      if (value.kind === "tuple" && (bare || scope.file.isJson)) return deeper(value.items.flatMap(each), 1);
      if (!scope.file.isJson) return look(scope, value.node, value);
      if (value.kind === "object") return value.members.flatMap((inner) => each(inner.value)).slice(0, 0);
      const raw = textAt(scope.file, value);
      const node = value.kind === "string" && (bare || raw.includes("{")) && jsonExpression(raw, bare);
      return node ? look({ ...scope, shift: value.start - 2 }, node, value) : [];
    };
    return one.form === "block" ? [] : each(one.form === "dynamic" ? one.forEach : one.value);
  }

  const heldBy = (scope: Scope, one: Member): Thing[] =>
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
            const follows = (): Thing[] => heldBy(scope(), one);
            if (type === "locals") define(module, `local.${one.name}`, follows);
            else if (type === "output" && one.name === "value")
              define(module, `output.${block.labels[0]}`, follows);
            else if (called) define(called, `var.${one.name}`, follows);
          }
          tasks.push(() => body(scope(), holder, self));
        }
    }
  for (const task of tasks) task();
  return [...uses.values()];
}

/** The blocks that may hold references, with their numbers of labels. `moved` and `removed` name what used to be. */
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
