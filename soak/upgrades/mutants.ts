/** Shows that the simulation can fail: each rule of the gate is taken out in turn, and has to be missed. */
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { tempFolder } from "../../test/support/index.js";
import type { Found } from "./simulate.js";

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
    'stop: policy[key] !== "allow"',
    'stop: outcome === "replace" && policy[key] !== "allow"',
  ),
  mutant(
    "an upgrade's replacement stops",
    "gate/decide.ts",
    'stop: policy[key] !== "allow"',
    'stop: outcome === "update" && policy[key] !== "allow"',
  ),
  mutant(
    "an edit excuses only itself",
    "gate/decide.ts",
    '"upgrade", "program", "drift"',
    '"program", "upgrade", "drift"',
  ),
  mutant("an edit passes", "gate/decide.ts", "edited?.touches(path)"),
  mutant("what ignoreChanges hid is remembered", "gate/decide.ts", "masked?.touches(path)"),
  mutant("so is a rename that it hid", "gate/evidence.ts", "isSet(block, prior.state, path)", "true"),
  mutant("following a rename is no edit", "gate/edits.ts", "whole && !moved", "true"),
  mutant("a pending object is read", "gate/evidence.ts", "await readInstance(operation, prior)", "prior"),
  mutant("drift is left alone", "gate/evidence.ts", "!undone.touches(path)", "true"),
  mutant("a refresh lifts nothing", "pulumi/calls/refresh.ts", "isPending(target, saved)"),
  mutant("a failed update lifts nothing", "pulumi/calls/update.ts", "error && pending"),
  mutant("what is not found is not forgotten", "pulumi/calls/delete.ts", "isPending(target, saved)"),
  mutant("a fixed name survives --replace", "pulumi/calls/delete.ts", 'successor === "same"'),
  mutant("changed outputs are held", "pulumi/calls/outputs.ts", "memory.holds.length > 0"),
  mutant("a revert uses the earlier state", "pulumi/state/standing.ts", "earlier.length === 0", "true"),
  mutant("OpenTofu: what is not found stops", "opentofu/gate.ts", "isFirst && response.state === null"),
  mutant("OpenTofu: going back is pending too", "opentofu/stamp.ts", "stamp.seen !== undefined"),
  mutant(
    "OpenTofu: a failed update lifts nothing",
    "opentofu/gate.ts",
    "stamp ?? { by: servedBy(target) }",
    "{ by: servedBy(target) }",
  ),
];

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The first scenario that breaks a promise without the rule. */
export async function missedBy(
  { file, code, becomes }: Mutant,
  sequences: number,
): Promise<Found | undefined> {
  const source = await readFile(here(`../../src/${file}`), "utf8");
  if (!source.includes(code)) throw new Error(`src/${file} no longer has \`${code}\`.`);
  const outfile = tempFolder().path("mutant.cjs");
  await build({
    entryPoints: [here("simulate.ts")],
    bundle: true,
    platform: "node",
    outfile,
    logLevel: "error",
    define: { "import.meta.url": JSON.stringify(pathToFileURL(here("../../src/base/version.ts"))) },
    plugins: [
      {
        name: "mutant",
        setup: ({ onLoad }) =>
          onLoad({ filter: new RegExp(`src/${file}$`) }, () => ({
            contents: source.replace(code, becomes),
            loader: "ts",
          })),
      },
    ],
  });
  const mutated: typeof import("./simulate.js") = createRequire(import.meta.url)(outfile);
  const kind = file.startsWith("opentofu") ? mutated.modelOpenTofu : mutated.modelPulumi;
  for await (const found of mutated.simulate(kind, { seed: 1, sequences })) return found;
  return undefined;
}
