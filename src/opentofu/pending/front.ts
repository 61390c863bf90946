/** The gate's questions about a plan, answered under OpenTofu and Terraform. */
import { lazy } from "../../base/index.js";
import { attributeOf, dynamicType, equals, type ObjectValue, PathSet, type Value } from "../../cty/index.js";
import {
  type Change,
  type EarlierProposal,
  type Front,
  isEmpty,
  isSet,
  NO_PLAN,
  type NotKnown,
  type Proposal,
  planOnEarlier,
  quietOperation,
  type Sources,
} from "../../gate/index.js";
import { readInstance } from "../../lifecycle/index.js";
import { inBothSpellings, type Muxer } from "../../muxer/index.js";
import { absentBlock, impliedType } from "../../schema/index.js";
import { schemaOf } from "../../upgrade/index.js";
import { compareReads, readOnEarlier } from "./compare-reads.js";
import { stateDigest } from "./digest.js";
import { type EarlierState, earlierState, type Pending, SAVED_UNREAD } from "./earlier-state.js";
import { hasRead, isPending } from "./last-release.js";

const STRIPPED =
  "The state has lost the value that it had: the engine removed the attribute while a release without it served the type.";

/**
 * Whether changes that the earlier release plans from inexact state are real. Such state was worked out from upgraded
 * state, so it may have the upgrader's mistakes in it, and the earlier release would plan to correct those too. A
 * change therefore counts only if its argument was added or removed since the last apply, or if the earlier release,
 * given a state without that attribute, reads the same value back from the object.
 */
async function isConfirmed(
  { stamp, target }: Pending,
  earlier: EarlierState,
  config: Value,
  changes: readonly Change[],
): Promise<boolean> {
  const { block } = schemaOf(earlier.target);
  const { state } = earlier.instance;
  const given = inBothSpellings(target, config);
  const last = inBothSpellings(target, new Map(stamp.arguments));
  const isEdit = (name: string): boolean =>
    stamp.arguments !== undefined &&
    (attributeOf(last, name) !== null) !== isSet(schemaOf(target).block, given, [name]);
  const names = changes.flatMap(({ path: [name], computed }) =>
    computed === "unknown" || isEdit(String(name)) ? [] : String(name),
  );
  if (names.length === 0) return true;
  const blanked = new Map(state as ObjectValue);
  for (const name of names) {
    const nested = block.blocks.get(name);
    blanked.set(name, nested ? absentBlock(nested) : null);
  }
  const read = await readOnEarlier({ ...earlier, instance: { ...earlier.instance, state: blanked } });
  return names.every((name) => {
    const type = impliedType(block).attributes.get(name) ?? dynamicType;
    return (
      read !== null &&
      !isEmpty(attributeOf(read, name)) &&
      equals(type, attributeOf(read, name), attributeOf(state, name))
    );
  });
}

/**
 * `serving` returns the serving release's plan for `config`. The engine has already put the prior values into `config`
 * wherever `ignore_changes` applies.
 */
export function frontOf(
  { muxer, sources }: { readonly muxer: Muxer; readonly sources: Sources },
  pending: Pending,
  config: Value,
  serving: () => Promise<Proposal>,
): Front {
  const { target, stamp, prior, original } = pending;
  const earlier = lazy(() => earlierState(muxer, pending));
  const { attributes } = impliedType(schemaOf(target).block);
  let writes = false;

  async function earlierPlan(planned: Proposal): Promise<EarlierProposal | NotKnown> {
    const found = await earlier();
    const proposal = await planOnEarlier(found, target, { config, ignored: [], serving: planned });
    const changed = PathSet.of(planned.changes.map(({ path }) => path.slice(0, 1)));
    const shared = proposal.changes.filter(({ path }) => changed.touches(path));
    const doubtful = shared.filter(({ path }) => !found.isExact || found.stripped.includes(String(path[0])));
    if (!(await isConfirmed(pending, found, config, doubtful)))
      return { notKnown: found.isExact ? STRIPPED : SAVED_UNREAD };
    const isDropped = [...(stamp.arguments?.keys() ?? [])].some((name) => !attributes.has(name));
    return { ...proposal, droppedArgument: proposal.droppedArgument || isDropped };
  }

  async function changedOutputs(): Promise<readonly Change[] | NotKnown> {
    const { upgrade } = stamp;
    if (upgrade && hasRead(target, stamp)) {
      if (upgrade.changed.length > 0 && !upgrade.isRead) await earlier();
      return upgrade.changed.map((name) => ({
        path: [name],
        before: upgrade.kept.get(name) ?? null,
        after: attributeOf(prior.state, name),
      }));
    }
    // The engine made no read, as with `-refresh=false`. The gate can do without one only if the state stays as it is.
    if (!writes && !original && !upgrade && stamp.digest === stateDigest(target, prior.state)) return [];
    const { state } = await readInstance(quietOperation(target), prior);
    const { outputs, doubt, loss } = await compareReads(muxer, pending, state ?? prior.state);
    return loss ?? (outputs.length > 0 ? (doubt ?? outputs) : []);
  }

  return {
    ...NO_PLAN,
    pending: isPending(target, stamp),
    async plan() {
      const proposal = await serving();
      writes = proposal.changes.length > 0;
      return proposal;
    },
    earlierPlan,
    changedOutputs,
    changedSources: () => sources.changed(target, { release: stamp.by?.release, routing: stamp.sources }),
  };
}
