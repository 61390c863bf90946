/**
 * Finds the state from which a pending resource is planned. Providers count on Terraform's refresh to fill in what a
 * release adds, so the object is read first. But Pulumi repairs drift only after a refresh that the user asks for. So
 * where the earlier release's read differs from the stored state too, that is drift, and the stored value is kept.
 */
import { isDeepStrictEqual } from "node:util";
import { TfmuxError } from "../../base/index.js";
import { isWhollyKnown, type Path, PathSet, toPlain, type Value } from "../../cty/index.js";
import {
  differences,
  differencesBetween,
  policyOf,
  proposalOf,
  quietOperation,
  refit,
  withValuesOf,
} from "../../gate/index.js";
import { type Operation, planChange, readInstance } from "../../lifecycle/index.js";
import type { Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import type { Instance } from "../../shim/index.js";
import { schemaOf, storedAt } from "../../upgrade/index.js";
import type { Prior } from "./assessment.js";
import type { OpenedEarlier } from "./earlier.js";

/** Where the earlier release's read differs from its state, under the serving release's names. */
async function driftOf({ target, stored: instance }: OpenedEarlier, serving: Target): Promise<PathSet> {
  const [was, block] = [schemaOf(target).block, schemaOf(serving).block];
  const { state } = await readInstance(quietOperation(target), instance);
  if (state === null) return PathSet.none;
  const found = differencesBetween(
    { block: was, state: instance.state },
    { block, state: refit(was, block, state).value },
  );
  return PathSet.of(found.map(({ path }) => path));
}

/**
 * The paths that have drifted. If the earlier release is not available, none counts as drift. If it is available and
 * fails, the resource stops, since drift would otherwise be taken for the upgrade's change and held for good.
 */
async function askForDrift(earlier: () => Promise<OpenedEarlier>, target: Target): Promise<PathSet> {
  try {
    return await driftOf(await earlier(), target);
  } catch (error) {
    if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
    if (error.code === "not-found" || error.code === "config" || policyOf(target).upgradeOutputs)
      return PathSet.none;
    const without = `\`${target.name}: { upgradeOutputs: ${target.owner.release.version} }\``;
    throw new TfmuxError(
      "provider",
      `${error.message}\nThat is the earlier release. To go on without it, set ${without} in the manifest.`,
    );
  }
}

/**
 * Gives dynamic values the types that the plan has for them. State that was rebuilt from outputs cannot tell a list
 * from a tuple.
 */
async function retyped(target: Target, baseline: Instance, config: Value): Promise<Instance> {
  const plan = await planChange(quietOperation(target), baseline, config);
  const paths = proposalOf(target, plan)
    .changes.filter(
      ({ before, after }) => isWhollyKnown(after) && isDeepStrictEqual(toPlain(before), toPlain(after)),
    )
    .map(({ path }): Path => path);
  return { ...baseline, state: withValuesOf(plan.planned.state, baseline.state, paths) };
}

/**
 * Returns nothing if the serving release does not find the object. The earlier release is started only if the read
 * shows a change.
 */
export async function readBaseline(
  operation: Operation,
  { instance, stored }: Prior,
  config: Value,
  earlier: () => Promise<OpenedEarlier>,
): Promise<Instance | undefined> {
  const { target } = operation;
  const read = await readInstance(operation, instance);
  if (read.state === null) return undefined;
  const changed = differences(impliedType(schemaOf(target).block), instance.state, read.state).map(
    ({ path }) => path,
  );
  const isNew = (path: Path): boolean =>
    storedAt(target, stored, path) === undefined && !target.options.renamed;
  const isExplained =
    changed.length === 0 || (changed.every(isNew) && stored.version === schemaOf(target).version);
  const drift = isExplained ? PathSet.none : await askForDrift(earlier, target);
  const drifted = changed.filter((path) => drift.touches(path));
  const baseline = { ...read, state: withValuesOf(instance.state, read.state, drifted) };
  return stored.exact && stored.release ? baseline : retyped(target, baseline, config);
}
