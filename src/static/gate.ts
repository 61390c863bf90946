/** The gate for a static package. It gathers what Check, Diff and Read can show, and asks the same decision. */
import { messageOf, TfmuxError } from "../base/index.js";
import { dynamicType, equals, type Path, PathSet, selectorOf, type Value } from "../cty/index.js";
import {
  type Change,
  decide,
  differences,
  type Evidence,
  isEmpty,
  policyOf,
  type Verdict,
  verdictOf,
} from "../gate/index.js";
import {
  decodeStruct,
  encodeStruct,
  formatPropertyPath,
  type Properties,
  parsePropertyPath,
} from "../pulumi/values/index.js";
import { redact } from "../secrets/index.js";
import { type DiffResponse, ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { GrpcError, mapField, withField } from "../wire/index.js";
import { dataAt, dataOf, inputAt, isPublic, propertyAt } from "./data.js";
import { CHANGES, changedIn, forcingIn } from "./diff.js";
import { fitInputs, withEarlierDefaults, withUnsendable } from "./inputs.js";
import { releaseOf, type StaticRoute } from "./routes.js";
import type { Inputs } from "./schema.js";

/** One release, for one resource. */
export interface Side {
  /** What it takes for the type, and what the SDK that went with it sends. */
  readonly takes: Inputs;
  readonly sdkSends: Inputs;
  /** Calls it with a request of the engine's, under its own token. */
  ask(step: "check" | "diff" | "read", request: Uint8Array): Promise<Uint8Array>;
}

/** What an upgrade would have changed, but for `ignoreChanges`. */
export interface Masked {
  readonly from: string | undefined;
  readonly paths: readonly string[];
}

export interface Question {
  readonly route: StaticRoute;
  /** The engine's Diff, without tfmux's notes. */
  readonly request: Uint8Array;
  /** The inputs as the SDK sent them, before any Check. */
  readonly sent: Properties;
  readonly serving: Side;
  /** Whether another release or SDK than today's checked the resource last. */
  readonly pending: boolean;
  /** The release that did, if that is known. */
  readonly from: string | undefined;
  /** Rejects if that release cannot be had. */
  earlier(): Promise<Side>;
  readonly masked: Masked | undefined;
  /** Whether the engine says which values are secret. */
  readonly seesSecrets: boolean;
}

export interface Judged {
  readonly verdict: Verdict;
  /** The serving release's own answer to the Diff. */
  readonly answer: Uint8Array | undefined;
  /** For an update of the state alone. */
  readonly state: { readonly properties: Uint8Array | undefined; readonly refreshBeforeUpdate: boolean };
  /** To be kept with the outputs. */
  readonly masked: Masked | undefined;
}

const DIFF = { olds: 3, news: 4, ignoreChanges: 5 } as const;

interface Plan {
  readonly changed: readonly Path[];
  readonly forcing: readonly Path[];
  /** The checked inputs. */
  readonly inputs: Value;
}

/** A plugin that names no path leaves it to the engine, which compares the inputs. */
function planOf(diff: DiffResponse, olds: Value, inputs: Value): Plan {
  const [changed, forcing] = [changedIn(diff).map(parsePropertyPath), forcingIn(diff).map(parsePropertyPath)];
  if (changed.length > 0 || diff.changes === CHANGES.none) return { changed, forcing, inputs };
  const edited = differences(dynamicType, olds, inputs).map(({ path }) => path);
  return {
    changed: edited.length > 0 || diff.changes === CHANGES.unknown ? edited : [["id"]],
    forcing,
    inputs,
  };
}

/** Whether a path lies at, within or around one of `ignoreChanges`. */
export function isIgnored(ignoreChanges: readonly string[], path: string): boolean {
  const steps = parsePropertyPath(path);
  return ignoreChanges.some((pattern) =>
    parsePropertyPath(pattern).every((step, at) => at >= steps.length || step === "*" || step === steps[at]),
  );
}

const nameOf = (path: Path): string => formatPropertyPath(path.map(selectorOf));

export async function judge(question: Question): Promise<Judged> {
  const { route, request, sent, serving, pending } = question;
  const { id, urn, olds, oldInputs, news, ignoreChanges } = rpc.diff.requestDeserialize(request);
  const [stored, before, after] = [decodeStruct(olds), decodeStruct(oldInputs), decodeStruct(news)];
  const secrets: Path[] = [];
  const [state, was, is] = [dataOf(stored, secrets), dataOf(before, secrets), dataOf(after, secrets)];
  const isSameRelease = question.from === route.owner.release.version;
  let [answer, saved, masked]: [Uint8Array | undefined, Judged["state"], Masked | undefined] = [
    undefined,
    { properties: olds, refreshBeforeUpdate: false },
    question.masked,
  ];
  let current: Value | undefined;
  let earlierSends: Inputs | undefined;

  const unignored = (bytes: Uint8Array): Uint8Array => mapField(bytes, DIFF.ignoreChanges, () => undefined);
  const plan = async (bytes: Uint8Array): Promise<Plan> =>
    planOf(rpc.diff.responseDeserialize(await serving.ask("diff", bytes)), was, is);
  const read = async (side: Side) =>
    rpc.read.responseDeserialize(
      await side.ask("read", rpc.read.requestSerialize({ id, urn, properties: olds, inputs: oldInputs })),
    );

  /** The changes of a plan that the earlier release makes too, given today's program, or that it has no argument for. */
  async function programsOwn(own: Plan, bytes: Uint8Array): Promise<Path[]> {
    const earlier = await question.earlier();
    earlierSends = earlier.sdkSends;
    const undefaulted = withEarlierDefaults(sent, before, serving.sdkSends, earlier.sdkSends).inputs;
    const fitted = fitInputs(undefaulted, earlier.takes, serving.sdkSends);
    const kept = withUnsendable(fitted.inputs, before, earlier.takes, serving.sdkSends);
    const asked = rpc.check.requestSerialize({
      urn,
      olds: oldInputs,
      news: encodeStruct(kept?.inputs ?? fitted.inputs),
    });
    const { inputs = new Uint8Array(), failures } = rpc.check.responseDeserialize(
      await earlier.ask("check", asked),
    );
    if (failures.length > 0) return [];
    const diff = rpc.diff.responseDeserialize(await earlier.ask("diff", withField(bytes, DIFF.news, inputs)));
    const control = planOf(diff, was, dataOf(decodeStruct(inputs), secrets));
    const [changed, forcing, forced] = [
      PathSet.of(control.changed),
      PathSet.of(control.forcing),
      PathSet.of(own.forcing),
    ];
    // With a stored argument gone from the SDK, a new one may only be its successor.
    const added = PathSet.of(
      kept ? [] : fitted.strays.filter((path) => !path.includes(" ")).map(parsePropertyPath),
    );
    return own.changed.filter((path) =>
      changed.touches(path)
        ? equals(dynamicType, dataAt(control.inputs, path), dataAt(is, path)) &&
          (forcing.touches(path) || !forced.touches(path))
        : added.covers(path) && !forced.touches(path),
    );
  }

  /** What the upgrade would change if nothing were ignored. The engine puts the stored value in the place of an SDK's default. */
  async function hiddenByIgnoring(own: Plan): Promise<string[]> {
    if (ignoreChanges.length === 0) return [];
    const full = await plan(unignored(request));
    const shown = PathSet.of(own.changed);
    const hidden = full.changed.filter((path) => !shown.covers(path));
    const explained = PathSet.of(hidden.length > 0 ? await programsOwn(full, unignored(request)) : []);
    const defaulted = ignoreChanges
      .map(parsePropertyPath)
      .flatMap((path) => (path[0] === "*" ? [...serving.sdkSends.keys()].map((key) => [key]) : [path]))
      .filter((path) => inputAt(serving.sdkSends, path).input?.default !== undefined);
    const { sdkSends } = defaulted.length > 0 ? await question.earlier() : serving;
    const redefaulted = defaulted.filter(
      (path) => inputAt(sdkSends, path).input?.default !== inputAt(serving.sdkSends, path).input?.default,
    );
    return [...hidden.filter((path) => !explained.covers(path)), ...redefaulted].map(nameOf);
  }

  /** The outputs that the serving release reads otherwise than the earlier one. What both read anew is drift. */
  async function changedOutputs(now: Value): Promise<Change[]> {
    const { block } = route.owner.schema.resources.get(route.upstream) ?? {};
    const altered = differences(dynamicType, state, now).filter(
      ({ path, before: value }) =>
        !isEmpty(value) && block?.attributes.has(String(selectorOf(path[0] ?? ""))),
    );
    if (altered.length === 0 || policyOf(route).upgradeOutputs) return [];
    const theirs = dataOf(decodeStruct((await read(await question.earlier())).properties ?? olds), secrets);
    return altered.filter(({ path, after: value }) => !equals(dynamicType, dataAt(theirs, path), value));
  }

  /** A masked change that is no longer ignored, and that the program does not ask for in its own words. */
  function unmasked({ changed }: Plan): PathSet {
    const paths = PathSet.of((question.masked?.paths ?? []).map(parsePropertyPath));
    const isEdit = (path: Path): boolean => {
      const value = propertyAt(sent, path);
      const isOwn = value !== null && value !== inputAt(serving.sdkSends, path).input?.default;
      return isOwn && !equals(dynamicType, dataOf(value), dataAt(was, path)) && paths.covers(path);
    };
    return PathSet.of(changed.filter((path) => paths.touches(path) && !isEdit(path)));
  }

  async function gather(): Promise<Evidence> {
    answer = await serving.ask("diff", request);
    const own = planOf(rpc.diff.responseDeserialize(answer), was, is);
    const changes = own.changed.map(
      (path): Change => ({ path, before: dataAt(state, path), after: dataAt(is, path) }),
    );
    const lifted = unmasked(own);
    if (!pending) return { pending, changes, forcing: own.forcing, masked: lifted };

    const hidden = await hiddenByIgnoring(own);
    if (hidden.length > 0)
      masked = {
        from: masked?.from ?? question.from,
        paths: [...new Set([...(masked?.paths ?? []), ...hidden])],
      };
    let [stale, unholdable]: [boolean, Change[]] = [hidden.length > 0, []];
    if (!isSameRelease || stale) {
      const found = await read(serving);
      if (!found.id || !found.properties) return { obstacle: "gone" };
      saved = { properties: olds, refreshBeforeUpdate: found.refreshBeforeUpdate };
      current = dataOf(decodeStruct(found.properties), secrets);
      unholdable = isSameRelease ? [] : await changedOutputs(current);
      // A release counts on a refresh to fill in what it adds. That is saved if it changes no output that has a value.
      const onlyAdds = differences(dynamicType, state, current).every((one) => isEmpty(one.before));
      if (
        changes.length > 0 &&
        onlyAdds &&
        (await plan(withField(request, DIFF.olds, found.properties))).changed.length === 0
      ) {
        saved = { ...saved, properties: found.properties };
        return { pending, changes: [], stale: true };
      }
    }
    const edited = changes.length > 0 ? await programsOwn(own, request) : [];
    return {
      pending,
      changes,
      forcing: own.forcing,
      edited: PathSet.of(edited.filter((path) => !lifted.touches(path))),
      stale,
      unholdable,
    };
  }

  const evidence = await gather().catch((error: unknown): Evidence => {
    if (!(error instanceof GrpcError || error instanceof TfmuxError)) throw error;
    return { obstacle: "failed", reason: redact(messageOf(error)) };
  });
  const decision = decide(evidence, policyOf(route));
  // The engine takes the secrecy off values for a plugin that cannot keep it, so any of them may be a secret.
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
    values: [state, was, is, current ?? null],
    secrets: PathSet.of(secrets),
    name: nameOf,
  });
  return { verdict, answer, state: saved, masked };
}
