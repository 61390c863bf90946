/**
 * Handles the engine's calls about resources. Each goes to one release, with as few of its bytes changed as
 * possible.
 */
import type { StaticPackage } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { describeStop, describeUpgrade } from "../../gate/index.js";
import { parseUrn, type Reporter, type Stops } from "../../pulumi/calls/index.js";
import { CHANGES } from "../../pulumi/responses.js";
import { decodeStruct, encodeStruct } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { GrpcError, mapField, readField, withField } from "../../wire/index.js";
import { type Judgement, judgeResource } from "../gate/judge.js";
import { previewRequest } from "../gate/proposal.js";
import type { JudgedRelease } from "../gate/question.js";
import type { Instance, Rehearsal } from "../instance.js";
import { asProviderError } from "../plugin/process.js";
import type { Releases } from "../plugin/releases.js";
import type { Routes, StaticRoute } from "../routes.js";
import { STATE_ONLY } from "../values/diff-response.js";
import { fitRoute, inputsOf } from "../values/fit.js";
import { withDefaults, withUnsendable } from "../values/inputs.js";
import { afterRefresh, afterUpdate, type Masked, maskedIn, withMasked, withPaths } from "../values/masked.js";
import { type Mark, marked, markIn, unmarked } from "../values/notes.js";
import {
  CHECK_OLDS,
  createDispatcher,
  DIFF_OLD_INPUTS,
  isSameStruct,
  LAYOUTS,
  OUTPUTS,
  urnIn,
} from "./dispatch.js";
import { functionCalls } from "./functions.js";
import type { Handlers } from "./provider.js";

const EMPTY = new Uint8Array();
const HIDDEN_VALUES_HINT =
  "This plugin is not told which values are secret, so only defaults are shown here. `pulumi preview --diff` and `pulumi stack export` show the others.";

export interface ResourceCallsOptions {
  readonly pkg: StaticPackage;
  readonly releases: Releases;
  readonly instance: Instance;
  routes(): Promise<Routes>;
  readonly reporter: Reporter;
  readonly stops: Stops;
  readonly rehearsal?: Rehearsal | undefined;
}

export interface ResourceCalls {
  readonly handlers: Handlers;
  /** See `ProviderCallsOptions.onEarlierProvider`. */
  onEarlierProvider(release: string | undefined): void;
}

const isSameMark = (a: Mark | undefined, b: Mark | undefined): boolean =>
  a?.release === b?.release && a?.sdk === b?.sdk && (!a?.token || !b?.token || a.token === b.token);

const maskedOf = (request: Uint8Array): Masked | undefined => maskedIn(readField(request, OUTPUTS));

export function resourceCalls({
  pkg,
  releases,
  instance,
  routes,
  reporter,
  stops,
  rehearsal,
}: ResourceCallsOptions): ResourceCalls {
  /**
   * What the calls after a Check need, by URN: the inputs that the SDK sent, the stored inputs, and the
   * gate's verdict.
   */
  const [sent, stored, judged] = [
    new Map<string, Uint8Array>(),
    new Map<string, Uint8Array>(),
    new Map<string, Judgement>(),
  ];

  const { tokenIn, markFor, send, forward } = createDispatcher(pkg, releases, instance, routes, rehearsal);
  const functions = functionCalls(pkg, releases, instance, routes);

  // The engine calls DiffConfig once for the provider's own step, and again right after the Check of each
  // resource that moves from another provider. That shows which release an unmarked resource is on. The
  // provider's own step is recorded under `undefined`.
  const cameFrom = new Map<string | undefined, string | undefined>();
  let lastChecked: string | undefined;
  function presumedMark(urn: string): Mark | undefined {
    // A replay of stored inputs calls no DiffConfig, and its provider has the stored release.
    const replayed = rehearsal && cameFrom.size === 0 ? instance.program() : undefined;
    const release = cameFrom.get(cameFrom.has(urn) ? urn : undefined) ?? replayed;
    return release === undefined ? undefined : { release, sdk: release, sourcePins: "" };
  }

  /**
   * Forwards a Create or an Update. The engine stores the inputs and outputs in the details of a partial
   * failure, so those get tfmux's notes too.
   */
  function write(step: "create" | "update", request: Uint8Array, masked?: Masked): Promise<Uint8Array> {
    return forward(step, request).catch((error: unknown) => {
      const mark = markIn(readField(request, LAYOUTS[step].inputs));
      if (!(error instanceof GrpcError && error.details && mark)) throw error;
      const noted = (failed: Uint8Array): Uint8Array =>
        mapField(
          mapField(failed, 4, (inputs) => marked(inputs, mark)),
          2,
          (outputs) => withMasked(outputs, masked),
        );
      const details = mapField(error.details, 3, (detail) =>
        String(readField(detail, 1)).endsWith("ErrorResourceInitFailed")
          ? mapField(detail, 2, noted)
          : detail,
      );
      throw new GrpcError(error.code, error.message, details);
    });
  }

  /**
   * The inputs as the SDK will send them. In a proof, this adds the defaults of the new SDK, which the
   * program does not have yet.
   */
  async function asSent(route: StaticRoute | undefined, inputs: Uint8Array): Promise<Uint8Array> {
    if (!route || !rehearsal?.isProof || !rehearsal.hasSdk || instance.sdk() === instance.program())
      return inputs;
    const [sends, takes] = [
      inputsOf(await releases.schema(instance.sdk()), route),
      inputsOf(route.owner.schema, route),
    ];
    return sends && takes ? encodeStruct(withDefaults(decodeStruct(inputs), sends, takes)) : inputs;
  }

  /**
   * In a rehearsal, adds the path `id` to a plugin's change that names no path, which would otherwise be
   * taken for an update of the state alone.
   */
  function withNamedChange(answer: Uint8Array): Uint8Array {
    const found = rehearsal && rpc.diff.responseDeserialize(answer);
    const isSilent =
      found?.changes === CHANGES.some &&
      found.diffs.length + found.replaces.length + found.detailedDiff.length === 0;
    return isSilent ? Buffer.concat([answer, rpc.diff.responseSerialize({ diffs: ["id"] })]) : answer;
  }

  async function check(request: Uint8Array): Promise<Uint8Array> {
    const urn = urnIn("check", request);
    const { token } = parseUrn(urn);
    lastChecked = urn;
    const [route, mark] = [(await routes()).of("resources", token), await markFor(token)];
    const [olds, news] = [
      readField(request, CHECK_OLDS) ?? EMPTY,
      await asSent(route, unmarked(readField(request, LAYOUTS.check.inputs) ?? EMPTY)),
    ];
    const last = markIn(olds);
    if (
      route?.ambiguity &&
      olds.length > 0 &&
      (last?.release ?? route.ambiguity.release) === route.ambiguity.release
    )
      throw new TfmuxError("manifest", route.ambiguity.message);
    sent.set(urn, news);

    const fitted = await fitRoute(route, news, releases, instance);
    if (fitted?.failures.length) return rpc.check.responseSerialize({ failures: fitted.failures });
    // For a replacement, the engine calls Check a second time without the stored inputs, so they are kept
    // from the first.
    if (fitted && olds.length > 0) stored.set(urn, olds);
    const earlier = fitted && decodeStruct(stored.get(urn) ?? EMPTY);
    const kept = fitted && earlier && withUnsendable(fitted.inputs, earlier, fitted.takes, fitted.sdkSends);
    const checked = (inputs: Uint8Array): Promise<Uint8Array> =>
      send("check", withField(request, LAYOUTS.check.inputs, inputs), mark);
    let answer = kept && (await checked(encodeStruct(kept.inputs)));
    // The program may now set an argument that conflicts with a kept one. The kept values are dropped in that
    // case.
    if (!answer || rpc.check.responseDeserialize(answer).failures.length > 0)
      answer = await checked(fitted?.bytes ?? news);
    else if (kept && !instance.seesSecrets())
      answer = mapField(answer, 1, (inputs) => encodeStruct(kept.seal(decodeStruct(inputs))));
    return withField(answer, 1, marked(readField(answer, 1) ?? EMPTY, mark));
  }

  async function judgedRelease(mark: Mark, route: StaticRoute): Promise<JudgedRelease> {
    const schema = await releases.schema(mark.release).catch(asProviderError);
    const token = mark.token ?? (await tokenIn(mark.release, route.name));
    const takes = schema.inputsOf("resources", token);
    if (!takes) throw new TfmuxError("upgrade", `${pkg.name} ${mark.release} has no ${token}.`);
    const sdkSends =
      mark.sdk === mark.release ? takes : (inputsOf(await releases.schema(mark.sdk), route) ?? takes);
    return {
      takes,
      sdkSends,
      ask: (step, request) => send(step, request, { ...mark, token }).catch(asProviderError),
      async preview(step, diff) {
        if (!(await instance.previews(mark.release).catch(asProviderError))) return undefined;
        const answer = await send(step, previewRequest(step, diff), { ...mark, token }).catch(
          asProviderError,
        );
        return rpc[step].responseDeserialize(answer).properties;
      },
    };
  }

  /** The gate's verdict on a Diff, or undefined if no upgrade affects the resource. */
  async function judgeDiff(request: Uint8Array): Promise<Judgement | undefined> {
    const urn = urnIn("diff", request);
    const { token } = parseUrn(urn);
    const news = readField(request, LAYOUTS.diff.inputs);
    const [to, masked] = [markIn(news), maskedOf(request)];
    const from = markIn(readField(request, DIFF_OLD_INPUTS)) ?? presumedMark(urn);
    const pending = !isSameMark(to, from);
    // The Diff that follows a refresh has no Check before it, and has stored inputs on both sides. It is not
    // judged.
    const inputs = sent.get(urn);
    const movesSources = from?.sourcePins !== undefined && from.sourcePins !== to?.sourcePins;
    if (!to || !inputs || !(pending || masked || movesSources)) return undefined;
    const route = (await routes()).of("resources", token);
    if (!route || !isSameMark(to, await markFor(token))) return undefined;
    const { inputs: own, others } = LAYOUTS.diff;
    return judgeResource({
      route,
      request: [own, ...others].reduce((bytes, number) => mapField(bytes, number, unmarked), request),
      sent: decodeStruct(inputs),
      serving: await judgedRelease(to, route),
      pending,
      from: from?.release,
      async earlier() {
        if (from) return judgedRelease(from, route);
        throw new TfmuxError(
          "upgrade",
          "The state does not say which release this resource is on. Go back to the SDK that deployed it, and run `pulumi up` once with no edit to the program.",
        );
      },
      changedSources: () => functions.changedSince(from),
      masked,
      seesSecrets: instance.seesSecrets(),
    });
  }

  /**
   * A plugin may leave it to the engine to compare the inputs, and the engine would see a new mark as a
   * change. This answers "no changes" if only the mark differs.
   */
  function withoutMarkChange(request: Uint8Array, answer: Uint8Array): Uint8Array {
    if (rpc.diff.responseDeserialize(answer).changes !== CHANGES.unknown) return answer;
    const isSame = isSameStruct(readField(request, DIFF_OLD_INPUTS), readField(request, LAYOUTS.diff.inputs));
    return isSame ? withChanges(answer, CHANGES.none) : answer;
  }

  async function diff(request: Uint8Array): Promise<Uint8Array> {
    const urn = urnIn("diff", request);
    const found = await judgeDiff(request);
    judged.delete(urn);
    if (!found) return withNamedChange(withoutMarkChange(request, await forward("diff", request)));
    const { verdict, answer = EMPTY } = found;
    judged.set(urn, found);
    if (verdict.outcome === "stateOnly") {
      reporter.report(
        "info",
        urn,
        `Only the state is upgraded, ${describeUpgrade(verdict.from, verdict.to)}; nothing remote changes.`,
      );
      return STATE_ONLY;
    }
    // An error here would end the preview at the first stop. So Diff reports a change, and Update raises the
    // stop without applying anything. No path is named, since `replaceOnChanges` would turn that into a
    // replacement. The engine then shows how the inputs differ.
    if (verdict.stop) return rpc.diff.responseSerialize({ changes: CHANGES.some });
    return verdict.outcome === "same" ? withChanges(answer, CHANGES.none) : withNamedChange(answer);
  }

  async function update(request: Uint8Array): Promise<Uint8Array> {
    const { id, urn, olds, news, oldInputs, ignoreChanges, preview } = rpc.update.requestDeserialize(request);
    // An Update may come without a judged Diff: the engine updates a partly created resource even if Diff
    // found nothing, and skips Diff under some options.
    const found =
      judged.get(urn) ??
      (await judgeDiff(rpc.diff.requestSerialize({ id, urn, olds, news, oldInputs, ignoreChanges })));
    judged.delete(urn);
    if (found?.verdict.stop) {
      const gone = [
        `if it really is gone, forget it: \`pulumi state delete '${urn.replaceAll("'", "'\\''")}'\``,
      ];
      const hint = instance.seesSecrets() ? "" : `\n${HIDDEN_VALUES_HINT}`;
      await stops.raise(urn, describeStop(found.verdict, { replace: [], gone }) + hint, preview);
      return rpc.update.responseSerialize({ properties: olds });
    }
    const masked = found?.masked ?? maskedOf(request);
    const answer =
      found?.verdict.outcome === "stateOnly"
        ? rpc.update.responseSerialize(found.state)
        : await write("update", request, masked && withPaths(masked, found?.allowed ?? []));
    return mapField(answer, 1, (outputs) =>
      withMasked(outputs, masked && afterUpdate(masked, ignoreChanges)),
    );
  }

  async function read(request: Uint8Array): Promise<Uint8Array> {
    const inputs = readField(request, LAYOUTS.read.inputs);
    // An import has no inputs yet, and gets today's mark. A refresh keeps the stored mark, so that the
    // resource stays pending.
    const mark = inputs?.length ? markIn(inputs) : await markFor(parseUrn(urnIn("read", request)).token);
    const masked = maskedOf(request);
    const answer = mapField(await forward("read", request), 2, (outputs) =>
      withMasked(outputs, masked && afterRefresh(masked)),
    );
    return mark ? mapField(answer, 3, (read) => marked(read, mark)) : answer;
  }

  return {
    onEarlierProvider: (release) => void cameFrom.set(lastChecked, release),
    handlers: {
      [rpc.check.path]: check,
      [rpc.diff.path]: diff,
      [rpc.create.path]: (request) => write("create", request),
      [rpc.read.path]: read,
      [rpc.update.path]: update,
      [rpc.delete.path]: (request) => forward("delete", request),
      [rpc.invoke.path]: functions.invoke,
    },
  };
}

/** Overrides `changes` in an answer to Diff. In protobuf, the last value of a field wins. */
const withChanges = (answer: Uint8Array, changes: number): Uint8Array =>
  Buffer.concat([answer, rpc.diff.responseSerialize({ changes })]);
