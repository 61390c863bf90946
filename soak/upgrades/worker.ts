/**
 * A process that plays the sequences that `main.ts` sends it. Its arguments are the module to load, which is
 * `engines.ts` or the bundle of `models.ts`, and the name of the engine.
 */
import { createRequire } from "node:module";
import type { EngineKind } from "./engine.js";
import type { Found, Simulation } from "./simulate.js";

/** An engine, and how to play a sequence on it. */
export interface Subject extends Pick<Simulation, "shrinks" | "trial"> {
  readonly kind: EngineKind;
}

export type Batch = Pick<Simulation, "seed" | "sequences">;

export interface BatchResult {
  readonly counts: Record<string, number>;
  readonly found: Found[];
}

const [file = "", name = ""] = process.argv.slice(2);
const loading: Promise<typeof import("./models.js")> = file.endsWith(".cjs")
  ? Promise.resolve(createRequire(import.meta.url)(file))
  : import(file);

process.on("message", async (batch: Batch) => {
  const { simulate, SUBJECTS } = await loading;
  const { kind, ...options } = SUBJECTS[name] as Subject;
  const { counts, found }: BatchResult = { counts: {}, found: [] };
  const tally = (what: string): void => {
    counts[what] = (counts[what] ?? 0) + 1;
  };
  for await (const one of simulate(kind, { ...options, ...batch, tally })) found.push(one);
  process.send?.({ counts, found });
});
process.on("disconnect", () => process.exit());
