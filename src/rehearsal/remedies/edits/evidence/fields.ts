/** A schema as the edits see it: blocks, nested attributes and attributes of object type are all fields with fields. */
import { memoize } from "../../../../base/index.js";
import { dynamicType, type Type } from "../../../../cty/index.js";
import { type Attribute, type Block, impliedType } from "../../../../schema/index.js";

/** A path of names, with no indexes. It stands for that place in every repetition of the blocks on the way. */
export type Names = readonly string[];

export interface Field extends Omit<Attribute, "nested"> {
  readonly form: "block" | "nested" | "plain";
  readonly settable: boolean;
  /** The fields of the objects that it holds, if it holds any. */
  readonly inner?: Fields | undefined;
}

export type Fields = ReadonlyMap<string, Field>;

function ofAttribute({ nested, ...attribute }: Attribute): Field {
  const settable = Boolean(attribute.optional || attribute.required);
  if (nested) return { ...attribute, form: "nested", settable, inner: fieldsOf(nested.block) };
  const { type, sensitive } = attribute;
  const held = "element" in type ? type.element : type;
  const members = held.kind === "object" ? [...held.attributes] : undefined;
  const inner = members?.map(
    ([name, one]) => [name, ofAttribute({ type: one, optional: settable, sensitive })] as const,
  );
  return { ...attribute, form: "plain", settable, inner: inner && new Map(inner) };
}

export const fieldsOf: (block: Block) => Fields = memoize((block: Block) => {
  const fields = new Map([...block.attributes].map(([name, one]) => [name, ofAttribute(one)]));
  for (const [name, { block: inner, minItems }] of block.blocks) {
    const { deprecated, deprecationMessage, description } = inner;
    const type = impliedType(block).attributes.get(name) ?? dynamicType;
    const documented = { deprecated, deprecationMessage, description, required: Boolean(minItems) };
    fields.set(name, { ...documented, type, form: "block", settable: true, inner: fieldsOf(inner) });
  }
  return fields;
});

export function fieldAt(fields: Fields | undefined, [name = "", ...rest]: Names): Field | undefined {
  const field = fields?.get(name);
  return rest.length === 0 ? field : fieldAt(field?.inner, rest);
}

/** Every path of the fields, outer ones first, down to a depth. Some schemas nest hundreds of thousands. */
export function pathsOf(fields: Fields | undefined, depth: number): Names[] {
  if (depth === 0) return [];
  return [...(fields ?? [])].flatMap(([name, { inner }]) => [
    [name],
    ...pathsOf(inner, depth - 1).map((rest) => [name, ...rest]),
  ]);
}

/** How many indexes lead from a value of the type to something that is no collection. */
export const depthOf = (type: Type): number => ("element" in type ? 1 + depthOf(type.element) : 0);

export const dotted = (path: Names): string => path.join(".");

export const startsWith = (path: Names, prefix: Names): boolean =>
  prefix.every((name, index) => path[index] === name);

/** The blocks that both paths lie in. */
export function sharedScope(a: Names, b: Names): Names {
  const shortest = Math.min(a.length, b.length) - 1;
  const differs = a.findIndex((name, index) => index >= shortest || b[index] !== name);
  return a.slice(0, differs);
}
