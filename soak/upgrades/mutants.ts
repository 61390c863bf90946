/** Shows that the simulation can fail: each rule of the gate is taken out in turn, and has to be missed. */
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { bundleModels } from "./bundle.js";
import type { Found } from "./simulate.js";
import type { Subject } from "./worker.js";

interface Mutant {
  readonly rule: string;
  /** Under `src`. */
  readonly file: string;
  readonly code: string;
  readonly becomes: string;
}

const mutant = (rule: string, file: string, code: string, becomes = "false"): Mutant => ({
  rule,
  file,
  code,
  becomes,
});

export const MUTANTS: readonly Mutant[] = [
  mutant(
    "an upgrade's update stops",
    "gate/decide.ts",
    "stop: !policy[key]",
    "stop: replaces && !policy[key]",
  ),
  mutant(
    "an upgrade's replacement stops",
    "gate/decide.ts",
    "stop: !policy[key]",
    "stop: !replaces && !policy[key]",
  ),
  mutant(
    "an edit excuses only itself",
    "gate/decide.ts",
    "findings.every(isProgram)",
    "findings.some(isProgram)",
  ),
  mutant(
    "no answer is no consent",
    "gate/decide.ts",
    'if (earlier === "unneeded")',
    'if (earlier === "unneeded" || isNotKnown(earlier))',
  ),
  mutant("a changed data source stops", "gate/decide.ts", "|| sources.length > 0)", ")"),
  mutant(
    "so does one that moves without its dependent",
    "gate/gather.ts",
    "isEmpty || allowsAll(policy) ?",
    "isEmpty || !isGated ?",
  ),
  mutant("a data source's release is recorded", "gate/sources.ts", "routing !== undefined"),
  mutant("a value that is computed anew counts", "gate/decide.ts", "!earlierUpdates ||", "true ||"),
  mutant("what ignoreChanges hid is remembered", "gate/decide.ts", "masked.touches(change.path)"),
  mutant(
    "a new argument forces no replacement",
    "gate/decide.ts",
    "return isAmong(change, forcedChanges(earlier))",
    "return isAmong(change, forcedChanges(earlier)) || earlier.newArguments.covers(change.path)",
  ),
  mutant(
    "an edit in a set excuses only itself",
    "gate/same-change.ts",
    "movesSameLeaves(change, related)",
    "true",
  ),
  mutant(
    "releases share their settings",
    "muxer/layers.ts",
    "const releases = releasesOf(member, members);\n  const alias",
    "const releases = [member];\n  const alias",
  ),
  mutant(
    "a pending object is read",
    "pulumi/calls/baseline.ts",
    "await readInstance(operation, instance)",
    "instance",
  ),
  mutant("drift is not taken for the upgrade's", "pulumi/calls/baseline.ts", "drift.touches(path)"),
  mutant("nor the upgrade's for drift", "pulumi/calls/baseline.ts", "drift.touches(path)", "true"),
  mutant("an edit of a masked set excuses only itself", "pulumi/calls/masked.ts", "mixed.touches(path)"),
  mutant("a refresh lifts nothing", "pulumi/calls/refresh.ts", "!isPending(target, saved)", "true"),
  mutant("a failed update lifts nothing", "pulumi/calls/update.ts", "error !== undefined && pending"),
  mutant("what is not found is not forgotten", "pulumi/calls/delete.ts", "isPending(target, saved)"),
  mutant(
    "a fixed name survives --replace",
    "pulumi/calls/survivors.ts",
    '? "same" : "other"',
    '? "other" : "other"',
  ),
  mutant("changed outputs are held", "pulumi/calls/outputs.ts", "memory.holds.length > 0"),
  mutant(
    "Static: an object's planned values count",
    "static/gate/proposal.ts",
    "paths.length === 0) return proposal",
    "true) return proposal",
  ),
  mutant(
    "Static: an edit of a masked set excuses only itself",
    "static/gate/hidden.ts",
    "mixed.touches(path)",
  ),
  mutant(
    "Static: an ignored argument may be renamed",
    "static/gate/hidden.ts",
    "hasDropped && isLacking(earlier.takes, path)",
  ),
  mutant("Static: a refresh lifts nothing", "static/values/masked.ts", "withPaths(masked, unread)", "masked"),
  mutant("Static: a failed update lifts nothing", "static/calls/resources.ts", "found?.allowed ?? []", "[]"),
  mutant(
    "Static: a data source's pin is recorded",
    "static/values/notes.ts",
    "sourcePins || undefined",
    "undefined",
  ),
  mutant("OpenTofu: nor is it deleted unread", "opentofu/gate/plan.ts", "missing?.stop"),
  mutant("OpenTofu: what is not found stops", "opentofu/gate/read.ts", "decision?.stop"),
  mutant(
    "OpenTofu: a replacement stops in its second plan",
    "opentofu/gate/plan.ts",
    "prior.state === null && found?.stop",
  ),
  mutant(
    "OpenTofu: what ignore_changes hides stays pending",
    "opentofu/gate/apply.ts",
    "isSettled ?",
    "true ?",
  ),
  mutant(
    "OpenTofu: a failed update lifts nothing",
    "opentofu/gate/apply.ts",
    "if (hasErrors(response)) return next",
    "if (hasErrors(response)) return settled",
  ),
  mutant(
    "OpenTofu: a changed output stops",
    "opentofu/pending/compare-reads.ts",
    "isUndecided(nameOf(change))",
  ),
  mutant(
    "OpenTofu: what an upgrade changed is kept",
    "opentofu/pending/compare-reads.ts",
    "new Map(kept)",
    "new Map()",
  ),
  mutant(
    "OpenTofu: state saved without a read proves nothing",
    "opentofu/pending/front.ts",
    "!found.isExact ||",
    "",
  ),
  mutant(
    "OpenTofu: nor does an attribute that the engine removed",
    "opentofu/pending/front.ts",
    "found.stripped.includes(String(path[0]))",
  ),
];

/** Takes a rule out of the gate, and returns the first sequence that then has a violation. */
export async function missedBy(
  { file, code, becomes }: Mutant,
  sequences: number,
): Promise<Found | undefined> {
  const source = await readFile(new URL(`../../src/${file}`, import.meta.url), "utf8");
  if (!source.includes(code)) throw new Error(`src/${file} no longer has \`${code}\`.`);
  const contents = source.replace(code, becomes);
  const bundle = await bundleModels([
    {
      name: "mutant",
      setup: ({ onLoad }) =>
        onLoad({ filter: new RegExp(`src/${file}$`) }, () => ({ contents, loader: "ts" })),
    },
  ]);
  const { simulate, SUBJECTS }: typeof import("./models.js") = createRequire(import.meta.url)(bundle);
  // A rule that all fronts share is tried under Pulumi.
  const { kind } = (SUBJECTS[`${file.split("/")[0]}-model`] ?? SUBJECTS["pulumi-model"]) as Subject;
  for await (const found of simulate(kind, { seed: 1, sequences })) return found;
  return undefined;
}
