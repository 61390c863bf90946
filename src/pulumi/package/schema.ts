import { VERSION } from "../../base/index.js";
import type { Field, FunctionMapping, Mapping } from "../../naming/index.js";
import type { Documented } from "../../schema/index.js";
import { createNestedTypes, type Describer, type NestedTypes } from "./nested-types.js";
import { describeOrigin } from "./origin.js";
import {
  type Docs,
  docsOf,
  isInput,
  isRequiredInput,
  isRequiredOutput,
  namesOf,
  type ObjectSpec,
  type PropertySpec,
  type TypeSpec,
} from "./specs.js";
import type { Package, SchemaOptions, Served, ServedResource } from "./types.js";

/** The settings that bridged packages have, so that SDKs look the same after a move. */
const COMMON = { compatibility: "tfbridge20", respectSchemaVersion: true };

/** The package schema, ready for `JSON.stringify`. */
export function generateSchema(pkg: Package, { standalone }: SchemaOptions): object {
  const { name, version, definition, muxer } = pkg;
  const types = createNestedTypes(definition.shareTypes);
  const resources = describeAll(pkg.resources(), (served) => resourceSpec(served, types));
  const functions = describeAll(pkg.invokes(), (served) =>
    served.kind === "functions"
      ? functionSpec(served, types)
      : readerSpec(served, served.kind === "ephemeralResources", types),
  );
  const settings = fieldsOf(pkg.config).filter(isInput);
  const variables = propertiesOf(settings, types.describer(`${name}:config/:`, "none"));
  const inputProperties = propertiesOf(settings, types.describer(`${name}:index/:Provider`, "none"));
  const addresses = new Set([...muxer.members.values()].map(({ release }) => release.address));
  return {
    name,
    version,
    description: `A Pulumi package served by tfmux from ${[...addresses].join(", ")}.`,
    // A parameterized package runs on the tfmux plugin, which that server does not have.
    pluginDownloadURL: standalone ? definition.pluginDownloadURL : undefined,
    // Unlike the dynamic bridge's, this lets a `token` in the manifest leave out the file name.
    meta: { moduleFormat: "^(.*?)(?:/[^/]*)?$" },
    language: {
      csharp: COMMON,
      go: { respectSchemaVersion: true, generateExtraInputTypes: true },
      nodejs: { ...COMMON, disableUnionOutputTypes: true },
      python: { ...COMMON, pyproject: { enabled: true } },
    },
    config: { variables },
    provider: {
      description: `The provider of the ${name} package. Create one to give resources settings of their own.`,
      inputProperties,
      properties: without(inputProperties, "id", "urn"),
    },
    resources,
    functions,
    types: types.finish(),
    parameterization: standalone
      ? undefined
      : {
          baseProvider: { name: "tfmux", version: VERSION },
          parameter: Buffer.from(pkg.parameter).toString("base64"),
        },
  };
}

/**
 * Describes types in reverse order. If `Foo` and `FooBar` want the same name for a nested type, `FooBar` then
 * gets it, as in the dynamic bridge.
 */
function describeAll<T extends Served>(all: readonly T[], describe: (served: T) => object): object {
  const specs = all.toReversed().map((served) => [served.token, describe(served)]);
  return Object.fromEntries(specs.reverse());
}

function fieldsOf({ shape }: Pick<Mapping, "shape">): Field[] {
  return [...shape.fields.values()];
}

function propertiesOf(fields: readonly Field[], describer: Describer): Record<string, PropertySpec> {
  return Object.fromEntries(fields.map((field) => [field.property, describer.property(field)]));
}

function without<T>(record: Record<string, T>, ...keys: string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}

function mapValues<T>(record: Record<string, T>, change: (value: T) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

function inputsSpec(fields: readonly Field[], describer: Describer): ObjectSpec {
  const inputs = fields.filter(isInput);
  return {
    type: "object",
    properties: propertiesOf(inputs, describer),
    required: namesOf(inputs, isRequiredInput),
  };
}

function servedDocs({ token, successor, target }: Served, source: Documented): Docs {
  const docs = docsOf({ ...source, description: source.description || describeOrigin(target) });
  if (!successor) return docs;
  const deprecationMessage = `${token} is now ${successor}. The old name goes away in the next major version.`;
  return { ...docs, deprecationMessage };
}

function resourceSpec(served: ServedResource, types: NestedTypes): object {
  const { token, aliases, list } = served;
  const mapping = served.published();
  const describer = types.describer(token, "inputs", mapping.shape);
  const fields = fieldsOf(mapping).filter(({ property }) => property !== "id");
  const properties = propertiesOf(fields, describer);
  return {
    ...servedDocs(served, mapping.block),
    properties,
    required: namesOf(fields, (field) => isRequiredOutput(field) || field === mapping.autoname),
    inputProperties: Object.fromEntries(
      fields.filter(isInput).map(({ property }) => [property, properties[property]]),
    ),
    requiredInputs: namesOf(fields, (field) => isRequiredInput(field) && field !== mapping.autoname),
    stateInputs: {
      type: "object",
      // The engine parses every description as Markdown, and these would be the third copy.
      properties: mapValues(properties, (spec) => ({ ...spec, description: undefined })),
    },
    listInputs: list && inputsSpec(fieldsOf(list.mapping), describer),
    aliases: aliases.length > 0 ? aliases.map((type) => ({ type })) : undefined,
  };
}

/** The dynamic bridge gives every data source an `id`, and programs written for it may name one. */
const ABSENT_ID = { id: { type: "string", description: "Never set: this data source has no ID." } };

function readerSpec(
  served: Served & { published(): Mapping },
  isEphemeral: boolean,
  types: NestedTypes,
): object {
  const [{ token }, mapping] = [served, served.published()];
  const describer = types.describer(token, "outputs", mapping.shape);
  const fields = fieldsOf(mapping);
  const outputs = propertiesOf(fields, describer);
  return {
    ...servedDocs(served, mapping.block),
    inputs: fields.some(isInput) ? inputsSpec(fields, describer) : undefined,
    outputs: {
      type: "object",
      properties: isEphemeral
        ? mapValues(outputs, (spec) => ({ ...spec, secret: true as const }))
        : { ...ABSENT_ID, ...outputs },
      required: namesOf(fields, isRequiredOutput),
    },
  };
}

function functionSpec(served: Served & FunctionMapping, types: NestedTypes): object {
  const { token, signature, parameters, variadic, result } = served;
  const describer = types.describer(token, "all");
  const all = variadic ? [...parameters, variadic] : parameters;
  // Languages cannot put a required argument after an optional one.
  const required = parameters.slice(0, parameters.findLastIndex(({ parameter }) => !parameter.allowNull) + 1);
  const properties = all.map(({ parameter, property, shape }) => [
    property,
    { ...describer.type(shape, property), ...docsOf(parameter) },
  ]);
  const inputs = {
    type: "object",
    properties: Object.fromEntries(properties),
    required: required.map(({ property }) => property),
  };
  const description = [...new Set([signature.summary, signature.description])].filter(Boolean).join("\n\n");
  return {
    ...servedDocs(served, { ...signature, description }),
    ...(all.length > 0 && { inputs, multiArgumentInputs: all.map(({ property }) => property) }),
    outputs:
      result.kind === "object"
        ? resultSpec(token, { shape: result }, types)
        : nillable(describer.type(result, "Result")),
  };
}

/**
 * A generated Go function returns `nil` beside an error, which does not compile for a string, number or bool.
 * A union of the type with itself is `interface{}` in Go, and still the plain type in TypeScript and Python.
 */
function nillable(spec: TypeSpec): TypeSpec {
  return ["string", "number", "boolean"].includes(spec.type ?? "") ? { ...spec, oneOf: [spec, spec] } : spec;
}

function resultSpec(token: string, result: Pick<Mapping, "shape">, types: NestedTypes): ObjectSpec {
  const fields = fieldsOf(result);
  const describer = types.describer(`${token}Result`, "all");
  return {
    type: "object",
    properties: propertiesOf(fields, describer),
    required: namesOf(fields, () => true),
  };
}
