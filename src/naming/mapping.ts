import { memoize } from "../base/index.js";
import { listOf, type ObjectType, type Type } from "../cty/index.js";
import {
  type Block,
  type FunctionSignature,
  impliedType,
  nestedAt,
  type Parameter,
} from "../schema/index.js";
import { pluralize } from "./inflect.js";
import { type Form, type Layout, naturalForm, servedForm } from "./layout.js";
import { camelCase, firstFree, memoizeText } from "./names.js";
import type { Field, FunctionMapping, Mapping, NamedParameter, ObjectShape, Shape } from "./shape.js";

/** The names used to rename a resource's `id` and `urn` attributes, which clash with Pulumi's own. */
export interface ResourceNames {
  readonly packageName: string;
  /** The provider's own name for the type, so that every served name of it has the same properties. */
  readonly type: string;
  /** The prefix that the provider's resources share. */
  readonly prefix: string;
}

/** Terraform-style names to use in place of fields' own. */
type Renames = ReadonlyMap<string, string>;

/** The published names of top-level properties, by their Terraform names. No other field may take one of them. */
export type PropertyNames = Readonly<Record<string, string>>;

/** The engine refuses a property called `pulumi` anywhere. */
const NESTED_RENAMES: Renames = new Map([["pulumi", "pulumi_info"]]);

/** Keys that tfmux and the bridges store beside a resource's properties. */
const BOOKKEEPING = new Set(["__tfmux", "__meta", "__defaults"]);

/** The mapping of a data source, an ephemeral resource or a list's query. `overrides` are forms published earlier. */
export function blockMapping(block: Block, overrides?: Layout): Mapping {
  return { block, shape: objectShape(impliedType(block), block, overrides, NESTED_RENAMES) };
}

/**
 * The mapping of a provider's configuration. A setting named `version` is renamed, since the engine uses that
 * key.
 */
export function configMapping(block: Block, overrides?: Layout): Mapping {
  const renames = new Map([...NESTED_RENAMES, ["version", "provider_version"]]);
  return { block, shape: objectShape(impliedType(block), block, overrides, renames) };
}

/**
 * The mapping of a resource. Its `urn`, and an `id` that is not a computed string, are renamed, since Pulumi
 * has its own.
 */
export function resourceMapping(
  block: Block,
  names: ResourceNames,
  overrides?: Layout,
  published?: PropertyNames,
): Mapping {
  const type = impliedType(block);
  const pkg = names.packageName.replaceAll("-", "_");
  const renames = new Map([...NESTED_RENAMES, ["urn", `${pkg}_urn`]]);

  const id = block.attributes.get("id");
  if (id?.type.kind !== "string" || id.optional || id.required) {
    const bare = names.type.startsWith(names.prefix) ? names.type.slice(names.prefix.length) : "";
    const own = (bare || names.type).replace(/^_+/, "");
    const candidates = [`${own}_id`, `${pkg}_${own}_id`, "resource_id", `${pkg}_id`];
    renames.set("id", candidates.find((name) => !type.attributes.has(name)) ?? `${own}_id`);
  }

  const shape = objectShape(type, block, overrides, renames, published);
  const name = shape.fields.get("name");
  const isInput = name?.attribute?.optional || name?.attribute?.required;
  return name && isInput && name.shape.type.kind === "string"
    ? { block, shape, autoname: name }
    : { block, shape };
}

/** The mapping of a provider function. */
export function functionMapping(signature: FunctionSignature): FunctionMapping {
  const taken = new Set(["pulumi"]);
  const named = (parameter: Parameter, position: number, type: Type): NamedParameter => {
    const wanted = parameter.name ? propertyName(parameter.name) : `arg${position + 1}`;
    const property = firstFree(wanted, (name) => taken.has(name), "");
    taken.add(property);
    return { parameter, property, shape: shapeOf(type) };
  };
  const { variadic, returns } = signature;
  const parameters = signature.parameters.map((parameter, index) => named(parameter, index, parameter.type));
  return {
    signature,
    parameters,
    ...(variadic && { variadic: named(variadic, parameters.length, listOf(variadic.type)) }),
    result: shapeOf(returns),
    wrapped: returns.kind !== "object",
  };
}

const naturalShape = memoize((block: Block): Shape => blockMapping(block).shape);

function shapeOf(type: Type, block?: Block, overrides?: Layout): Shape {
  switch (type.kind) {
    case "object":
      return block && !overrides?.size
        ? naturalShape(block)
        : objectShape(type, block, overrides, NESTED_RENAMES);
    case "tuple":
      return { kind: "tuple", type, elements: type.elements.map((element) => shapeOf(element)) };
    case "list":
    case "set":
    case "map":
      return { kind: type.kind, type, element: shapeOf(type.element, block, overrides) };
    default:
      return { kind: type.kind === "dynamic" ? "dynamic" : "scalar", type };
  }
}

/** Whether a field of this shape is an array of like items, and so has a plural name. */
export function isPlural({ kind }: Shape): boolean {
  return kind === "list" || kind === "set" || kind === "wrapped";
}

function inForm(shape: Shape, form: Form | undefined): Shape {
  if (form === "array" && shape.kind === "object")
    return { kind: "wrapped", type: shape.type, element: shape };
  if (form === "one" && "element" in shape) return { ...shape, kind: "flattened" };
  return shape;
}

function objectShape(
  type: ObjectType,
  block: Block | undefined,
  overrides: Layout | undefined,
  renames: Renames,
  published: PropertyNames = {},
): ObjectShape {
  const fixed = new Map(Object.entries(published));
  const reserved = new Set(fixed.values());
  const fields = new Map<string, Field>();
  const properties = new Map<string, Field>();
  const isTaken = (property: string): boolean =>
    properties.has(property) || reserved.has(property) || BOOKKEEPING.has(property);

  const add = (name: string, member: Type): void => {
    const nested = block?.blocks.get(name);
    const attribute = block?.attributes.get(name);
    const override = overrides?.get(name);
    const natural = naturalForm(member, nested?.maxItems);
    const shape = inForm(
      shapeOf(member, block && nestedAt(block, name)?.block, override?.within),
      natural && servedForm(natural, override?.form),
    );
    const plural = isPlural(shape) ? pluralize(name) : name;
    const wanted = plural !== name && !type.attributes.has(plural) ? plural : (renames.get(name) ?? name);
    const property = fixed.get(name) ?? firstFree(propertyName(wanted), isTaken);
    const field: Field = {
      name,
      property,
      shape,
      ...(attribute && { attribute }),
      ...(nested && { block: nested }),
    };
    fields.set(name, field);
    properties.set(property, field);
  };

  // Renamed fields are added last, so that they never take the name of an ordinary field.
  for (const [name, member] of type.attributes) if (!renames.has(name)) add(name, member);
  for (const name of renames.keys()) {
    const member = type.attributes.get(name);
    if (member) add(name, member);
  }
  return { kind: "object", type, fields, properties };
}

/** The engine wants a letter in every property name, and no white space. */
const propertyName = memoizeText((name) => {
  const printable = name.replace(/[\s\p{C}]/gu, "_");
  return camelCase(/[a-z]/i.test(printable) ? printable : `field_${printable}`);
});
