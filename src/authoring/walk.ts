/** Walks a value together with the fields that describe it. */
import { isMap, type Path, type Value } from "../cty/index.js";
import { emptyBlock, mapObjects } from "../schema/index.js";
import type { FieldSpec, Fields } from "./field.js";

export type Objects = NonNullable<FieldSpec["objects"]>;

/** Replaces each object of a nested attribute or block with the result of `change`. */
export function eachObject(
  { nesting }: Objects,
  value: Value,
  change: (object: Value, steps: Path) => Value,
): Value {
  return mapObjects({ nesting, block: emptyBlock }, value, change);
}

/** Replaces each field's value in an object with the result of `change`. */
export function eachField(
  fields: Fields,
  object: Value,
  change: (spec: FieldSpec, name: string) => Value,
): Value {
  if (!isMap(object)) return object;
  const changed = new Map(object);
  for (const [name, { spec }] of Object.entries(fields)) changed.set(name, change(spec, name));
  return changed;
}
