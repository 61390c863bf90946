/** A simpler view of a schema, in which attributes and nested blocks are both fields, and any field that holds objects has inner fields. */
import { memoize } from "../../../../base/index.js";
import { dynamicType, type Type } from "../../../../cty/index.js";
import { type Attribute, type Block, impliedType } from "../../../../schema/index.js";

/** A path of names, with no indexes. It stands for that place in every repetition of the blocks on the way. */
export type FieldPath = readonly string[];

export interface Field extends Omit<Attribute, "nested"> {
  /** A nested block, an attribute with a nested schema, or an attribute that has only a type. */
  readonly form: "block" | "nested" | "plain";
  /** Whether a configuration may set it. */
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

export function fieldAt(fields: Fields | undefined, [name = "", ...rest]: FieldPath): Field | undefined {
  const field = fields?.get(name);
  return rest.length === 0 ? field : fieldAt(field?.inner, rest);
}

/** Every path of the fields, outer ones first, down to a depth. The limit is needed, since some schemas have hundreds of thousands of paths. */
export function pathsOf(fields: Fields | undefined, depth: number): FieldPath[] {
  if (depth === 0) return [];
  return [...(fields ?? [])].flatMap(([name, { inner }]) => [
    [name],
    ...pathsOf(inner, depth - 1).map((rest) => [name, ...rest]),
  ]);
}

/** How deeply collections nest in a type: 0 for a string or an object, 1 for a list of them. */
export const depthOf = (type: Type): number => ("element" in type ? 1 + depthOf(type.element) : 0);

export const dotted = (path: FieldPath): string => path.join(".");

export const startsWith = (path: FieldPath, prefix: FieldPath): boolean =>
  prefix.every((name, index) => path[index] === name);

/** The path of the innermost block that both paths lie in. */
export function sharedScope(a: FieldPath, b: FieldPath): FieldPath {
  const shortest = Math.min(a.length, b.length) - 1;
  const differs = a.findIndex((name, index) => index >= shortest || b[index] !== name);
  return a.slice(0, differs);
}

const everyPath = memoize((fields: Fields) => pathsOf(fields, 3));

/** The paths that an argument could have moved to: anywhere in the top three levels, or up to three levels below its own block. */
export function pathsNear(fields: Fields, path: FieldPath): FieldPath[] {
  const scope = path.slice(0, -1);
  const inner =
    scope.length > 0 ? pathsOf(fieldAt(fields, scope)?.inner, 3).map((rest) => [...scope, ...rest]) : [];
  return [
    ...inner,
    ...everyPath(fields).filter(
      (other) => scope.length === 0 || other.length <= scope.length || !startsWith(other, scope),
    ),
  ];
}
