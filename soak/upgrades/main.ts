/**
 * `npm run soak -- --upgrades [--engine NAME] [--seed N] [--sequences N] [--jobs N] [--mutants [--rule PATTERN]]`.
 *
 * A sequence depends only on its number, and `--seed` is the number of the first. So a long run can be made in parts:
 * the counts of `--seed 1 --sequences 500` and `--seed 501 --sequences 500` add up to those of `--sequences 1000`.
 */
import { fork } from "node:child_process";
import { on } from "node:events";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { runDir } from "../../test/support/run-dir.js";
import { bundleModels } from "./bundle.js";
import { MUTANTS, missedBy } from "./mutants.js";
import type { Batch, BatchResult } from "./worker.js";

/** How many sequences each engine gets by default. */
const ENGINES: Readonly<Record<string, number>> = {
  "pulumi-model": 100_000,
  "opentofu-model": 100_000,
  "static-model": 20_000,
  pulumi: 200,
  "pulumi-installed": 20,
  static: 200,
  "static-rehearsal": 200,
  opentofu: 200,
};

const { values } = parseArgs({
  options: {
    upgrades: { type: "boolean" },
    mutants: { type: "boolean" },
    rule: { type: "string", default: "" },
    engine: { type: "string", multiple: true, default: Object.keys(ENGINES) },
    sequences: { type: "string" },
    seed: { type: "string", default: "1" },
    jobs: { type: "string", default: String(availableParallelism()) },
  },
});
const numbers = [values.sequences ?? 1, values.seed, values.jobs].map(Number);
if (
  !numbers.every((one) => Number.isInteger(one) && one > 0) ||
  !values.engine.every((name) => name in ENGINES)
) {
  console.error(
    `--sequences, --seed and --jobs take whole numbers from 1, and --engine one of ${Object.keys(ENGINES).join(", ")}.`,
  );
  process.exit(1);
}

async function runMutants(): Promise<void> {
  for (const mutant of MUTANTS.filter(({ rule }) => new RegExp(values.rule).test(rule))) {
    const found = await missedBy(mutant, Number(values.sequences ?? 20_000));
    console.log(
      `${mutant.rule}: ${found ? `seed ${found.seed}, ${found.violation.split("\n")[0]}` : "NOT MISSED"}`,
    );
    if (!found) process.exitCode = 1;
  }
}

/** Deals the sequences out to worker processes, prints each violation, and prints the counts last. */
async function runEngine(name: string, first: number, sequences: number): Promise<void> {
  const isModel = name.endsWith("model");
  const module = isModel ? await bundleModels() : new URL("engines.ts", import.meta.url).href;
  const [end, started] = [first + sequences, performance.now()];
  const total: Record<string, number> = { sequences: 0, commands: 0, stops: 0, violations: 0 };
  let [next, tenthsShown] = [first, 0];

  function add({ counts, found }: BatchResult): void {
    for (const [what, count] of Object.entries({ ...counts, violations: found.length }))
      total[what] = (total[what] ?? 0) + count;
    for (const { seed, violation, story } of found)
      console.error(`${name}, seed ${seed}: ${violation}\n${story}\n`);
    const tenths = Math.floor((10 * (total.sequences ?? 0)) / sequences);
    if (tenths > tenthsShown && tenths < 10) console.log(name, JSON.stringify(total));
    tenthsShown = tenths;
  }

  async function work(): Promise<void> {
    const worker = fork(new URL("worker.ts", import.meta.url), [module, name], {
      // Nearly all that a sequence allocates is short-lived, so a large young generation saves most collections.
      execArgv: [...process.execArgv, "--max-semi-space-size=32", "--min-semi-space-size=32"],
    });
    const results = on(worker, "message", { close: ["exit"] });
    while (next < end) {
      const batch: Batch = { seed: next, sequences: Math.min(isModel ? 50 : 1, end - next) };
      next += batch.sequences;
      worker.send(batch);
      const { done, value } = await results.next();
      if (done)
        throw new Error(`A worker failed in the ${batch.sequences} sequences from seed ${batch.seed}.`);
      add(value[0]);
    }
    worker.disconnect();
  }

  await Promise.all(Array.from({ length: Math.min(Number(values.jobs), sequences) }, work));
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(`${name}, seeds ${first} to ${end - 1}, in ${seconds} s:`, JSON.stringify(total));
  if (total.violations) process.exitCode = 1;
}

if (values.mutants) await runMutants();
else {
  // The workers share the run's folder, and so one build of tfmux.
  runDir();
  for (const name of values.engine)
    await runEngine(name, Number(values.seed), Number(values.sequences ?? ENGINES[name]));
}
