import { TfmuxError } from "../base/index.js";

/**
 * Throws unless the data has the expected shape. These few checks replace a validation library, which would
 * take longer to load than the rest of the plugin.
 */
export type Check = (data: unknown, at: string) => void;

function expecting(what: string, test: (data: unknown) => boolean): Check {
  return (data, at) => {
    if (!test(data)) throw new TfmuxError("invalid-value", `${at} is not ${what}`);
  };
}

const anArray = expecting("a list", Array.isArray);
const anObject = expecting(
  "an object",
  (data) => typeof data === "object" && data !== null && !Array.isArray(data),
);

export const string: Check = expecting("text", (data) => typeof data === "string");
export const boolean: Check = expecting("true or false", (data) => typeof data === "boolean");
export const count: Check = expecting(
  "a whole number",
  (data) => Number.isSafeInteger(data) && Number(data) >= 0,
);

export function matching(pattern: RegExp, what: string): Check {
  return expecting(what, (data) => typeof data === "string" && pattern.test(data));
}

export function oneOf(...choices: readonly unknown[]): Check {
  return expecting(`one of ${choices.join(", ")}`, (data) => choices.includes(data));
}

export function arrayOf(item: Check): Check {
  return (data, at) => {
    anArray(data, at);
    for (const [index, member] of (data as unknown[]).entries()) item(member, `${at}[${index}]`);
  };
}

/** An object with all of the `required` keys, and any of the `optional`. */
export function object(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  return (data, at) => {
    anObject(data, at);
    const given = data as Record<string, unknown>;
    for (const [key, check] of Object.entries(required)) check(given[key], `${at}.${key}`);
    for (const [key, check] of Object.entries(optional))
      if (given[key] !== undefined) check(given[key], `${at}.${key}`);
  };
}
