import { equals, type Path, type Value } from "../cty/index.js";
import { checkPlan, proposedNew } from "../objchange/index.js";
import { attributesAlong, type Block, impliedType, withoutWriteOnly } from "../schema/index.js";
import type { Diagnostic, Instance } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { configurablePart, ignoreChanges } from "./ignore-changes.js";
import { ask, checkContract, failure, type Operation } from "./operation.js";
import { sameAt } from "./same-at.js";

export type Action = "none" | "create" | "update" | "replace" | "delete";

/** What a provider intends to do to one object. */
export interface Plan {
  readonly action: Action;
  readonly prior: Instance;
  /** The configuration that was sent, which has the prior state's values at ignored paths. */
  readonly config: Value;
  readonly planned: Instance;
  /** The paths that force a replacement. */
  readonly replace: readonly Path[];
}

/** Plans a create, or a change to `prior`, and checks the plan against the configuration. */
export async function planChange(
  operation: Operation,
  prior: Instance,
  given: Value,
  ignored: readonly Path[] = [],
): Promise<Plan> {
  const { block } = schemaOf(operation.target);
  const settable = ignored.length > 0 ? configurablePart(block, prior.state) : null;
  const config = ignoreChanges(impliedType(block), settable, given, ignored);
  const proposed = proposedNew(block, prior.state, config);
  const response = await ask(operation, "plan", "plan", { prior, config, proposed });
  if (response.state === null)
    throw failure(operation, "plan", [{ severity: "error", summary: "the plan is null" }]);

  // The legacy SDK may plan changes at ignored paths, and its plans may break the contract. Terraform tolerates both.
  const answered = withoutWriteOnly(block, response.state);
  const state = response.legacy
    ? ignoreChanges(impliedType(block), prior.state, answered, ignored)
    : answered;
  if (!response.legacy) {
    const versions = { prior: prior.state, config, planned: response.state };
    const errors = checkContract(operation, "an invalid plan", Object.values(versions), (secrets) =>
      checkPlan(block, versions, secrets),
    );
    if (errors.length > 0) throw failure(operation, "plan", errors, "check");
  }

  const planned = { state, private: response.private, identity: response.identity };
  if (prior.state === null) return { action: "create", prior, config, planned, replace: [] };
  const replace = forcingPaths(operation, block, prior.state, state, response.requiresReplace);
  const same = replace.length === 0 && equals(impliedType(block), prior.state, state);
  return {
    action: same ? "none" : replace.length > 0 ? "replace" : "update",
    prior,
    config,
    planned,
    replace,
  };
}

/**
 * The listed paths that really force a replacement. Providers also list paths that do not change, so only those count
 * that differ, are unknown or are write-only.
 */
function forcingPaths(
  operation: Operation,
  block: Block,
  prior: Value,
  planned: Value,
  listed: readonly Path[],
): Path[] {
  const errors: Diagnostic[] = [];
  const forcing = listed.filter((path) => {
    const same = sameAt(block, prior, planned, path);
    if (same === undefined) {
      errors.push({
        severity: "error",
        path,
        summary: "a replacement is demanded for a path that does not exist",
      });
    }
    return same === false || attributesAlong(block, path).some(({ writeOnly }) => writeOnly);
  });
  if (errors.length > 0) throw failure(operation, "plan", errors);
  return forcing;
}

/** Plans a deletion. Only providers that say they can are asked. */
export async function planDelete(operation: Operation, prior: Instance): Promise<Plan> {
  let planned: Instance = { ...prior, state: null };
  if (operation.target.owner.schema.capabilities.planDestroy) {
    planned = await ask(operation, "plan to delete", "plan", { prior, config: null, proposed: null });
    if (planned.state !== null) {
      throw failure(operation, "plan to delete", [
        { severity: "error", summary: "the plan keeps the object" },
      ]);
    }
  }
  return { action: "delete", prior, config: null, planned, replace: [] };
}
