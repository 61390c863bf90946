/**
 * Keeps outputs from changing because of an upgrade alone. A plugin cannot see which resources depend on an
 * output, so programs go on seeing the old value. That is called a hold.
 *
 * The `__tfmux` record has the provider's real value and lists the holds. A hold ends when the real value
 * changes again.
 */
import { convert, type Path, PathSet, ValueError } from "../../cty/index.js";
import type { ObjectShape, Shape } from "../../naming/index.js";
import {
  holdsSecret,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  revealAll,
  Secret,
  toProperty,
} from "../values/index.js";
import { fieldFor } from "./rebuild.js";
import type { Hold } from "./record.js";
import { canonical, digestOf, viewEntries } from "./view.js";

type Steps = Hold[0];

/**
 * Converts stored outputs to the names and shapes of today's schema, so that they can be compared with new
 * ones. A value that does not fit, or that the schema lacks, stays as it is.
 */
export function inShape(shape: ObjectShape, outputs: Properties): Properties {
  return conform(shape, new Map(viewEntries(outputs))) as Properties;
}

function conform(shape: Shape, property: Property): Property {
  if (property instanceof Secret) return new Secret(conform(shape, property.value));
  if (property === null || shape.kind === "dynamic") return property;
  if (isList(property)) {
    if (shape.kind === "tuple") return property.map((item, at) => conform(shape.elements[at] ?? shape, item));
    if (shape.kind === "list" || shape.kind === "set" || shape.kind === "wrapped")
      return property.map((item) => conform(shape.element, item));
    return property.length > 1 ? property : conform(shape, property[0] ?? null);
  }
  if (shape.kind === "flattened") return conform(shape.element, property);
  if (shape.kind === "list" || shape.kind === "set" || shape.kind === "wrapped")
    return [conform(shape.element, property)];
  if (isObject(property)) {
    const entries = [...property].map(([key, item]): [string, Property] => {
      if (shape.kind === "map") return [key, conform(shape.element, item)];
      const field = shape.kind === "object" ? fieldFor(shape, key, property) : undefined;
      return field ? [field.property, conform(field.shape, item)] : [key, item];
    });
    return new Map(entries);
  }
  if (shape.kind !== "scalar" || typeof property === "object") return property;
  try {
    return toProperty(shape, convert(shape.type, property), PathSet.none);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return property;
  }
}

/** Whether a value has the type that an SDK expects for this shape. */
function fits(shape: Shape | undefined, property: Property | undefined): boolean {
  const content = reveal(property);
  if (!shape || content === null || shape.kind === "dynamic") return true;
  switch (shape.kind) {
    case "scalar":
      return typeof content === (shape.type.kind === "bool" ? "boolean" : shape.type.kind);
    case "flattened":
      return fits(shape.element, content);
    case "object":
      return (
        isObject(content) && [...content].every(([key, item]) => fits(shape.properties.get(key)?.shape, item))
      );
    case "map":
      return isObject(content) && [...content.values()].every((item) => fits(shape.element, item));
    case "tuple":
      return isList(content) && content.every((item, at) => fits(shape.elements[at], item));
    default:
      return (
        isList(content) && content.every((item) => fits("element" in shape ? shape.element : shape, item))
      );
  }
}

/** An output that an upgrade changes. */
export interface Altered {
  readonly hold: Hold;
  /**
   * The output's Terraform path. If the new schema has dropped it, this is the path of the object that
   * contained it.
   */
  readonly path: Path;
  /**
   * `blank` is a change between null and an empty value. `misfit` means that the old value does not have the
   * new type, so it cannot be held.
   */
  readonly kind: "changed" | "blank" | "dropped" | "misfit";
}

const isBlank = (property: Property | undefined): boolean =>
  ["null", '0"', "[]", "{}", "false", "0"].includes(canonical(property ?? null));

/**
 * Finds the outputs that differ between `shown`, which programs have seen and `inShape` has converted, and
 * `truth`, which the serving release gives.
 *
 * `had` says whether the earlier release had an attribute. A new top-level attribute is not a change. A new
 * attribute inside an object is one, since a program may use the whole object.
 */
export function findHolds(
  root: ObjectShape,
  shown: Properties,
  truth: Properties,
  had: (path: Path) => boolean,
): Altered[] {
  const found: Altered[] = [];
  function visit(shape: Shape | undefined, old: Property, now: Property, steps: Steps, path: Path): void {
    const [a, b] = [reveal(old), reveal(now)];
    if (canonical(a) === canonical(b) || (a === null && !had(path))) return;
    if (shape?.kind === "flattened" && a !== null && b !== null) {
      visit(shape.element, a, b, steps, [...path, 0]);
    } else if (shape && isObject(a) && isObject(b)) {
      for (const key of new Set([...a.keys(), ...b.keys()])) {
        const field = shape.kind === "object" ? shape.properties.get(key) : undefined;
        const inner = shape.kind === "object" ? field?.shape : "element" in shape ? shape.element : shape;
        const below = field ? [...path, field.name] : inner ? [...path, { key }] : path;
        visit(inner, a.get(key) ?? null, b.get(key) ?? null, [...steps, key], below);
      }
    } else if (
      (shape?.kind === "list" || shape?.kind === "wrapped") &&
      isList(a) &&
      isList(b) &&
      a.length === b.length
    ) {
      for (const [at, item] of a.entries())
        visit(
          shape.element,
          item,
          b[at] ?? null,
          [...steps, at],
          shape.kind === "list" ? [...path, at] : path,
        );
    } else if (shape || !isBlank(a)) {
      let kind: Altered["kind"] =
        isBlank(a) && isBlank(b) && (a === null || b === null) ? "blank" : "changed";
      if (!shape) kind = "dropped";
      else if (!fits(shape, a)) kind = "misfit";
      found.push({ hold: [steps, digestOf(b)], path, kind });
    }
  }
  visit(root, shown, truth, [], []);
  return found;
}

/** The value at a path, as a secret if it lies within one. */
function valueAtSteps(property: Property, [step, ...rest]: Steps): Property {
  if (step === undefined) return property;
  const content = reveal(property);
  const member = isObject(content)
    ? content.get(String(step))
    : isList(content)
      ? content[Number(step)]
      : null;
  const found = valueAtSteps(member ?? null, rest);
  return property instanceof Secret && found !== null ? new Secret(revealAll(found)) : found;
}

/** Returns a copy with `value` at a path. Undefined if the list or object that should contain it is gone. */
function put(property: Property, [step, ...rest]: Steps, value: Property): Property | undefined {
  if (step === undefined) return value;
  if (property instanceof Secret) {
    const inner = put(property.value, [step, ...rest], revealAll(value));
    return inner === undefined ? undefined : new Secret(inner);
  }
  if (isList(property) && typeof step === "number" && step < property.length) {
    const member = put(property[step] ?? null, rest, value);
    return member === undefined ? undefined : property.with(step, member);
  }
  if (!isObject(property) || typeof step !== "string") return undefined;
  const member = put(property.get(step) ?? null, rest, value);
  if (member === undefined) return undefined;
  const result = new Map(property).set(step, member);
  if (member === null) result.delete(step);
  return result;
}

/**
 * Returns the outputs that programs see, and the holds that still apply. These are the real outputs, with the
 * old value from `shown` wherever a hold's real value is unchanged.
 */
export function applyHolds(
  truth: Properties,
  shown: Properties,
  holds: readonly Hold[],
): { view: Properties; holds: Hold[] } {
  let view = truth;
  const standing = holds.filter(([steps, digest]) => {
    const [now, old] = [valueAtSteps(truth, steps), valueAtSteps(shown, steps)];
    if (digestOf(now) !== digest) return false;
    const hidden = holdsSecret(now) && old !== null ? new Secret(revealAll(old)) : old;
    const result = put(view, steps, hidden);
    if (isObject(result)) view = result;
    return isObject(result);
  });
  return { view, holds: standing };
}
