import type { EngineKind } from "./engine.js";
import { shrink, type Tally, type Trial, violationOf } from "./play.js";
import { drawScenario, type Scenario } from "./scenario.js";

export { modelOpenTofu } from "./model-opentofu.js";
export { modelPulumi } from "./model-pulumi.js";

export interface Found {
  readonly seed: number;
  readonly violation: string;
  /** The scenario, a line for each part. */
  readonly story: string;
}

export interface Simulation {
  readonly seed: number;
  readonly sequences: number;
  readonly tally?: Tally;
  /** Whether to cut a failing scenario down, which plays it many times. */
  readonly shrinks?: boolean;
  /** What to do with each scenario. Default: play it. */
  readonly trial?: Trial;
}

/** A static package's rules have no `renamed`. */
function withoutRenames(scenario: Scenario): Scenario {
  return {
    ...scenario,
    steps: scenario.steps.filter((step) => !("toggle" in step && step.toggle === "renamed")),
  };
}

/** Plays the scenarios of successive seeds, and yields each that breaks a promise. */
export async function* simulate(kind: EngineKind, options: Simulation): AsyncGenerator<Found> {
  for (let seed = options.seed; seed < options.seed + options.sequences; seed++) {
    // Under OpenTofu, a reference to an output that is gone does not validate.
    let scenario = drawScenario(seed, kind.family === "pulumi" ? ["id", "host", "legacy"] : ["id", "host"]);
    if (kind.family === "static") scenario = withoutRenames(scenario);
    let violation = await violationOf(scenario, kind, options.tally, options.trial);
    options.tally?.("sequences");
    if (!violation) continue;
    if (options.shrinks) {
      scenario = await shrink(scenario, kind);
      violation = (await violationOf(scenario, kind)) ?? violation;
    }
    const { history, program, steps, keepsSpelling } = scenario;
    const parts = [...Object.entries(history), ...Object.entries(program), { keepsSpelling }, ...steps];
    yield { seed, violation, story: parts.map((part) => JSON.stringify(part)).join("\n") };
  }
}
