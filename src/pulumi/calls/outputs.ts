import { messageOf } from "../../base/index.js";
import type { PathSet, Value } from "../../cty/index.js";
import type { Instance } from "../../shim/index.js";
import { storeState } from "../../upgrade/index.js";
import {
  applyHolds,
  type Hold,
  keptForRollback,
  NO_MEMORY,
  REFRESH_MARK,
  writeState,
} from "../state/index.js";
import { type Properties, toProperties } from "../values/index.js";
import type { Carried } from "./assessment.js";
import { warnOfLoss } from "./operation.js";
import type { Resource } from "./resource.js";

export const NOTHING_CARRIED: Carried = { memory: NO_MEMORY, shown: () => new Map() };

/** The outputs that programs see, and the holds that still apply to them. */
export function viewOf(
  resource: Resource,
  state: Value,
  secrets: PathSet,
  { memory, shown }: Carried = NOTHING_CARRIED,
): { view: Properties; holds: readonly Hold[] } {
  const onLoss = warnOfLoss(resource.operation({ paths: secrets, texts: new Set() }));
  const view = toProperties(resource.mapping.shape, state, secrets, { onLoss });
  return memory.holds.length > 0 ? applyHolds(view, shown(), memory.holds) : { view, holds: [] };
}

/** The outputs to store: those that programs see, and the record of the exact state. */
export function outputsOf(
  resource: Resource,
  instance: Instance,
  secrets: PathSet,
  carried: Carried = NOTHING_CARRIED,
  tainted = false,
): Properties {
  const { view, holds } = viewOf(resource, instance.state, secrets, carried);
  let outputs = view;
  try {
    const stored = { ...storeState(resource.target, instance, secrets), tainted };
    const { earlier: all, isUnfinished } = carried.memory;
    const earlier = isUnfinished ? all.slice(-1) : keptForRollback(all, stored);
    outputs = writeState(resource, stored, view, {
      ...carried.memory,
      earlier,
      holds,
      lacking: resource.kept,
    });
  } catch (error) {
    // Failing here would lose an object that exists. Its state can be rebuilt from the view.
    const message = `The exact state cannot be recorded, so only the outputs are saved: ${messageOf(error)}`;
    resource.session.reporter.report("warning", resource.urn, message);
  }
  return resource.target.options.refreshBeforeUpdate ? new Map(outputs).set(REFRESH_MARK, true) : outputs;
}
