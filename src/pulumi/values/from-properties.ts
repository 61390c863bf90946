import { didYouMean } from "../../base/index.js";
import {
  dynamicType,
  isArray,
  isMap,
  isWhollyKnown,
  type Json,
  type ObjectValue,
  type Path,
  PathSet,
  type Step,
  stringifyJson,
  toNum,
  Unknown,
  unknown,
  type Value,
} from "../../cty/index.js";
import { camelCase, type Field, type ObjectShape, pluralize, type Shape } from "../../naming/index.js";
import { secretTexts } from "../../secrets/index.js";
import { Blob, isList, isObject, type Properties, type Property, Secret } from "./property.js";
import { memberShape } from "./property-path.js";

/** A property that the schema does not have, and that was therefore left out. */
export interface Stray {
  /** The Terraform path of the value that holds it. */
  readonly path: Path;
  readonly reason: string;
}

export interface Translated<V extends Value = Value> {
  /** Loose data under Terraform names, ready for `decodeConfig` or `convert`. */
  readonly value: V;
  readonly secrets: PathSet;
  /** The text of what was secret. */
  readonly texts: ReadonlySet<string>;
  readonly strays: readonly Stray[];
}

const UNTYPED: Shape = { kind: "dynamic", type: dynamicType };

/** The classic bridge lists defaulted keys under this one, at any depth. tfmux lists a generated name there. */
export const DEFAULTS = "__defaults";

/** Undoes Pulumi's renaming and flattening. It checks no types: what does not fit is passed on as it is. */
export function fromProperty(root: Shape, rootProperty: Property): Translated {
  const path: Step[] = [];
  const secrets: Path[] = [];
  const texts = new Set<string>();
  const strays: Stray[] = [];
  // The length of the path at which a secret is marked. Members of a set have no path, so a secret in one
  // marks the whole set.
  let addressable = Number.POSITIVE_INFINITY;

  let withinSecret = false;

  function member(shape: Shape, step: Step, item: Property): Value {
    const outer = addressable;
    if (shape.type.kind === "set") addressable = Math.min(outer, path.length);
    path.push(step);
    const value = translate(memberShape(shape, step) ?? UNTYPED, item);
    path.pop();
    addressable = outer;
    return value;
  }

  function object(shape: ObjectShape, properties: Properties): Value {
    const result = new Map<string, Value>();
    for (const [key, item] of properties) {
      const field = shape.properties.get(key) ?? inSingular(shape, key, properties);
      if (field) {
        const value = member(shape, field.name, item);
        // In Terraform a single block of a list cannot be unknown, so the whole list is.
        const hasUnknownBlock =
          field.block && isArray(value) && value.some((block) => block instanceof Unknown);
        result.set(field.name, hasUnknownBlock ? unknown : value);
      } else if (!key.startsWith("__") && item !== null) {
        const hint = didYouMean(shape.fields.get(key)?.property ?? key, shape.properties.keys());
        const reason = withinSecret
          ? "this secret has a key that is not a property"
          : `there is no property ${JSON.stringify(key)}`;
        strays.push({ path: [...path], reason: `${reason}.${hint}` });
      }
    }
    return result;
  }

  function translate(shape: Shape, property: Property): Value {
    if (property instanceof Secret) {
      secrets.push(path.slice(0, addressable));
      const outer = withinSecret;
      withinSecret = true;
      const value = translate(shape, property.value);
      withinSecret = outer;
      secretTexts(shape.type, value, PathSet.all, texts);
      return value;
    }
    if (property === null || property instanceof Unknown) return property;
    if (property instanceof Blob) return unknown;
    if (shape.kind === "flattened") return [member(shape, 0, property)];
    if (isList(property)) {
      if (shape.kind !== "wrapped") return property.map((item, index) => member(shape, index, item));
      if (property.length > 1) strays.push({ path: [...path], reason: "at most one item is allowed" });
      return translate(shape.element, property[0] ?? null);
    }
    if (!isObject(property)) return typeof property === "number" ? toNum(property) : property;
    if (shape.kind === "wrapped") return translate(shape.element, property);
    if (shape.type.kind === "string" && TAKES_JSON.test(String(path.at(-1))))
      return asJson(translate(UNTYPED, property));
    if (shape.kind === "object") return object(shape, property);
    const entries = [...property].filter(([key, item]) => key !== DEFAULTS || !isList(item));
    return new Map(entries.map(([key, item]) => [key, member(shape, { key }, item)]));
  }

  const value = translate(root, rootProperty);
  return { value, secrets: secrets.length === 0 ? PathSet.none : PathSet.of(secrets), texts, strays };
}

/** A static package may leave a list's name as Terraform has it, as `ingress`, where tfmux makes it plural. */
function inSingular(shape: ObjectShape, key: string, siblings: Properties): Field | undefined {
  const field = shape.properties.get(pluralize(key));
  return field && camelCase(field.name) === key && !siblings.has(field.property) ? field : undefined;
}

/** Matches the string attributes for which static packages also accept an object, and send it as JSON. */
const TAKES_JSON = /(^|_)(policy|document|definitions?|json)$/;

const asJson = (value: Value): Value => (isWhollyKnown(value) ? stringifyJson(value as Json) : unknown);

/** `fromProperty` for a whole resource or configuration. */
export function fromProperties(shape: ObjectShape, properties: Properties): Translated<ObjectValue> {
  const translated = fromProperty(shape, properties);
  return { ...translated, value: isMap(translated.value) ? translated.value : new Map() };
}
