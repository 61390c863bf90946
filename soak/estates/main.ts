/** `npm run estates -- [--engine opentofu|pulumi] [--count N] [--seed N] [--verbose]`. */
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { mirrorEstate } from "../../test/support/estate.js";
import { drawEstate } from "./estate.js";
import { judgeEstate } from "./judge.js";
import { opentofu } from "./opentofu.js";
import { pulumi } from "./pulumi.js";

const { values } = parseArgs({
  options: {
    engine: { type: "string" },
    count: { type: "string" },
    seed: { type: "string", default: "1" },
    verbose: { type: "boolean" },
  },
});

// The engines and providers are short-lived Go programs, which need not collect garbage often.
process.env.GOGC ??= "400";
await mirrorEstate();
for (const [name, engine, usual] of [
  ["opentofu", opentofu, 300],
  ["pulumi", pulumi, 100],
] as const) {
  if (values.engine && values.engine !== name) continue;
  const tally = new Map<string, number>();
  async function one(seed: number): Promise<void> {
    const { result, verdict, detail } = await judgeEstate(engine, drawEstate(seed));
    const [label, isFault] = [`${result} (${verdict})`, result === "wrong" || result === "failed"];
    tally.set(label, (tally.get(label) ?? 0) + 1);
    if (isFault || result === "new values" || values.verbose)
      console.log(`${name}, --seed ${seed} --count 1: ${label}`);
    if (isFault || (values.verbose && detail)) console.log(detail);
    if (isFault) process.exitCode = 1;
  }
  const [count, limit] = [Number(values.count ?? usual), pLimit(availableParallelism() * 2)];
  await Promise.all(Array.from({ length: count }, (_, index) => limit(one, Number(values.seed) + index)));
  console.log(
    `${name}, ${count} estates: ${[...tally]
      .sort()
      .map(([label, amount]) => `${amount} ${label}`)
      .join(", ")}`,
  );
}
