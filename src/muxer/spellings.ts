/**
 * Builds the schema for the manifest's `renamed`. The type is served with both the old and the new name of an
 * attribute, which always have the same value, whichever of them the release knows.
 */
import { didYouMean, memoize } from "../base/index.js";
import { isArray, isMap, isNull, type ObjectValue, type Path, type Value } from "../cty/index.js";
import { type Attribute, type Block, isSingle, nestedAt, nestedType, type Schema } from "../schema/index.js";
import type { Route } from "./types.js";

/** One renamed attribute. */
export interface Spelling {
  /** The names of the blocks around it. */
  readonly within: readonly string[];
  /** The name that the serving release knows, and the one that it does not. */
  readonly own: string;
  readonly other: string;
  /** Whether `other` is served too. A block cannot be, so only its stored value moves. */
  readonly served: boolean;
}

export interface Spellings {
  readonly all: readonly Spelling[];
  /** The release's own schema, and the one that is served. */
  readonly narrow: Schema;
  readonly wide: Schema;
  /** An error message for each entry of `renamed` that this release has under neither name. */
  readonly faults: readonly string[];
}

const has = (block: Block, name: string): boolean => block.attributes.has(name) || block.blocks.has(name);

const build = memoize(({ owner, upstream, options }: Route): Spellings => {
  const narrow = owner.schema.resources.get(upstream) as Schema;
  const [all, faults]: [Spelling[], string[]] = [[], []];
  let block = narrow.block;
  for (const [dotted, now] of Object.entries(options.renamed ?? {})) {
    const within = dotted.split(".");
    const former = within.pop() ?? "";
    const holder = within.reduce<Block | undefined>((at, name) => at && nestedAt(at, name)?.block, block);
    if (!holder || !(has(holder, former) || has(holder, now))) {
      const hint = holder ? didYouMean(now, [...holder.attributes.keys(), ...holder.blocks.keys()]) : "";
      faults.push(`${upstream} of the provider "${owner.key}" has neither "${dotted}" nor "${now}".${hint}`);
    } else if (!has(holder, former) || !has(holder, now)) {
      const [own, other] = has(holder, now) ? [now, former] : [former, now];
      const spelling = { within, own, other, served: holder.attributes.has(own) };
      all.push(spelling);
      if (spelling.served) block = widened(block, spelling, within, other === former);
    }
  }
  return { all, narrow, wide: { ...narrow, block }, faults };
});

/** The renamed attributes of a route, if the manifest lists any. */
export function spellingsOf(route: Route): Spellings | undefined {
  return route.kind === "resources" && route.options.renamed ? build(route) : undefined;
}

function widened(
  block: Block,
  spelling: Spelling,
  [name, ...rest]: readonly string[],
  isFormer: boolean,
): Block {
  const [attributes, blocks] = [new Map(block.attributes), new Map(block.blocks)];
  const nested = name === undefined ? undefined : nestedAt(block, name);
  if (name !== undefined && nested) {
    const inner = { ...nested, block: widened(nested.block, spelling, rest, isFormer) };
    const attribute = attributes.get(name);
    if (attribute) attributes.set(name, { ...attribute, nested: inner, type: nestedType(inner) });
    else blocks.set(name, inner);
  } else {
    const own = attributes.get(spelling.own) as Attribute;
    // A program sets one of the two, and the other follows.
    const either = {
      ...own,
      required: false,
      optional: own.required || own.optional,
      computed: !own.writeOnly,
    };
    const note = { deprecated: true, deprecationMessage: `It is now called ${spelling.own}.` };
    attributes.set(spelling.own, either).set(spelling.other, isFormer ? { ...either, ...note } : either);
  }
  return { ...block, attributes, blocks };
}

/** Calls `change` on each object inside the named blocks. It works on decoded values and on stored JSON. */
export function mapWithin(
  block: Block,
  value: Value,
  [name, ...rest]: readonly string[],
  change: (object: ObjectValue, path: Path) => ObjectValue,
  path: Path = [],
): Value {
  if (!isMap(value)) return value;
  if (name === undefined) return change(value, path);
  const [nested, member] = [nestedAt(block, name), value.get(name)];
  if (!nested || member === undefined) return value;
  const visit = (item: Value, ...steps: Path): Value =>
    mapWithin(nested.block, item, rest, change, [...path, name, ...steps]);
  let result = member;
  if (isArray(member)) result = member.map((item, index) => visit(item, index));
  else if (isSingle(nested.nesting)) result = visit(member);
  else if (isMap(member)) result = new Map([...member].map(([key, item]) => [key, visit(item, { key })]));
  return new Map(value).set(name, result);
}

/** Of two values, the first that is set. */
export function firstSet(a: Value | undefined, b: Value | undefined): Value {
  return a === undefined || isNull(a) ? (b ?? null) : a;
}

/** Copies each renamed attribute's value to its other name. A renamed block is copied only in `stored` JSON. */
export function inBothSpellings(route: Route, value: Value, { stored = false } = {}): Value {
  const spellings = spellingsOf(route);
  return (spellings?.all ?? []).reduce((result, { within, own, other, served }) => {
    if (!spellings || !(served || stored)) return result;
    return mapWithin(spellings.wide.block, result, within, (object) => {
      const given = firstSet(object.get(own), object.get(other));
      return new Map(object).set(own, given).set(other, given);
    });
  }, value);
}
