/** `npm run soak -- [--operations N] [--seed N]`: random operations under faults, on loopback. */
import { parseArgs } from "node:util";
import { soak } from "./run.js";

/** How much more memory the last quarter of a run may take than the second, by when all caches are full. */
const ALLOWED_GROWTH = 1.1;
/** A shorter run is still filling them, so its memory is only shown. */
const WARMED_UP = 4000;

const { values } = parseArgs({
  options: { operations: { type: "string", default: "10000" }, seed: { type: "string", default: "1" } },
});
const [operations, seed] = [Number(values.operations), Number(values.seed)];
if (!(Number.isInteger(operations) && operations >= 100 && Number.isInteger(seed))) {
  console.error("--operations takes a whole number from 100 up, and --seed a whole number.");
  process.exit(1);
}

const started = performance.now();
const { counts, memory } = await soak(operations, seed, (done, mebibytes) =>
  console.log(`${done} operations, ${mebibytes.toFixed(0)} MiB`),
);
const quarter = (index: number): number => {
  const samples = memory.slice((index * memory.length) / 4, ((index + 1) * memory.length) / 4);
  return samples.reduce((sum, sample) => sum + sample) / samples.length;
};
const growth = quarter(3) / quarter(1);

console.table(Object.fromEntries([...counts].sort()));
console.log(
  `Seed ${seed}: nothing lost in ${operations} operations, ${((performance.now() - started) / 1000).toFixed(0)} s.`,
);
console.log(
  `Memory: ${quarter(1).toFixed(0)} MiB in the second quarter, ${quarter(3).toFixed(0)} MiB in the last.`,
);
if (operations >= WARMED_UP && growth > ALLOWED_GROWTH) {
  console.error(`Memory grew by more than ${Math.round((ALLOWED_GROWTH - 1) * 100)}%.`);
  process.exitCode = 1;
}
