import {
  BigNumber,
  bare,
  inSetOrder,
  isArray,
  isMap,
  type Path,
  type PathSet,
  type Step,
  Unknown,
  type Value,
} from "../../cty/index.js";
import type { ObjectShape, Shape } from "../../naming/index.js";
import { isObject, type Properties, type Property, reveal, Secret } from "./property.js";
import { memberShape } from "./property-path.js";
import { SIGNATURE } from "./struct.js";

/** A place where converting to Pulumi's value lost information. */
export interface Loss {
  readonly path: Path;
  readonly kind: "rounded" | "truncated";
}

export interface ViewOptions {
  readonly onLoss?: (loss: Loss) => void;
  /** Gives a number that would round as a string, as inputs need it. */
  readonly exact?: boolean;
}

/** A value as Pulumi shows it: renamed, flattened, without null attributes, and with its secrets wrapped. */
export function toProperty(
  root: Shape,
  rootValue: Value,
  rootSecrets: PathSet,
  options: ViewOptions = {},
): Property {
  const path: Step[] = [];

  function member(shape: Shape, step: Step, item: Value, secrets: PathSet, hidden: boolean): Property {
    path.push(step);
    const property = view(memberShape(shape, step) ?? shape, item, secrets.child(step), hidden);
    path.pop();
    return property;
  }

  function view(shape: Shape, value: Value, secrets: PathSet, hidden: boolean): Property {
    const content = bare(value);
    if (content === null || content instanceof Unknown) return content;
    if (secrets.isWhole && !hidden) {
      const inner = view(shape, content, secrets, true);
      return inner === null ? null : new Secret(inner);
    }
    if (shape.kind === "wrapped") return [view(shape.element, content, secrets, hidden)];
    if (isArray(content)) {
      // A set has one order, so that the same state always gives the same view.
      const items = shape.kind === "set" ? inSetOrder(shape.element.type, content) : content;
      if (shape.kind !== "flattened") return items.map((item, i) => member(shape, i, item, secrets, hidden));
      if (content.length > 1) options.onLoss?.({ path: [...path], kind: "truncated" });
      return member(shape, 0, content[0] ?? null, secrets, hidden);
    }
    if (isMap(content)) {
      const object = new Map<string, Property>();
      for (const [key, item] of content) {
        const field = shape.kind === "object" ? shape.fields.get(key) : undefined;
        // The engine would take an object with this key for an envelope, and refuse the whole resource.
        if (key === SIGNATURE || (shape.kind === "object" && (item === null || !field))) continue;
        const property = member(shape, field ? key : { key }, item, secrets, hidden);
        if (property !== null || !field) object.set(field?.property ?? key, property);
      }
      return object;
    }
    if (!(content instanceof BigNumber)) return content;
    if (options.exact) return content.text;
    // Fractions often have more precision than JavaScript's, so only a rounded integer is reported.
    if (!content.text.includes(".")) options.onLoss?.({ path: [...path], kind: "rounded" });
    return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(content.text)));
  }

  return view(root, rootValue, rootSecrets, false);
}

/** `toProperty` for a whole resource or result. If all of it is secret, each property is. */
export function toProperties(
  shape: ObjectShape,
  value: Value,
  secrets: PathSet,
  options?: ViewOptions,
): Properties {
  const property = toProperty(shape, value, secrets, options);
  const object = reveal(property);
  if (!isObject(object)) return new Map();
  return property instanceof Secret
    ? new Map([...object].map(([key, item]) => [key, new Secret(item)]))
    : object;
}
