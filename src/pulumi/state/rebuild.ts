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

/** A Pulumi name in Terraform's style: each capital becomes an underscore and its lower case. */
export function snakeCase(property: string): string {
  return property.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

/** The field that a stored property belongs to, also if it has since been flattened or unflattened. */
export function fieldFor(shape: ObjectShape, property: string, siblings: Properties): Field | undefined {
  const name = snakeCase(property);
  const exact = shape.properties.get(property) ?? shape.fields.get(name);
  if (exact) return exact;
  const former = shape.fields.get(singularize(name));
  return former && pluralize(former.name) === name && !siblings.has(former.property) ? former : undefined;
}

/** What a static provider gave Terraform for an asset: its path, or else its text. */
export function blobText({ fields }: Blob): string | undefined {
  return [reveal(fields.get("path")), reveal(fields.get("text"))].find((text) => typeof text === "string");
}

/**
 * State JSON from an output, as near as today's shape tells. The output may be of an older schema, so what does
 * not fit is kept as it is, for the provider's upgrader or the coercion. Secret paths are added to `secrets`.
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
    // One object where there is now a list of them still has the list's names.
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
  // Where a list has become one object, its items have that object's names.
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
