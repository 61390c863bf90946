import { Decimal } from "decimal.js";
import { MAX_EXPONENT } from "./limits.js";

/** A number that a JavaScript number would round, held as its full decimal text. */
export class BigNumber {
  readonly text: string;

  /** Use `parseNumber`, which keeps the text canonical. */
  constructor(text: string) {
    this.text = text;
  }
}

/**
 * An exact number. Each has one form: a JavaScript number where that prints as the same decimal (and is safe,
 * if an integer), and a `BigNumber` otherwise.
 */
export type Num = number | BigNumber;

const SMALL_INTEGER = /^-?\d{1,15}$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,9})?$/;

/** Reads decimal text without rounding; `undefined` if it is no number, or beyond `MAX_EXPONENT`. */
export function parseNumber(text: string): Num | undefined {
  if (SMALL_INTEGER.test(text)) return Number(text) + 0;
  if (text.length > 2 * MAX_EXPONENT + 2 || !DECIMAL.test(text)) return undefined;
  const exact = new Decimal(text);
  if (Math.abs(exact.e) > MAX_EXPONENT) return undefined;
  const nearest = exact.toNumber();
  const fits = exact.isInteger() ? Number.isSafeInteger(nearest) : exact.equals(nearest);
  return fits ? nearest + 0 : new BigNumber(exact.toFixed());
}

/** Why `parseNumber` refused text, if the text is a number. */
export function numberFault(text: string): string | undefined {
  if (!/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/.test(text)) return undefined;
  return `the number is out of range: the limits are 1e${MAX_EXPONENT} and 1e-${MAX_EXPONENT}, and ${2 * MAX_EXPONENT} digits`;
}

/** The exact number that a JavaScript number or bigint prints as. */
export function toNum(value: number | bigint): Num {
  if (typeof value === "number" && (!Number.isInteger(value) || Number.isSafeInteger(value)))
    return value + 0;
  return parseNumber(String(value)) ?? Number(value);
}

/** Decimal text with no exponent. */
export function numberText(value: Num): string {
  if (typeof value !== "number") return value.text;
  const text = String(value);
  return text.includes("e") ? new Decimal(value).toFixed() : text;
}

/** Negative, zero or positive, as `a` is below, at or above `b`. */
export function compareNumbers(a: Num, b: Num): number {
  if (typeof a === "number" && typeof b === "number") return a === b ? 0 : a - b;
  return new Decimal(numberText(a)).comparedTo(numberText(b));
}

/** The double that equals a fraction exactly, as 0.5 has and 0.1 has not. */
export function exactDouble(value: Num): number | undefined {
  const text = numberText(value);
  const nearest = Number(text);
  const [whole = "", fraction = ""] = text.split(".");
  const scaled = nearest * 2 ** fraction.length;
  if (!text.endsWith("5") || !Number.isInteger(scaled)) return undefined;
  return BigInt(scaled) * 5n ** BigInt(fraction.length) === BigInt(whole + fraction) ? nearest : undefined;
}
