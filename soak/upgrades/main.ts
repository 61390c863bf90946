/** `npm run soak -- --upgrades [--engine NAME] [--sequences N] [--seed N] [--mutants [--rule TEXT]]`. */
import { parseArgs } from "node:util";
import type { EngineKind } from "./engine.js";
import { MUTANTS, missedBy } from "./mutants.js";
import { realOpenTofu, realPulumi } from "./real.js";
import { modelOpenTofu, modelPulumi, type Simulation, simulate } from "./simulate.js";
import { staticPulumi } from "./static.js";
import { rehearseStatic } from "./static-rehearsal.js";

const ENGINES: Readonly<
  Record<string, { kind: EngineKind; sequences: number; trial?: Simulation["trial"] }>
> = {
  "pulumi-model": { kind: modelPulumi, sequences: 100_000 },
  "opentofu-model": { kind: modelOpenTofu, sequences: 100_000 },
  pulumi: { kind: realPulumi, sequences: 200 },
  static: { kind: staticPulumi, sequences: 200 },
  "static-rehearsal": { kind: staticPulumi, sequences: 200, trial: rehearseStatic },
  opentofu: { kind: realOpenTofu, sequences: 200 },
};

const { values } = parseArgs({
  options: {
    upgrades: { type: "boolean" },
    mutants: { type: "boolean" },
    rule: { type: "string", default: "" },
    engine: { type: "string", multiple: true, default: Object.keys(ENGINES) },
    sequences: { type: "string" },
    seed: { type: "string", default: "1" },
  },
});
const numbers = [values.sequences ?? 1, values.seed].map(Number);
if (!numbers.every(Number.isInteger) || !values.engine.every((name) => name in ENGINES)) {
  console.error(
    `--sequences and --seed take whole numbers, and --engine one of ${Object.keys(ENGINES).join(", ")}.`,
  );
  process.exit(1);
}

if (values.mutants) {
  for (const mutant of MUTANTS.filter(({ rule }) => rule.includes(values.rule))) {
    const found = await missedBy(mutant, Number(values.sequences ?? 20_000));
    console.log(
      `${mutant.rule}: ${found ? `seed ${found.seed}, ${found.violation.split("\n")[0]}` : "NOT MISSED"}`,
    );
    if (!found) process.exitCode = 1;
  }
}
for (const [name, { kind, sequences: usual, trial }] of Object.entries(ENGINES)) {
  if (values.mutants || !values.engine.includes(name)) continue;
  const sequences = Number(values.sequences ?? usual);
  const counts: Record<string, number> = { violations: 0 };
  const tally = (what: string): void => {
    counts[what] = (counts[what] ?? 0) + 1;
    if (what === "sequences" && (counts[what] * 10) % sequences === 0)
      console.log(name, JSON.stringify(counts));
  };
  const options = {
    seed: Number(values.seed),
    sequences,
    tally,
    trial,
    shrinks: name.endsWith("model"),
  };
  for await (const { seed, violation, story } of simulate(kind, options)) {
    console.error(`${name}, seed ${seed}: ${violation}\n${story}\n`);
    tally("violations");
    process.exitCode = 1;
  }
  console.log(`${name} is done:`, JSON.stringify(counts));
}
