/** Small schemas and a recording provider, for tests of stored state that need no process. */
import {
  fromJson,
  type Json,
  type Path,
  PathSet,
  parseJson,
  stringType,
  type Type,
  ValueError,
} from "../../src/cty/index.js";
import type { Release, Target, TypeOptions } from "../../src/muxer/index.js";
import { type Mapping, resourceMapping } from "../../src/naming/index.js";
import { Blob, type Properties, type Property, Secret } from "../../src/pulumi/values/index.js";
import {
  type Attribute,
  type Block,
  emptyBlock,
  impliedType,
  type NestedBlock,
  type Schema,
} from "../../src/schema/index.js";
import { NO_PRIVATE } from "../../src/shim/index.js";
import { type StoredState, schemaOf } from "../../src/upgrade/index.js";

/** A block whose members are types (optional attributes), attributes or nested blocks. */
export function block(members: Record<string, Type | Attribute | NestedBlock>): Block {
  const attributes = new Map<string, Attribute>();
  const blocks = new Map<string, NestedBlock>();
  for (const [name, member] of Object.entries(members)) {
    if ("nesting" in member) blocks.set(name, member);
    else attributes.set(name, "kind" in member ? { type: member, optional: true } : member);
  }
  return { attributes, blocks };
}

export const sensitive: Attribute = { type: stringType, optional: true, sensitive: true };

export function release(version: string): Release {
  return { address: "registry.opentofu.org/acme/x", version, fingerprint: version };
}

export function json(data: unknown): Json {
  return parseJson(JSON.stringify(data));
}

/** State that release 1.0.0 stored for an `x_thing`. */
export function stored(data: unknown, more: Partial<StoredState> = {}, ...secrets: Path[]): StoredState {
  return {
    release: release("1.0.0"),
    type: "x_thing",
    version: 0,
    json: typeof data === "string" ? data : JSON.stringify(data),
    private: NO_PRIVATE,
    secrets: PathSet.of(secrets),
    exact: true,
    ...more,
  };
}

// biome-ignore lint/suspicious/noExplicitAny: each test knows the request that it handles
type Loose = any;

interface FakeOptions {
  version?: number;
  identity?: Schema;
  options?: TypeOptions;
  others?: Record<string, Block>;
  /** Rewrites state of an earlier version. What it throws is the provider's error. */
  upgrader?: (state: Loose) => unknown;
  calls?: Record<string, (request: Loose) => object>;
}

/** `x_thing` of release 2.0.0. Like a real provider, it rejects state that does not fit its schema. */
export function fakeTarget(schema: Block, fake: FakeOptions = {}): Target & { requests: Loose[] } {
  const { version = 0, upgrader, calls = {} } = fake;
  const requests: Loose[] = [];
  const upgradeState = (request: Loose): object => {
    try {
      if (request.flatmap) throw new Error("flatmap is not supported");
      const old = request.version < version && upgrader;
      const state = old ? json(upgrader(JSON.parse(request.json))) : parseJson(request.json);
      return { state: fromJson(impliedType(schema), state) };
    } catch (error) {
      const summary = error instanceof ValueError ? "Unable to read state" : (error as Error).message;
      return { state: null, diagnostics: [{ severity: "error", summary }] };
    }
  };
  const others = Object.entries(fake.others ?? {}).map(
    ([name, block]) => [name, { version: 0, block }] as const,
  );
  const none = new Map();
  return {
    kind: "resources",
    name: "x_thing",
    upstream: "x_thing",
    rule: "",
    options: fake.options ?? {},
    owner: {
      key: "x",
      configKey: "x",
      release: release("2.0.0"),
      provider: undefined as never,
      schema: {
        provider: { version: 0, block: emptyBlock },
        resources: new Map([["x_thing", { version, block: schema }], ...others]),
        identities: new Map(fake.identity && [["x_thing", fake.identity]]),
        dataSources: none,
        ephemeralResources: none,
        listResources: none,
        actions: none,
        functions: none,
        capabilities: { moveResourceState: "moveState" in calls },
      },
    },
    requests,
    async call(name, request): Promise<Loose> {
      requests.push({ call: name, ...request });
      return { diagnostics: [], ...{ upgradeState, ...calls }[name as "upgradeState"](request) };
    },
  };
}

/** A target with its Pulumi names. */
export function resourceOf(target: Target): { target: Target; mapping: Mapping } {
  const names = { packageName: "x", type: target.upstream, prefix: "x" };
  return { target, mapping: resourceMapping(schemaOf(target).block, names) };
}

/** Pulumi properties from ordinary data, which may hold secrets and assets. */
export function properties(data: object): Properties {
  const property = (item: Loose): Property => {
    if (Array.isArray(item)) return item.map(property);
    const isPlain =
      typeof item === "object" && item !== null && !(item instanceof Secret || item instanceof Blob);
    return isPlain ? properties(item) : item;
  };
  return new Map(Object.entries(data).map(([key, item]) => [key, property(item)]));
}
