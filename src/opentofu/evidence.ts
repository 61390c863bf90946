import { dynamicType, formatPath, isMap, type Path, PathSet, type Value } from "../cty/index.js";
import {
  type Change,
  decide,
  differences,
  editsBetween,
  isEmpty,
  isSet,
  plannedChanges,
  policyOf,
  type Verdict,
  verdictOf,
} from "../gate/index.js";
import { configurablePart, ignoreChanges } from "../lifecycle/index.js";
import { inBothSpellings, type Target } from "../muxer/index.js";
import { attributesAlong, impliedType, isSensitivePath } from "../schema/index.js";
import { schemaOf } from "../upgrade/index.js";
import { digestedPaths, outline } from "./outline.js";
import { earlierRelease, type Stamp } from "./stamp.js";

/** A plan for a resource that is pending. */
export interface PendingPlan {
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
  readonly requiresReplace: readonly Path[];
  /** The planned state for another configuration; null if the provider refuses it. */
  replan(config: Value): Promise<Value>;
}

/** The gate's verdict, on what a stamp can show. There is no earlier configuration to plan, only its outline. */
export async function judgePlan(target: Target, stamp: Stamp, plan: PendingPlan): Promise<Verdict> {
  const { block } = schemaOf(target);
  const { prior, planned } = plan;
  const config = inBothSpellings(target, plan.config);
  const changes = plannedChanges(block, prior, config, planned);
  const changed = PathSet.of(changes.map(({ path }) => path));
  const forcing = plan.requiresReplace.filter(
    (path) => changed.touches(path) || attributesAlong(block, path).some(({ writeOnly }) => writeOnly),
  );

  const now = outline(block, config);
  const altered = PathSet.of((stamp.seen?.altered ?? []).map((name) => [name]));
  // With no digest to go by, an edit is taken to be a change from one value to another that the program sets.
  const looksEdited = ({ path, before }: Change): boolean =>
    isSet(block, config, path) && (forcing.length === 0 || !isEmpty(before)) && !altered.touches(path);
  let edited: Path[];
  if (isMap(stamp.config)) {
    const last = inBothSpellings(target, stamp.config, { stored: true });
    const whole = isMap(last) && [...last.keys()].every((name) => impliedType(block).attributes.has(name));
    const secret = changes.filter((change) => isSensitivePath(block, change.path) && looksEdited(change));
    edited = [...editsBetween(dynamicType, last, now, whole).paths, ...secret.map(({ path }) => path)];
  } else {
    const forced = PathSet.of(forcing);
    const doubt = changes.some(
      (change) => !change.computed && forced.touches(change.path) && !looksEdited(change),
    );
    edited = doubt ? [] : changes.filter(looksEdited).map(({ path }) => path);
  }
  const drifted = stamp.seen ? differences(dynamicType, stamp.seen.state, outline(block, prior)) : [];

  let control: PathSet | undefined;
  const explained = PathSet.of(edited);
  if (
    edited.length > 0 &&
    changes.some(({ path, computed }) => computed !== "unknown" && !explained.touches(path))
  ) {
    const unedited = ignoreChanges(impliedType(block), configurablePart(block, prior), plan.config, edited);
    const state = await plan.replan(unedited);
    if (state !== null)
      control = PathSet.of(plannedChanges(block, prior, unedited, state).map(({ path }) => path));
  }

  const decision = decide(
    {
      pending: true,
      changes,
      forcing,
      edited: explained,
      control,
      drifted: PathSet.of(drifted.map(({ path }) => path)),
    },
    policyOf(target),
  );
  // Only the engine knows which values are sensitive, so none is shown that a configuration gave or may have given.
  const formerly = stamp.config
    ? []
    : changes.filter(({ before }) => !isEmpty(before) && typeof before !== "boolean");
  const secrets = PathSet.of(
    digestedPaths(now),
    formerly.map(({ path }) => path),
  );
  return verdictOf(target, decision, {
    from: earlierRelease(target, stamp),
    values: [prior, config, planned],
    secrets,
    name: (path) => formatPath(path),
  });
}
