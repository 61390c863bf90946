/** `npm run soak -- --edits [--pairs N] [--seed N] [--show-left]`. It fails on one wrong edit, or under 90% finished. */
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { groupBy } from "../../src/base/group-by.js";
import { runBatch, type Verdict } from "./batch.js";
import { drawCase } from "./cases.js";

const BATCH = 125;

const { values } = parseArgs({
  options: {
    edits: { type: "boolean" },
    pairs: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    "show-left": { type: "boolean" },
  },
});
const [pairs, seed] = [Number(values.pairs), Number(values.seed)];
if (!Number.isInteger(pairs) || !Number.isInteger(seed) || pairs < 1 || seed < 0) {
  console.error("--pairs and --seed take whole numbers.");
  process.exit(1);
}

const cases = Array.from({ length: pairs }, (_, index) => drawCase(seed + index));
const batches = Array.from({ length: Math.ceil(pairs / BATCH) }, (_, index) =>
  cases.slice(index * BATCH, (index + 1) * BATCH),
);
// With two at once, the engine works on one batch while this process serves the providers of the other.
const limit = pLimit(2);
const verdicts = (await Promise.all(batches.map((batch) => limit(runBatch, batch)))).flat();

for (const { one, outcome, text, why } of verdicts) {
  if (outcome === "wrong") console.log(`WRONG ${one.type} (${one.family}): ${why}\n${text}`);
  else if (outcome === "left" && one.known && values["show-left"])
    console.log(`left ${one.type} (${one.family}): ${why}`);
}
const tally = (all: readonly Verdict[]) => ({
  pairs: all.length,
  "with an edit": all.filter(({ one }) => one.known).length,
  finished: all.filter(({ outcome }) => outcome === "finished").length,
  wrong: all.filter(({ outcome }) => outcome === "wrong").length,
});
const total = tally(verdicts);
const families = groupBy(verdicts, ({ one }) => [one.family]).map(([family, all]) => [family, tally(all)]);
console.table({ ...Object.fromEntries(families.sort()), all: total });
process.exitCode = total.wrong > 0 || total.finished < 0.9 * total["with an edit"] ? 1 : 0;
