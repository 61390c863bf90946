/** Making values that a schema accepts: from another release's value, or from nothing. */
import {
  convert,
  isArray,
  isMap,
  isUnknown,
  type Type,
  type Value,
  ValueError,
} from "../../../../cty/index.js";
import { isAbsent } from "./compare.js";
import type { Field, Fields } from "./fields.js";
import { changeAt } from "./values.js";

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
    return isMap(value)
      ? new Map([...value].map(([key, one]) => [key, fitToSchema(inner, one, keep)]))
      : null;
  const objects = (isArray(value) ? value : [value]).map((one) =>
    isUnknown(one) ? one : fitToSchema(inner, one, keep),
  );
  return type.kind === "object" ? (objects[0] ?? null) : objects;
}

/** The object with exactly these fields. A field is null if the value lacks it, if its type does not fit, or if `keep` refuses it. */
export function fitToSchema(
  fields: Fields,
  value: Value,
  keep = (field: Field): boolean => field.settable,
): Value {
  const given = (name: string, field: Field): Value =>
    isMap(value) && keep(field) ? (value.get(name) ?? null) : null;
  return new Map([...fields].map(([name, field]) => [name, fitField(field, given(name, field), keep)]));
}

/** One of two different values of a field, neither of them empty. The strings have `-` and `_`, which tell base64's variants apart. */
export function sampleValue({ type, inner }: Pick<Field, "type" | "inner">, which: 0 | 1): Value {
  if (inner) {
    const leaves = [...inner].filter(([, one]) => !one.inner);
    const object = new Map(leaves.map(([name, one]) => [name, sampleValue(one, which)]));
    return type.kind === "map" ? new Map([["key", object]]) : type.kind === "object" ? object : [object];
  }
  if (type.kind === "bool") return which === 0;
  if (type.kind === "number") return which === 0 ? 7919 : 104_729;
  if (!("element" in type)) return which === 0 ? "Tfmux-_probe" : "other-_Probe";
  const member = sampleValue({ type: type.element }, which);
  return type.kind === "map" ? new Map([["key", member]]) : [member];
}
