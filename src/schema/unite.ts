/** One block for a type that several releases offer. */
import { memoize } from "../base/index.js";
import { objectOf, type Type } from "../cty/index.js";
import { nestedType } from "./implied-type.js";
import type { Attribute, Block, NestedBlock } from "./schema.js";

/**
 * `first` with all that `second` declares besides. Where their shapes clash, `first` keeps its own. If `eitherServes`,
 * nothing is required that one of them can do without; if not, what `first` declares stays as it is.
 */
export function uniteBlocks(first: Block, second: Block, eitherServes: boolean): Block {
  return (eitherServes ? ofEquals : ofOwner)(first)(second);
}

const remembered = (eitherServes: boolean) =>
  memoize((first: Block) => memoize((second: Block) => unite(first, second, eitherServes)));
const [ofEquals, ofOwner] = [remembered(true), remembered(false)];

const isSettable = ({ required, optional }: Attribute): boolean => Boolean(required || optional);
const unrequired = (attribute: Attribute): Attribute =>
  attribute.required ? { ...attribute, required: false, optional: true } : attribute;

function unite(a: Block, b: Block, eitherServes: boolean): Block {
  function nested(first: NestedBlock, second: NestedBlock | undefined): NestedBlock {
    const block = second ? uniteBlocks(first.block, second.block, eitherServes) : first.block;
    if (!eitherServes) return { ...first, block };
    const { minItems = 0, maxItems = 0 } = second ?? { maxItems: first.maxItems };
    return {
      ...first,
      block,
      minItems: Math.min(first.minItems ?? 0, minItems),
      maxItems: first.maxItems && maxItems ? Math.max(first.maxItems, maxItems) : 0,
    };
  }

  function attribute(first: Attribute, second: Attribute | undefined): Attribute {
    if (!second) return eitherServes ? unrequired(first) : first;
    const inner = first.nested && second.nested && nested(first.nested, second.nested);
    // HCL has to spell out each field of an object type, so only one that cannot be set may gain any.
    const canGrow = !first.nested && !isSettable(first) && !isSettable(second);
    const shaped = inner
      ? { ...first, nested: inner, type: nestedType(inner) }
      : { ...first, type: canGrow ? uniteTypes(first.type, second.type) : first.type };
    if (!eitherServes) return shaped;
    const required = Boolean(first.required && second.required);
    return {
      ...shaped,
      required,
      optional: !required && (isSettable(first) || isSettable(second)),
      computed: Boolean(first.computed || second.computed) && !first.writeOnly,
      sensitive: Boolean(first.sensitive || second.sensitive),
      deprecated: Boolean(first.deprecated && second.deprecated),
    };
  }

  const attributes = new Map(
    [...a.attributes].map(([name, own]) => [name, attribute(own, b.attributes.get(name))]),
  );
  const blocks = new Map([...a.blocks].map(([name, own]) => [name, nested(own, b.blocks.get(name))]));
  const isNew = (name: string): boolean => !a.attributes.has(name) && !a.blocks.has(name);
  for (const [name, other] of b.attributes) if (isNew(name)) attributes.set(name, unrequired(other));
  for (const [name, other] of b.blocks) if (isNew(name)) blocks.set(name, { ...other, minItems: 0 });
  return { ...a, attributes, blocks };
}

function uniteTypes(a: Type, b: Type): Type {
  if ("element" in a && "element" in b) return { ...a, element: uniteTypes(a.element, b.element) };
  if (a.kind !== "object" || b.kind !== "object") return a;
  const own = [...a.attributes].map(([name, type]): [string, Type] => [
    name,
    uniteTypes(type, b.attributes.get(name) ?? type),
  ]);
  return objectOf(new Map([...b.attributes, ...own]));
}
