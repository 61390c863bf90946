/** One release of the simulated provider. It takes the library as an argument, so that a manifest can `import` it. */
import type { ObjectValue, Value } from "../../src/cty/index.js";
import type { Attribute, ProviderSchema, Schema } from "../../src/schema/index.js";
import type { Diagnostic, Request, Response, SubProvider } from "../../src/shim/index.js";
import { canFind, type History, has, schemaVersion, TYPES, type TypeHistory, zoneName } from "./releases.js";
import type { Failure, Fields, Remote, RemoteData } from "./remote.js";

type Library = Pick<typeof import("../../src/cty/index.js"), "stringType" | "unknown">;
type Served = "upgradeState" | "read" | "plan" | "apply";
type Calls = { [K in Served]: (request: Request<K>) => Response<K> };

const NEW_ID = "v2/";
const FINE = { private: new Uint8Array(), identity: null, legacy: false, diagnostics: [] };
const refusal = (summary: string): Diagnostic[] => [{ severity: "error", summary }];
const fieldsOf = (state: Value): Fields => Object.fromEntries(state as ObjectValue) as Fields;

export function simProvider(lib: Library, history: History, release: number, remote: Remote): SubProvider {
  const types = new Map(TYPES.map((name) => [name as string, simType(lib, history[name], release, remote)]));
  const none = new Map();
  const schema: ProviderSchema = {
    provider: { version: 0, block: { attributes: none, blocks: none } },
    resources: new Map([...types].map(([name, type]) => [name, type.schema])),
    identities: none,
    dataSources: none,
    ephemeralResources: none,
    listResources: none,
    actions: none,
    functions: none,
    capabilities: {},
  };
  return {
    schema: async () => schema,
    async call(name, request) {
      const answer = "type" in request ? types.get(request.type)?.calls[name as Served] : undefined;
      return (answer?.(request as never) ?? { diagnostics: [] }) as never;
    },
    stop: async () => {},
    close: async () => {},
  };
}

function simType(lib: Library, type: TypeHistory, release: number, remote: Remote) {
  const is = (...changes: (keyof TypeHistory["since"])[]): boolean => has(type, release, ...changes);
  const zone = zoneName(type, release);
  const defaults: Fields = {
    tier: is("changedDefault") ? "gold" : "basic",
    class: is("changedForcingDefault") ? "b" : "a",
    ...(is("harmlessDefault", "newDefault", "unreadDefault") && { guard: "on" }),
  };
  const settable = ["name", zone, "size", "link", "note", ...Object.keys(defaults)];
  const outputs = ["id", "host", ...(is("droppedOutput") ? [] : ["legacy"])];
  const forcing = ["name", zone, "link", "class", ...(type.guardForces ? ["guard"] : [])];
  const names = [...settable, ...outputs];
  const attribute = (name: string): Attribute => ({
    type: lib.stringType,
    optional: settable.includes(name),
    computed: name in defaults || outputs.includes(name),
  });
  const schema: Schema = {
    version: schemaVersion(type, release),
    block: { attributes: new Map(names.map((name) => [name, attribute(name)])), blocks: new Map() },
  };

  const stateOf = (fields: Record<string, Value | undefined>): Value =>
    new Map(names.map((name) => [name, fields[name] ?? null]));
  const remoteName = (name: string): string => (name === zone ? "zone" : name);
  const hostOf = (id: string): string => `${is("upgradedOutput", "readOutput") ? "host" : "Host"}-${id}`;
  const fails = ({ failure }: RemoteData, call: Failure["call"], name: unknown): boolean =>
    failure?.call === call && failure.name === name;
  function find({ objects }: RemoteData, fields: Fields) {
    const id = is("changedId") ? String(fields.id).replace(NEW_ID, "") : String(fields.id);
    const object = objects[id];
    return { id, object: object && canFind(type, release, object.maker) ? object : undefined };
  }

  function create(data: RemoteData, planned: Fields): Response<"apply"> {
    const name = String(planned.name);
    const failed = fails(data, "apply", name);
    const id = type.fixedName ? name : `${name}-${++data.made}`;
    const fields = Object.fromEntries(settable.map((key) => [remoteName(key), planned[key] ?? null]));
    data.objects[id] = { name, maker: release, fields };
    data.writes.push({ op: "create", name, id, release, sent: [], failed });
    const made = { id: is("changedId") ? NEW_ID + id : id, host: hostOf(id), legacy: `old-${id}` };
    return {
      ...FINE,
      state: stateOf({ ...planned, ...made }),
      diagnostics: failed ? refusal("timeout") : [],
    };
  }

  const calls: Calls = {
    upgradeState({ json, version }) {
      const fields: Fields = JSON.parse(json);
      const runs = (change: keyof TypeHistory["since"]): boolean =>
        is(change) && version < (type.since[change] ?? 0);
      if (runs("failing") && fields.size === "s2") return { state: null, diagnostics: refusal("bad size") };
      if (runs("upgradedRename")) fields.region ??= fields.zone ?? null;
      if (runs("lossy") && fields[zone] === "z1") fields[zone] = null;
      if (runs("upgradedOutput")) fields.host = fields.host?.toLowerCase() ?? null;
      if (runs("changedId")) fields.id = NEW_ID + fields.id;
      return { state: stateOf(fields), diagnostics: [] };
    },

    read: (request) =>
      remote((data) => {
        const stored = fieldsOf(request.state);
        if (fails(data, "read", stored.name)) return { ...request, diagnostics: refusal("throttled") };
        const { id, object } = find(data, stored);
        if (!object) return { ...FINE, state: null };
        const { fields } = object;
        const guard = is("unreadDefault")
          ? stored.guard
          : (fields.guard ?? (is("newDefault") ? "off" : "on"));
        const read = { guard, host: hostOf(id), legacy: `old-${id}` };
        const state = { ...stored, ...fields, ...read, [zone]: type.skipsZone ? stored[zone] : fields.zone };
        return { ...FINE, state: stateOf(state) };
      }),

    plan({ prior, config }) {
      const [before, given] = [prior.state === null ? undefined : fieldsOf(prior.state), fieldsOf(config)];
      if (remote((data) => fails(data, "plan", given.name)))
        return { ...FINE, state: null, requiresReplace: [], diagnostics: refusal("throttled") };
      const planned: Record<string, Value | undefined> = {};
      for (const name of settable) planned[name] = given[name] ?? defaults[name] ?? null;
      for (const name of outputs) planned[name] = before ? before[name] : lib.unknown;
      const forced = forcing.filter((name) => before && name in planned && before[name] !== planned[name]);
      return { ...FINE, state: stateOf(planned), requiresReplace: forced.map((name) => [name]) };
    },

    apply: ({ prior, planned }) =>
      remote((data) => {
        if (prior === null) return create(data, fieldsOf(planned.state));
        const before = fieldsOf(prior);
        const name = String(before.name);
        const { id, object } = find(data, before);
        const failed = fails(data, "apply", name);
        const unchanged = { ...FINE, state: prior, diagnostics: refusal(failed ? "timeout" : "not found") };
        if (planned.state === null) {
          if (failed) return unchanged;
          if (object) {
            delete data.objects[id];
            data.writes.push({ op: "delete", name, id, release, sent: [], failed });
          }
          return { ...FINE, state: null };
        }
        const after = fieldsOf(planned.state);
        const sent = settable.filter((key) => before[key] !== after[key]);
        data.writes.push({
          op: "update",
          name,
          id,
          release,
          sent: sent.map(remoteName),
          failed: failed || !object,
        });
        if (failed || !object) return unchanged;
        for (const key of sent) object.fields[remoteName(key)] = after[key] ?? null;
        return { ...FINE, state: planned.state };
      }),
  };
  return { schema, calls };
}
