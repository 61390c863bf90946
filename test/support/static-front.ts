/** The static front between releases that live in memory and the few steps of an engine, for tests of its rules. */
import { staticPackage } from "../../src/assembly/index.js";
import { parseManifest } from "../../src/manifest/index.js";
import {
  decodeStruct,
  encodeStruct,
  isList,
  isObject,
  revealAll,
  Secret,
} from "../../src/pulumi/values/index.js";
import { createFront } from "../../src/static/front.js";
import { ask } from "../../src/static/plugin/process.js";
import { staticSchema } from "../../src/static/plugin/schema.js";
import { ResourceProvider as rpc } from "../../src/wire/generated/pulumi_provider.js";
import { field, GrpcError, readField, Status } from "../../src/wire/index.js";

export const secret = (value) => new Secret(toProperty(value));

export function toProperty(data) {
  if (Array.isArray(data)) return data.map(toProperty);
  if (data?.constructor !== Object) return data;
  return new Map(
    Object.entries(data).flatMap(([key, item]) => (item === undefined ? [] : [[key, toProperty(item)]])),
  );
}

/** A secret becomes `{ secret: VALUE }`. */
export function toData(property) {
  if (property instanceof Secret) return { secret: toData(property.value) };
  if (isList(property)) return property.map(toData);
  return isObject(property)
    ? Object.fromEntries([...property].map(([key, item]) => [key, toData(item)]))
    : property;
}

export const pack = (data) => encodeStruct(toProperty(data));
export const unpack = (bytes) => toData(decodeStruct(bytes ?? new Uint8Array()));
const plain = (bytes) => toData(revealAll(decodeStruct(bytes ?? new Uint8Array())));

/** A description in which `{}` is text, `{ default }` has an SDK default, and `{ fields }` or `{ list }` hold objects. */
export function schemaOf({ types = {}, functions = {}, settings = {} }) {
  const objects = {};
  function specs(inputs) {
    const entries = Object.entries(inputs).map(([name, { fields, list, terraform: _, ...spec }]) => {
      if (!fields && !list) return [name, { type: "string", ...spec }];
      const key = `t${Math.random()}`;
      objects[key] = { properties: specs(fields ?? list) };
      const reference = { $ref: `#/types/${key}` };
      return [name, list ? { type: "array", items: reference } : reference];
    });
    return Object.fromEntries(entries);
  }
  const attributes = (inputs) =>
    Object.fromEntries(
      Object.entries(inputs).map(([name, { terraform = name, fields, list }]) => [
        terraform,
        { element: { resource: attributes(fields ?? list ?? {}) } },
      ]),
    );
  const each = (all, make) =>
    Object.fromEntries(Object.entries(all).map(([token, type]) => [token, make(type, token)]));
  return staticSchema({
    provider: { inputProperties: specs(settings) },
    resources: each(types, ({ inputs = {}, outputs = {} }) => ({
      inputProperties: specs(inputs),
      properties: specs({ ...inputs, ...outputs }),
    })),
    functions: each(functions, ({ inputs = {} }) => ({ inputs: { properties: specs(inputs) } })),
    types: objects,
    names: each({ ...types, ...functions }, ({ name }, token) => name ?? token),
    settings: { attributes: attributes(settings) },
  });
}

export function packageOf(providers, rules = {}) {
  const entries = Object.entries({ sdk: {}, ...providers }).flatMap(([key, entry]) =>
    entry ? [[key, { plugin: "p", ...entry }]] : [],
  );
  const manifest = { name: "p", version: "1.0.0", providers: Object.fromEntries(entries), ...rules };
  return staticPackage(parseManifest(JSON.stringify(manifest), "tfmux.yaml"));
}

const leaves = (data, path = "") =>
  data?.constructor === Object
    ? Object.entries(data).flatMap(([key, item]) =>
        key.startsWith("__") ? [] : leaves(item, path ? `${path}.${key}` : key),
      )
    : [[path, JSON.stringify(data)]];

/** Compares the leaves of the inputs with the state. Those in `forces` replace. */
function diffOf(state, inputs, { forces = [], outputs = {} }, ignored) {
  const [was, is] = [new Map(leaves(state)), new Map(leaves(inputs))];
  const keys = [...new Set([...was.keys(), ...is.keys()])].filter(
    (key) => was.get(key) !== is.get(key) && !(key in outputs) && !ignored.includes(key) && key !== "version",
  );
  const detailedDiff = keys.map((key) => ({ key, value: { kind: forces.includes(key) ? 5 : 4 } }));
  return { changes: keys.length > 0 ? 2 : 1, detailedDiff, hasDetailedDiff: true };
}

/** `release.can` and `release.handshake` are the bytes of its answers. */
function pluginOf(version, release, log) {
  const typeOf = (urn) => release.types[urn.split("::")[2]];
  const write = (step, urn, inputs, preview) => {
    if (!preview) log.push(`${version} ${step} ${urn.split("::")[2]}`);
    return pack({ ...plain(inputs), ...typeOf(urn).read?.(plain(inputs)) });
  };
  const handlers = {
    checkConfig: ({ news }) => ({ inputs: pack({ ...plain(news), ...release.checkConfig?.(plain(news)) }) }),
    diffConfig: ({ oldInputs, news }) => diffOf(plain(oldInputs), plain(news), release, []),
    check({ urn, news }) {
      const { check, refuses } = typeOf(urn);
      return refuses?.(plain(news))
        ? { failures: [{ reason: "refused" }] }
        : { inputs: pack({ ...plain(news), ...check?.(plain(news)) }) };
    },
    diff: ({ urn, olds, news, ignoreChanges }) =>
      typeOf(urn).diff?.(plain(olds)) ?? diffOf(plain(olds), plain(news), typeOf(urn), ignoreChanges),
    create: ({ urn, properties, preview }) => ({
      id: "id",
      properties: write("create", urn, properties, preview),
    }),
    update: ({ urn, news, preview }) => ({ properties: write("update", urn, news, preview) }),
    read: ({ id, urn, properties, inputs }) => ({
      id,
      properties: pack({ ...plain(properties), ...typeOf(urn).read?.(plain(properties)) }),
      inputs: pack(plain(inputs)),
      refreshBeforeUpdate: Boolean(release.refreshBeforeUpdate),
    }),
    delete: ({ urn }) => void log.push(`${version} delete ${urn.split("::")[2]}`),
    invoke: ({ tok }) => ({ result: pack({ version, tok }) }),
  };
  return {
    async *call(path, request) {
      release.calls.push({ path, request });
      const name = Object.keys(handlers).find((key) => rpc[key].path === path);
      if (name)
        yield rpc[name].responseSerialize(handlers[name](rpc[name].requestDeserialize(request)) ?? {});
      else if (path === rpc.configure.path) yield Buffer.from(release.can ?? [16, 1]);
      else if (path === rpc.handshake.path && release.handshake) yield Buffer.from(release.handshake);
      else if (path.endsWith("/Construct")) yield request;
      else throw new GrpcError(Status.unimplemented, path);
    },
  };
}

/** Releases by version, and a stack that outlives each run. */
export function worldOf(specs) {
  const [log, cache, stack] = [[], new Map(), new Map()];
  const all = Object.fromEntries(
    Object.entries(specs).map(([version, spec]) => [version, { types: {}, ...spec, calls: [] }]),
  );
  const releases = {
    running: async (version) => pluginOf(version, all[version], log),
    schema: async (version) =>
      all[version] ? schemaOf(all[version]) : Promise.reject(new GrpcError(2, `no ${version}`)),
    folder: async (version) => `/plugins/${version}`,
    recall: async (version, topic) => cache.get(version + topic),
    remember: async (version, topic, text) => void cache.set(version + topic, text),
    started: async () => [],
  };
  let provider: Uint8Array | undefined;

  /** Starts the provider as the engine does. `settings` hold the release that it asks for. */
  async function run(pkg, settings, { launched = settings.version, replaces = [], rehearsal } = {}) {
    const stops = { raise: (_, message) => Promise.reject(new Error(message)), during: (call) => call };
    const front = createFront({
      pkg,
      releases,
      launched: launched ?? undefined,
      rehearsal,
      reporter: { report() {} },
      stops,
    });
    const call = async (name, request) =>
      rpc[name].responseDeserialize(await ask(front, rpc[name].path, rpc[name].requestSerialize(request)));
    const orNothing = (error) => (error.code === Status.unimplemented ? undefined : Promise.reject(error));
    const handshake = await ask(
      front,
      rpc.handshake.path,
      Buffer.concat([field(2, "/launcher"), Buffer.of(160, 6, 1)]),
    ).catch(orNothing);
    await ask(front, `${rpc.checkConfig.path}2`, field(5, pack(settings))).catch(orNothing);
    const { inputs, failures } = await call("checkConfig", { olds: provider, news: pack(settings) });
    if (failures.length > 0) throw new Error(failures[0].reason);
    if (provider)
      replaces.push(
        ...(await call("diffConfig", { oldInputs: provider, news: inputs })).detailedDiff
          .filter(({ value }) => value.kind === 5)
          .map(({ key }) => key),
      );
    provider = inputs;
    // Field 5 says that the engine sends old inputs.
    const configured = await ask(
      front,
      rpc.configure.path,
      Buffer.concat([field(2, inputs), Buffer.of(40, 1)]),
    );

    const urnOf = (token) => `urn:pulumi:s::p::${token}::r`;
    const stored = (token) => ({ id: "id", urn: urnOf(token), properties: stack.get(token).outputs });
    async function check(urn, olds, news) {
      const { inputs, failures } = await call("check", { urn, olds, news: pack(news) });
      if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join());
      return inputs;
    }
    return {
      front,
      call,
      handshake: handshake && [...handshake],
      configured: [...configured],
      /** Deploys the one resource of a type, and gives the step. `from` is its token before an alias. */
      async up(token, program, { ignoreChanges = [], from = token } = {}) {
        const [urn, old] = [urnOf(token), stack.get(from)];
        const oldInputs =
          old &&
          encodeStruct(configured[0] === 8 ? decodeStruct(old.inputs) : revealAll(decodeStruct(old.inputs)));
        const ignored = ignoreChanges.map((key) => [key, plain(oldInputs)[key]]);
        let news = await check(urn, oldInputs, { ...program, ...Object.fromEntries(ignored) });
        const request = old && { id: "id", urn, olds: old.outputs, oldInputs, news, ignoreChanges };
        const diff = request && (await call("diff", request));
        const step = !diff
          ? "create"
          : diff.detailedDiff.some(({ value }) => value.kind === 5)
            ? "replace"
            : diff.changes === 1
              ? "same"
              : "update";
        if (step === "replace") news = await check(urn, undefined, program);
        const result =
          step === "same"
            ? { properties: old.outputs }
            : await (step === "update" ? call("update", request) : call("create", { urn, properties: news }));
        stack.set(token, {
          inputs: news,
          outputs: result.properties,
          refreshBeforeUpdate: result.refreshBeforeUpdate,
        });
        return step;
      },
      async refresh(token) {
        const { inputs, properties } = await call("read", {
          ...stored(token),
          inputs: stack.get(token).inputs,
        });
        stack.set(token, { inputs, outputs: properties });
      },
      destroy: (token) => call("delete", { ...stored(token), oldInputs: stack.get(token).inputs }),
    };
  }

  return {
    run,
    stack,
    releases: all,
    /** The writes since the last call. */
    writes: () => log.splice(0),
    /** The settings with which a release was last configured. */
    settingsOf: (version) =>
      unpack(readField(all[version].calls.findLast(({ path }) => path === rpc.configure.path)?.request, 2)),
  };
}
