/** One release of the simulated provider. It takes the library as an argument, so that a manifest can `import` it. */
import type { ObjectValue, Value } from "../../src/cty/index.js";
import type { Attribute, Block, ProviderSchema, Schema } from "../../src/schema/index.js";
import type { Diagnostic, Request, Response, SubProvider } from "../../src/shim/index.js";
import {
  type Change,
  canFind,
  type History,
  has,
  SOURCE,
  schemaVersion,
  TYPES,
  type TypeHistory,
  zoneName,
} from "./releases.js";
import type { Failure, Fields, Remote, RemoteData } from "./remote.js";

type Library = Pick<typeof import("../../src/cty/index.js"), "stringType" | "unknown">;
type Served = "upgradeState" | "read" | "plan" | "apply" | "import";
type Calls = { [K in Served]: (request: Request<K>) => Response<K> };
type Planned = Record<string, Value | undefined>;

const NEW_ID = "v2/";
const [NO_BYTES, JSON_NULL] = [new Uint8Array(), Buffer.from("null")];
const refusal = (summary: string): Diagnostic[] => [{ severity: "error", summary }];

const RULE_FIELDS = ["port", "note", "mode"];

/** The set `rules` as text, such as `80:n1:tcp 443::tcp`, so that every field of an object is text. */
function rulesText(rules: readonly Fields[] | null | undefined): string | null {
  if (!rules?.length) return null;
  return rules
    .map(({ port, note, mode }) => `${port ?? ""}:${note ?? ""}:${mode ?? ""}`)
    .sort()
    .join(" ");
}

function rulesValue(text: Value | undefined): Value {
  if (!text) return [];
  return String(text)
    .split(" ")
    .map((rule) => {
      const [port, note, mode] = rule.split(":");
      return new Map()
        .set("port", port || null)
        .set("note", note || null)
        .set("mode", mode || null);
    });
}

function fieldsOf(state: Value): Fields {
  const fields: Fields = {};
  (state as ObjectValue).forEach((value, name) => {
    fields[name] =
      name === "rules" ? rulesText((value as Value[] | null)?.map(fieldsOf)) : (value as string | null);
  });
  return fields;
}

const blocks = new Map<string, Block>();

/** Equal blocks are one object, so that what tfmux works out for a schema is not worked out again for each sequence. */
function blockOf(
  lib: Library,
  settable: readonly string[],
  computed: readonly string[],
  rule?: Block,
): Block {
  const attribute = (name: string): [string, Attribute] => [
    name,
    { type: lib.stringType, optional: settable.includes(name), computed: computed.includes(name) },
  ];
  const key = `${settable} ${computed}`;
  const block = blocks.get(key) ?? {
    attributes: new Map([...settable, ...computed].map(attribute)),
    blocks: new Map(rule && [["rules", { nesting: "set", block: rule }]]),
  };
  blocks.set(key, block);
  return block;
}

export function simProvider(lib: Library, history: History, release: number, remote: Remote): SubProvider {
  const settings = { account: "prod" };
  const types = new Map(
    TYPES.map((name) => [name as string, simType(lib, history[name], release, remote, settings)]),
  );
  const none = new Map();
  const schema: ProviderSchema = {
    provider: { version: 0, block: blockOf(lib, ["account"], []) },
    resources: new Map([...types].map(([name, type]) => [name, type.schema])),
    identities: none,
    dataSources: new Map([[SOURCE, { version: 0, block: blockOf(lib, [], ["value"]) }]]),
    ephemeralResources: none,
    listResources: none,
    actions: none,
    functions: none,
    capabilities: {},
  };
  return {
    schema: async () => schema,
    async call(name, request) {
      if (name === "configure")
        settings.account = String(
          ((request as Request<"configure">).config as ObjectValue).get("account") ?? "prod",
        );
      if (name === "readDataSource") {
        const value = `${has(history.sim_a, release, "respelledSource") ? "image" : "Image"}-${remote(({ image }) => image)}`;
        return { state: new Map([["value", value]]), diagnostics: [] } as never;
      }
      const answer = "type" in request ? types.get(request.type)?.calls[name as Served] : undefined;
      return (answer?.(request as never) ?? { diagnostics: [] }) as never;
    },
    stop: async () => {},
    close: async () => {},
  };
}

function simType(
  lib: Library,
  type: TypeHistory,
  release: number,
  remote: Remote,
  settings: { account: string },
) {
  const present = new Set(
    (Object.keys(type.since) as Change[]).filter((change) => has(type, release, change)),
  );
  const is = (...changes: Change[]): boolean => changes.some((change) => present.has(change));
  const zone = zoneName(type, release);
  const defaults: Fields = {
    tier: is("changedDefault") ? "gold" : "basic",
    class: is("changedForcingDefault") ? "b" : "a",
    ...(is("harmlessDefault", "newDefault", "unreadDefault") && { guard: "on" }),
  };
  const attributes = ["name", zone, "size", "link", "note", ...Object.keys(defaults)];
  const settable = [...attributes, "rules"];
  const outputs = ["id", "host", "ip", "signature", ...(is("droppedOutput") ? [] : ["legacy"])];
  const forcing = ["name", zone, "link", "class", ...(type.guardForces ? ["guard"] : [])];
  const rule = blockOf(lib, RULE_FIELDS, ["mode"]);
  const schema: Schema = {
    version: schemaVersion(type, release),
    block: blockOf(lib, attributes, [...Object.keys(defaults), ...outputs], rule),
  };

  function stateOf(fields: Planned): ObjectValue {
    const state = new Map<string, Value>();
    for (const name of attributes) state.set(name, fields[name] ?? null);
    for (const name of outputs) state.set(name, fields[name] ?? null);
    return state.set("rules", rulesValue(fields.rules));
  }
  /** Like HashiCorp's SDKs, it returns the private bytes that it was given. */
  const answer = (fields: Planned | null, bytes: Uint8Array = NO_BYTES) => ({
    state: fields && stateOf(fields),
    private: bytes.length === 0 && type.sdk === "legacy" ? JSON_NULL : bytes,
    identity: null,
    legacy: type.sdk === "legacy",
    diagnostics: [],
  });
  const remoteName = (name: string): string => (name === zone ? "zone" : name);
  const hostOf = (id: string): string => `${is("upgradedOutput", "readOutput") ? "host" : "Host"}-${id}`;
  const fails = ({ failure }: RemoteData, call: Failure["call"], name: unknown): boolean =>
    failure?.call === call && failure.name === name;
  const modesOf = (rules: Value | undefined): string =>
    [...new Set(String(rules ?? "").match(/tcp|udp/g))].join();
  const changesMode = (before: Value | undefined, after: Value | undefined): boolean =>
    Boolean(before && after) && modesOf(before) !== modesOf(after);
  function find({ objects }: RemoteData, fields: Fields) {
    const id = is("changedId") ? String(fields.id).replace(NEW_ID, "") : String(fields.id);
    const object = objects[id];
    return {
      id,
      object:
        object?.account === settings.account && canFind(type, release, object.maker) ? object : undefined,
    };
  }

  function create(data: RemoteData, planned: Fields): Response<"apply"> {
    const name = String(planned.name);
    const failed = fails(data, "apply", name);
    const id = type.fixedName ? name : `${name}-${++data.made}`;
    const own = { ip: "10.0.0.1", signature: "first" };
    const fields = {
      ...own,
      ...Object.fromEntries(settable.map((key) => [remoteName(key), planned[key] ?? null])),
    };
    data.objects[id] = { name, maker: release, ...settings, fields };
    data.writes.push({ op: "create", name, id, ...settings, sent: [], failed });
    const made = { ...own, id: is("changedId") ? NEW_ID + id : id, host: hostOf(id), legacy: `old-${id}` };
    return { ...answer({ ...planned, ...made }), diagnostics: failed ? refusal("timeout") : [] };
  }

  const calls: Calls = {
    upgradeState({ json, version }) {
      const parsed = JSON.parse(json);
      const fields: Fields = Object.assign(parsed, { rules: rulesText(parsed.rules) });
      const runs = (change: Change): boolean => is(change) && version < (type.since[change] ?? 0);
      if (runs("failing") && fields.size === "s2") return { state: null, diagnostics: refusal("bad size") };
      if (runs("upgradedRename")) fields.region ??= fields.zone ?? null;
      if (runs("lossy") && fields[zone] === "z1") fields[zone] = null;
      if (runs("upgradedOutput")) fields.host = fields.host?.toLowerCase() ?? null;
      if (runs("changedId")) fields.id = NEW_ID + fields.id;
      return answer(fields);
    },

    import: ({ id, type: name }) => ({
      imported: [{ ...answer({ id, name: id }), type: name }],
      diagnostics: [],
    }),

    read: (request) =>
      remote((data) => {
        const stored = fieldsOf(request.state);
        if (type.sdk !== "raw" && !/^(\{.*|null|)$/.test(Buffer.from(request.private).toString()))
          return { ...request, diagnostics: refusal("invalid character in private state") };
        if (fails(data, "read", stored.name)) return { ...request, diagnostics: refusal("throttled") };
        const { id, object } = find(data, stored);
        if (!object) return answer(null);
        const { fields } = object;
        const guard = is("unreadDefault")
          ? stored.guard
          : (fields.guard ?? (is("newDefault") ? "off" : "on"));
        const place =
          is("respelledArgument") && object.maker < (type.since.respelledArgument ?? 0)
            ? fields.zone?.toUpperCase()
            : fields.zone;
        const read = {
          guard,
          host: hostOf(id),
          legacy: `old-${id}`,
          [zone]: type.skipsZone ? stored[zone] : place,
        };
        return answer(Object.assign(stored, fields, read), request.private);
      }),

    plan({ prior, config }) {
      if (config === null) return { ...answer(null, prior.private), requiresReplace: [] };
      const [before, given] = [prior.state === null ? undefined : fieldsOf(prior.state), fieldsOf(config)];
      const refused = (reason: string) => ({
        ...answer(null),
        requiresReplace: [],
        diagnostics: refusal(reason),
      });
      if (type.sdk === "raw" && prior.private.length > 0) return refused("private state is not msgpack");
      if (remote((data) => fails(data, "plan", given.name))) return refused("throttled");
      const planned: Planned = {};
      for (const name of attributes) planned[name] = given[name] ?? defaults[name] ?? null;
      planned.rules = given.rules?.replace(/:(?= |$)/g, is("changedSetDefault") ? ":udp" : ":tcp") ?? null;
      for (const name of outputs) planned[name] = before ? before[name] : lib.unknown;
      if (is("regenerates") && before && settable.some((name) => before[name] !== planned[name]))
        planned.signature = lib.unknown;
      const forced = forcing.filter((name) => before && name in planned && before[name] !== planned[name]);
      if (!type.modeUpdates && changesMode(before?.rules, planned.rules)) forced.push("rules");
      return { ...answer(planned, prior.private), requiresReplace: forced.map((name) => [name]) };
    },

    apply: ({ prior, planned }) =>
      remote((data) => {
        if (prior === null) return create(data, fieldsOf(planned.state));
        const before = fieldsOf(prior);
        const name = String(before.name);
        const { id, object } = find(data, before);
        const failed = fails(data, "apply", name) || (planned.state === null && fails(data, "delete", name));
        const unchanged = {
          ...answer(before, planned.private),
          diagnostics: refusal(failed ? "timeout" : "not found"),
        };
        if (planned.state === null) {
          if (failed) return unchanged;
          if (object) {
            delete data.objects[id];
            data.writes.push({ op: "delete", name, id, ...settings, sent: [], failed });
          }
          return answer(null);
        }
        const after = fieldsOf(planned.state);
        if (typeof after.signature === "object" && after.signature) after.signature = `anew-${++data.made}`;
        const sent = [...settable, "signature"].filter((key) => before[key] !== after[key]);
        data.writes.push({
          op: "update",
          name,
          id,
          ...settings,
          sent: [...sent.map(remoteName), ...(changesMode(before.rules, after.rules) ? ["mode"] : [])],
          failed: failed || !object,
        });
        if (!object) return unchanged;
        // A failure may come after the size has been written.
        const written = failed ? sent.filter((key) => key === "size" && data.failure?.isLate) : sent;
        for (const key of written) object.fields[remoteName(key)] = before[key] = after[key] ?? null;
        return { ...answer(before, planned.private), diagnostics: failed ? unchanged.diagnostics : [] };
      }),
  };
  return { schema, calls };
}
