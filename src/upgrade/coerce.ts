import {
  convert,
  describeType,
  describeValue,
  distinct,
  dynamicType,
  fromJson,
  isNumber,
  type Json,
  MAX_DEPTH,
  type ObjectType,
  type Path,
  type Type,
  toJson,
  ValueError,
} from "../cty/index.js";
import { pluralize } from "../naming/index.js";
import { absentBlock, type Block, impliedType, nestedAt } from "../schema/index.js";
import { gatherFlat, isCountKey, LEGACY_UNKNOWN } from "./flatmap.js";
import { dynamicContent, isBlank, isJsonArray, isJsonObject, type JsonObject } from "./json.js";

/** One thing that the coercion did. `what` names shapes and types, never a value. */
export interface Change {
  readonly path: Path;
  readonly what: string;
}

export interface Coerced {
  readonly json: Json;
  readonly changes: readonly Change[];
}

export interface CoerceOptions {
  /** Leaves the set of attributes as it is, for an upgrader that still has to read the old ones. */
  readonly keepAttributes?: boolean;
}

interface Position {
  readonly path: Path;
  /** The schema of the objects at or just beneath this position, if they are blocks or nested attributes. */
  readonly block: Block | undefined;
  readonly keepAttributes: boolean;
  readonly changes: Change[];
}

/**
 * Reshapes state JSON to fit a schema, as Pulumi's static providers do. State that fits comes back unchanged. Throws a
 * `ValueError` if it cannot be made to fit, or if that would lose an item.
 */
export function coerceState(block: Block, json: Json, options: CoerceOptions = {}): Coerced {
  const at: Position = { path: [], block, keepAttributes: options.keepAttributes ?? false, changes: [] };
  if (!isJsonObject(json)) throw mismatch(impliedType(block), json, at);
  return { json: object(impliedType(block), json, at), changes: at.changes };
}

function down(at: Position, step: Path[number], block = at.block): Position {
  if (at.path.length >= MAX_DEPTH) throw new ValueError(at.path, `nested more than ${MAX_DEPTH} deep`);
  return { ...at, path: [...at.path, step], block };
}

function changed<T>(at: Position, what: string, result: T): T {
  at.changes.push({ path: at.path, what });
  return result;
}

function mismatch(type: Type, json: Json, at: Position): ValueError {
  return new ValueError(at.path, `expected ${describeType(type)}, found ${describeValue(json)}`);
}

function fits(type: Type, json: Json): boolean {
  try {
    fromJson(type, json);
    return true;
  } catch (error) {
    if (error instanceof ValueError) return false;
    throw error;
  }
}

function coerce(type: Type, json: Json, at: Position): Json {
  if (json === null) return null;
  if (type.kind === "dynamic") {
    return fits(type, json) ? json : changed(at, "given a type", toJson(type, convert(type, json)));
  }
  const content = dynamicContent(json);
  if ("untyped" in type && type.untyped) {
    if (fits(type, json)) return json;
    const plain = { kind: type.kind, element: type.element };
    const items = coerce(plain, content ?? json, { ...at, keepAttributes: false });
    return changed(at, "given a type", toJson(type, fromJson(plain, items)));
  }
  if (content !== undefined && !holdsTypeAndValue(type, json) && fits(dynamicType, json)) {
    return coerce(type, changed(at, "no longer dynamic", content), at);
  }
  if (type.kind === "list" || type.kind === "set" || type.kind === "tuple") return sequence(type, json, at);
  if (isJsonArray(json)) return onlyItem(type, json, at);
  if (isJsonObject(json) && type.kind === "object") return object(type, json, at);
  if (isJsonObject(json) && type.kind === "map") return map(type.element, json, at);
  return primitive(type, json, at);
}

/** Whether an object of `type` and `value` is ordinary data here, and not what is left of a dynamic slot. */
function holdsTypeAndValue(type: Type, json: Json): boolean {
  if (type.kind === "object") return type.attributes.has("type") || type.attributes.has("value");
  if (type.kind === "map") return fits(type, json);
  return "element" in type && holdsTypeAndValue(type.element, json);
}

function onlyItem(type: Type, items: readonly Json[], at: Position): Json {
  const [item] = items;
  if (item === undefined) return changed(at, "an empty list became null", null);
  if (items.length === 1) return coerce(type, changed(at, "a list became its one item", item), at);
  const holds = `it holds ${items.length} items, and is now one ${describeType(type)}`;
  throw new ValueError(at.path, `${holds}, so some would be lost`);
}

function primitive(type: Type, json: Json, at: Position): Json {
  const own =
    typeof json === "string" ? "string" : typeof json === "boolean" ? "bool" : isNumber(json) && "number";
  if (own === type.kind) return json;
  if (json === "" || json === LEGACY_UNKNOWN || isBlank(json))
    return changed(at, "an empty value became null", null);
  const loose = type.kind === "bool" && isNumber(json) ? String(json) : json;
  const result = type.kind === "number" && own === "bool" ? Number(json) : convert(type, loose, at.path);
  return changed(at, `a ${own} became a ${type.kind}`, result as Json);
}

function sequence(type: Type, json: Json, at: Position): Json {
  let items: readonly Json[];
  if (isJsonArray(json)) items = json;
  else if (json === "" || json === LEGACY_UNKNOWN) return changed(at, "an empty value became null", null);
  else items = changed(at, "became a list of one item", [json]);

  if (type.kind === "tuple") {
    if (items.length === type.elements.length) {
      return type.elements.map((element, index) => coerce(element, items[index] ?? null, down(at, index)));
    }
    if (items.length === 0) return changed(at, "an empty list became null", null);
    throw new ValueError(at.path, `it holds ${items.length} items, and now takes ${type.elements.length}`);
  }
  if (!("element" in type)) throw mismatch(type, json, at);
  const result = items.map((item, index) => coerce(type.element, item, down(at, index)));
  if (type.kind === "set" && !at.keepAttributes) {
    const members = result.map((item) => fromJson(type.element, item));
    if (distinct(type.element, members).length < members.length) {
      throw new ValueError(at.path, "it holds equal items, and is now a set, so some would be lost");
    }
  }
  return result;
}

function map(element: Type, json: JsonObject, at: Position): Json {
  const result = new Map<string, Json>();
  for (const [key, item] of json) {
    // In a map of strings, such an entry could also be the user's own.
    const isCount = isCountKey(key) && item === String(json.size - 1) && element.kind !== "string";
    if (isCount) changed(at, "a flatmap count was dropped", null);
    else result.set(key, coerce(element, item, down(at, { key })));
  }
  return result;
}

function object(type: ObjectType, stored: JsonObject, at: Position): Json {
  const json = gatherFlat(type, stored);
  const result = new Map<string, Json>();
  const undeclared = new Map([...json].filter(([name]) => !type.attributes.has(name)));
  const formerName = at.keepAttributes ? undefined : pluralFinder(undeclared);

  for (const [name, attribute] of type.attributes) {
    const here = down(at, name);
    const position = { ...here, block: at.block && nestedAt(at.block, name)?.block };
    let item = json.get(name);
    if (item !== stored.get(name)) changed(here, "built from flatmap keys", null);
    const former = item === undefined ? formerName?.(name) : undefined;
    if (former !== undefined) {
      item = changed(here, `renamed from ${former}`, undeclared.get(former));
      undeclared.delete(former);
    }
    if (item === undefined && at.keepAttributes) continue;
    const coerced = coerce(attribute, item ?? null, position);
    const block = at.block?.blocks.get(name);
    // A block that was not stored is empty, and only a single block can be null.
    const vacant = block && coerced === null && item !== null;
    result.set(name, vacant ? toJson(attribute, absentBlock(block)) : coerced);
  }
  for (const [name, item] of undeclared) {
    if (at.keepAttributes) result.set(name, item);
    else if (!isBlank(item)) changed(down(at, name), "removed", null);
  }
  return result;
}

/** Finds the stored attribute that is a name's plural or singular. */
function pluralFinder(undeclared: JsonObject): (name: string) => string | undefined {
  const singulars = new Map([...undeclared.keys()].map((name) => [pluralize(name), name]));
  return (name) => {
    if (undeclared.size === 0) return undefined;
    return [pluralize(name), singulars.get(name)].find(
      (other) => other !== undefined && undeclared.has(other),
    );
  };
}
