import type { Shape } from "../../naming/index.js";
import { sorted, type Tree, toTree } from "../recording/index.js";
import { isObject, mapValues, referenceIn } from "./case.js";

/** What to do at the places where a program and a state differ. */
interface Leaves {
  reference?(name: string, attribute: string): string;
  /** Sees each value of a dynamic type, and each primitive. */
  untyped(value: unknown, shape: Shape): unknown;
}

/** A value under Terraform's names, as Pulumi has it. Only the names are tfmux's; its conversions are not used. */
function rename(shape: Shape, value: unknown, leaves: Leaves): unknown {
  const reference = referenceIn(value);
  if (reference && leaves.reference) return leaves.reference(...reference);
  if (value === null || value === undefined) return null;
  if (shape.kind === "object" && isObject(value)) {
    const entries = Object.entries(value).map(([name, item]) => {
      const field = shape.fields.get(name);
      return field ? [field.property, rename(field.shape, item, leaves)] : [name, item];
    });
    return Object.fromEntries(entries.filter(([, item]) => item !== null));
  }
  if (shape.kind === "map" && isObject(value))
    return mapValues(value, (item) => rename(shape.element, item, leaves));
  if (!Array.isArray(value)) return leaves.untyped(value, shape);
  if (shape.kind === "flattened") return rename(shape.element, value[0], leaves);
  if (shape.kind === "tuple")
    return shape.elements.map((element, index) => rename(element, value[index], leaves));
  return "element" in shape
    ? value.map((item) => rename(shape.element, item, leaves))
    : leaves.untyped(value, shape);
}

/** A configuration as the properties of a YAML program. */
export function toInputs(
  shape: Shape,
  config: unknown,
  reference: NonNullable<Leaves["reference"]>,
): unknown {
  const untyped = (value: unknown): unknown => {
    const target = referenceIn(value);
    if (target) return reference(...target);
    if (typeof value === "string") return value.replaceAll("$", () => "$$");
    if (Array.isArray(value)) return value.map(untyped);
    return isObject(value) ? mapValues(value, untyped) : value;
  };
  return rename(shape, config, { reference, untyped });
}

/** The outputs that a state should give. Its numbers are rounded, as Pulumi's are. */
export function toOutputs(shape: Shape, state: Tree): unknown {
  const plain = (tree: Tree): unknown => {
    if (typeof tree === "string") return JSON.parse(tree);
    return Array.isArray(tree) ? tree.map(plain) : mapValues(tree as Record<string, Tree>, plain);
  };
  const untyped = (value: unknown, { kind }: Shape): unknown =>
    kind === "dynamic" && isObject(value) ? value.value : value;
  return rename(shape, plain(state), { untyped });
}

/** Outputs as a tree: only the properties of the schema, and sets in order. */
export function outputsTree(shape: Shape, value: unknown): Tree {
  if (shape.kind === "flattened") return outputsTree(shape.element, value);
  if (shape.kind === "object" && isObject(value)) {
    const present = [...shape.properties].filter(([property]) => Object.hasOwn(value, property));
    return Object.fromEntries(
      present.map(([property, field]) => [property, outputsTree(field.shape, value[property])]),
    );
  }
  if (shape.kind === "map" && isObject(value))
    return mapValues(value, (item) => outputsTree(shape.element, item));
  if (!("element" in shape && Array.isArray(value))) return toTree(value);
  const items = value.map((item) => outputsTree(shape.element, item));
  return shape.kind === "set" ? sorted(items) : items;
}
