import type { EngineKind } from "./engine.js";
import { shrink, type Tally, violationOf } from "./play.js";
import { drawScenario, type Scenario } from "./scenario.js";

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
  /** What to do with each scenario in place of playing it. It gives the promise that was broken. */
  readonly trial?: ((scenario: Scenario, tally?: Tally) => Promise<string | undefined>) | undefined;
}

/** A static package's rules have no `renamed`, and the simulated one has no settings. Its SDK keeps no dropped output. */
function forStaticPackage({ steps, program, ...rest }: Scenario): Scenario {
  const isPlain = ([, value]: [string, unknown]): boolean => !JSON.stringify(value ?? "").includes("legacy");
  const resources = Object.entries(program).map(([name, one]) => [
    name,
    { ...one, args: Object.fromEntries(Object.entries(one.args).filter(isPlain)) },
  ]);
  return {
    ...rest,
    setup: {},
    program: Object.fromEntries(resources),
    steps: steps.filter((step) => !("toggle" in step && step.toggle === "renamed")),
  };
}

/** Plays the scenarios of successive seeds, and yields each that breaks a promise. */
export async function* simulate(kind: EngineKind, options: Simulation): AsyncGenerator<Found> {
  for (let seed = options.seed; seed < options.seed + options.sequences; seed++) {
    let scenario = drawScenario(seed, kind.family);
    if (kind.family === "static") scenario = forStaticPackage(scenario);
    let violation = await (options.trial?.(scenario, options.tally) ??
      violationOf(scenario, kind, options.tally));
    options.tally?.("sequences");
    if (!violation) continue;
    if (options.shrinks) {
      scenario = await shrink(scenario, kind);
      violation = (await violationOf(scenario, kind)) ?? violation;
    }
    const { setup, history, program, steps, keepsSpelling } = scenario;
    const parts = [
      ...Object.entries(history),
      ...Object.entries(program),
      { ...setup, keepsSpelling },
      ...steps,
    ];
    yield { seed, violation, story: parts.map((part) => JSON.stringify(part)).join("\n") };
  }
}
