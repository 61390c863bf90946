/**
 * Rebuilds a provider's state from Pulumi outputs alone, for when no exact copy was stored or the outputs were
 * edited.
 */
import { convert, dynamicType, type Json, type Path, toJson, toNum, Unknown } from "../../cty/index.js";
import { type Field, type ObjectShape, pluralize, type Shape, singularize } from "../../naming/index.js";
import {
  Blob,
  DEFAULTS,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../values/index.js";

/** Converts a Pulumi name to Terraform's style, such as `byteLength` to `byte_length`. */
export function snakeCase(property: string): string {
  return property.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

/** The field that a stored property belongs to, even if it has since changed between one object and a list. */
export function fieldFor(shape: ObjectShape, property: string, siblings: Properties): Field | undefined {
  const name = snakeCase(property);
  const exact = shape.properties.get(property) ?? shape.fields.get(name);
  if (exact) return exact;
  const former = shape.fields.get(singularize(name));
  return former && pluralize(former.name) === name && !siblings.has(former.property) ? former : undefined;
}

/** The string that a static package gives its provider for an asset: the asset's path, or else its text. */
export function blobText({ fields }: Blob): string | undefined {
  return [reveal(fields.get("path")), reveal(fields.get("text"))].find((text) => typeof text === "string");
}

/**
 * Converts an output to state JSON, guided by today's shape. The output may come from an older schema, so a
 * value that does not fit is kept as it is, for the provider's state upgrader to handle. Secret paths are added
 * to `secrets`.
 */
export function rebuild(shape: Shape | undefined, property: Property, path: Path, secrets: Path[]): Json {
  if (property instanceof Secret) secrets.push(path);
  const content = reveal(property);
  if (content === null || content instanceof Unknown) return shape?.kind === "flattened" ? [] : null;
  if (shape?.kind === "dynamic") {
    return toJson(dynamicType, convert(dynamicType, rebuild(undefined, content, path, secrets)));
  }
  if (shape?.kind === "flattened" && !isList(content)) {
    return [rebuild(shape.element, content, [...path, 0], secrets)];
  }
  if (shape?.kind === "wrapped" && isList(content) && content.length <= 1) {
    return rebuild(shape.element, content[0] ?? null, path, secrets);
  }
  if (isList(content)) {
    return content.map((item, index) => rebuild(itemShape(shape, index), item, [...path, index], secrets));
  }
  if (isObject(content)) {
    // The schema may now have a list where one object was stored. That object has the fields of the list's
    // items.
    const own = shape && shape.kind !== "map" && "element" in shape ? shape.element : shape;
    if (own?.kind === "object") return rebuildObject(own, content, path, secrets);
    const element = own?.kind === "map" ? own.element : undefined;
    const entries = [...content].filter(([key]) => key !== DEFAULTS);
    return new Map(entries.map(([key, item]) => [key, rebuild(element, item, [...path, { key }], secrets)]));
  }
  if (content instanceof Blob) return blobText(content) ?? null;
  return typeof content === "number" ? toNum(content) : content;
}

function itemShape(shape: Shape | undefined, index: number): Shape | undefined {
  if (shape?.kind === "tuple") return shape.elements[index];
  // The schema may now have one object where a list was stored. The list's items have that object's fields.
  return shape && shape.kind !== "map" && "element" in shape ? shape.element : shape;
}

/** `rebuild` for an object, whose keys become attribute names. */
export function rebuildObject(
  shape: ObjectShape,
  object: Properties,
  path: Path,
  secrets: Path[],
): Map<string, Json> {
  const result = new Map<string, Json>();
  for (const [property, item] of object) {
    if (property === DEFAULTS) continue;
    const field = fieldFor(shape, property, object);
    const name = field?.name ?? snakeCase(property);
    if (reveal(item) !== null) result.set(name, rebuild(field?.shape, item, [...path, name], secrets));
  }
  for (const field of shape.fields.values()) {
    if (field.shape.kind === "flattened" && !result.has(field.name)) result.set(field.name, []);
  }
  return result;
}
