/** The model of Pulumi's engine, with the simulated releases as one of tfmux's own packages. */
import { TfmuxError } from "../../src/base/index.js";
import * as calls from "../../src/pulumi/calls/index.js";
import type { Properties } from "../../src/pulumi/values/index.js";
import type { EngineKind } from "./engine.js";
import { muxersOf, packageOf } from "./in-process.js";
import { modelledEngine, type ResourceCalls, type Written } from "./pulumi-steps.js";
import { remoteInMemory } from "./remote.js";

const NONE: Properties = new Map();

function partOf(failure: unknown): Written {
  if (failure instanceof calls.PartialFailure) return { id: failure.id, outputs: failure.outputs, failure };
  throw failure;
}

function callsOn(resource: calls.Resource, preview: boolean): ResourceCalls {
  return {
    async check(given, saved) {
      const naming = {
        olds: saved?.inputs ?? NONE,
        oldOutputs: saved?.outputs ?? NONE,
        seed: new Uint8Array(),
      };
      const { inputs, failures } = await calls.checkAhead(resource, given, naming);
      if (failures.length > 0) throw new TfmuxError("usage", JSON.stringify(failures));
      return inputs;
    },
    async diff(request) {
      const { changes, detail, deleteFirst } = await calls.diffAfterCheck(resource, request);
      if ([...(detail?.values() ?? [])].some((kind) => kind.endsWith("-replace")))
        return deleteFirst ? "deleteFirst" : "replace";
      return changes === "none" ? "same" : "update";
    },
    create: (news) => calls.create(resource, { news, preview, timeout: 0 }).catch(partOf),
    update: (request) =>
      calls
        .update(resource, { ...request, preview, timeout: 0 })
        .then((outputs) => ({ id: request.saved.id, outputs }), partOf),
    read: (saved) => calls.read(resource, saved, 0),
    remove: (saved) => calls.remove(resource, saved, 0),
  };
}

export const modelPulumi: EngineKind = {
  family: "pulumi",
  async start(history, setup) {
    const remote = remoteInMemory();
    const packageFor = muxersOf(history, setup, remote, packageOf);
    return modelledEngine(remote, async (routes, preview, log) => {
      const pkg = await packageFor(routes);
      const reporter: calls.Reporter = { report: (_, urn, message) => log(`${urn}: ${message}`) };
      // Once it is aborted, a stop in a preview waits for no other. Nothing is applied there anyway.
      const signal = preview ? AbortSignal.abort() : new AbortController().signal;
      const session: calls.Session = {
        ...calls.createSession(pkg, reporter, signal),
        // The model refreshes one resource at a time, so there are no others to wait for.
        refreshes: { run: (refresh) => refresh(), waitForOthers: async () => {} },
      };
      const tokens = new Map(pkg.resources().map(({ token, target }) => [target.name, token]));
      return {
        current: "tfmux",
        resource: async (name, type) =>
          callsOn(
            await calls.findResource(session, `urn:pulumi:test::test::${tokens.get(type)}::${name}`),
            preview,
          ),
        async readSource() {
          const invoked = await calls.invoke(session, pkg.invokes()[0]?.token ?? "", NONE);
          return ("result" in invoked && invoked.result.get("value")) || null;
        },
        deletesFirst: () => false,
      };
    });
  },
};
