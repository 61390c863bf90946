import {
  attributeOf,
  BigNumber,
  equals,
  isArray,
  isMap,
  isNull,
  isUnknown,
  isWhollyKnown,
  type Path,
  selectorOf,
  type Type,
  unknown,
  type Value,
} from "../cty/index.js";
import { pairCompatible } from "../objchange/index.js";
import { emptyBlock, isSingle, mapObjects } from "../schema/index.js";
import type { Context } from "./definition.js";
import type { FieldSpec, Fields } from "./field.js";
import { plain } from "./results.js";

type Objects = NonNullable<FieldSpec["objects"]>;

export function eachObject(
  { nesting }: Objects,
  value: Value,
  change: (object: Value, steps: Path) => Value,
): Value {
  return mapObjects({ nesting, block: emptyBlock }, value, change);
}

export function eachField(
  fields: Fields,
  object: Value,
  change: (spec: FieldSpec, name: string) => Value,
): Value {
  if (!isMap(object)) return object;
  const changed = new Map(object);
  for (const [name, { spec }] of Object.entries(fields)) changed.set(name, change(spec, name));
  return changed;
}

/** Reports what the fields' own rules say of a configuration. */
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
  // Whole paths, in the legacy SDK's form, are what tfmux renames under Pulumi. Map keys may be secret.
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

/** A configuration in which what is not set has its default. In `stored` state, only what is absent is not set. */
export function withDefaults(fields: Fields, object: Value, stored = false): Value {
  return eachField(fields, object, ({ default: fallback = null, objects }, name) => {
    const isSet = stored && isMap(object) && object.has(name);
    const value = attributeOf(object, name) ?? (isSet ? null : fallback);
    return objects ? eachObject(objects, value, (item) => withDefaults(objects.fields, item, stored)) : value;
  });
}

/**
 * The plan that the fields' rules give for a configuration with its defaults. A computed attribute that is not
 * set keeps its prior value, and is unknown in a new object or, if `updating`, where it is recomputed.
 */
export function planFields(fields: Fields, config: Value, prior: Value, updating: boolean): Value {
  return eachField(fields, config, (spec, name) => {
    const [value, before] = [attributeOf(config, name), attributeOf(prior, name)];
    const { objects } = spec;
    if (spec.writeOnly) return null;
    if (spec.computed && isNull(value))
      return prior === null || (updating && spec.recomputed) ? unknown : before;
    if (!objects) return value;
    const partner = partners(spec.type, objects, value, before);
    return eachObject(objects, value, (item, steps) =>
      planFields(objects.fields, item, partner(steps), updating),
    );
  });
}

/** Finds the prior object of each object: by index or key, and in a set by all that is configured. */
function partners(type: Type, objects: Objects, value: Value, prior: Value): (steps: Path) => Value {
  if (isSingle(objects.nesting)) return () => prior;
  if (objects.nesting === "set" && type.kind === "set" && isArray(value) && isArray(prior)) {
    // Members with the fewest unknowns are paired first, so that one that fits anything cannot take another's only match.
    const members = value
      .map((item, index) => ({ index, pattern: planFields(objects.fields, item, null, false) }))
      .filter(({ index }) => isWhollyKnown(value[index] ?? null))
      .map((member) => ({ ...member, open: countUnknowns(member.pattern) }))
      .sort((a, b) => a.open - b.open);
    const pairs = pairCompatible(
      type.element,
      members.map(({ pattern }) => pattern),
      prior,
    );
    const partner = new Map(members.map(({ index }, at) => [index, prior[pairs[at] ?? -1]]));
    return ([index]) => partner.get(Number(index)) ?? null;
  }
  return ([step = 0]) =>
    (isArray(prior) ? prior[Number(step)] : isMap(prior) ? prior.get(String(selectorOf(step))) : null) ??
    null;
}

function countUnknowns(value: Value): number {
  if (!isArray(value) && !isMap(value)) return isUnknown(value) ? 1 : 0;
  return [...value.values()].reduce<number>((count, member) => count + countUnknowns(member), 0);
}

/** The paths at which a `forceNew` field changes. Within a collection of objects, the collection's path. */
export function forcedPaths(fields: Fields, prior: Value, planned: Value): Path[] {
  return Object.entries(fields).flatMap(([name, { spec }]): Path[] => {
    const [before, after] = [attributeOf(prior, name), attributeOf(planned, name)];
    const { objects } = spec;
    if (equals(spec.type, before, after)) return [];
    if (spec.forceNew) return [[name]];
    if (!objects) return [];
    const within = (a: Value, b: Value): Path[] => forcedPaths(objects.fields, a, b);
    if (isSingle(objects.nesting)) return within(before, after).map((path) => [name, ...path]);
    if (objects.nesting === "set" || isUnknown(after)) {
      const forced = (value: Value): Value =>
        eachObject(objects, value, (item) => onlyForced(objects.fields, item));
      const same = equals(spec.type, forced(before ?? []), forced(after ?? []));
      return !same && holdsForced(objects.fields) ? [[name]] : [];
    }
    const members = (value: Value): Map<string | number, Value> =>
      new Map<string | number, Value>(isArray(value) || isMap(value) ? value.entries() : []);
    const [olds, news] = [members(before), members(after)];
    return [...new Set([...olds.keys(), ...news.keys()])].flatMap((key) =>
      within(olds.get(key) ?? null, news.get(key) ?? null).map((path) => [
        name,
        typeof key === "string" ? { key } : key,
        ...path,
      ]),
    );
  });
}

function holdsForced(fields: Fields): boolean {
  return Object.values(fields).some(({ spec }) => spec.forceNew || holdsForced(spec.objects?.fields ?? {}));
}

function onlyForced(fields: Fields, object: Value): Value {
  return eachField(fields, object, ({ forceNew, objects }, name) => {
    const value = attributeOf(object, name);
    if (forceNew) return value;
    if (!objects || !holdsForced(objects.fields)) return null;
    return eachObject(objects, value, (item) => onlyForced(objects.fields, item));
  });
}
