/** Validates a configuration by its fields' rules. */
import {
  attributeOf,
  BigNumber,
  isArray,
  isMap,
  isNull,
  isUnknown,
  isWhollyKnown,
  type Path,
  type Value,
} from "../cty/index.js";
import type { Context } from "./definition.js";
import type { FieldSpec, Fields } from "./field.js";
import { plain } from "./results.js";

import { eachField, eachObject } from "./walk.js";

/** Validates a configuration against the fields' rules, and reports errors and warnings to `context`. */
export function checkFields(fields: Fields, config: Value, context: Context, path: Path = []): void {
  eachField(fields, config, (spec, name) => {
    const value = attributeOf(config, name);
    const at = [...path, name];
    checkSiblings(fields, config, name, context, path);
    if (!isSet(spec, value)) return value;
    if (spec.deprecationMessage) context.warn(`Deprecated: ${spec.deprecationMessage}`, at);
    const { objects } = spec;
    const fault = objects || spec.exact ? undefined : beyondType(value);
    if (fault) context.error(fault, at);
    for (const check of fault || !isWhollyKnown(value) ? [] : (spec.checks ?? [])) {
      const message = check(plain(value));
      if (message) context.error(message, at);
    }
    if (!objects) return value;
    return eachObject(objects, value, (item, steps) => {
      checkFields(objects.fields, item, context, objects.nesting === "set" ? at : [...at, ...steps]);
      return item;
    });
  });
}

const isSet = ({ objects }: FieldSpec, value: Value): boolean =>
  !isNull(value) && !(objects?.isBlock && isEmpty(value));

/** Checks a field's `conflictsWith` and `exactlyOneOf`. An unknown value may yet be null, so it breaks neither. */
function checkSiblings(fields: Fields, config: Value, name: string, context: Context, path: Path): void {
  const { conflictsWith = [], exactlyOneOf } = fields[name]?.spec ?? {};
  const isOpen = (key: string): boolean => isUnknown(attributeOf(config, key));
  const has = (key: string): boolean =>
    !isOpen(key) && isSet(fields[key]?.spec as FieldSpec, attributeOf(config, key));
  // Fields are quoted by their whole dotted paths, which tfmux translates under Pulumi. A path with a map key
  // is left out, since keys may be secret.
  const prefix = path.every((step) => typeof step !== "object") ? path : [];
  const quoted = (keys: readonly string[]): string =>
    keys.map((key) => `"${[...prefix, key].join(".")}"`).join(", ");
  const rivals = conflictsWith.length > 0 && has(name) ? conflictsWith.filter(has) : [];
  if (rivals.length > 0) context.error(`Conflicts with ${quoted(rivals)}`, [...path, name]);
  if (!exactlyOneOf) return;
  const group = [...new Set([name, ...exactlyOneOf])];
  const given = group.filter(has);
  if (given.length > 1)
    context.error(`${quoted(given)} conflict: set exactly one of ${quoted(group)}`, [
      ...path,
      given[0] as string,
    ]);
  else if (given.length === 0 && !group.some(isOpen))
    context.error(`Set exactly one of ${quoted(group)}`, [...path, name]);
}

function isEmpty(value: Value): boolean {
  return (isArray(value) && value.length === 0) || (isMap(value) && value.size === 0);
}

/** The error for a value that Terraform's type admits and the inferred TypeScript type does not. */
function beyondType(value: Value): string | undefined {
  if (value instanceof BigNumber) return "This number is too large or too precise for the provider";
  if (value === null) return "A null member is not allowed";
  for (const member of isArray(value) || isMap(value) ? value.values() : []) {
    const fault = beyondType(member);
    if (fault) return fault;
  }
  return undefined;
}
