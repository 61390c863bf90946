/** `npm run cross -- --cases N [--seed N]`: cross-tests on that many generated schemas, some hundreds to a run. */
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";

const BATCH = 200;

const { values } = parseArgs({
  options: { cases: { type: "string", default: "1000" }, seed: { type: "string", default: "1" } },
});
const [cases = 0, first = 0] = [values.cases, values.seed].map(Number);
if (!Number.isInteger(cases) || !Number.isInteger(first)) {
  console.error("--cases and --seed take whole numbers.");
  process.exit(1);
}

const failed: number[] = [];
for (let [done, seed] = [0, first]; done < cases; done += BATCH, seed++) {
  const env = { TFMUX_FUZZ_SEED: String(seed), TFMUX_FUZZ_RUNS: String(10 * Math.min(BATCH, cases - done)) };
  const args = ["vitest", "run", "--project", "cross", "test/cross/lifecycle.test.ts"];
  if (spawnSync("npx", args, { stdio: "inherit", env: { ...process.env, ...env } }).status !== 0)
    failed.push(seed);
}
console.log(failed.length > 0 ? `Seeds that differ: ${failed.join(", ")}.` : `All ${cases} cases agree.`);
process.exitCode = Number(failed.length > 0);
