import { decisionOf, findingsOf, type Remedy, withCauses, withDecisions } from "./remedy.js";

/**
 * The last resort: a project that is not safe is left as it is. That may change a file which it shares with others,
 * so those are proven again. Every unit of the trial that this gives is safe, or has an error.
 */
export const leaveUnsafe: Remedy = async (trial, attempt) => {
  const left = [...trial.results.keys()].flatMap((project) => {
    const [decision, findings] = [decisionOf(trial, project), findingsOf(trial, project)];
    if (findings.length === 0) return [];
    // What is left once every pin has been tried is an effect of trying, unless it was there before.
    const causes = withCauses(decision, decision.causes.length > 0 ? [] : findings).causes;
    return [[project, { held: [], accepted: [], isLeft: true, causes }] as const];
  });
  return left.length === 0 ? trial : leaveUnsafe(await attempt(withDecisions(trial, left)), attempt);
};
