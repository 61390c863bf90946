/** What a release says of itself: its Pulumi schema, and the Terraform name behind each token. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { cacheDir, readEntry, sha256, writeEntry } from "../base/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { GrpcError, Status } from "../wire/index.js";
import { ask, ensurePlugin, type PluginRelease, type Running } from "./process.js";

export interface PropertySpec {
  readonly type?: string;
  readonly $ref?: string;
  readonly items?: PropertySpec;
  readonly additionalProperties?: PropertySpec;
  readonly secret?: boolean;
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

export interface Description {
  readonly provider?: ResourceSpec;
  readonly resources?: Readonly<Record<string, ResourceSpec>>;
  readonly functions?: Readonly<
    Record<string, { readonly inputs?: ObjectSpec; readonly outputs?: ObjectSpec }>
  >;
  readonly types?: Readonly<Record<string, ObjectSpec & PropertySpec>>;
  /** By token. A type that the plugin has in Go alone has none. */
  readonly names: Readonly<Record<string, string>>;
}

type Tokens = Readonly<Record<string, { readonly tok: string }>>;

const parse = (bytes: Uint8Array) => (bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : {});

/** The plugin's GetMapping; empty if it is not made from a Terraform provider. */
export async function mappingOf(plugin: Running): Promise<Uint8Array> {
  const { path, requestSerialize, responseDeserialize } = rpc.getMapping;
  return ask(plugin, path, requestSerialize({ key: "terraform" })).then(
    (answer) => responseDeserialize(answer).data,
    (error: unknown) => {
      if (error instanceof GrpcError && error.code === Status.unimplemented) return new Uint8Array();
      throw error;
    },
  );
}

/** From the cache, or else from the release, which `running` then starts. */
export async function describe(
  release: PluginRelease,
  running: () => Promise<Running>,
): Promise<Description> {
  const executable = await ensurePlugin(release);
  const { size, mtimeMs } = statSync(executable);
  const [file, key] = [join(cacheDir(), "plugins", sha256(executable)), `${size} ${mtimeMs}`];
  const cached = await readEntry(file, key);
  if (cached) return parse(cached);

  const plugin = await running();
  const schema = rpc.getSchema.responseDeserialize(
    await ask(plugin, rpc.getSchema.path, new Uint8Array()),
  ).schema;
  const { provider, resources, functions, types } = parse(schema);
  const mapping: { resources?: Tokens; dataSources?: Tokens } = parse(await mappingOf(plugin));
  const named = [mapping.resources, mapping.dataSources].flatMap((tokens) => Object.entries(tokens ?? {}));
  const names = Object.fromEntries(named.map(([name, { tok }]) => [tok, name]));
  // Most of a schema is its documentation.
  const text = JSON.stringify({ provider, resources, functions, types, names }, (name, value) =>
    name === "description" && typeof value === "string" ? undefined : value,
  );
  await writeEntry(file, key, Buffer.from(text));
  return JSON.parse(text);
}
