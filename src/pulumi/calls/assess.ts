/** The gate under Pulumi: what would become of a stored resource, and whether it may. Diff and Update both ask here. */
import { lazy, TfmuxError } from "../../base/index.js";
import { equals, type Path, PathSet, type Value, valueAt } from "../../cty/index.js";
import {
  type Change,
  decide,
  describeStop,
  type Evidence,
  gather,
  policyOf,
  type Verdict,
  verdictOf,
} from "../../gate/index.js";
import { secretPaths } from "../../lifecycle/index.js";
import { impliedType } from "../../schema/index.js";
import { redact } from "../../secrets/index.js";
import { schemaOf, storedAt } from "../../upgrade/index.js";
import {
  type Altered,
  findHolds,
  isOwn,
  isPending,
  memoryOf,
  REFRESH_MARK,
  recordOf,
  sameView,
} from "../state/index.js";
import { parsePropertyPath, terraformPath } from "../values/index.js";
import type { Assessment, ChangeRequest, Prior } from "./assessment.js";
import { withoutDefaults } from "./defaults.js";
import { decodeInputs, type Inputs } from "./inputs.js";
import { viewOf } from "./outputs.js";
import { earlierRelease, loadPrior, secretsAfter } from "./prior.js";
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
  });
}

/** The assessment of a resource of which there is no plan to show. */
export function unplanned(resource: Resource, saved: Stored, evidence: Evidence, pending = true): Assessment {
  const { target } = resource;
  const decision = decide(evidence, policyOf(target));
  const from = earlierRelease(resource, saved);
  const verdict = () =>
    verdictOf(target, decision, { from, values: [], secrets: PathSet.none, name: String });
  return { pending, decision, verdict };
}

/** Plans and decides. `loading` is the upgrade of the request's stored state, if that has begun. */
export async function assess(
  resource: Resource,
  request: ChangeRequest,
  inputs: Inputs,
  loading?: Promise<Prior>,
): Promise<Assessment> {
  const pending = isPending(resource.target, request.saved);
  try {
    const prior = await (loading ?? loadPrior(resource, request.saved));
    return await assessPrior(resource, request, inputs, prior, pending);
  } catch (error) {
    if (!pending || !(error instanceof TfmuxError) || !["upgrade", "provider", "check"].includes(error.code))
      throw error;
    const obstacle = error.code === "upgrade" ? "blocked" : "failed";
    return unplanned(resource, request.saved, { obstacle, reason: redact(error.message) });
  }
}

async function assessPrior(
  resource: Resource,
  { saved, news, ignoreChanges }: ChangeRequest,
  inputs: Inputs,
  prior: Prior,
  pending: boolean,
): Promise<Assessment> {
  const { mapping, target, session, urn } = resource;
  const { stored, memory } = prior;
  if (stored.tainted && !session.refreshed.has(urn))
    return unplanned(resource, saved, { pending: false, changes: [], forcing: [["id"]] }, pending);

  const operation = resource.operation({ paths: [...inputs.paths, ...prior.secrets], texts: inputs.texts });
  const ignored = ignoreChanges.flatMap((text) => {
    const path = terraformPath(mapping.shape, parsePropertyPath(text));
    return path ? [path] : [];
  });
  const last = lazy(() => {
    const { config, errors } = decodeInputs(mapping, withoutDefaults(saved.inputs, news));
    return { config, whole: errors.length === 0 };
  });
  const gathered = await gather(operation, {
    stored,
    prior: prior.instance,
    config: inputs.config,
    ignored,
    last,
    pending,
    origin: memory.earlier[0],
    asked: memory.asked ?? memory.unfinished ?? [],
    masked: memory.masked,
  });
  if (!gathered) return unplanned(resource, saved, { obstacle: "gone" });

  const { plan, evidence, masked } = gathered;
  const baseline = plan.prior.state;
  const secrets = lazy(() => secretsAfter(resource, prior, inputs, baseline));
  const isUpgrade = pending && !isOwn(target, recordOf(saved.outputs));
  const altered = isUpgrade ? alteredOutputs(resource, prior, baseline, secrets(), saved) : [];
  const holds = policyOf(target).upgradeOutputs ? [] : altered.map(({ hold }) => hold);
  const carried = {
    ...prior,
    memory: { ...memory, masked, asked: undefined, ...(isUpgrade && { holds }) },
  };

  /** Whether the engine has to save anew. It keeps the old outputs if Diff reports no change. */
  function isStale(): boolean {
    const { view, holds: standing } = viewOf(resource, baseline, secrets(), carried);
    const recorded = memoryOf(saved.outputs);
    return (
      !prior.exact ||
      stored.release === undefined ||
      stored.type !== target.upstream ||
      stored.version !== schemaOf(target).version ||
      saved.outputs.has(REFRESH_MARK) !== Boolean(target.options.refreshBeforeUpdate) ||
      JSON.stringify([standing, masked]) !== JSON.stringify([recorded.holds, recorded.masked]) ||
      (pending && isPending(target, { ...saved, inputs: news })) ||
      !equals(impliedType(mapping.block), prior.instance.state, baseline) ||
      !sameView(saved.outputs, view)
    );
  }

  const unholdable = altered
    .filter(({ kind }) => kind === "misfit")
    .map(({ path }) => outputChange(resource, prior, baseline, path));
  const stale = plan.action === "none" && isStale();
  const decision = decide({ ...evidence, stale, unholdable }, policyOf(target));
  return {
    pending,
    decision,
    change: { prior, inputs, operation, plan, ignored, carried, altered },
    verdict() {
      const values = [prior.instance.state, baseline, plan.config, plan.planned.state];
      const changed = altered.filter(({ kind }) => kind === "changed");
      const outputs = changed.map(({ path }) => outputChange(resource, prior, baseline, path));
      return verdictOf(target, decision, {
        from: earlierRelease(resource, saved),
        stored,
        outputs,
        values,
        secrets: secretPaths(mapping.block, values, {
          ...operation.secrecy,
          paths: [...operation.secrecy.paths, ...stored.secrets],
        }),
        name: operation.name,
      });
    },
  };
}

function alteredOutputs(
  resource: Resource,
  prior: Prior,
  baseline: Value,
  secrets: PathSet,
  saved: Stored,
): Altered[] {
  const { target, mapping } = resource;
  // Another bridge's outputs are not this package's, and its state does not say which attributes it had.
  const isForeign = recordOf(saved.outputs) === undefined;
  const had = (path: Path): boolean =>
    !isForeign &&
    (storedAt(target, prior.stored, path) !== undefined ||
      prior.memory.lacking?.includes(String(path[0])) === true);
  const found = findHolds(mapping.shape, prior.shown(), viewOf(resource, baseline, secrets).view, had);
  return isForeign ? found.filter(({ kind }) => kind === "changed") : found;
}

function outputChange({ target, mapping }: Resource, { stored }: Prior, baseline: Value, path: Path): Change {
  const after = valueAt(impliedType(mapping.block), baseline, path)?.value ?? null;
  return { path, before: storedAt(target, stored, path) ?? null, after };
}
