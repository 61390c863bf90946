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
import {
  type Decision,
  describeStop,
  isEmpty,
  STOP_SUMMARY,
  settingsToAllowAll,
  verdictOf,
} from "../../gate/index.js";
import { type Block, impliedType, isSensitivePath } from "../../schema/index.js";
import type { Diagnosed } from "../../shim/index.js";
import { schemaOf, storedAttributes } from "../../upgrade/index.js";
import { type Pending, storedOf } from "./earlier-state.js";
import { isOwn } from "./last-release.js";

const DESTROY = "to destroy it, add `-refresh=false` to `destroy`";

/** Adds the error that stops the run. */
export const withStop = <R extends Diagnosed>(response: R, detail: string): R => ({
  ...response,
  diagnostics: [...response.diagnostics, { severity: "error", summary: STOP_SUMMARY, detail }],
});

/** Whether no configuration can set a top-level attribute. */
export function isReadOnly({ attributes, blocks }: Block, name: string): boolean {
  const attribute = attributes.get(name);
  return !blocks.has(name) && !attribute?.optional && !attribute?.required;
}

/** The paths of the strings and numbers in a value. */
function dataPaths(value: Value, path: Path): Path[] {
  const content = bare(value);
  if (isArray(content) || isMap(content))
    return [...content.entries()].flatMap(([step, item]) => dataPaths(item, [...path, step]));
  return isEmpty(content) || typeof content === "boolean" ? [] : [path];
}

/**
 * Explains why a pending resource is stopped, and the ways out. `states` are the states besides the prior one that the
 * decision's findings came from.
 */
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
  const isOutput = (name: string): boolean => block.attributes.has(name) && isReadOnly(block, name);
  const wasGiven = (name: string): boolean => stamp.arguments?.has(name) ?? !isOutput(name);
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
  const dropped = decision.findings
    .map(({ path }) => String(path[0]))
    .filter((name) => !impliedType(block).attributes.has(name));
  return describeStop(
    verdict.obstacle === "gone" ? { ...verdict, reason: named + verdict.reason } : verdict,
    {
      replace: ["replace it this once: `taint` it, then apply (`-replace` is stopped too)", DESTROY],
      outputs: dropped.map(
        (name) =>
          `this release has no \`${name}\`, so a reference to it would read null. If it was only renamed, say so: under \`resources\` in the manifest, \`${target.name}: { renamed: { ${name}: NEW_NAME } }\``,
      ),
      // `state rm` is not advised: if the object that is gone is a deposed one, it would forget the current object too.
      gone: [
        `if it really is gone, let the next plan see that: under \`resources\` in the manifest, \`${target.name}: { ${settingsToAllowAll(target)} }\``,
      ],
    },
  );
}
