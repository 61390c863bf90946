/** The text with a capital first letter. */
export function upperFirst(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The text with a small first letter. */
export function lowerFirst(text: string): string {
  return text.charAt(0).toLowerCase() + text.slice(1);
}

/** `foo_bar` as a property: `fooBar`. Leading underscores survive, and so does one trailing underscore. */
export function camelCase(name: string): string {
  if (!name.includes("_")) return name;
  const inner = name.replace(/(?<=[^_])_+([a-z]?)/g, (_, letter: string) => letter.toUpperCase());
  return name.endsWith("_") ? `${inner}_` : inner;
}

/** `foo_bar-baz` as part of a token: `FooBarBaz`. Whatever a token cannot hold separates words. */
export function pascalCase(name: string): string {
  return name
    .split(/[^a-zA-Z0-9]+/)
    .map(upperFirst)
    .join("");
}

/** The first of `name`, `nameV2`, `nameV3`... that is free. */
export function firstFree(name: string, isTaken: (candidate: string) => boolean, infix = "V"): string {
  let candidate = name;
  for (let variant = 2; isTaken(candidate); variant++) candidate = `${name}${infix}${variant}`;
  return candidate;
}

/** Caches a function of a name. A large provider repeats a few thousand names hundreds of thousands of times. */
export function memoizeText(compute: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => {
    const result = known.get(name) ?? compute(name);
    known.set(name, result);
    return result;
  };
}
