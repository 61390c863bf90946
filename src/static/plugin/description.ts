/** Asks a release for its Pulumi schema, and for the Terraform names behind its tokens and settings. */
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { ask, askIfImplemented, type Callable } from "./process.js";

export interface PropertySpec {
  readonly type?: string;
  readonly $ref?: string;
  readonly items?: PropertySpec;
  readonly additionalProperties?: PropertySpec;
  readonly secret?: boolean;
  /** The value that an SDK sends if the program sets none. */
  readonly default?: string | number | boolean;
  readonly deprecationMessage?: string;
}

export type PropertySpecs = Readonly<Record<string, PropertySpec>>;

export interface ObjectSpec {
  readonly properties?: PropertySpecs;
  readonly required?: readonly string[];
}

export interface ResourceSpec extends ObjectSpec {
  readonly inputProperties?: PropertySpecs;
  readonly requiredInputs?: readonly string[];
  readonly deprecationMessage?: string;
}

/**
 * One provider setting in the answer to GetMapping: either its Terraform schema, or the package's overrides
 * for it.
 */
export interface MappedSetting {
  /** The setting's Pulumi name, if that is not derived from its Terraform name in the usual way. */
  readonly name?: string;
  readonly fields?: MappedSettings;
  readonly element?: (MappedSetting & { readonly resource?: MappedSettings }) | null;
}

/** Provider settings by their Terraform names. */
export type MappedSettings = Readonly<Record<string, MappedSetting | null>>;

/** The parts of a release's schema and mapping that tfmux uses. */
export interface Description {
  readonly pluginDownloadURL?: string;
  readonly provider?: ResourceSpec;
  readonly resources?: Readonly<Record<string, ResourceSpec>>;
  readonly functions?: Readonly<
    Record<string, { readonly inputs?: ObjectSpec; readonly outputs?: ObjectSpec }>
  >;
  readonly types?: Readonly<Record<string, ObjectSpec & PropertySpec>>;
  /** Terraform names by token. A type that is not bridged from Terraform has none. */
  readonly names: Readonly<Record<string, string>>;
  readonly settings?: { readonly attributes?: MappedSettings; readonly overrides?: MappedSettings };
}

type Tokens = Readonly<Record<string, { readonly tok: string }>>;

const parse = (bytes: Uint8Array) => (bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : {});

/**
 * The data of the plugin's answer to GetMapping. It is empty if the plugin is not bridged from a Terraform
 * provider.
 */
export async function mappingOf(plugin: Callable): Promise<Uint8Array> {
  const { path, requestSerialize, responseDeserialize } = rpc.getMapping;
  const answer = await askIfImplemented(plugin, path, requestSerialize({ key: "terraform" }));
  return answer ? responseDeserialize(answer).data : new Uint8Array();
}

/** A release's `Description`, as JSON text. */
export async function describe(plugin: Callable): Promise<string> {
  const { schema } = rpc.getSchema.responseDeserialize(
    await ask(plugin, rpc.getSchema.path, new Uint8Array()),
  );
  const { pluginDownloadURL, provider, resources, functions, types } = parse(schema);
  const mapping = parse(await mappingOf(plugin));
  const named = [mapping.resources, mapping.dataSources].flatMap((tokens?: Tokens) =>
    Object.entries(tokens ?? {}),
  );
  const names = Object.fromEntries(named.map(([name, { tok }]) => [tok, name]));
  const settings = { attributes: mapping.provider?.schema, overrides: mapping.config };
  // Descriptions are left out, since they make up most of a schema's size.
  return JSON.stringify(
    { pluginDownloadURL, provider, resources, functions, types, names, settings },
    (name, value) => (name === "description" && typeof value === "string" ? undefined : value),
  );
}
