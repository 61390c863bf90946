/** State says which resource depends on which, and not on which output. The values often do. */
import { isNumber, numberText, type Value } from "../../cty/index.js";
import { type Property, Secret } from "../../pulumi/values/index.js";

/** A shorter text could lie within another by chance. */
const TELLING = 4;

/** Every text and number in a value. */
export function textsOf(value: Value | Property | undefined): string[] {
  if (value instanceof Secret) return textsOf(value.value);
  if (value instanceof Map || Array.isArray(value)) return [...value.values()].flatMap(textsOf);
  if (isNumber(value as Value)) return [numberText(value as number)];
  return typeof value === "string" && value !== "" ? [value] : [];
}

const within = (text: string, parts: readonly string[]): boolean =>
  parts.some((part) => part === text || (part.length >= TELLING && text.includes(part)));

/** Whether a dependent's values come from a changed output, only from the others, or from none that shows. */
export function sourceOf(
  consumed: readonly string[],
  changed: readonly string[],
  all: readonly string[],
): "changed" | "unchanged" | undefined {
  const unchanged = all.filter((text) => !changed.includes(text));
  if (consumed.some((text) => !unchanged.includes(text) && within(text, changed))) return "changed";
  return consumed.some((text) => within(text, unchanged)) ? "unchanged" : undefined;
}
