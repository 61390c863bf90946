import {
  type Call,
  type CallKind,
  callKey,
  type Difference,
  differences,
  render,
  type Tree,
} from "../recording/index.js";
import type { Rules, Subject } from "./accepted.js";

/** A difference between the run through tfmux and the reference run. `expected` is the reference's value. */
export interface Mismatch extends Difference {
  /** The index of the step. */
  readonly step: number;
  readonly subject: Subject;
  /** A kind of call; or the action chosen, the stored state, Pulumi's outputs, or the command's success. */
  readonly what: CallKind | "action" | "state" | "outputs" | "outcome";
  /** The resource's name; for a call, which does not carry it, the type. */
  readonly of: string;
  /** The call that has no equal on the other side. */
  readonly call?: Call;
}

/** A mismatch that does not yet have its step and subject. */
export type Finding = Omit<Mismatch, "step" | "subject">;

/** The calls that the other side lacks. Every apply counts; other calls may be repeated freely. */
function unmatched(calls: readonly Call[], others: readonly Call[]): Call[] {
  const left = new Map<string, number>();
  for (const key of others.map(callKey)) left.set(key, (left.get(key) ?? 0) + 1);
  return calls.filter((call) => {
    const key = callKey(call);
    const count = left.get(key) ?? 0;
    left.set(key, call.kind === "apply" ? Math.max(0, count - 1) : 1);
    return count === 0;
  });
}

function leaves(tree: Tree, path: string, into: Set<string>): Set<string> {
  if (typeof tree === "string") return into.add(`${path}=${tree}`);
  for (const [key, item] of Object.entries(tree)) leaves(item, `${path}.${key}`, into);
  return into;
}

/** The candidate that was most likely meant to be the same call: it shares the most, and the rarest, values. */
function closest(call: Call, candidates: readonly Call[]): Call | undefined {
  const own = leaves(call.request, "", new Set());
  const alike = candidates
    .filter(({ kind, type }) => kind === call.kind && type === call.type)
    .map((other) => ({
      other,
      shared: [...leaves(other.request, "", new Set())].filter((leaf) => own.has(leaf)),
    }));
  const holders = new Map<string, number>();
  for (const leaf of alike.flatMap(({ shared }) => shared)) holders.set(leaf, (holders.get(leaf) ?? 0) + 1);
  const score = (shared: string[]): number =>
    shared.reduce((sum, leaf) => sum + 1 / (holders.get(leaf) ?? 1), 0);
  return alike.sort((a, b) => score(b.shared) - score(a.shared))[0]?.other;
}

function explain(call: Call, expected: Call | undefined, actual: Call | undefined): Finding[] {
  const whole = (side?: Call): Tree | undefined => side && { ...side.request, release: side.version };
  const found = differences(whole(expected), whole(actual));
  const repeated = { path: "", expected: "another number of these calls", actual: render(call.request) };
  return (found.length > 0 ? found : [repeated]).map((one) => ({
    ...one,
    what: call.kind,
    of: call.type,
    call,
  }));
}

/** Compares what the providers received during one step. The name of each rule that was needed goes into `used`. */
export function compareCalls(
  recorded: readonly Call[],
  made: readonly Call[],
  rules: Rules,
  used: Set<string>,
): Finding[] {
  const all = Object.entries(rules);
  const relaxed = (calls: readonly Call[], except?: string): Call[] =>
    calls.map((call) =>
      all.reduce((result, [name, rule]) => (name !== except && rule.differs?.(result)) || result, call),
    );
  const [reference, actual] = [relaxed(recorded), relaxed(made)];
  const isExcused = (call: Call, how: "omits" | "adds"): boolean => {
    const [name] = all.find(([, rule]) => rule[how]?.(call)) ?? [];
    if (name) used.add(name);
    return name !== undefined;
  };
  const unexcused = unmatched(reference, actual);
  for (const [name, { differs }] of all)
    if (differs && unmatched(relaxed(recorded, name), relaxed(made, name)).length > unexcused.length)
      used.add(name);
  const missing = unexcused.filter((call) => !isExcused(call, "omits"));
  const extra = new Set(unmatched(actual, reference).filter((call) => !isExcused(call, "adds")));
  const findings = missing.flatMap((call) => {
    const counterpart = closest(call, [...extra]) ?? closest(call, actual);
    if (counterpart) extra.delete(counterpart);
    return explain(call, call, counterpart);
  });
  return [...findings, ...[...extra].flatMap((call) => explain(call, closest(call, reference), call))];
}

/** Compares something that each side has for each resource. */
export function compareByName(
  what: Mismatch["what"],
  expected: Readonly<Record<string, Tree>>,
  actual: Readonly<Record<string, Tree>>,
): Finding[] {
  return [...new Set([...Object.keys(expected), ...Object.keys(actual)])].flatMap((of) =>
    differences(expected[of], actual[of]).map((difference) => ({ ...difference, what, of })),
  );
}

/** Formats a mismatch, with its place and both values. */
export function formatMismatch({ step, subject, what, of, path, expected, actual }: Mismatch): string {
  const through = subject === "pulumi" ? "under Pulumi" : "as a provider";
  const place = `Step ${step + 1}, ${through}: ${what} of ${of}${path && ` at ${path}`}`;
  return `${place}\n  reference: ${expected}\n  tfmux:     ${actual}`;
}
