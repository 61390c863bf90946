/** A stop as OpenTofu and Terraform show it. */
import {
  attributeOf,
  bare,
  formatPath,
  isArray,
  isMap,
  type Path,
  PathSet,
  type Value,
} from "../../cty/index.js";
import { type Decision, describeStop, isEmpty, verdictOf } from "../../gate/index.js";
import { isSensitivePath } from "../../schema/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { schemaOf, storedAttributes } from "../../upgrade/index.js";
import { type Pending, storedOf } from "./earlier-state.js";
import { isOwn } from "./standing.js";

const STOPPED = "Stopped by tfmux";

const DESTROY = "to destroy it, add `-refresh=false` to `destroy`";

export const stopped = (detail: string): Diagnostic => ({ severity: "error", summary: STOPPED, detail });

/** Where a value has a text or a number. */
function dataPaths(value: Value, path: Path): Path[] {
  const content = bare(value);
  if (isArray(content) || isMap(content))
    return [...content.entries()].flatMap(([step, item]) => dataPaths(item, [...path, step]));
  return isEmpty(content) || typeof content === "boolean" ? [] : [path];
}

/** Why a pending resource is stopped, and the ways out. `states` are the others that its findings came from. */
export function stopText(
  pending: Pending,
  decision: Decision,
  config: Value,
  states: readonly Value[],
): string {
  const { target, stamp, prior } = pending;
  const { block } = schemaOf(target);
  const stored = storedOf(pending);
  const earlier = new Map([...storedAttributes(stored), ...(stamp.upgrade?.kept ?? [])]);
  // Only the engine knows which values are sensitive, so none is shown that a configuration gave or may have given.
  const isOutput = (name: string): boolean => {
    const attribute = block.attributes.get(name);
    return attribute !== undefined && !attribute.optional && !attribute.required;
  };
  const wasGiven = (name: string): boolean => stamp.arguments?.includes(name) ?? !isOutput(name);
  const given = [prior.state, earlier].flatMap((state) =>
    dataPaths(state, []).filter(([name]) => wasGiven(String(name))),
  );
  const verdict = verdictOf(target, decision, {
    from: isOwn(target, stamp) ? undefined : stamp.by?.release,
    stored,
    values: [prior.state, config, ...states],
    secrets: PathSet.of(
      dataPaths(config, []),
      given,
      decision.findings.flatMap(({ path }) =>
        block.attributes.has(String(path[0])) || block.blocks.has(String(path[0])) ? [] : [path],
      ),
    ),
    name: (path) => formatPath(path),
  });

  const id = attributeOf(prior.state, "id");
  const named =
    typeof id === "string" && !isSensitivePath(block, ["id"])
      ? `The object's ID is ${JSON.stringify(id)}. `
      : "";
  const all = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"].map(
    (key) => `${key}: ${target.owner.release.version}`,
  );
  return describeStop(
    verdict.obstacle === "gone" ? { ...verdict, reason: named + verdict.reason } : verdict,
    {
      replace: ["replace it this once: `taint` it, then apply (`-replace` is stopped too)", DESTROY],
      // `state rm` takes a resource's current object along with a deposed one.
      gone: [
        `if it really is gone, let the next plan see that: under \`resources\` in the manifest, \`${target.name}: { ${all.join(", ")} }\``,
      ],
    },
  );
}
