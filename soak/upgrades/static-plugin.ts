/**
 * One release of the simulated provider as a static Pulumi plugin, which knows nothing of tfmux's gate. As on Pulumi's
 * bridge, each call first upgrades the stored state.
 */
import * as lib from "../../src/cty/index.js";
import { decodeStruct, encodeStruct, type Properties } from "../../src/pulumi/values/index.js";
import type { Diagnostic } from "../../src/shim/index.js";
import { serveAny } from "../../src/wire/any-server.js";
import { ResourceProvider as rpc } from "../../src/wire/generated/pulumi_provider.js";
import { field, GrpcError, Status } from "../../src/wire/index.js";
import { simProvider } from "./provider.js";
import { type History, REPAIRED, TYPES } from "./releases.js";
import type { Remote } from "./remote.js";

const tokenOf = (type: string): string => `sim:index/${type.at(-1)}:${type.at(-1)?.toUpperCase()}`;
const typeOf = (urn: string): string => TYPES.find((type) => urn.includes(tokenOf(type))) ?? "";
const struct = (bytes?: Uint8Array) => decodeStruct(bytes ?? new Uint8Array()) as lib.ObjectValue;
const NO_PRIVATE = { private: new Uint8Array(), identity: null };

function sound<T extends { diagnostics: readonly Diagnostic[] }>(answer: T): T {
  if (answer.diagnostics[0]) throw new GrpcError(Status.unknown, answer.diagnostics[0].summary);
  return answer;
}

type Calls = {
  [K in keyof typeof rpc]?: (request: ReturnType<(typeof rpc)[K]["requestDeserialize"]>) => Promise<object>;
};

function callsOf(history: History, remote: Remote, own: number): Calls {
  const providerOf = (release: number) => simProvider(lib, history, release, remote);
  // The release after the last serves nothing. Its SDK has the properties of all, for a program whose types are pinned apart.
  const described = own > REPAIRED ? [0, 1, 2, REPAIRED] : [own];
  const provider = providerOf(described.at(-1) ?? 0);
  const schemaOf = async (type: string, of = provider) => (await of.schema()).resources.get(type);

  async function upgraded(type: string, id: string, outputs: Uint8Array): Promise<lib.Value> {
    const { __version: version = 0, ...fields } = Object.fromEntries(struct(outputs));
    const json = JSON.stringify({ id, ...fields, ...(fields.ownId ? { id: fields.ownId } : {}) });
    return sound(await provider.call("upgradeState", { type, version: Number(version), json })).state;
  }

  /** The engine keeps a resource's first ID, so the provider's own goes beside the outputs. */
  async function outputsOf(type: string, state: lib.Value): Promise<Uint8Array> {
    const fields = [...(state as lib.ObjectValue)].flatMap(([key, value]) =>
      value === null || key === "rules" ? [] : [[key === "id" ? "ownId" : key, value] as const],
    );
    return encodeStruct(
      new Map([...fields, ["__version", String((await schemaOf(type))?.version)]]) as Properties,
    );
  }

  async function plan(
    type: string,
    prior: lib.Value,
    inputs: Uint8Array | undefined,
    ignored: readonly string[] = [],
  ) {
    const config = new Map(struct(inputs));
    const before = (key: string): lib.Value => (prior as lib.ObjectValue).get(key) ?? null;
    const planned = sound(
      await provider.call("plan", { type, prior: { state: prior, ...NO_PRIVATE }, config } as never),
    );
    const state = new Map(
      [...(planned.state as lib.ObjectValue)].map(([key, value]) => [
        key,
        ignored.includes(key) ? before(key) : value,
      ]),
    );
    return {
      state,
      forcing: planned.requiresReplace.map(String),
      changed: prior
        ? [...state.keys()].filter((key) => key !== "rules" && state.get(key) !== before(key))
        : [],
    };
  }

  const apply = (type: string, prior: lib.Value, state: lib.Value) =>
    provider.call("apply", { type, prior, planned: { state, ...NO_PRIVATE } } as never);

  return {
    async getSchema() {
      const resources: Record<string, object> = {};
      for (const type of TYPES) {
        const schemas = await Promise.all(described.map((release) => schemaOf(type, providerOf(release))));
        const all = schemas
          .flatMap((schema) => [...(schema?.block.attributes ?? [])])
          .filter(([name]) => name !== "id");
        const specs = (some: typeof all) =>
          Object.fromEntries(some.map(([name]) => [name, { type: "string" }]));
        resources[tokenOf(type)] = {
          inputProperties: specs(all.filter(([, { optional }]) => optional)),
          properties: specs(all),
        };
      }
      return {
        schema: Buffer.from(JSON.stringify({ name: "sim", version: `${own + 1}.0.0`, resources })),
      };
    },
    getPluginInfo: async () => ({ version: `${own + 1}.0.0` }),
    configure: async () => ({ supportsPreview: true }),
    cancel: async () => ({}),
    check: async ({ news }) => ({ inputs: news }),
    async diff({ id, urn, olds, news, ignoreChanges }) {
      const { changed, forcing } = await plan(
        typeOf(urn),
        await upgraded(typeOf(urn), id, olds),
        news,
        ignoreChanges,
      );
      const replaces = forcing.filter((key) => changed.includes(key));
      const detailedDiff = changed.map((key) => ({ key, value: { kind: replaces.includes(key) ? 5 : 4 } }));
      const deleteBeforeReplace = history[typeOf(urn) as keyof History].fixedName;
      return {
        changes: changed.length > 0 ? 2 : 1,
        replaces,
        detailedDiff,
        hasDetailedDiff: true,
        deleteBeforeReplace,
      };
    },
    async create({ urn, properties, preview }) {
      const type = typeOf(urn);
      const { state } = await plan(type, null, properties);
      if (preview) return { properties: await outputsOf(type, state) };
      const made = await apply(type, null, state);
      const result = {
        id: String((made.state as lib.ObjectValue).get("id")),
        properties: await outputsOf(type, made.state),
      };
      if (made.diagnostics.length === 0) return result;
      const failed = Buffer.concat([
        field(1, result.id),
        field(2, result.properties),
        field(3, "timeout"),
        field(4, properties),
      ]);
      const detail = Buffer.concat([
        field(1, "type.googleapis.com/pulumirpc.ErrorResourceInitFailed"),
        field(2, failed),
      ]);
      throw new GrpcError(
        Status.unknown,
        "timeout",
        Buffer.concat([Buffer.of(8, Status.unknown), field(2, "timeout"), field(3, detail)]),
      );
    },
    async read({ id, urn, properties, inputs }) {
      const type = typeOf(urn);
      const { state } = sound(
        await provider.call("read", {
          type,
          state: await upgraded(type, id, properties),
          ...NO_PRIVATE,
        } as never),
      );
      return state ? { id, properties: await outputsOf(type, state), inputs } : {};
    },
    async update({ id, urn, olds, news, ignoreChanges, preview }) {
      const type = typeOf(urn);
      const prior = await upgraded(type, id, olds);
      const { state, changed } = await plan(type, prior, news, ignoreChanges);
      return {
        properties: await outputsOf(
          type,
          preview || changed.length === 0 ? state : sound(await apply(type, prior, state)).state,
        ),
      };
    },
    async delete({ id, urn, properties }) {
      sound(await apply(typeOf(urn), await upgraded(typeOf(urn), id, properties), null));
      return {};
    },
  };
}

/** Serves a release on loopback until the signal aborts, and returns the port. It keeps nothing between calls. */
export function serveRelease(
  history: History,
  remote: Remote,
  release: number,
  signal: AbortSignal,
): Promise<number> {
  const calls = callsOf(history, remote, release);
  return serveAny(async function* (path, request) {
    const name = (Object.keys(calls) as (keyof Calls)[]).find((key) => rpc[key].path === path);
    if (!name) throw new GrpcError(Status.unimplemented, path);
    const answer = await calls[name]?.(rpc[name].requestDeserialize(request) as never);
    yield rpc[name].responseSerialize(answer as never);
  }, signal);
}
