/**
 * Gathers the gate's evidence about a resource of a static package, by calling Check, Diff and Read on its
 * releases.
 */
import { lazy } from "../base/index.js";
import { dynamicType, equals, type Path, PathSet, selectorOf, type Value } from "../cty/index.js";
import {
  type Change,
  type ChangedSource,
  differences,
  type EarlierProposal,
  type Front,
  isEmpty,
  judge,
  type NotKnown,
  type Proposal,
  policyOf,
  type Verdict,
  verdictOf,
} from "../gate/index.js";
import { CHANGES } from "../pulumi/responses.js";
import {
  decodeStruct,
  encodeStruct,
  formatPropertyPath,
  type Properties,
  parsePropertyPath,
} from "../pulumi/values/index.js";
import { type DiffResponse, ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { mapField, withField } from "../wire/index.js";
import type { Inputs } from "./plugin/schema.js";
import { releaseOf, type StaticRoute } from "./routes.js";
import { dataAt, dataOf, inputAt, isLacking, isPublic, propertyAt } from "./values/cty.js";
import { changedIn, forcingIn } from "./values/diff-response.js";
import { fitInputs, withEarlierDefaults, withUnsendable } from "./values/inputs.js";

/** One release, as it is used to judge one resource. */
export interface JudgedRelease {
  /** The inputs that the release accepts for the type. */
  readonly takes: Inputs;
  /** The inputs that the SDK which was used with the release can send. */
  readonly sdkSends: Inputs;
  /**
   * Sends the release a request in the engine's form, under the release's own token. Rejects with a
   * `TfmuxError`.
   */
  ask(step: "check" | "diff" | "read", request: Uint8Array): Promise<Uint8Array>;
}

/**
 * The paths that an upgrade from the release `from` would have changed, had `ignoreChanges` not hidden them.
 */
export interface Masked {
  readonly from: string | undefined;
  readonly paths: readonly string[];
}

export interface DiffToJudge {
  readonly route: StaticRoute;
  /** The engine's Diff request, without tfmux's notes. */
  readonly request: Uint8Array;
  /** The inputs as the SDK sent them, before any Check. */
  readonly sent: Properties;
  readonly serving: JudgedRelease;
  /** Whether the resource was last checked by another release, or for another SDK, than today's. */
  readonly pending: boolean;
  /** The release that last checked the resource, if that is known. */
  readonly from: string | undefined;
  /** Opens the release that `from` names. Rejects if it is unknown or cannot be started. */
  earlier(): Promise<JudgedRelease>;
  changedSources(): Promise<ChangedSource[]>;
  readonly masked: Masked | undefined;
  /** Whether the engine marks which values are secret. It does not for a plugin that accepts no secrets. */
  readonly seesSecrets: boolean;
}

export interface Judgement {
  readonly verdict: Verdict;
  /** The serving release's own answer to the Diff. */
  readonly answer: Uint8Array | undefined;
  /** The answer to Update if only the state is updated. */
  readonly state: { readonly properties: Uint8Array | undefined; readonly refreshBeforeUpdate: boolean };
  /** The paths that `ignoreChanges` hides, which are to be stored with the outputs. */
  readonly masked: Masked | undefined;
}

const DIFF = { olds: 3, news: 4, ignoreChanges: 5 } as const;

/**
 * Converts an answer to Diff into the gate's proposal. If the plugin names no path, the inputs are compared,
 * as the engine does in that case.
 */
function proposalOf(diff: DiffResponse, state: Value, olds: Value, inputs: Value): Proposal {
  let paths: Path[] = changedIn(diff).map(parsePropertyPath);
  if (paths.length === 0 && diff.changes !== CHANGES.none)
    paths = differences(dynamicType, olds, inputs).map(({ path }) => path);
  if (paths.length === 0 && diff.changes === CHANGES.some) paths = [["id"]];
  return {
    changes: paths.map((path) => ({ path, before: dataAt(state, path), after: dataAt(inputs, path) })),
    forcing: forcingIn(diff).map(parsePropertyPath),
  };
}

const pathsOf = ({ changes }: Proposal): PathSet => PathSet.of(changes.map(({ path }) => path));

/** Whether a path is one of `ignoreChanges`, lies inside one, or contains one. */
export function isIgnored(ignoreChanges: readonly string[], path: string): boolean {
  const steps = parsePropertyPath(path);
  return ignoreChanges.some((pattern) =>
    parsePropertyPath(pattern).every((step, at) => at >= steps.length || step === "*" || step === steps[at]),
  );
}

const nameOf = (path: Path): string => formatPropertyPath(path.map(selectorOf));

/** Decides whether a Diff may go ahead, has to stop, or needs only an update of the state. */
export async function judgeResource(question: DiffToJudge): Promise<Judgement> {
  const { route, request, sent, serving, pending } = question;
  const { id, urn, olds, oldInputs, news, ignoreChanges } = rpc.diff.requestDeserialize(request);
  const [stored, before, after] = [decodeStruct(olds), decodeStruct(oldInputs), decodeStruct(news)];
  const secrets: Path[] = [];
  const [state, was, is] = [dataOf(stored, secrets), dataOf(before, secrets), dataOf(after, secrets)];
  /** A resource can be pending on the same release, if only its SDK or its token has changed. */
  const isNewRelease = pending && question.from !== route.owner.release.version;
  let answer: Uint8Array | undefined;
  let saved: Judgement["state"] = { properties: olds, refreshBeforeUpdate: false };
  let [current, earlierSends]: [Value, Inputs | undefined] = [null, undefined];
  let hidden: string[] = [];

  const proposalIn = (bytes: Uint8Array, inputs = is): Proposal =>
    proposalOf(rpc.diff.responseDeserialize(bytes), state, was, inputs);
  const read = async (side: JudgedRelease) =>
    rpc.read.responseDeserialize(
      await side.ask("read", rpc.read.requestSerialize({ id, urn, properties: olds, inputs: oldInputs })),
    );
  const readEarlier = lazy(async () => read(await question.earlier()));

  /** What the earlier release would change, given today's program as the earlier SDK would have sent it. */
  async function earlierPlan(own: Proposal, diff: Uint8Array): Promise<EarlierProposal | NotKnown> {
    const earlier = await question.earlier();
    earlierSends = earlier.sdkSends;
    const undefaulted = withEarlierDefaults(sent, before, serving.sdkSends, earlier.sdkSends);
    const fitted = fitInputs(undefaulted, earlier.takes, serving.sdkSends);
    const kept = withUnsendable(fitted.inputs, before, earlier.takes, serving.sdkSends);
    const check = async (inputs: Properties) =>
      rpc.check.responseDeserialize(
        await earlier.ask(
          "check",
          rpc.check.requestSerialize({ urn, olds: oldInputs, news: encodeStruct(inputs) }),
        ),
      );
    let checked = await check(kept?.inputs ?? fitted.inputs);
    if (kept && checked.failures.length > 0) checked = await check(fitted.inputs);
    const { inputs = new Uint8Array(), failures } = checked;
    // A failure's reason may quote a value, so it is shown only if secrets are known and can be hidden.
    const refused = failures
      .map(({ property, reason }) => (question.seesSecrets ? reason : property))
      .filter(Boolean);
    if (failures.length > 0)
      return { notKnown: `It refuses today's inputs${refused.length > 0 ? `: ${refused.join("; ")}` : ""}.` };

    const data = dataOf(decodeStruct(inputs), secrets);
    const theirs = proposalIn(await earlier.ask("diff", withField(diff, DIFF.news, inputs)), data);
    // Two releases may name one change at different depths, so the earlier release's changes are reported
    // under the serving release's paths.
    const [changed, forced] = [pathsOf(theirs), PathSet.of(theirs.forcing)];
    const shared = own.changes.filter(({ path }) => changed.touches(path));
    const lacked = own.changes
      .map(({ path }) => path)
      .filter((path) => !changed.touches(path) && isLacking(earlier.takes, path));
    return {
      changes: shared.map((change) => ({ ...change, after: dataAt(data, change.path) })),
      forcing: own.forcing.filter((path) => forced.touches(path)),
      newAttributes: PathSet.of(lacked),
      newArguments: PathSet.of(lacked.filter((path) => isWritten(path))),
      droppedArgument: kept !== undefined,
    };
  }

  /** Whether the program sets a value at a path, other than the default that its SDK sends. */
  function isWritten(path: Path): boolean {
    const value = propertyAt(sent, path);
    return value !== null && value !== inputAt(serving.sdkSends, path).input?.default;
  }

  /**
   * The outputs that the serving release reads differently from the earlier one. A new value that both read
   * is drift.
   */
  async function changedOutputs(): Promise<Change[]> {
    const { block } = route.owner.schema.resources.get(route.upstream) ?? {};
    const altered = (isNewRelease ? differences(dynamicType, state, current) : []).filter(
      ({ path, before: value }) =>
        !isEmpty(value) && block?.attributes.has(String(selectorOf(path[0] ?? ""))),
    );
    if (altered.length === 0) return [];
    const theirs = dataOf(decodeStruct((await readEarlier()).properties ?? olds), secrets);
    return altered.filter(({ path, after: value }) => !equals(dynamicType, dataAt(theirs, path), value));
  }

  /** The paths that the upgrade would change if the resource had no `ignoreChanges`. */
  async function hiddenByIgnoring(own: Proposal): Promise<string[]> {
    if (ignoreChanges.length === 0) return [];
    const diff = mapField(request, DIFF.ignoreChanges, () => undefined);
    const [full, shown] = [proposalIn(await serving.ask("diff", diff)), pathsOf(own)];
    // The changes are judged as updates, because a single edit would otherwise explain the whole replacement.
    const only = { changes: full.changes.filter(({ path }) => !shown.covers(path)), forcing: [] };
    const front = { ...frontFor(diff), plan: async () => only, changedSources: async () => [] };
    const { findings } = await judge(front, {
      upgradeReplace: false,
      upgradeUpdate: false,
      upgradeOutputs: true,
    });

    // For an ignored path, the engine replaces an SDK's default with the stored value. No Diff can then show
    // that the default has changed, so the schemas of the two SDKs are compared.
    const defaultOf = (inputs: Inputs, path: Path) => inputAt(inputs, path).input?.default;
    const defaulted = ignoreChanges
      .map(parsePropertyPath)
      .flatMap((path) => (path[0] === "*" ? [...serving.sdkSends.keys()].map((key) => [key]) : [path]))
      .filter((path) => defaultOf(serving.sdkSends, path) !== undefined);
    const { sdkSends } = defaulted.length > 0 ? await question.earlier() : serving;
    const redefaulted = defaulted.filter(
      (path) => defaultOf(sdkSends, path) !== defaultOf(serving.sdkSends, path),
    );
    return [
      ...findings.filter(({ cause }) => cause === "upgrade").map(({ path }) => path),
      ...redefaulted,
    ].map(nameOf);
  }

  const frontFor = (diff: Uint8Array): Front => ({
    pending,
    async plan() {
      answer = await serving.ask("diff", diff);
      const own = proposalIn(answer);
      if (pending) hidden = await hiddenByIgnoring(own);
      if (!isNewRelease && hidden.length === 0) return own;

      const { id: found, properties, refreshBeforeUpdate } = await read(serving);
      saved = { properties: olds, refreshBeforeUpdate };
      current = found && properties ? dataOf(decodeStruct(properties), secrets) : state;
      if (!found || !properties)
        return (await readEarlier()).id ? { obstacle: "gone", reason: "The earlier release finds it." } : own;
      // A new release may rely on a refresh to fill in the attributes that it adds. The refreshed state is
      // saved if it changes no output that had a value, and removes the diff.
      if (
        own.changes.length === 0 ||
        !differences(dynamicType, state, current).every((one) => isEmpty(one.before))
      )
        return own;
      const refreshed = proposalIn(await serving.ask("diff", withField(diff, DIFF.olds, properties)));
      if (refreshed.changes.length > 0) return own;
      saved = { properties, refreshBeforeUpdate };
      return refreshed;
    },
    earlierPlan: (own) => earlierPlan(own, diff),
    changedOutputs,
    changedSources: question.changedSources,
    masked: () =>
      (question.masked?.paths ?? [])
        .map(parsePropertyPath)
        .filter(
          (path) =>
            !isWritten(path) || equals(dynamicType, dataOf(propertyAt(sent, path)), dataAt(was, path)),
        ),
    isStale: () => hidden.length > 0 || saved.properties !== olds,
  });

  const decision = await judge(frontFor(request), policyOf(route));
  // The engine sends secrets as plain values to a plugin that accepts none, so any value may be a secret.
  // Only defaults are shown then.
  for (const { path, effect } of question.seesSecrets ? [] : decision.findings) {
    const isKnown =
      effect !== "output" &&
      isPublic(propertyAt(stored, path), path, before, earlierSends) &&
      isPublic(propertyAt(after, path), path, after, serving.sdkSends);
    const { known } = inputAt(serving.takes, path);
    if (!isKnown || known.length < path.length) secrets.push(known);
  }
  const from = pending ? question.from : question.masked?.from;
  const verdict = verdictOf(route, decision, {
    from: from === undefined ? undefined : releaseOf(route.owner.release.address, from),
    values: [state, was, is, current],
    secrets: PathSet.of(secrets),
    name: nameOf,
  });
  const paths = [...new Set([...(question.masked?.paths ?? []), ...hidden])];
  return { verdict, answer, state: saved, masked: { from: question.masked?.from ?? from, paths } };
}
