/** Reading and changing values by paths of names, and fitting them to another release's schema. */
import {
  bare,
  convert,
  isArray,
  isMap,
  isNumber,
  isUnknown,
  numberText,
  type ObjectValue,
  type Type,
  type Value,
  ValueError,
} from "../../../../cty/index.js";
import { type Field, type Fields, type Names, sharedScope } from "./fields.js";

/** The objects that a path leads to. */
export function objectsAt(value: Value, path: Names): ObjectValue[] {
  if (isArray(value)) return value.flatMap((item) => objectsAt(item, path));
  if (!isMap(value)) return [];
  return path.length === 0 ? [value] : objectsAt(value.get(path[0] ?? "") ?? null, path.slice(1));
}

/** The value at a path, once for each repetition of the blocks on the way. */
export function valuesAt(value: Value, path: Names): Value[] {
  return objectsAt(value, path.slice(0, -1)).map((object) => object.get(path.at(-1) ?? "") ?? null);
}

/** Passes each object at a path through `change`. */
function changeAt(value: Value, path: Names, change: (object: ObjectValue) => Value): Value {
  if (isArray(value)) return value.map((item) => changeAt(item, path, change));
  if (!isMap(value)) return value;
  const [name, ...rest] = path;
  if (name === undefined) return change(value);
  return new Map(value).set(name, changeAt(value.get(name) ?? null, rest, change));
}

/** Sets the value at a path, in the blocks that exist. */
export function setAt(value: Value, path: Names, change: (old: Value) => Value): Value {
  const name = path.at(-1) ?? "";
  return changeAt(value, path.slice(0, -1), (object) =>
    new Map(object).set(name, change(object.get(name) ?? null)),
  );
}

/** Takes out what is at a path. */
export const without =
  (path: Names) =>
  (value: Value): Value =>
    setAt(value, path, () => null);

/** Sets the value at a path, and makes a block where there is none on the way. */
export function put(value: Value, [name, ...rest]: Names, member: Value): Value {
  if (name === undefined) return member;
  if (isArray(value)) return [put(value[0] ?? null, [name, ...rest], member), ...value.slice(1)];
  const object = new Map(isMap(value) ? value : []);
  return object.set(name, put(object.get(name) ?? null, rest, member));
}

/** Moves what is set at one path to another, within each repetition of the blocks that both lie in. */
export function move(value: Value, from: Names, to: Names, change: (value: Value) => Value): Value {
  const scope = sharedScope(from, to);
  const [source, target] = [from.slice(scope.length), to.slice(scope.length)];
  return changeAt(value, scope, (object) => {
    const [held = null] = valuesAt(object, source);
    return held === null
      ? object
      : put(
          setAt(object, source, () => null),
          target,
          change(held),
        );
  });
}

/** Null, or a collection with nothing in it. */
export function isAbsent(value: Value): boolean {
  const content = bare(value);
  return (
    content === null || (isArray(content) && content.length === 0) || (isMap(content) && content.size === 0)
  );
}

/** What the legacy SDK cannot tell from a value that is not set. */
export const isZero = (value: Value): boolean =>
  isAbsent(value) || value === "" || value === 0 || value === false;

/**
 * A text that is the same for values that say the same, under either release's schema. It leaves out what is absent,
 * the order of lists, and the list around a single object. That is enough to choose edits; the engine judges them.
 */
export function gist(value: Value): string {
  const content = bare(value);
  if (isAbsent(content)) return "";
  if (isUnknown(content)) return "?";
  if (isArray(content))
    return content.length === 1 && isMap(content[0]) ? gist(content[0]) : `[${content.map(gist).sort()}]`;
  if (!isMap(content)) return JSON.stringify(isNumber(content) ? numberText(content) : String(content));
  const members = [...content].flatMap(([name, member]) =>
    isAbsent(member) ? [] : `${name}=${gist(member)}`,
  );
  return `{${members.sort()}}`;
}

/** `gist`, for the values that `valuesAt` gives. */
export const gistOfAll = (values: readonly Value[]): string => values.map(gist).filter(Boolean).sort().join();

/** The configuration with null for each block that is not written, as it would be for an attribute. */
export function withoutEmptyBlocks(fields: Fields, config: Value): Value {
  return changeAt(config, [], (object) => {
    const result = new Map(object);
    for (const [name, { form, inner }] of fields) {
      const held = object.get(name) ?? null;
      if (form === "block" && inner)
        result.set(name, isAbsent(held) ? null : withoutEmptyBlocks(inner, held));
    }
    return result;
  });
}

/** The value as a type takes it, or `undefined` if it does not. */
export function converted(type: Type, value: Value): Value | undefined {
  try {
    return convert(type, value);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

function fitField({ type, form, inner }: Field, value: Value, keep: (field: Field) => boolean): Value {
  if (!inner || isUnknown(value)) return converted(type, value) ?? null;
  if (value === null)
    return form !== "block" || type.kind === "object" ? null : type.kind === "map" ? new Map() : [];
  if (type.kind === "map")
    return isMap(value) ? new Map([...value].map(([key, one]) => [key, fitted(inner, one, keep)])) : null;
  const objects = (isArray(value) ? value : [value]).map((one) =>
    isUnknown(one) ? one : fitted(inner, one, keep),
  );
  return type.kind === "object" ? (objects[0] ?? null) : objects;
}

/** An object with exactly these fields. What they have no place for, or what `keep` refuses, is left out. */
export function fitted(
  fields: Fields,
  value: Value,
  keep = (field: Field): boolean => field.settable,
): Value {
  const given = (name: string, field: Field): Value =>
    isMap(value) && keep(field) ? (value.get(name) ?? null) : null;
  return new Map([...fields].map(([name, field]) => [name, fitField(field, given(name, field), keep)]));
}

/** One of two known values of a type that are not empty. The text has characters on which encodings disagree. */
export function sample({ type, inner }: Pick<Field, "type" | "inner">, which: 0 | 1): Value {
  if (inner) {
    const leaves = [...inner].filter(([, one]) => !one.inner);
    const object = new Map(leaves.map(([name, one]) => [name, sample(one, which)]));
    return type.kind === "map" ? new Map([["key", object]]) : type.kind === "object" ? object : [object];
  }
  if (type.kind === "bool") return which === 0;
  if (type.kind === "number") return which === 0 ? 7919 : 104_729;
  if (!("element" in type)) return which === 0 ? "Tfmux-_probe" : "other-_Probe";
  const member = sample({ type: type.element }, which);
  return type.kind === "map" ? new Map([["key", member]]) : [member];
}

/** The strings in a value. */
export function textsIn(value: Value): string[] {
  const content = bare(value);
  return isArray(content) || isMap(content)
    ? [...content.values()].flatMap(textsIn)
    : typeof content === "string"
      ? [content]
      : [];
}
