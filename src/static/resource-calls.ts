/** The engine's calls about resources. Each goes to one release, with its bytes changed as little as can be. */
import type { StaticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { describeStop, describeUpgrade } from "../gate/index.js";
import { parseUrn, type Reporter, type Stops } from "../pulumi/calls/index.js";
import { decodeStruct, encodeStruct, identical, revealAll } from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { GrpcError, mapField, readField, withField } from "../wire/index.js";
import { CHANGES, STATE_ONLY } from "./diff.js";
import { fitRoute, inputsOf } from "./fit.js";
import { functionCalls } from "./function-calls.js";
import { isIgnored, type Judged, judgeResource, type Masked, type Side } from "./gate.js";
import { withDefaults, withUnsendable } from "./inputs.js";
import type { Instance, Rehearsal } from "./instance.js";
import { KEYS, type Mark, marked, markIn, notesIn, unmarked, withNotes } from "./mark.js";
import { ask, asProviderError } from "./process.js";
import type { Handlers } from "./provider-calls.js";
import type { Releases } from "./releases.js";
import type { Routes, StaticRoute } from "./routes.js";

/** Where each request has its URN, its type, the inputs whose mark routes it, and any other properties. */
const LAYOUTS = {
  check: { urn: 1, type: 7, inputs: 3, others: [2, 9] },
  diff: { urn: 2, type: 8, inputs: 4, others: [3, 6] },
  create: { urn: 1, type: 6, inputs: 2, others: [] },
  read: { urn: 2, type: 6, inputs: 4, others: [3] },
  update: { urn: 2, type: 10, inputs: 4, others: [3, 8] },
  delete: { urn: 2, type: 7, inputs: 5, others: [3] },
} as const;
type Step = keyof typeof LAYOUTS;

/** The stored outputs in Diff, Read and Update, and the stored inputs in Check and Diff. */
const [OUTPUTS, CHECK_OLDS, DIFF_OLD_INPUTS] = [3, 2, 6];
const EMPTY = new Uint8Array();
const UNSHOWN =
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
  /** See `ProviderCallsOptions`. */
  onEarlierProvider(release: string | undefined): void;
}

const urnIn = (step: Step, request: Uint8Array): string =>
  readField(request, LAYOUTS[step].urn)?.toString() ?? "";

const isSameMark = (a: Mark | undefined, b: Mark | undefined): boolean =>
  a?.release === b?.release && a?.sdk === b?.sdk && (!a?.token || !b?.token || a.token === b.token);

/** Whether two structs hold the same values, whatever their order, their secrecy and tfmux's notes. */
function isSameStruct(a: Uint8Array = EMPTY, b: Uint8Array = EMPTY): boolean {
  return identical(revealAll(decodeStruct(unmarked(a))), revealAll(decodeStruct(unmarked(b))));
}

function maskedIn(request: Uint8Array): Masked | undefined {
  const text = notesIn(readField(request, OUTPUTS))[KEYS.masked];
  return text === undefined ? undefined : JSON.parse(text);
}

const withMasked = (outputs: Uint8Array, masked: Masked | undefined): Uint8Array =>
  masked?.paths.length ? withNotes(outputs, { [KEYS.masked]: JSON.stringify(masked) }) : outputs;

export function resourceCalls({
  pkg,
  releases,
  instance,
  routes,
  reporter,
  stops,
  rehearsal,
}: ResourceCallsOptions): ResourceCalls {
  /** By URN, for the calls that follow a Check: the inputs that the SDK sent, the stored ones, and the gate's word. */
  const [sent, stored, judged] = [
    new Map<string, Uint8Array>(),
    new Map<string, Uint8Array>(),
    new Map<string, Judged>(),
  ];

  const functions = functionCalls(releases, instance, routes);

  // The engine calls DiffConfig for the provider's own step, and then right after the Check of each resource that comes
  // from another provider. That tells which release a resource with no mark is on.
  const cameFrom = new Map<string | undefined, string | undefined>();
  let lastChecked: string | undefined;
  function presumedMark(urn: string): Mark | undefined {
    // A replay of stored inputs makes no DiffConfig, and runs as the stored provider.
    const replayed = rehearsal && cameFrom.size === 0 ? instance.program() : undefined;
    const release = cameFrom.get(cameFrom.has(urn) ? urn : undefined) ?? replayed;
    return release === undefined ? undefined : { release, sdk: release };
  }

  /** A release's token for a type: the same one, or else the one with the same Terraform name. */
  async function tokenIn(version: string, token: string): Promise<string> {
    const schema = await releases.schema(version);
    if (schema.nameOf(token)) return token;
    const route = (await routes()).of("resources", token);
    return (route && schema.tokenOf("resources", route.upstream)) ?? token;
  }

  /** Calls a release without tfmux's notes, and under that release's token for the type. */
  async function send(
    step: Step,
    request: Uint8Array,
    { release, token: noted }: Omit<Mark, "sdk">,
  ): Promise<Uint8Array> {
    const { urn: urnField, type, inputs, others } = LAYOUTS[step];
    const urn = urnIn(step, request);
    const { token } = parseUrn(urn);
    const own = noted ?? (await tokenIn(release, token));
    let bytes = [inputs, ...others].reduce((result, number) => mapField(result, number, unmarked), request);
    if (own !== token) {
      const renamed = urn.replace(`${token}::`, () => `${own}::`);
      bytes = mapField(withField(bytes, urnField, renamed), type, () => own);
    }
    return ask(await instance.configured(release), rpc[step].path, bytes);
  }

  /** Whoever is to check a type's inputs today. */
  async function markFor(token: string): Promise<Mark> {
    const route = (await routes()).of("resources", token);
    return {
      release: route?.owner.release.version ?? instance.sdk(),
      sdk: instance.program(),
      token: route?.token ?? token,
    };
  }

  /** Whoever checked a request's inputs. Stored inputs with no mark are from before tfmux was attached. */
  async function markOf(step: Step, request: Uint8Array): Promise<Omit<Mark, "sdk">> {
    // A proof's refresh stands for the first one after the upgrade, which the new release makes.
    if (rehearsal?.isProof) return markFor(parseUrn(urnIn(step, request)).token);
    const inputs = readField(request, LAYOUTS[step].inputs);
    const mark = markIn(inputs);
    if (mark) return mark;
    // A program's `get` sends what it knows as both the inputs and the state.
    const isStored =
      inputs?.length && !(step === "read" && isSameStruct(inputs, readField(request, OUTPUTS)));
    const first = isStored ? instance.firstRelease() : undefined;
    return first ? { release: first } : markFor(parseUrn(urnIn(step, request)).token);
  }

  const forward = async (step: Step, request: Uint8Array): Promise<Uint8Array> =>
    send(step, request, await markOf(step, request));

  /** The engine stores the inputs and outputs that come beside a partial failure, so those get the notes too. */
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

  /** In a rehearsal, inputs with the defaults that the new SDK will add. */
  async function asSent(route: StaticRoute | undefined, inputs: Uint8Array): Promise<Uint8Array> {
    if (!route || !rehearsal?.isProof || !rehearsal.hasSdk || instance.sdk() === instance.program())
      return inputs;
    const [sends, takes] = [
      inputsOf(await releases.schema(instance.sdk()), route),
      inputsOf(route.owner.schema, route),
    ];
    return sends && takes ? encodeStruct(withDefaults(decodeStruct(inputs), sends, takes)) : inputs;
  }

  /** A rehearsal takes a change that names nothing for an update of the state alone, so a plugin's own gets a name. */
  function named(answer: Uint8Array): Uint8Array {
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
    if (route?.doubt && olds.length > 0 && (last?.release ?? route.doubt.release) === route.doubt.release)
      throw new TfmuxError("manifest", route.doubt.message);
    sent.set(urn, news);

    const fitted = await fitRoute(route, news, releases, instance);
    if (fitted?.failures.length) return rpc.check.responseSerialize({ failures: fitted.failures });
    // For a replacement, the engine checks once more without the stored inputs.
    if (fitted && olds.length > 0) stored.set(urn, olds);
    const earlier = fitted && decodeStruct(stored.get(urn) ?? EMPTY);
    const kept = fitted && earlier && withUnsendable(fitted.inputs, earlier, fitted.takes, fitted.sdkSends);
    const checked = (inputs: Uint8Array): Promise<Uint8Array> =>
      send("check", withField(request, LAYOUTS.check.inputs, inputs), mark);
    let answer = kept && (await checked(encodeStruct(kept.inputs)));
    // The program may have moved on to an argument that conflicts with a kept one.
    if (!answer || rpc.check.responseDeserialize(answer).failures.length > 0)
      answer = await checked(fitted?.bytes ?? news);
    else if (kept && !instance.seesSecrets())
      answer = mapField(answer, 1, (inputs) => encodeStruct(kept.seal(decodeStruct(inputs))));
    return withField(answer, 1, marked(readField(answer, 1) ?? EMPTY, mark));
  }

  async function sideOf(mark: Mark, route: StaticRoute): Promise<Side> {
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
    };
  }

  /** The gate's word on a Diff; nothing if no upgrade bears on it. */
  async function judgeDiff(request: Uint8Array): Promise<Judged | undefined> {
    const urn = urnIn("diff", request);
    const { token } = parseUrn(urn);
    const news = readField(request, LAYOUTS.diff.inputs);
    const [to, masked] = [markIn(news), maskedIn(request)];
    const from = markIn(readField(request, DIFF_OLD_INPUTS)) ?? presumedMark(urn);
    const pending = !isSameMark(to, from);
    // The Diff that follows a refresh has stored inputs on both sides, and no Check before it.
    const inputs = sent.get(urn);
    if (!to || !inputs || !(pending || masked)) return undefined;
    const route = (await routes()).of("resources", token);
    if (!route || !isSameMark(to, await markFor(token))) return undefined;
    const { inputs: own, others } = LAYOUTS.diff;
    return judgeResource({
      route,
      request: [own, ...others].reduce((bytes, number) => mapField(bytes, number, unmarked), request),
      sent: decodeStruct(inputs),
      serving: await sideOf(to, route),
      pending,
      from: from?.release,
      async earlier() {
        if (from) return sideOf(from, route);
        throw new TfmuxError(
          "upgrade",
          "Nothing says which release it is on. Run `pulumi up` once with that release and no edit.",
        );
      },
      changedSources: () => functions.changedSince(from?.sdk),
      masked,
      seesSecrets: instance.seesSecrets(),
    });
  }

  /** A plugin may leave it to the engine to compare the inputs, which would take a new mark for a change. */
  function withoutMarkChange(request: Uint8Array, answer: Uint8Array): Uint8Array {
    if (rpc.diff.responseDeserialize(answer).changes !== CHANGES.unknown) return answer;
    const isSame = isSameStruct(readField(request, DIFF_OLD_INPUTS), readField(request, LAYOUTS.diff.inputs));
    return isSame ? withChanges(answer, CHANGES.none) : answer;
  }

  async function diff(request: Uint8Array): Promise<Uint8Array> {
    const urn = urnIn("diff", request);
    const found = await judgeDiff(request);
    judged.delete(urn);
    if (!found) return named(withoutMarkChange(request, await forward("diff", request)));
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
    // An error here would end the preview at the first stop. Update raises it, and applies nothing. No path is named, since
    // `replaceOnChanges` would make a replacement of that. The engine then shows how the inputs differ.
    if (verdict.stop) return rpc.diff.responseSerialize({ changes: CHANGES.some });
    return verdict.outcome === "same" ? withChanges(answer, CHANGES.none) : named(answer);
  }

  async function update(request: Uint8Array): Promise<Uint8Array> {
    const { id, urn, olds, news, oldInputs, ignoreChanges, preview } = rpc.update.requestDeserialize(request);
    // The engine updates a half-made resource even if its Diff found nothing, and under some options it makes no Diff.
    const found =
      judged.get(urn) ??
      (await judgeDiff(rpc.diff.requestSerialize({ id, urn, olds, news, oldInputs, ignoreChanges })));
    judged.delete(urn);
    if (found?.verdict.stop) {
      const gone = [
        `if it really is gone, forget it: \`pulumi state delete '${urn.replaceAll("'", "'\\''")}'\``,
      ];
      const hint = instance.seesSecrets() ? "" : `\n${UNSHOWN}`;
      await stops.raise(urn, describeStop(found.verdict, { replace: [], gone }) + hint, preview);
      return rpc.update.responseSerialize({ properties: olds });
    }
    const all = found?.masked ?? maskedIn(request);
    const masked = all && { ...all, paths: all.paths.filter((path) => isIgnored(ignoreChanges, path)) };
    const answer =
      found?.verdict.outcome === "stateOnly"
        ? rpc.update.responseSerialize(found.state)
        : await write("update", request, masked);
    return mapField(answer, 1, (outputs) => withMasked(outputs, masked));
  }

  async function read(request: Uint8Array): Promise<Uint8Array> {
    const inputs = readField(request, LAYOUTS.read.inputs);
    // An import has no inputs yet. A refresh leaves the mark as it is, so that it settles nothing.
    const mark = inputs?.length ? markIn(inputs) : await markFor(parseUrn(urnIn("read", request)).token);
    const answer = mapField(await forward("read", request), 2, (outputs) =>
      withMasked(outputs, maskedIn(request)),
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

/** The last of two values for a field counts. */
const withChanges = (answer: Uint8Array, changes: number): Uint8Array =>
  Buffer.concat([answer, rpc.diff.responseSerialize({ changes })]);
