/**
 * Keeps the properties that a release drops or renames in the package's schema until its next major version,
 * so that programs still compile.
 */
import { objectOf, parseJson, stringifyJson, type Type, typeFromJson, typeToJson } from "../cty/index.js";
import { type Block, impliedType, nestedAt, nestedType } from "../schema/index.js";
import { pluralize, singularize } from "./inflect.js";
import { isPlural, type PropertyNames } from "./mapping.js";
import type { Mapping } from "./shape.js";

/** Maps the dotted path of each kept attribute to its type, in Terraform's JSON form. */
export type Kept = Readonly<Record<string, string>>;

const NOTE =
  "The provider no longer has this. It keeps its last value until the package's next major version.";

const objectIn = (type: Type): Type => ("element" in type ? objectIn(type.element) : type);

/**
 * The attributes that the earlier block has and the later one lacks. One that only changed between singular
 * and plural is not counted.
 */
export function droppedOutputs(earlier: Block, later: Block): Kept | undefined {
  const found: [string, string][] = [];
  const visit = (before: Type, after: Type, prefix: string): void => {
    if (before.kind !== "object" || after.kind !== "object") return;
    for (const [name, type] of before.attributes) {
      const now = after.attributes.get(name);
      const moved = [pluralize(name), singularize(name)].some(
        (other) => after.attributes.has(other) && !before.attributes.has(other),
      );
      if (now) visit(objectIn(type), objectIn(now), `${prefix}${name}.`);
      else if (!moved && !name.includes(".")) found.push([prefix + name, stringifyJson(typeToJson(type))]);
    }
  };
  visit(impliedType(earlier), impliedType(later), "");
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

/**
 * The published property names that the new schema would change, as when `id` can no longer be set or a
 * sibling was added. A field that became or stopped being an array is left out, since it breaks programs
 * under any name.
 */
export function formerNames(earlier: Mapping, later: Mapping): PropertyNames | undefined {
  const found = [...earlier.shape.fields.values()].filter(({ name, property, shape }) => {
    const now = later.shape.fields.get(name);
    return now && property !== "id" && now.property !== property && isPlural(now.shape) === isPlural(shape);
  });
  return found.length > 0
    ? Object.fromEntries(found.map(({ name, property }) => [name, property]))
    : undefined;
}

/** Adds the kept outputs to a block, as deprecated attributes that are neither inputs nor required outputs. */
export function withKept(block: Block, kept: Kept | undefined): Block {
  return Object.entries(kept ?? {}).reduce(
    (result, [dotted, type]) => graft(result, dotted.split("."), typeFromJson(parseJson(type))),
    block,
  );
}

function graft(block: Block, [name = "", ...rest]: readonly string[], type: Type): Block {
  const [attributes, blocks] = [new Map(block.attributes), new Map(block.blocks)];
  const [attribute, nested] = [attributes.get(name), nestedAt(block, name)];
  if (rest.length === 0) {
    if (!attribute && !nested) attributes.set(name, { type, deprecated: true, deprecationMessage: NOTE });
  } else if (nested) {
    const inner = { ...nested, block: graft(nested.block, rest, type) };
    if (attribute) attributes.set(name, { ...attribute, nested: inner, type: nestedType(inner) });
    else blocks.set(name, inner);
  } else if (attribute) attributes.set(name, { ...attribute, type: graftType(attribute.type, rest, type) });
  return { ...block, attributes, blocks };
}

function graftType(into: Type, path: readonly string[], type: Type): Type {
  if ("element" in into) return { ...into, element: graftType(into.element, path, type) };
  if (into.kind !== "object") return into;
  const [name = "", ...rest] = path;
  const member = into.attributes.get(name);
  const grafted = rest.length === 0 ? (member ?? type) : member && graftType(member, rest, type);
  return grafted ? objectOf(new Map(into.attributes).set(name, grafted)) : into;
}
