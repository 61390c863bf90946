/** Reading and changing a configuration or a state by field paths. */
import { bare, isArray, isMap, type ObjectValue, type Value } from "../../../../cty/index.js";
import { type FieldPath, sharedScope } from "./fields.js";

/** The objects that a path leads to. */
export function objectsAt(value: Value, path: FieldPath): ObjectValue[] {
  if (isArray(value)) return value.flatMap((item) => objectsAt(item, path));
  if (!isMap(value)) return [];
  return path.length === 0 ? [value] : objectsAt(value.get(path[0] ?? "") ?? null, path.slice(1));
}

/** The value at a path, once for each repetition of the blocks on the way. */
export function valuesAt(value: Value, path: FieldPath): Value[] {
  return objectsAt(value, path.slice(0, -1)).map((object) => object.get(path.at(-1) ?? "") ?? null);
}

/** Passes each object at a path through `change`. */
export function changeAt(value: Value, path: FieldPath, change: (object: ObjectValue) => Value): Value {
  if (isArray(value)) return value.map((item) => changeAt(item, path, change));
  if (!isMap(value)) return value;
  const [name, ...rest] = path;
  if (name === undefined) return change(value);
  return new Map(value).set(name, changeAt(value.get(name) ?? null, rest, change));
}

/** Sets the value at a path, in the blocks that exist. */
export function setAt(value: Value, path: FieldPath, change: (old: Value) => Value): Value {
  const name = path.at(-1) ?? "";
  return changeAt(value, path.slice(0, -1), (object) =>
    new Map(object).set(name, change(object.get(name) ?? null)),
  );
}

/** A function that sets a path to null. */
export const without =
  (path: FieldPath) =>
  (value: Value): Value =>
    setAt(value, path, () => null);

/** Sets the value at a path, and makes a block where there is none on the way. */
export function put(value: Value, [name, ...rest]: FieldPath, member: Value): Value {
  if (name === undefined) return member;
  if (isArray(value)) return [put(value[0] ?? null, [name, ...rest], member), ...value.slice(1)];
  const object = new Map(isMap(value) ? value : []);
  return object.set(name, put(object.get(name) ?? null, rest, member));
}

/** Moves what is set at one path to another, within each repetition of the blocks that both lie in. */
export function move(value: Value, from: FieldPath, to: FieldPath, change: (value: Value) => Value): Value {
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

/** The strings in a value. */
export function textsIn(value: Value): string[] {
  const content = bare(value);
  return isArray(content) || isMap(content)
    ? [...content.values()].flatMap(textsIn)
    : typeof content === "string"
      ? [content]
      : [];
}
