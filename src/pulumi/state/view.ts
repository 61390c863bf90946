/**
 * Compares views. A view is the part of a resource's outputs that programs see, without the keys that bridges
 * keep for themselves.
 */
import { memoize, sha256 } from "../../base/index.js";
import {
  Blob,
  DEFAULTS,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../values/index.js";

/** The output that holds the record. */
export const RECORD_KEY = "__tfmux";
/** The output in which Pulumi's own bridges keep the schema version. */
export const META_KEY = "__meta";
/** The output from which Pulumi's own bridges recover a provider's state. */
export const DELTA_KEY = "__pulumi_raw_state_delta";

/** Set if the engine was told to refresh the resource before each update, since the engine never says so itself. */
export const REFRESH_MARK = "__refreshBeforeUpdate";

const RESERVED: ReadonlySet<string> = new Set([RECORD_KEY, META_KEY, DELTA_KEY, DEFAULTS, REFRESH_MARK]);

/** Whether a top-level key belongs to tfmux or another bridge, and so is not part of the view. */
export function isReserved(key: string): boolean {
  return RESERVED.has(key);
}

/** The entries that are not null. The engine drops the others when it stores an object. */
function present(properties: Properties): [string, Property][] {
  return [...properties].filter(([, item]) => reveal(item) !== null);
}

/** The outputs that programs see. */
export function viewEntries(outputs: Properties): [string, Property][] {
  return present(outputs).filter(([key]) => !isReserved(key));
}

/**
 * A value as text that ignores secrecy, nulls and the order of keys, all of which the engine may change when it
 * stores the value.
 */
export function canonical(property: Property): string {
  const content = reveal(property);
  if (typeof content === "string") return `${content.length}"${content}`;
  if (isList(content)) return `[${content.map(canonical).join(",")}]`;
  if (isObject(content)) {
    const entries = present(content).sort(([a], [b]) => (a < b ? -1 : 1));
    return `{${entries.map(([key, item]) => `${canonical(key)}:${canonical(item)}`).join(",")}}`;
  }
  if (content instanceof Blob) return `<${canonical(content.fields.get("hash") ?? null)}>`;
  return content !== null && typeof content === "object" ? "?" : String(content);
}

/** A digest of a value as the engine stores it. */
export function digestOf(property: Property): string {
  return sha256(canonical(property)).slice(0, 16);
}

/**
 * A digest of each top-level output in the view. Comparing these with the record shows which outputs were
 * edited.
 */
export const digestView: (outputs: Properties) => ReadonlyMap<string, string> = memoize(
  (outputs: Properties) => new Map(viewEntries(outputs).map(([key, item]) => [key, digestOf(item)])),
);

/** Whether stored outputs have the same data as a view, and are secret wherever the view is. */
export function sameView(outputs: Properties, view: Properties): boolean {
  const [stored, wanted] = [viewEntries(outputs), viewEntries(view)];
  return (
    stored.length === wanted.length && wanted.every(([key, item]) => shows(outputs.get(key), item, false))
  );
}

function shows(output: Property | undefined, view: Property, withinSecret: boolean): boolean {
  const hidden = withinSecret || output instanceof Secret;
  const [had, wanted] = [reveal(output), reveal(view)];
  if (view instanceof Secret && !hidden && wanted !== null) return false;
  if (isList(had) && isList(wanted)) {
    return had.length === wanted.length && wanted.every((item, index) => shows(had[index], item, hidden));
  }
  if (!isObject(had) || !isObject(wanted)) return had === wanted;
  const entries = present(wanted);
  return (
    entries.length === present(had).length &&
    entries.every(([key, item]) => shows(had.get(key), item, hidden))
  );
}
