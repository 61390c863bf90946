import type { Type } from "../cty/index.js";
import type { Attribute, Block, FunctionSignature, NestedBlock, Parameter } from "../schema/index.js";

/** One attribute or block, under both its names. A field of a plain object type has neither schema. */
export interface Field {
  readonly name: string;
  readonly property: string;
  readonly shape: Shape;
  readonly attribute?: Attribute;
  readonly block?: NestedBlock;
}

export interface ObjectShape {
  readonly kind: "object";
  readonly type: Type;
  /** By Terraform name. */
  readonly fields: ReadonlyMap<string, Field>;
  /** By Pulumi name. */
  readonly properties: ReadonlyMap<string, Field>;
}

/** How a value of Terraform's `type` appears in Pulumi. It drives both the package schema and the runtime. */
export type Shape =
  | { readonly kind: "scalar" | "dynamic"; readonly type: Type }
  | { readonly kind: "list" | "set" | "map"; readonly type: Type; readonly element: Shape }
  /** A list or set that appears as its one item, or is absent when empty. */
  | { readonly kind: "flattened"; readonly type: Type; readonly element: Shape }
  /** One object that appears as an array of at most one, because it was published as a list. */
  | { readonly kind: "wrapped"; readonly type: Type; readonly element: Shape }
  | { readonly kind: "tuple"; readonly type: Type; readonly elements: readonly Shape[] }
  | ObjectShape;

/** The mapping of one resource, data source or configuration. */
export interface Mapping {
  readonly block: Block;
  /**
   * A resource's computed string `id` is mapped to the property `id`, which Pulumi's package schema does not
   * list.
   */
  readonly shape: ObjectShape;
  /** The resource's top-level string input `name`, which is generated when the program leaves it out. */
  readonly autoname?: Field;
}

/** A function's parameter, under its Pulumi name. */
export interface NamedParameter {
  readonly parameter: Parameter;
  readonly property: string;
  readonly shape: Shape;
}

/** The mapping of one provider function. */
export interface FunctionMapping {
  readonly signature: FunctionSignature;
  readonly parameters: readonly NamedParameter[];
  /** Takes all remaining arguments as one array: its shape is a list of the parameter's type. */
  readonly variadic?: NamedParameter;
  readonly result: Shape;
  /** Whether the result is returned under the key `result`. That is so for every type but an object. */
  readonly wrapped: boolean;
}
