/**
 * Finds mistakes in a provider's definition that would otherwise show only later, on a user's state or under
 * one engine.
 */
import type { Upgraders } from "./definition.js";
import type { Fields } from "./field.js";

/** The meta-arguments that OpenTofu and Terraform read themselves, and never pass to a provider. */
const RESERVED = ["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"];

export function reservedNames(type: string, fields: Fields): string[] {
  return RESERVED.filter((name) => Object.hasOwn(fields, name)).map(
    (name) => `${type} has a field "${name}", which OpenTofu and Terraform keep for themselves. Rename it.`,
  );
}

/** Checks that state upgraders form an unbroken chain to the current version. The oldest ones may be missing. */
export function upgraderFaults(
  subject: string,
  { version = 0, upgrade = {} }: { readonly version?: number; readonly upgrade?: Upgraders },
): string[] {
  if (!Number.isSafeInteger(version) || version < 0)
    return [`The version of ${subject} must be a whole number, 0 or more.`];
  const versions = Object.keys(upgrade).map(Number);
  const last = Math.max(...versions);
  if (last >= version)
    return [
      `${subject} has upgrade[${last}], which never runs, since its version is ${version}. Set \`version: ${last + 1}\`.`,
    ];
  const missing = versions.map((from) => from + 1).find((next) => next < version && !versions.includes(next));
  return missing === undefined
    ? []
    : [`${subject} lacks upgrade[${missing}], so earlier state cannot reach version ${version}. Add it.`];
}
