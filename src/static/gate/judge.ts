/**
 * Gathers the gate's evidence about a resource of a static package, by calling Check, Diff and Read on its
 * releases.
 */
import { lazy } from "../../base/index.js";
import { dynamicType, equals, type Path, PathSet, selectorOf, type Value } from "../../cty/index.js";
import {
  allowedPaths,
  allowsAll,
  type Change,
  type Decision,
  differences,
  isEmpty,
  isNotKnown,
  judge,
  orNotKnown,
  type Proposal,
  policyOf,
  settingsToAllowAll,
  type Unplanned,
  type Verdict,
  verdictOf,
} from "../../gate/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { withField } from "../../wire/index.js";
import type { Inputs } from "../plugin/schema.js";
import { releaseOf, type StaticRoute } from "../routes.js";
import { dataAt, inputAt, isPublic, propertyAt } from "../values/cty.js";
import { type Masked, withPaths } from "../values/masked.js";
import { earlierPlan } from "./earlier-plan.js";
import { hiddenByIgnoring, hiddenUntilRefresh, stillMasked } from "./hidden.js";
import { proposalIn, withPlannedObjects } from "./proposal.js";
import {
  DIFF,
  type DiffToJudge,
  decodeQuestion,
  type JudgedRelease,
  nameOf,
  type Question,
} from "./question.js";

export interface Judgement {
  readonly verdict: Verdict;
  /** The serving release's own answer to the Diff. */
  readonly answer: Uint8Array | undefined;
  /** The answer to Update if only the state is updated. */
  readonly state: { readonly properties: Uint8Array | undefined; readonly refreshBeforeUpdate: boolean };
  /** The upgrade's changes that the Diff does not show, which are to be stored with the outputs. */
  readonly masked: Masked;
  /** The paths that are written only because the manifest allows it. They are masked too if the write fails. */
  readonly allowed: readonly string[];
}

/**
 * The paths to hide in the findings. The engine sends secrets as plain values to a plugin that accepts none, so any
 * value may be a secret. Only defaults are shown then.
 */
function possibleSecrets(
  question: Question,
  { findings }: Decision,
  earlierSends: Inputs | undefined,
): Path[] {
  const { serving, properties } = question;
  return (question.seesSecrets ? [] : findings).flatMap(({ path, effect }) => {
    const isKnown =
      effect !== "output" &&
      isPublic(propertyAt(properties.state, path), path, properties.oldInputs, earlierSends) &&
      isPublic(propertyAt(properties.inputs, path), path, properties.inputs, serving.sdkSends);
    const { known } = inputAt(serving.takes, path);
    return isKnown && known.length === path.length ? [] : [known];
  });
}

function withoutRead(route: StaticRoute): string {
  return `If its provider can never read it, accept whatever the upgrade does: under \`resources\` in the manifest, \`${route.name}: { ${settingsToAllowAll(route)} }\`.`;
}

/** Decides whether a Diff may go ahead, has to stop, or needs only an update of the state. */
export async function judgeResource(given: DiffToJudge): Promise<Judgement> {
  let earlierSends: Inputs | undefined;
  const earlier = lazy(async () => {
    const release = await given.earlier();
    earlierSends = release.sdkSends;
    return release;
  });
  const question = decodeQuestion({ ...given, earlier });
  const { route, request, serving, pending, values } = question;
  const { id, urn, olds, oldInputs } = question.diff;
  /** A resource can be pending on the same release, if only its SDK or its token has changed. */
  const isNewRelease = pending && question.from !== route.owner.release.version;
  const policy = policyOf(route);
  let answer: Uint8Array | undefined;
  let saved: Judgement["state"] = { properties: olds, refreshBeforeUpdate: false };
  let [proposal, current]: [Proposal, Value] = [{ changes: [], forcing: [] }, null];
  let [ignored, unread]: [Path[], Path[]] = [[], []];

  const read = async (side: JudgedRelease) =>
    rpc.read.responseDeserialize(
      await side.ask("read", rpc.read.requestSerialize({ id, urn, properties: olds, inputs: oldInputs })),
    );
  const readEarlier = lazy(async () => read(await earlier()));
  const earlierOutputs = async (): Promise<Uint8Array> => (await readEarlier()).properties ?? olds;

  /** The serving release's Diff. It is made from the refreshed state if that removes the diff. */
  async function servingDiff(): Promise<Proposal | Unplanned> {
    answer = await serving.ask("diff", request);
    const own = proposalIn(answer, values);
    if (pending) ignored = await hiddenByIgnoring(question, own);
    if (!isNewRelease && ignored.length === 0) return own;

    const answered = await orNotKnown(() => read(serving));
    // Some providers can never read, as when Kubernetes objects are only rendered to files.
    if (isNotKnown(answered))
      return allowsAll(policy)
        ? own
        : { obstacle: "failed", reason: `${answered.notKnown}\n${withoutRead(route)}` };
    const { id: found, properties, refreshBeforeUpdate } = answered;
    saved = { properties: olds, refreshBeforeUpdate };
    current = found && properties ? question.decode(properties) : values.state;
    if (!found || !properties)
      return (await readEarlier()).id ? { obstacle: "gone", reason: "The earlier release finds it." } : own;
    const altered = differences(dynamicType, values.state, current);
    if (altered.length === 0) return own;
    if (isNewRelease) {
      const known = PathSet.of(ignored);
      const hidden = await hiddenUntilRefresh(question, own, properties, earlierOutputs);
      unread = hidden.filter((path) => !known.covers(path));
    }
    // A new release may rely on a refresh to fill in the attributes that it adds. The refreshed state is
    // saved if it changes no output that had a value, and removes the diff.
    if (own.changes.length === 0 || !altered.every(({ before }) => isEmpty(before))) return own;
    const refreshed = proposalIn(
      await serving.ask("diff", withField(request, DIFF.olds, properties)),
      values,
    );
    if (refreshed.changes.length > 0) return own;
    saved = { properties, refreshBeforeUpdate };
    return refreshed;
  }

  /**
   * The outputs that the serving release reads differently from the earlier one. A new value that both read is
   * drift. An output that had no value counts only if the next Diff after a refresh would change it.
   */
  async function changedOutputs(): Promise<Change[]> {
    const { block } = route.owner.schema.resources.get(route.upstream) ?? {};
    const undone = PathSet.of(unread);
    const altered = (isNewRelease ? differences(dynamicType, values.state, current) : []).filter(
      ({ path, before }) =>
        (!isEmpty(before) || undone.touches(path)) &&
        block?.attributes.has(String(selectorOf(path[0] ?? ""))),
    );
    if (altered.length === 0) return [];
    const theirs = question.decode(await earlierOutputs());
    return altered.filter(({ path, after }) => !equals(dynamicType, dataAt(theirs, path), after));
  }

  const decision = await judge(
    {
      pending,
      async plan() {
        const own = await servingDiff();
        if ("obstacle" in own) return own;
        proposal = pending || question.masked ? await withPlannedObjects(question, own) : own;
        return proposal;
      },
      earlierPlan: (own) => earlierPlan(question, own, request),
      changedOutputs,
      changedSources: question.changedSources,
      masked: () => stillMasked(question, proposal),
      isStale: () => ignored.length + unread.length > 0 || saved.properties !== olds,
    },
    policy,
  );
  const from = pending ? question.from : question.masked?.from;
  const verdict = verdictOf(route, decision, {
    from: from === undefined ? undefined : releaseOf(route.owner.release.address, from),
    values: [...Object.values(values), current],
    secrets: PathSet.of(question.secrets, possibleSecrets(question, decision, earlierSends)),
    name: nameOf,
  });
  const stored = question.masked ?? { from, paths: [] };
  const unreadNames = [...new Set([...(stored.unread ?? []), ...unread.map(nameOf)])];
  return {
    verdict,
    answer,
    state: saved,
    masked: {
      ...withPaths(stored, ignored.map(nameOf)),
      ...(unreadNames.length > 0 && { unread: unreadNames }),
    },
    allowed: allowedPaths(decision, policy).map(nameOf),
  };
}
