/** The model of Pulumi's engine, with the simulated releases as a static package that tfmux is attached to. */
import { type StaticPackage, staticPackage } from "../../src/assembly/index.js";
import { TfmuxError } from "../../src/base/index.js";
import { parseManifest } from "../../src/manifest/index.js";
import { createStops, type Reporter } from "../../src/pulumi/calls/index.js";
import { CHANGES } from "../../src/pulumi/responses.js";
import { decodeStruct, encodeStruct, type Properties } from "../../src/pulumi/values/index.js";
import { createFront } from "../../src/static/front.js";
import { describe } from "../../src/static/plugin/description.js";
import { ask, type Callable } from "../../src/static/plugin/process.js";
import { byVersion, type Releases } from "../../src/static/plugin/releases.js";
import { staticSchema } from "../../src/static/plugin/schema.js";
import { ResourceProvider as rpc } from "../../src/wire/generated/pulumi_provider.js";
import { GrpcError, readField } from "../../src/wire/index.js";
import type { EngineKind, Routes } from "./engine.js";
import { type DiffRequest, modelledEngine, type ResourceCalls, type Written } from "./pulumi-steps.js";
import type { History } from "./releases.js";
import { type Remote, remoteInMemory } from "./remote.js";
import { manifestOf, SOURCE_TOKEN, sdkOf, tokenOf, versionOf } from "./static-package.js";
import { staticPlugin } from "./static-plugin.js";

type Rpc = typeof rpc;

const struct = (bytes: Uint8Array | undefined): Properties => decodeStruct(bytes ?? new Uint8Array());

async function call<K extends keyof Rpc>(
  front: Callable,
  name: K,
  request: Parameters<Rpc[K]["requestSerialize"]>[0],
): Promise<ReturnType<Rpc[K]["responseDeserialize"]>> {
  const { path, requestSerialize, responseDeserialize } = rpc[name];
  return responseDeserialize(await ask(front, path, requestSerialize(request as never))) as never;
}

/** What the engine saves from the details of a call that failed part-way. */
function partOf(failure: unknown): Written {
  if (!(failure instanceof GrpcError && failure.details)) throw failure;
  const failed = readField(readField(failure.details, 3), 2);
  const [id, outputs, inputs] = [1, 2, 4].map((number) => readField(failed, number));
  return { id: String(id), outputs: struct(outputs), inputs: struct(inputs), failure };
}

function callsOn(front: Callable, urn: string, preview: boolean): ResourceCalls {
  const changeOf = ({ saved, news, ignoreChanges }: DiffRequest) => ({
    id: saved.id,
    urn,
    olds: encodeStruct(saved.outputs),
    oldInputs: encodeStruct(saved.inputs),
    news: encodeStruct(news),
    ignoreChanges,
  });
  return {
    async check(given, saved) {
      const olds = encodeStruct(saved?.inputs ?? new Map());
      const { inputs, failures } = await call(front, "check", { urn, olds, news: encodeStruct(given) });
      if (failures.length > 0) throw new TfmuxError("usage", JSON.stringify(failures));
      return struct(inputs);
    },
    async diff(request) {
      const { changes, replaces, deleteBeforeReplace } = await call(front, "diff", changeOf(request));
      if (replaces.length > 0) return deleteBeforeReplace ? "deleteFirst" : "replace";
      return changes === CHANGES.none ? "same" : "update";
    },
    create: (news) =>
      call(front, "create", { urn, properties: encodeStruct(news), preview }).then(
        ({ id, properties }) => ({ id, outputs: struct(properties) }),
        partOf,
      ),
    update: (request) =>
      call(front, "update", { ...changeOf(request), preview }).then(
        ({ properties }) => ({ id: request.saved.id, outputs: struct(properties) }),
        partOf,
      ),
    async read({ id, inputs, outputs }) {
      const request = { id, urn, properties: encodeStruct(outputs), inputs: encodeStruct(inputs) };
      const found = await call(front, "read", request);
      return found.id
        ? { id: found.id, inputs: struct(found.inputs), outputs: struct(found.properties) }
        : undefined;
    },
    async remove({ id, inputs, outputs }) {
      const request = { id, urn, properties: encodeStruct(outputs), oldInputs: encodeStruct(inputs) };
      await call(front, "delete", request);
    },
  };
}

function releasesIn(history: History, remote: Remote): Releases {
  const cache = new Map<string, string>();
  const running = byVersion(async (version) =>
    staticPlugin(history, remote, Number.parseInt(version, 10) - 1),
  );
  return {
    running,
    schema: byVersion(async (version) => staticSchema(JSON.parse(await describe(await running(version))))),
    folder: async (version) => version,
    recall: async (version, topic) => cache.get(version + topic),
    remember: async (version, topic, text) => void cache.set(version + topic, text),
    started: async () => [],
  };
}

const packages = new Map<string, StaticPackage>();

function packageFor(routes: Routes): StaticPackage {
  const text = JSON.stringify(manifestOf(routes));
  if (!packages.has(text)) packages.set(text, staticPackage(parseManifest(text, "tfmux.yaml")));
  return packages.get(text) as StaticPackage;
}

export const modelStatic: EngineKind = {
  family: "static",
  async start(history) {
    const remote = remoteInMemory();
    const releases = releasesIn(history, remote);
    return modelledEngine(remote, async (routes, preview, log) => {
      const reporter: Reporter = { report: (_, urn, message) => log(`${urn}: ${message}`) };
      // The engine starts one plugin for each release of the SDK that the program or the state names.
      const frontOf = byVersion(async (launched) => {
        // With an aborted signal, a stop in a preview waits for no other.
        const stops = createStops(reporter, AbortSignal.abort());
        const front = createFront({ pkg: packageFor(routes), releases, launched, reporter, stops });
        await call(front, "configure", { args: encodeStruct(new Map([["version", launched]])) });
        return front;
      });
      const current = versionOf(sdkOf(routes));
      return {
        current,
        resource: async (name, type, provider) =>
          callsOn(await frontOf(provider), `urn:pulumi:test::test::${tokenOf(type)}::${name}`, preview),
        async readSource() {
          const { result } = await call(await frontOf(current), "invoke", { tok: SOURCE_TOKEN });
          return struct(result).get("value") ?? null;
        },
        deletesFirst: (type) => history[type].fixedName,
      };
    });
  },
};
