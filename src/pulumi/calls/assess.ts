/**
 * The gate under Pulumi. It plans a stored resource and decides whether the plan may go ahead, for both Diff and
 * Update.
 */
import { lazy } from "../../base/index.js";
import { equals, type Path, PathSet, type Value, valueAt } from "../../cty/index.js";
import {
  type Change,
  changesOfUpgrade,
  type Decision,
  describeStop,
  type Front,
  isNotKnown,
  judge,
  NO_PLAN,
  orNotKnown,
  type Proposal,
  planOnEarlier,
  policyOf,
  proposalOf,
  quietOperation,
  type Unplanned,
  type Verdict,
  verdictOf,
} from "../../gate/index.js";
import { planChange, secretPaths } from "../../lifecycle/index.js";
import { spellingsOf } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import type { Instance } from "../../shim/index.js";
import { schemaOf, storedAt, storedAttributes } from "../../upgrade/index.js";
import {
  type Altered,
  findHolds,
  isOwn,
  isPending,
  memoryOf,
  REFRESH_MARK,
  recordOf,
  SOURCES_MARK,
  sameView,
} from "../state/index.js";
import { parsePropertyPath, reveal, terraformPath } from "../values/index.js";
import type { Assessment, ChangeRequest, PlannedChange, Prior } from "./assessment.js";
import { readBaseline } from "./baseline.js";
import { withoutDefaults } from "./defaults.js";
import { doubtOfGone, earlierRelease, openEarlier } from "./earlier.js";
import { decodeInputs, type Inputs } from "./inputs.js";
import { isIgnored, unedited } from "./masked.js";
import { viewOf } from "./outputs.js";
import { loadPrior, secretsAfter } from "./prior.js";
import type { Resource, Stored } from "./resource.js";

/** Why a resource is stopped, and the ways out. */
export function stopMessage(urn: string, verdict: Verdict): string {
  const quoted = `'${urn.replaceAll("'", "'\\''")}'`;
  return describeStop(verdict, {
    replace: [`replace it this once: \`pulumi up --replace ${quoted}\``],
    gone: [
      `if it really is gone, make a new one: \`pulumi up --replace ${quoted}\``,
      `or forget it, if you were deleting it anyway: \`pulumi state delete ${quoted}\``,
    ],
    doubt: ["if you have edited the program, run `pulumi up` once without the edit, and then with it"],
  });
}

/** The assessment of a resource that has no plan. */
function unplanned(resource: Resource, saved: Stored, decision: Decision, pending: boolean): Assessment {
  const from = earlierRelease(resource, saved);
  const verdict = () =>
    verdictOf(resource.target, decision, { from, values: [], secrets: PathSet.none, name: String });
  return { pending, decision, verdict };
}

/** The gate's answer to deleting a pending resource that the serving release does not find. */
export async function assessMissing(resource: Resource, saved: Stored): Promise<Assessment> {
  const reason = await doubtOfGone(() => openEarlier(resource, saved));
  const plan = async () =>
    reason === undefined ? { changes: [], forcing: [] } : ({ obstacle: "gone", reason } as const);
  return unplanned(resource, saved, await judge({ ...NO_PLAN, plan }, policyOf(resource.target)), true);
}

/** Plans and decides. `loading` is the upgrade of the request's stored state, if that has begun. */
export async function assess(
  resource: Resource,
  request: ChangeRequest,
  inputs: Inputs,
  loading?: Promise<Prior>,
): Promise<Assessment> {
  const { mapping, target, session, urn } = resource;
  const { saved, news } = request;
  const pending = isPending(target, saved);
  const earlier = lazy(() => openEarlier(resource, saved));
  const last = lazy(() => decodeInputs(mapping, withoutDefaults(saved.inputs, news)));
  const ignored = request.ignoreChanges.flatMap((text) => {
    const path = terraformPath(mapping.shape, parsePropertyPath(text));
    return path ? [path] : [];
  });
  const earlierPlan = (skipped: readonly Path[]) => async (serving: Proposal) =>
    planOnEarlier(await earlier(), target, { config: inputs.config, ignored: skipped, serving });

  /** The changes at ignored paths that the gate would stop if they were not ignored. */
  async function hiddenChanges({ stored, memory }: Prior, baseline: Instance): Promise<Path[]> {
    const plan = async () =>
      proposalOf(target, await planChange(quietOperation(target), baseline, inputs.config));
    const found = await orNotKnown(() =>
      changesOfUpgrade({ ...NO_PLAN, plan, earlierPlan: earlierPlan([]) }),
    );
    // If an argument that was given or masked is gone, an ignored one that is new may be its new name.
    const { attributes } = impliedType(mapping.block);
    const hasDropped =
      last().errors.length > 0 || memory.masked.some(([name]) => !attributes.has(String(name)));
    const renamed = ignored.filter(
      (path) => hasDropped && !path.includes("*") && storedAt(target, stored, path) === undefined,
    );
    return [...(isNotKnown(found) ? ignored.filter((path) => !path.includes("*")) : found), ...renamed];
  }

  let change: PlannedChange | undefined;
  async function plan(): Promise<Proposal | Unplanned> {
    const prior = await (loading ?? loadPrior(resource, saved));
    // A resource whose creation failed part-way is replaced under any release.
    if (prior.stored.tainted && !session.refreshed.has(urn)) return { changes: [], forcing: [["id"]] };
    const operation = resource.operation({ paths: [...inputs.paths, ...prior.secrets], texts: inputs.texts });
    const read = pending ? await readBaseline(operation, prior, inputs.config, earlier) : prior.instance;
    const reason = read ? undefined : await doubtOfGone(earlier);
    if (reason !== undefined) return { obstacle: "gone", reason };

    const baseline = read ?? prior.instance;
    const planned = await planChange(operation, baseline, inputs.config, ignored);
    const hidden = pending && ignored.length > 0 ? await hiddenChanges(prior, baseline) : [];
    const masked = [...PathSet.of(prior.memory.masked, hidden)].filter((path) => isIgnored(ignored, path));
    const isUpgrade = pending && !isOwn(target, recordOf(saved.outputs));
    const secrets = lazy(() => secretsAfter(resource, prior, inputs, baseline.state));
    const altered = isUpgrade ? alteredOutputs(resource, prior, baseline.state, secrets(), saved) : [];
    const holds = policyOf(target).upgradeOutputs ? [] : altered.map(({ hold }) => hold);
    const memory = { ...prior.memory, masked, isUnfinished: false, ...(isUpgrade && { holds }) };
    change = { prior, inputs, operation, plan: planned, ignored, carried: { ...prior, memory }, altered };
    return proposalOf(target, planned);
  }

  const outputsOfKind = (wanted: Altered["kind"]): Change[] => {
    const { altered = [], prior, plan: planned } = change ?? {};
    const paths = altered.filter(({ kind }) => kind === wanted).map(({ path }) => path);
    return prior && planned
      ? paths.map((path) => outputChange(resource, prior, planned.prior.state, path))
      : [];
  };
  const front: Front = {
    pending: pending && !(recordOf(saved.outputs)?.tainted && !session.refreshed.has(urn)),
    plan,
    earlierPlan: earlierPlan(ignored),
    // Only an output that no longer fits its type has to stop. Any other keeps its old value for dependents.
    changedOutputs: async () => outputsOfKind("misfit"),
    async changedSources() {
      // A resource whose creation failed is replaced whatever its inputs are.
      if (!change) return [];
      const routing = reveal(saved.inputs.get(SOURCES_MARK));
      return session.sources.changed(target, {
        release: pending ? earlierRelease(resource, saved) : target.owner.release,
        routing: typeof routing === "string" ? routing : undefined,
      });
    },
    masked() {
      if (!change || change.prior.memory.masked.length === 0) return [];
      const { memory } = change.prior;
      const versions = { last: last().config, config: inputs.config };
      return unedited(target, memory.masked, versions, proposalOf(target, change.plan).changes);
    },
    isStale: () => change !== undefined && isStale(resource, request, change, pending),
  };
  const decision = await judge(front, policyOf(target));
  if (!change) return unplanned(resource, saved, decision, pending);

  const { prior, operation, plan: planned } = change;
  return {
    pending,
    decision,
    change,
    verdict() {
      const values = [prior.instance.state, planned.prior.state, planned.config, planned.planned.state];
      return verdictOf(target, decision, {
        from: earlierRelease(resource, saved),
        stored: prior.stored,
        outputs: outputsOfKind("changed"),
        values,
        secrets: secretPaths(mapping.block, values, {
          ...operation.secrecy,
          paths: [...operation.secrecy.paths, ...prior.stored.secrets],
        }),
        name: operation.name,
      });
    },
  };
}

/**
 * Whether the stored state is out of date although the plan is empty. Diff then has to report a change, or the engine
 * would keep the old outputs.
 */
function isStale(
  resource: Resource,
  { saved, news }: ChangeRequest,
  change: PlannedChange,
  pending: boolean,
): boolean {
  const { target, mapping } = resource;
  const { prior, inputs, carried } = change;
  const { stored } = prior;
  const baseline = change.plan.prior.state;
  const { view, holds } = viewOf(
    resource,
    baseline,
    secretsAfter(resource, prior, inputs, baseline),
    carried,
  );
  const recorded = memoryOf(saved.outputs);
  return (
    !prior.exact ||
    stored.release === undefined ||
    stored.type !== target.upstream ||
    stored.version !== schemaOf(target).version ||
    saved.outputs.has(REFRESH_MARK) !== Boolean(target.options.refreshBeforeUpdate) ||
    JSON.stringify([holds, carried.memory.masked]) !== JSON.stringify([recorded.holds, recorded.masked]) ||
    (pending && isPending(target, { ...saved, inputs: news })) ||
    !equals(impliedType(mapping.block), prior.instance.state, baseline) ||
    !sameView(saved.outputs, view)
  );
}

function alteredOutputs(
  resource: Resource,
  prior: Prior,
  baseline: Value,
  secrets: PathSet,
  saved: Stored,
): Altered[] {
  const { target, mapping } = resource;
  // State from another bridge has that bridge's outputs, and does not say which attributes its release had.
  const isForeign = recordOf(saved.outputs) === undefined;
  // Inside an object, the second name of a renamed attribute only repeats the first.
  const isOtherName = (path: Path): boolean =>
    path.length > 1 &&
    (spellingsOf(target)?.all ?? []).some(({ own, other }) => [own, other].includes(String(path.at(-1))));
  const had = (path: Path): boolean =>
    !isForeign &&
    !isOtherName(path) &&
    (storedAttributes(prior.stored).has(String(path[0])) ||
      prior.memory.lacking?.includes(String(path[0])) === true);
  const found = findHolds(mapping.shape, prior.shown(), viewOf(resource, baseline, secrets).view, had);
  return isForeign ? found.filter(({ kind }) => kind === "changed") : found;
}

function outputChange({ target, mapping }: Resource, { stored }: Prior, baseline: Value, path: Path): Change {
  const after = valueAt(impliedType(mapping.block), baseline, path)?.value ?? null;
  return { path, before: storedAt(target, stored, path) ?? null, after };
}
