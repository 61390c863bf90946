/**
 * The remedy that chooses which types to pin. It pins the likeliest causes until a project's plans are safe. It then
 * tries to unpin each type that was only suspected, and keeps it unpinned if the plans stay safe. All projects search
 * in step, so that one pass of the loop serves them all.
 */
import { keyOf, type TypeName } from "../plans/plan.js";
import { uniqueTypes } from "../plans/suspects.js";
import type { Project } from "../units/unit.js";
import {
  type Acceptance,
  type Decision,
  decisionOf,
  findingsOf,
  type Remedy,
  type Trial,
  type UnitFinding,
  withCauses,
  withDecisions,
} from "./remedy.js";

/** What the plans of one project showed for a decision. */
export interface PlanOutcome {
  readonly findings: readonly UnitFinding[];
  readonly unaccepted: readonly Acceptance[];
}

/**
 * A search yields each decision that it wants planned, and is resumed with the outcome. Its last decision is its
 * choice.
 */
type Search<T> = Generator<Decision, T, PlanOutcome>;

/**
 * Plans a decision. If the gate stops changes that are allowed, this adds the manifest keys that pass them and plans
 * again.
 */
function* planWithGateKeys(start: Decision, first?: PlanOutcome): Search<readonly [Decision, PlanOutcome]> {
  let [decision, seen] = [start, first ?? (yield start)];
  for (;;) {
    const written = decision.accepted === "all" ? [] : decision.accepted;
    const all = new Map([...written, ...seen.unaccepted].map((one) => [`${keyOf(one)} ${one.key}`, one]));
    if (all.size === written.length) return [decision, seen];
    decision = { ...decision, accepted: [...all.values()] };
    seen = yield decision;
  }
}

function withHeld(decision: Decision, held: readonly TypeName[]): Decision {
  const keys = new Set(held.map(keyOf));
  const accepted =
    decision.accepted === "all" ? [] : decision.accepted.filter((one) => !keys.has(keyOf(one)));
  return { ...decision, held, accepted };
}

/** Records that a type is the cause of these findings, since they came back when that type alone was unpinned. */
function withProvenCause(
  decision: Decision,
  type: readonly TypeName[],
  findings: readonly UnitFinding[],
): Decision {
  const placeOf = ({ unit, address, cause }: UnitFinding): string => `${unit.name} ${address} ${cause}`;
  const places = new Set(findings.map(placeOf));
  // The report should describe a finding as it was first seen, which was on the plain new release, with no pins in the
  // way.
  const seen = new Map(decision.causes.toReversed().map((one) => [placeOf(one), one]));
  const others = decision.causes.filter((one) => !places.has(placeOf(one)) || one.suspects().isCertain);
  const proven = findings.map(
    (one): UnitFinding => ({
      ...(seen.get(placeOf(one)) ?? one),
      suspects: () => ({ isCertain: true, groups: [type] }),
    }),
  );
  return { ...decision, causes: [...others, ...proven] };
}

/**
 * The search for one project. If `mayPin` is false it pins nothing, and only adds the keys that let allowed changes
 * pass the gate.
 */
export function* searchForPins(start: Decision, first: PlanOutcome, mayPin: boolean): Search<void> {
  let [decision, seen] = yield* planWithGateKeys(start, first);
  const certain = new Set<string>();
  while (mayPin && seen.findings.length > 0) {
    const held = new Set(decision.held.map(keyOf));
    const fresh = (group: readonly TypeName[] = []): TypeName[] =>
      group.filter((one) => !held.has(keyOf(one)));
    const suspects = seen.findings.map((finding) => finding.suspects());
    // Certain causes are pinned first, since the findings that depend on them will probably go away too.
    const sure = suspects.flatMap(({ isCertain, groups }) => (isCertain ? fresh(groups[0]) : []));
    const likely = (): TypeName[] =>
      suspects.flatMap(({ groups }) => fresh(groups.find((group) => fresh(group).length > 0)));
    const more = uniqueTypes(sure.length > 0 ? sure : likely());
    if (more.length === 0) return;
    for (const type of sure) certain.add(keyOf(type));
    // An error that only appears because of the pins being tried is not a cause to report.
    const own = seen.findings.filter(
      ({ of, error }) =>
        !(error && held.size > 0 && (!of || held.has(keyOf(of)))) || error.refersTo.length > 0,
    );
    [decision, seen] = yield* planWithGateKeys(
      withHeld(withCauses(decision, own), [...decision.held, ...more]),
    );
  }
  if (seen.findings.length > 0) return;

  const doubtful = [decision.held.filter((type) => !certain.has(keyOf(type)))];
  for (const group of doubtful) {
    if (group.length === 0) continue;
    const rest = decision.held.filter((type) => !group.includes(type));
    const [fewer, { findings }] = yield* planWithGateKeys(withHeld(decision, rest));
    if (findings.length === 0) decision = fewer;
    else if (group.length > 1)
      doubtful.push(group.slice(0, group.length >> 1), group.slice(group.length >> 1));
    else decision = withProvenCause(decision, group, findings);
  }
  yield decision;
}

const seenIn = (trial: Trial, project: Project): PlanOutcome => ({
  findings: findingsOf(trial, project),
  unaccepted: (trial.results.get(project) ?? []).flatMap(({ unaccepted }) => unaccepted),
});

export function holdBack(mayPin: boolean): Remedy {
  return async (start, attempt) => {
    const searches = new Map(
      [...start.results.keys()].map((project) => [
        project,
        searchForPins(decisionOf(start, project), seenIn(start, project), mayPin),
      ]),
    );
    for (let trial = start; ; ) {
      const steps = [...searches].flatMap(([project, own]) => {
        const { done, value } = own.next(seenIn(trial, project));
        return done ? [] : [[project, value] as const];
      });
      if (steps.length === 0) return trial;
      trial = await attempt(withDecisions(trial, steps));
    }
  };
}
