/**
 * The loop of an upgrade. Each pass, called a trial, proposes a set of files, has every unit's engine plan with them,
 * and compares that plan with the unit's baseline. Each remedy then chooses what to try next. The files of the last
 * trial are the ones that were proven, and the only ones that may be written.
 */
import pLimit from "p-limit";
import { lazy, memoize } from "../base/index.js";
import { type ChangeSet, digestOf } from "./changeset/change-set.js";
import { type Allowances, judge, type Plans } from "./judge.js";
import { failedPlan, type Plan } from "./plans/plan.js";
import { NO_EDITS } from "./remedies/edits/chosen.js";
import { leaveUnsafe } from "./remedies/leave.js";
import {
  type Attempt,
  type Choices,
  type Proposal,
  type Remedy,
  type Result,
  type Trial,
  UNDECIDED,
} from "./remedies/remedy.js";
import type { Project, Unit } from "./units/unit.js";

export interface LoopOptions extends Allowances {
  /** The remedies, in the order in which they are tried. */
  readonly remedies: readonly Remedy[];
  /** How many units are planned at once. */
  readonly jobs: number;
  propose(choices: Choices): Promise<Proposal>;
  /** Reports how many plans have ended, how many were started or queued, and which units are being planned now. */
  onProgress(done: number, total: number, units: readonly string[]): void;
}

/** Like `Promise.all`, but waits for every promise even if one fails, so that no engine outlives the error. */
export async function allOf<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

function createAttempt(options: LoopOptions): Attempt {
  const limit = pLimit(options.jobs);
  const running = new Set<Unit>();
  let [done, total] = [0, 0];
  const tell = (): void =>
    options.onProgress(
      done,
      total,
      [...running].map(({ name }) => name),
    );
  const resultsOf = memoize((_: Unit) => new Map<string, Promise<Result>>());
  const baselineOf = memoize((unit: Unit) => unit.baseline());
  const failures = new Map<Unit, Result>();

  async function plan(project: Project, unit: Unit, plans: Omit<Plans, "baseline">): Promise<Result> {
    running.add(unit);
    tell();
    const result = await judge(project, unit, { ...plans, baseline: () => baselineOf(unit) }, options);
    if (result.error) failures.set(unit, result);
    running.delete(unit);
    done++;
    tell();
    return result;
  }

  return async (choices) => {
    const proposal = await options.propose(choices);
    const opened = lazy(() => {
      const decisions = [...choices.decisions].map(
        ([project, one]) => [project, { ...one, accepted: "all" }] as const,
      );
      return options.propose({ ...choices, decisions: new Map(decisions) });
    });

    function resultsFor(project: Project): Promise<Result[]> {
      const own = ({ changes }: Proposal): ChangeSet =>
        new Map([...changes].filter(([path]) => project.reads(path)));
      const obstacles = proposal.obstacles.get(project);
      const key = obstacles ? JSON.stringify(obstacles) : digestOf(own(proposal));
      const results = project.units.map(async (unit) => {
        const known = failures.get(unit) ?? resultsOf(unit).get(key);
        if (known) return known;
        const proof = async (): Promise<Plan> =>
          obstacles ? failedPlan(obstacles) : unit.plan(own(proposal));
        const open = proposal.gated.has(project) ? async () => unit.plan(own(await opened())) : undefined;
        total++;
        const result = limit(plan, project, unit, {
          proof,
          open,
          pinned: choices.decisions.get(project)?.held ?? [],
        });
        resultsOf(unit).set(key, result);
        return result;
      });
      return allOf(results);
    }
    const moving = [...choices.decisions].filter(([, { isLeft }]) => !isLeft);
    const results = await allOf(
      moving.map(async ([project]) => [project, await resultsFor(project)] as const),
    );
    return { choices, proposal, results: new Map(results) };
  };
}

/**
 * Runs the loop. `first` is the trial that only raises the versions, and `last` is the trial after all the remedies.
 * `errors` has the units that could not be planned in some trial.
 */
export async function rehearse(
  projects: readonly Project[],
  options: LoopOptions,
): Promise<{ first: Trial; last: Trial; errors: Result[] }> {
  const errors = new Set<Result>();
  const plan = createAttempt(options);
  const attempt: Attempt = async (choices) => {
    const trial = await plan(choices);
    for (const result of [...trial.results.values()].flat()) if (result.error) errors.add(result);
    return trial;
  };
  const first = await attempt({
    edits: NO_EDITS,
    decisions: new Map(projects.map((project) => [project, UNDECIDED])),
  });
  let last = first;
  for (const remedy of [...options.remedies, leaveUnsafe]) last = await remedy(last, attempt);
  return { first, last, errors: [...errors] };
}
