import { TfmuxError } from "../base/index.js";
import type { Path, Value } from "../cty/index.js";
import type { Release } from "../muxer/index.js";
import { showValue } from "../objchange/index.js";
import type { Instance } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { describeProvider, type Operation } from "./operation.js";
import { type Plan, planChange } from "./plan.js";
import { readInstance } from "./read.js";
import { sameAt } from "./same-at.js";
import { secretPaths } from "./secrecy.js";

/** A change to an object whose state another release wrote. */
export interface ChangeAfterUpgrade {
  readonly prior: Instance;
  readonly config: Value;
  readonly ignored: readonly Path[];
  /** The configuration that was last applied. */
  readonly oldConfig: Value;
}

/**
 * Plans across a change of release. Providers count on Terraform's refresh to fill in the attributes that a
 * release adds, so a plan that is not empty is made again from a fresh read. `undefined` if the object is gone.
 */
export async function planAfterUpgrade(
  operation: Operation,
  change: ChangeAfterUpgrade,
): Promise<Plan | undefined> {
  const first = await planChange(
    { ...operation, checks: "off" },
    change.prior,
    change.config,
    change.ignored,
  );
  if (first.action === "none") return first;
  const current = await readInstance(operation, change.prior);
  return current.state === null ? undefined : planChange(operation, current, change.config, change.ignored);
}

/** The refusal of a replacement that no change to the program asks for, if the plan is one. */
export function unaskedReplacement(
  operation: Operation,
  plan: Plan,
  { config, oldConfig }: ChangeAfterUpgrade,
  from: Release | undefined,
): TfmuxError | undefined {
  const { target } = operation;
  const { block } = schemaOf(target);
  if (plan.action !== "replace" || target.options.upgradeReplace === "allow") return undefined;
  if (plan.replace.some((path) => sameAt(block, oldConfig, config, path) === false)) return undefined;
  const secrets = secretPaths(block, [plan.prior.state, plan.planned.state], operation.secrecy);
  const causes = plan.replace.map(
    (path) =>
      `  * ${operation.name(path)}: upgraded ${showValue(block, plan.prior.state, path, secrets)}, ` +
      `planned ${showValue(block, plan.planned.state, path, secrets)}`,
  );
  const old = from ? `release ${from.version}` : "the release that created it";
  return new TfmuxError(
    "upgrade",
    [
      `Moving from ${old} to ${describeProvider(target)} would replace this ${target.upstream}, ` +
        "although the program did not change what forces that:",
      ...causes,
      "Nothing was changed. Under `resources` in the manifest, either",
      `  pin the type to a provider on ${old}:  ${target.name}: { provider: <its key> }`,
      `  or accept the replacement:  ${target.name}: { upgradeReplace: allow }`,
      "If it is due for replacement anyway, `pulumi up --replace URN` does that once.",
    ].join("\n"),
  );
}
