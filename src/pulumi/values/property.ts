import type { Unknown } from "../../cty/index.js";

/** A value that the engine encrypts in state and hides in its display. */
export class Secret {
  readonly value: Property;

  constructor(value: Property) {
    this.value = value;
  }
}

/** An asset or an archive, with the fields that the engine sent. Diff, Read and Delete get the hash alone. */
export class Blob {
  readonly kind: "asset" | "archive";
  readonly fields: Properties;

  constructor(kind: "asset" | "archive", fields: Properties) {
    this.kind = kind;
    this.fields = fields;
  }
}

export type Properties = ReadonlyMap<string, Property>;

/** A value as Pulumi has it. Output values and resource references are reduced to these on arrival. */
export type Property =
  null | boolean | number | string | Unknown | Secret | Blob | readonly Property[] | Properties;

export function isList(property: Property | undefined): property is readonly Property[] {
  return Array.isArray(property);
}

export function isObject(property: Property | undefined): property is Properties {
  return property instanceof Map;
}

/** The value without its outermost secret wrappers; null if absent. */
export function reveal(property: Property | undefined): Exclude<Property, Secret> {
  return property instanceof Secret ? reveal(property.value) : (property ?? null);
}

/** The value without secret wrappers at any depth. */
export function revealAll(property: Property): Property {
  const content = reveal(property);
  if (isList(content)) return content.map(revealAll);
  return isObject(content) ? new Map([...content].map(([key, item]) => [key, revealAll(item)])) : content;
}

/** Whether there is a secret at any depth. */
export function holdsSecret(property: Property): boolean {
  if (isList(property) || isObject(property)) {
    for (const item of property.values()) if (holdsSecret(item)) return true;
  }
  return property instanceof Secret;
}

/** Whether two values are the same in everything but the order of keys: in secrecy and nulls too. */
export function identical(a: Property | undefined, b: Property | undefined): boolean {
  if (Object.is(a, b)) return true;
  if (a instanceof Secret) return b instanceof Secret && identical(a.value, b.value);
  if (a instanceof Blob) return b instanceof Blob && identical(a.fields, b.fields);
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, at) => identical(item, b[at]));
  if (!isObject(a) || !isObject(b) || a.size !== b.size) return false;
  for (const [key, item] of a) if (!identical(item, b.get(key))) return false;
  return true;
}
