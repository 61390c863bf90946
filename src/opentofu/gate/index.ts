/**
 * The gate under OpenTofu and Terraform. It wraps a provider's read, plan and apply, and keeps what it has to remember
 * in a stamp in the resource's private bytes. These engines save private bytes after a read or an apply, and never
 * after an empty plan, so a resource is pending until the serving release has applied it.
 */
import type { Sources } from "../../gate/index.js";
import type { Muxer } from "../../muxer/index.js";
import type { Originals } from "../pending/originals.js";
import { gatedApply } from "./apply.js";
import type { GateContext } from "./context.js";
import { gatedPlan } from "./plan.js";
import { gatedRead } from "./read.js";
import { createStamps } from "./stamps.js";

export function createGate(muxer: Muxer, originals: Originals, sources: Sources) {
  const context: GateContext = { muxer, sources, stamps: createStamps(muxer, originals) };
  return {
    read: gatedRead.bind(null, context),
    plan: gatedPlan.bind(null, context),
    apply: gatedApply.bind(null, context),
    stamped: context.stamps.put,
  };
}
