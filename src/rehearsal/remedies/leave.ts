import { decisionOf, findingsOf, type Remedy, withCauses, withDecisions } from "./remedy.js";

/**
 * The last remedy: a project that is still not safe is left as it is. That may change a file which it shares with other
 * projects, so those are planned again. In the trial that this returns, every unit is safe or has an error.
 */
export const leaveUnsafe: Remedy = async (trial, attempt) => {
  const left = [...trial.results.keys()].flatMap((project) => {
    const [decision, findings] = [decisionOf(trial, project), findingsOf(trial, project)];
    if (findings.length === 0) return [];
    // If pins were tried, the causes are known already, and the findings that remain are only effects of those pins.
    const causes = withCauses(decision, decision.causes.length > 0 ? [] : findings).causes;
    return [[project, { held: [], accepted: [], isLeft: true, causes }] as const];
  });
  return left.length === 0 ? trial : leaveUnsafe(await attempt(withDecisions(trial, left)), attempt);
};
