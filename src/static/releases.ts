/** The releases behind one provider instance. Each is started and configured when a call first needs it. */
import type { StaticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { isMap, type Json, parseJson, stringifyJson } from "../cty/index.js";
import { decodeSetting, ENGINE_KEYS } from "../pulumi/calls/index.js";
import { decodeStruct, encodeStruct } from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { field, GrpcError, mapField, readField, Status, withField } from "../wire/index.js";
import { describe } from "./description.js";
import { ask, type Running, startRelease } from "./process.js";
import { type StaticSchema, staticSchema } from "./schema.js";
import { straysIn } from "./strays.js";

export interface Releases {
  /** Started, and told of the engine's handshake. */
  running(version: string): Promise<Running>;
  schema(version: string): Promise<StaticSchema>;
  /** Also configured, unless it would run under other settings than the program gave. */
  configured(version: string): Promise<Running>;
  /** Passes the engine's Handshake to a release, and keeps it for the others. */
  handshake(version: string, request: Uint8Array): Promise<Uint8Array>;
  /** Passes the engine's Configure to the SDK's release, and keeps it for the others. */
  configure(version: string, request: Uint8Array): Promise<Uint8Array>;
  /** Those that have been started. */
  started(): Promise<Running[]>;
}

/** The fields of ConfigureRequest. Its variables are the settings again, as text. */
const [VARIABLES, ARGS] = [1, 2];

function byVersion<T>(make: (version: string) => Promise<T>) {
  const made = new Map<string, Promise<T>>();
  const get = (version: string): Promise<T> =>
    made.get(version) ?? (made.set(version, make(version)).get(version) as Promise<T>);
  return Object.assign(get, { made });
}

/** `args` are the engine's. */
export function createReleases(
  { name, providers }: Pick<StaticPackage, "name" | "providers">,
  args: readonly string[],
  shown: boolean,
): Releases {
  let [greeting, settings]: [Uint8Array?, Uint8Array?] = [];
  const running = byVersion(async (version) => {
    const earlier = greeting;
    const plugin = await startRelease({ name, version }, args, shown);
    await (earlier && ask(plugin, rpc.handshake.path, earlier))?.catch((error: unknown) => {
      if (!(error instanceof GrpcError && error.code === Status.unimplemented)) throw error;
    });
    return plugin;
  });
  const schema = byVersion(async (version) =>
    staticSchema(await describe({ name, version }, () => running(version))),
  );

  /** Configure ignores a key that it does not know, and a refresh or destroy checks nothing first. */
  const configured = byVersion(async (version) => {
    const entry = providers.find((provider) => provider.version === version);
    const overrides = parseJson(entry?.config ?? "{}");
    const config = new Map(decodeStruct(readField(settings, ARGS) ?? new Uint8Array())).set(
      "version",
      version,
    );
    let request = settings ?? new Uint8Array();
    for (const [key, value] of isMap(overrides) ? overrides : []) {
      const [variable, text] = [
        `${name}:config:${key}`,
        typeof value === "string" ? value : stringifyJson(value as Json),
      ];
      request = mapField(request, VARIABLES, (one) =>
        readField(one, 1)?.toString() === variable ? undefined : one,
      );
      config.delete(key);
      if (value === null) continue;
      config.set(key, text);
      request = Buffer.concat([
        request,
        field(VARIABLES, Buffer.concat([field(1, variable), field(2, text)])),
      ]);
    }
    const refusal = (reason: string): TfmuxError =>
      new TfmuxError("config", `The plugin ${name} ${version} was not run, since ${reason}`);

    const { block } = (await schema(version)).provider;
    const given = [...config].filter(([key]) => !ENGINE_KEYS.has(key));
    const decoded = given.map(
      ([key, item]) => [key, decodeSetting(block.attributes.get(key)?.type, item)] as const,
    );
    const strays = straysIn(block, new Map(decoded));
    if (strays.length > 0) {
      const drop = [
        ...new Set(strays.map((path) => `${/^\w+/.exec(path.replace("a key of ", ""))}: null`)),
      ].join(", ");
      throw refusal(
        `it has no setting ${strays.join(", ")}, and would carry on without. In the manifest, give ` +
          `${entry ? `the provider "${entry.key}"` : `a provider \`{ plugin: ${name}, version: ${version} }\``} \`config: { ${drop} }\`, and beside that what this release takes in its place.`,
      );
    }
    const plugin = await running(version);
    const urn = `urn:pulumi:tfmux::tfmux::pulumi:providers:${name}::default`;
    const asked = rpc.checkConfig.requestSerialize({ urn, news: encodeStruct(config) });
    const { inputs, failures } = await ask(plugin, rpc.checkConfig.path, asked).then(
      rpc.checkConfig.responseDeserialize,
      (error: unknown) => {
        if (error instanceof GrpcError && error.code === Status.unimplemented)
          return { inputs: undefined, failures: [] };
        throw error;
      },
    );
    if (failures.length > 0)
      throw refusal(`it refuses the configuration: ${failures.map(({ reason }) => reason).join("; ")}`);
    await ask(
      plugin,
      rpc.configure.path,
      withField(request, ARGS, inputs?.length ? inputs : encodeStruct(config)),
    );
    return plugin;
  });

  return {
    running,
    schema,
    configured: (version) => (settings ? configured(version) : running(version)),
    async handshake(version, request) {
      const plugin = await running(version);
      greeting = request;
      return ask(plugin, rpc.handshake.path, request);
    },
    configure(version, request) {
      settings = request;
      const answer = running(version).then((plugin) => ask(plugin, rpc.configure.path, request));
      configured.made.set(
        version,
        answer.then(() => running(version)),
      );
      configured(version).catch(() => {});
      return answer;
    },
    async started() {
      const results = await Promise.allSettled(running.made.values());
      return results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    },
  };
}
