/**
 * One release of the simulated provider as a static Pulumi plugin, which knows nothing of tfmux's gate. As on Pulumi's
 * bridge, each call first upgrades the stored state.
 */
import { isDeepStrictEqual } from "node:util";
import * as lib from "../../src/cty/index.js";
import { decodeStruct, encodeStruct, type Properties } from "../../src/pulumi/values/index.js";
import type { Diagnostic } from "../../src/shim/index.js";
import type { Callable } from "../../src/static/plugin/process.js";
import { ResourceProvider as rpc } from "../../src/wire/generated/pulumi_provider.js";
import { field, GrpcError, Status } from "../../src/wire/index.js";
import { simProvider } from "./provider.js";
import { type History, REPAIRED, SOURCE, TYPES } from "./releases.js";
import type { Remote } from "./remote.js";
import { SOURCE_TOKEN, tokenOf, versionOf } from "./static-package.js";

const typeOf = (urn: string): string => TYPES.find((type) => urn.includes(tokenOf(type))) ?? "";
const struct = (bytes?: Uint8Array) => decodeStruct(bytes ?? new Uint8Array()) as lib.ObjectValue;
const NO_PRIVATE = { private: new Uint8Array(), identity: null };

const TEXT = { type: "string" };
const RULES = { type: "array", items: { $ref: "#/types/sim:index/Rule:Rule" } };
const OBJECT_TYPES = {
  "sim:index/Rule:Rule": { type: "object", properties: { port: TEXT, note: TEXT, mode: TEXT } },
};
const FUNCTIONS = {
  [SOURCE_TOKEN]: { inputs: { properties: {} }, outputs: { type: "object", properties: { value: TEXT } } },
};

function sound<T extends { diagnostics: readonly Diagnostic[] }>(answer: T): T {
  if (answer.diagnostics[0]) throw new GrpcError(Status.unknown, answer.diagnostics[0].summary);
  return answer;
}

/** The error with which a plugin hands the engine the state of an object that it has written part-way. */
function partialFailure(id: string, outputs: Uint8Array, inputs: Uint8Array): GrpcError {
  const failed = Buffer.concat([field(1, id), field(2, outputs), field(3, "timeout"), field(4, inputs)]);
  const detail = Buffer.concat([
    field(1, "type.googleapis.com/pulumirpc.ErrorResourceInitFailed"),
    field(2, failed),
  ]);
  const status = Buffer.concat([Buffer.of(8, Status.unknown), field(2, "timeout"), field(3, detail)]);
  return new GrpcError(Status.unknown, "timeout", status);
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
    const { __version: version = 0, ...fields } = lib.toPlain(struct(outputs)) as Record<string, unknown>;
    const json = JSON.stringify({ id, ...fields, ...(fields.ownId ? { id: fields.ownId } : {}) });
    return sound(await provider.call("upgradeState", { type, version: Number(version), json })).state;
  }

  /** The engine keeps a resource's first ID, so the provider's own goes beside the outputs. */
  async function outputsOf(type: string, state: lib.Value): Promise<Uint8Array> {
    const fields = [...(state as lib.ObjectValue)].flatMap(([key, value]) =>
      value === null ? [] : [[key === "id" ? "ownId" : key, value] as const],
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
    for (const key of ignored) config.set(key, before(key));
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
        ? [...state.keys()].filter((key) => !isDeepStrictEqual(state.get(key), before(key)))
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
          Object.fromEntries([...some.map(([name]) => [name, TEXT]), ["rules", RULES]]);
        resources[tokenOf(type)] = {
          inputProperties: specs(all.filter(([, { optional }]) => optional)),
          properties: specs(all),
        };
      }
      const schema = {
        name: "sim",
        version: versionOf(own),
        resources,
        types: OBJECT_TYPES,
        functions: FUNCTIONS,
      };
      return { schema: Buffer.from(JSON.stringify(schema)) };
    },
    getPluginInfo: async () => ({ version: versionOf(own) }),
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
      throw partialFailure(result.id, result.properties, properties);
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
      if (preview || changed.length === 0) return { properties: await outputsOf(type, state) };
      const updated = await apply(type, prior, state);
      const properties = await outputsOf(type, updated.state);
      if (updated.diagnostics.length === 0) return { properties };
      throw partialFailure(id, properties, news);
    },
    async invoke() {
      const { state } = await provider.call("readDataSource", { type: SOURCE, config: null });
      return { result: encodeStruct(state as Properties) };
    },
    async delete({ id, urn, properties }) {
      sound(await apply(typeOf(urn), await upgraded(typeOf(urn), id, properties), null));
      return {};
    },
  };
}

/** One release. It keeps nothing between calls. */
export function staticPlugin(history: History, remote: Remote, release: number): Callable {
  const calls = callsOf(history, remote, release);
  return {
    async *call(path, request) {
      const name = (Object.keys(calls) as (keyof Calls)[]).find((key) => rpc[key].path === path);
      if (!name) throw new GrpcError(Status.unimplemented, path);
      const answer = await calls[name]?.(rpc[name].requestDeserialize(request) as never);
      yield rpc[name].responseSerialize(answer as never);
    },
  };
}
