/** A type's name up to its first underscore, which by convention names its provider. */
export function prefixOf(type: string): string {
  return type.split("_", 1)[0] ?? type;
}

/** The rest of its name. All of it, if it has no underscore. */
export function withoutPrefix(type: string): string {
  return type.slice(type.indexOf("_") + 1);
}
