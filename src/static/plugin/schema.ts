/**
 * Reads a release's Pulumi schema in two forms: as Terraform-style blocks under Pulumi's property names, for
 * `compare` and the gate, and as the inputs that each type accepts.
 */
import { lazy } from "../../base/index.js";
import { boolType, dynamicType, listOf, mapOf, numberType, stringType, type Type } from "../../cty/index.js";
import { camelCase, entryOf, pluralize } from "../../naming/index.js";
import {
  type Attribute,
  type Block,
  type Catalog,
  type NestedBlock,
  nestedType,
  type ProviderSchema,
  type Schema,
} from "../../schema/index.js";
import type {
  Description,
  MappedSetting,
  MappedSettings,
  ObjectSpec,
  PropertySpec,
  PropertySpecs,
} from "./description.js";

export type StaticKind = "resources" | "dataSources";

/** One input property of a release. */
export interface Input {
  readonly nesting: "single" | "list" | "map";
  readonly isText: boolean;
  /**
   * The properties of this input's object, or of each object in its list or map. Undefined if it holds no
   * object of a known type.
   */
  fields(): Inputs | undefined;
  /** The constant that the release's SDK sends if the program sets nothing. */
  readonly default?: string | number | boolean | undefined;
  /** The Terraform name, which is known only for provider settings. */
  readonly terraformName?: string | undefined;
}

export type Inputs = ReadonlyMap<string, Input>;

/**
 * A release's schema. Its types are listed under their Terraform names, or under their tokens if they have
 * none.
 */
export interface StaticSchema extends ProviderSchema {
  nameOf(token: string): string | undefined;
  tokenOf(kind: StaticKind, name: string): string | undefined;
  tokens(kind: StaticKind): string[];
  /** The inputs of a type, or undefined if the release has no such token. */
  inputsOf(kind: StaticKind, token: string): Inputs | undefined;
  readonly settings: Inputs;
  readonly pluginDownloadURL: string | undefined;
}

const SCALARS: Readonly<Record<string, Type>> = {
  string: stringType,
  number: numberType,
  integer: numberType,
  boolean: boolType,
};

export function staticSchema({
  provider = {},
  resources = {},
  functions = {},
  types = {},
  names,
  settings = {},
  pluginDownloadURL,
}: Description): StaticSchema {
  /** A type's entry is `undefined` while its block is being built, since a type may contain itself. */
  const blocks = new Map<ObjectSpec, Block | undefined>();
  const referred = ({ $ref = "" }: PropertySpec) =>
    entryOf(types, decodeURIComponent($ref.replace("#/types/", "")));

  function objectIn(spec: PropertySpec | undefined): Block | undefined {
    const object = spec && referred(spec);
    if (!object?.properties) return undefined;
    if (!blocks.has(object)) blocks.set(object, undefined).set(object, blockOf(object));
    return blocks.get(object);
  }

  function typeOf(spec: PropertySpec): Type {
    if (spec.items) return listOf(typeOf(spec.items));
    if (spec.additionalProperties) return mapOf(typeOf(spec.additionalProperties));
    return entryOf(SCALARS, referred(spec)?.type ?? spec.type ?? "") ?? dynamicType;
  }

  function attributeOf(spec: PropertySpec): Attribute {
    const nesting = spec.items ? "list" : spec.additionalProperties ? "map" : "single";
    const block = objectIn(spec.items ?? spec.additionalProperties ?? spec);
    const nested: NestedBlock | undefined = block && { nesting, block };
    const { secret, deprecationMessage } = spec;
    return {
      ...(nested ? { nested, type: nestedType(nested) } : { type: typeOf(spec) }),
      ...(secret && { sensitive: true }),
      ...(deprecationMessage && { deprecated: true, deprecationMessage }),
    };
  }

  function blockOf({ properties = {}, required = [] }: ObjectSpec = {}, outputs: ObjectSpec = {}): Block {
    const attributes = new Map<string, Attribute>();
    for (const [name, spec] of Object.entries(outputs.properties ?? {}))
      attributes.set(name, { ...attributeOf(spec), computed: true });
    for (const [name, spec] of Object.entries(properties))
      attributes.set(name, {
        ...attributeOf(spec),
        [required.includes(name) ? "required" : "optional"]: true,
      });
    return { attributes, blocks: new Map() };
  }

  function inputsIn(
    specs: PropertySpecs = {},
    attributes?: MappedSettings,
    overrides?: MappedSettings,
  ): Inputs {
    const terraformNames = new Map<string, string>();
    // The bridge gives a list a plural name, unless another attribute has that name. So the second pass, with
    // the names as they are, wins.
    for (const spell of [(name: string) => pluralize(name), (name: string) => name])
      for (const name of Object.keys(attributes ?? {}))
        terraformNames.set(overrides?.[name]?.name || camelCase(spell(name)), name);
    return new Map(
      Object.entries(specs).map(([property, spec]): [string, Input] => {
        const terraformName = terraformNames.get(property);
        const [attribute, override] = [attributes, overrides].map(
          (all): MappedSetting => (terraformName && all?.[terraformName]) || {},
        );
        const { properties } = referred(spec.items ?? spec.additionalProperties ?? spec) ?? {};
        const fields = lazy(
          () =>
            properties &&
            inputsIn(properties, attribute?.element?.resource, override?.element?.fields ?? override?.fields),
        );
        const nesting = spec.items ? "list" : spec.additionalProperties ? "map" : "single";
        return [
          property,
          { nesting, isText: typeOf(spec) === stringType, fields, default: spec.default, terraformName },
        ];
      }),
    );
  }
  const inputs = new Map<string, Inputs>();

  const nameOf = (token: string): string => entryOf(names, token) ?? token;
  const tokens = {
    resources: new Map(Object.keys(resources).map((token) => [nameOf(token), token])),
    dataSources: new Map(Object.keys(functions).map((token) => [nameOf(token), token])),
  };
  function catalog(kind: StaticKind, build: (token: string) => Block): Catalog<Schema> {
    const built = new Map<string, Schema>();
    return {
      size: tokens[kind].size,
      keys: () => tokens[kind].keys(),
      has: (name) => tokens[kind].has(name),
      get(name) {
        const token = tokens[kind].get(name);
        if (token !== undefined && !built.has(name)) built.set(name, { version: 0, block: build(token) });
        return built.get(name);
      },
    };
  }
  const none = new Map();
  return {
    provider: { version: 0, block: blockOf({ properties: provider.inputProperties ?? {} }) },
    resources: catalog("resources", (token) => {
      const { inputProperties = {}, requiredInputs = [], ...outputs } = resources[token] ?? {};
      return blockOf({ properties: inputProperties, required: requiredInputs }, outputs);
    }),
    dataSources: catalog("dataSources", (token) =>
      blockOf(functions[token]?.inputs, functions[token]?.outputs),
    ),
    ...{ identities: none, ephemeralResources: none, listResources: none, actions: none, functions: none },
    capabilities: {},
    nameOf: (token) =>
      Object.hasOwn(resources, token) || Object.hasOwn(functions, token) ? nameOf(token) : undefined,
    tokenOf: (kind, name) => tokens[kind].get(name),
    tokens: (kind) => Object.keys(kind === "resources" ? resources : functions),
    inputsOf(kind, token) {
      if (!Object.hasOwn(kind === "resources" ? resources : functions, token)) return undefined;
      const specs =
        kind === "resources" ? resources[token]?.inputProperties : functions[token]?.inputs?.properties;
      const key = `${kind} ${token}`;
      return inputs.get(key) ?? inputs.set(key, inputsIn(specs)).get(key);
    },
    settings: inputsIn(provider.inputProperties, settings.attributes, settings.overrides),
    pluginDownloadURL: pluginDownloadURL || undefined,
  };
}
