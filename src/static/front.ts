/** Stands in front of a static package's real plugins. It picks a release for each call, and forwards the bytes. */
import type { StaticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { describeStop, describeUpgrade } from "../gate/index.js";
import { parseUrn, type Reporter, type Stops } from "../pulumi/calls/index.js";
import { decodeStruct, reveal } from "../pulumi/values/index.js";
import { describeRelease } from "../upgrade/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { GrpcError, mapField, readField, Status, withField } from "../wire/index.js";
import { type Judged, judge } from "./gate.js";
import { marked, markIn, unmarked } from "./mark.js";
import { ask, installedReleases } from "./process.js";
import type { Releases } from "./releases.js";
import { createRoutes, type Routes, type StaticRoute } from "./routes.js";
import { straysIn } from "./strays.js";

export interface FrontOptions {
  readonly pkg: StaticPackage;
  readonly releases: Releases;
  /** The release that the engine meant to start. Absent for the launcher that catches all others. */
  readonly launched: string | undefined;
  readonly reporter: Reporter;
  readonly stops: Stops;
}

export interface Front {
  call(path: string, request: Uint8Array): AsyncIterable<Uint8Array>;
  routes(): Promise<Routes>;
  /** The gate's word on an engine's Diff; nothing if the resource is not pending. */
  judge(request: Uint8Array): Promise<Judged | undefined>;
}

/** Where each request about a resource has its URN, its type and any inputs that may be marked. The first of those routes it. */
const LAYOUTS = {
  check: { urn: 1, type: 7, inputs: [2, 3] },
  diff: { urn: 2, type: 8, inputs: [4, 6] },
  create: { urn: 1, type: 6, inputs: [2] },
  read: { urn: 2, type: 6, inputs: [4] },
  update: { urn: 2, type: 10, inputs: [4, 8] },
  delete: { urn: 2, type: 7, inputs: [5] },
} as const;
type Step = keyof typeof LAYOUTS;

const SOME_CHANGES = 2;

export function createFront({ pkg, releases, launched, reporter, stops }: FrontOptions): Front {
  let asked: string | undefined;
  function sdk(): string {
    asked ??= launched ?? installedReleases(pkg.name)[0];
    if (asked) return asked;
    throw new TfmuxError(
      "install",
      `No release of the plugin ${pkg.name} is installed. Run \`pulumi plugin install resource ${pkg.name}\`.`,
    );
  }
  function learn(config: Uint8Array | undefined): string {
    const version = config && reveal(decodeStruct(config).get("version"));
    if (typeof version === "string" && version !== "") asked ??= version.replace(/^v/, "");
    return sdk();
  }
  let routing: Promise<Routes> | undefined;
  const routes = (): Promise<Routes> => (routing ??= createRoutes(pkg, sdk(), releases.schema));

  /** A request as one release is to get it: without marks, and under that release's token for the type. */
  async function prepare(step: Step, request: Uint8Array, byToken = false) {
    const { urn: urnField, type: typeField, inputs } = LAYOUTS[step];
    const urn = readField(request, urnField)?.toString() ?? "";
    const { token } = parseUrn(urn);
    const route = (await routes()).of("resources", token);
    const mark = byToken ? undefined : markIn(readField(request, inputs[0]));
    const version = mark ?? route?.owner.release.version ?? sdk();
    const schema = await releases.schema(version);
    const own = route && !schema.nameOf(token) ? schema.tokenOf("resources", route.name) : undefined;
    let bytes = inputs.reduce((result, number) => mapField(result, number, unmarked), request);
    if (own)
      bytes = mapField(
        withField(
          bytes,
          urnField,
          urn.replace(`${token}::`, () => `${own}::`),
        ),
        typeField,
        () => own,
      );
    const call = async (path: string, message: Uint8Array): Promise<Uint8Array> =>
      ask(await releases.configured(version), path, message);
    return { urn, route, version, mark, bytes, call };
  }

  /** The SDK's own release takes all that the SDK can send. Another would drop what it lacks. */
  function strayFailures(route: StaticRoute | undefined, inputs: Uint8Array | undefined) {
    if (!route || !inputs || route.owner.release.version === sdk()) return undefined;
    const { block } = route.owner.schema[route.kind].get(route.name) ?? {};
    const failures = (block ? straysIn(block, decodeStruct(inputs)) : []).map((property) => ({
      property,
      reason: `${route.name} is pinned to ${describeRelease(route.owner.release)}, which has no ${property}. Remove it, or lift the pin.`,
    }));
    return failures.length > 0 ? { failures } : undefined;
  }

  async function judgeDiff(request: Uint8Array): Promise<Judged | undefined> {
    const [to, from] = LAYOUTS.diff.inputs.map((number) => markIn(readField(request, number)));
    const { route, bytes, call } = await prepare("diff", request);
    // The Diff that follows a refresh has the stored inputs on both sides.
    return route && to !== from && to === route.owner.release.version
      ? judge({ route, from, request: bytes, ask: call })
      : undefined;
  }
  /** What each pending resource's Diff found, for its Update. */
  const judged = new Map<string, Judged>();

  async function forward(step: Step, request: Uint8Array): Promise<Uint8Array> {
    const { bytes, call } = await prepare(step, request);
    return call(rpc[step].path, bytes);
  }

  /** The engine stores the inputs that come beside a partial failure, if there are any, so those get the mark too. */
  function withMarkedFailure(request: Uint8Array, step: Step): Promise<Uint8Array> {
    return forward(step, request).catch((error: unknown) => {
      const mark = markIn(readField(request, LAYOUTS[step].inputs[0]));
      if (!(error instanceof GrpcError && error.details && mark)) throw error;
      const isPartial = (detail: Uint8Array): boolean =>
        String(readField(detail, 1)).endsWith("ErrorResourceInitFailed");
      const details = mapField(error.details, 3, (detail) =>
        isPartial(detail)
          ? mapField(detail, 2, (failed) => mapField(failed, 4, (inputs) => marked(inputs, mark)))
          : detail,
      );
      throw new GrpcError(error.code, error.message, details);
    });
  }

  const handlers: Readonly<Record<string, (request: Uint8Array) => Promise<Uint8Array>>> = {
    async [rpc.handshake.path](request) {
      if (launched) return releases.handshake(launched, request);
      // Which release is meant shows only in the configuration, whose answer says the same things.
      throw new GrpcError(Status.unimplemented, "There is no handshake before the release is known.");
    },
    [rpc.getPluginInfo.path]: async () => rpc.getPluginInfo.responseSerialize({ version: launched }),
    async [rpc.getSchema.path](request) {
      if (launched) return ask(await releases.running(launched), rpc.getSchema.path, request);
      // The call names no release, and the engine would keep the answer for every project on the machine.
      throw new TfmuxError(
        "usage",
        `tfmux has no launcher for this release of ${pkg.name}. Run \`tfmux attach\` again.`,
      );
    },
    [rpc.checkConfig.path]: async (request) =>
      ask(await releases.running(learn(readField(request, 3))), rpc.checkConfig.path, request),
    [rpc.diffConfig.path]: async (request) =>
      ask(await releases.running(learn(readField(request, 4))), rpc.diffConfig.path, request),
    [rpc.configure.path]: (request) => releases.configure(learn(readField(request, 2)), request),
    async [rpc.cancel.path](request) {
      await Promise.allSettled(
        (await releases.started()).map((plugin) => ask(plugin, rpc.cancel.path, request)),
      );
      return new Uint8Array();
    },

    async [rpc.check.path](request) {
      const { route, version, bytes, call } = await prepare("check", request, true);
      const refused = strayFailures(route, readField(bytes, 3));
      if (refused) return rpc.check.responseSerialize(refused);
      const answer = await call(rpc.check.path, bytes);
      return withField(answer, 1, marked(readField(answer, 1) ?? new Uint8Array(), version));
    },
    async [rpc.diff.path](request) {
      const urn = String(readField(request, LAYOUTS.diff.urn));
      const found = await judgeDiff(request);
      judged.delete(urn);
      if (!found) return forward("diff", request);
      const { verdict, answer } = found;
      if (verdict.outcome !== "same") judged.set(urn, found);
      if (verdict.outcome === "stateOnly")
        reporter.report(
          "info",
          urn,
          `Only the state is upgraded, ${describeUpgrade(verdict.from, verdict.to)}; nothing remote changes.`,
        );
      // An error here would end the preview at the first stop. Update raises it, and applies nothing.
      if (verdict.stop || verdict.outcome === "stateOnly")
        return rpc.diff.responseSerialize({ changes: SOME_CHANGES, hasDetailedDiff: true });
      return verdict.outcome === "same" ? withChanges(answer, 1) : (answer as Uint8Array);
    },
    async [rpc.update.path](request) {
      const { id, urn, olds, news, oldInputs, ignoreChanges, preview } =
        rpc.update.requestDeserialize(request);
      const found =
        judged.get(urn) ??
        (await judgeDiff(rpc.diff.requestSerialize({ id, urn, olds, news, oldInputs, ignoreChanges })));
      judged.delete(urn);
      if (found?.verdict.outcome === "stateOnly")
        return rpc.update.responseSerialize({ properties: found.read });
      if (!found?.verdict.stop) return withMarkedFailure(request, "update");
      const gone = [
        `if it really is gone, forget it: \`pulumi state delete '${urn.replaceAll("'", "'\\''")}'\``,
      ];
      await stops.raise(urn, describeStop(found.verdict, { replace: [], gone }), preview);
      return rpc.update.responseSerialize({ properties: olds });
    },
    [rpc.create.path]: (request) => withMarkedFailure(request, "create"),
    async [rpc.read.path](request) {
      const { mark, version, bytes, call } = await prepare("read", request);
      // An import has no inputs yet. A refresh leaves the mark as it is, so that it settles nothing.
      const kept = readField(request, 4)?.length ? mark : version;
      return mapField(await call(rpc.read.path, bytes), 3, (inputs) =>
        kept ? marked(inputs, kept) : inputs,
      );
    },
    [rpc.delete.path]: (request) => forward("delete", request),
    async [rpc.invoke.path](request) {
      const token = String(readField(request, 1));
      const route = (await routes()).of("dataSources", token);
      const refused = strayFailures(route, readField(request, 2));
      if (refused) return rpc.invoke.responseSerialize(refused);
      const own = route?.owner.schema.tokenOf("dataSources", route.name) ?? token;
      return ask(
        await releases.configured(route?.owner.release.version ?? sdk()),
        rpc.invoke.path,
        withField(request, 1, own),
      );
    },
  };

  return {
    routes,
    judge: judgeDiff,
    async *call(path, request) {
      const handler = handlers[path];
      if (handler) yield await stops.during(handler(request));
      else yield* (await releases.configured(sdk())).call(path, request);
    },
  };
}

/** A Diff's answer that leaves no comparing to the engine, which would see the mark. */
const withChanges = (answer: Uint8Array | undefined, changes: number): Uint8Array =>
  Buffer.concat([answer ?? new Uint8Array(), rpc.diff.responseSerialize({ changes })]);
