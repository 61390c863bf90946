/** Gathers what the gate needs to know of one change, by asking the provider. It writes nothing. */
import { isDeepStrictEqual } from "node:util";
import { TfmuxError } from "../base/index.js";
import {
  equals,
  isNull,
  isWhollyKnown,
  type Path,
  PathSet,
  selectorOf,
  toJson,
  toPlain,
  type Value,
  valueAt,
} from "../cty/index.js";
import { type Operation, type Plan, planChange, readInstance } from "../lifecycle/index.js";
import { inBothSpellings } from "../muxer/index.js";
import { impliedType } from "../schema/index.js";
import type { Instance } from "../shim/index.js";
import { isBlank, type StoredState, sameData, schemaOf, storedAt } from "../upgrade/index.js";
import { type Change, type Difference, differences, isSet, plannedChanges, withValuesOf } from "./changes.js";
import type { Planned } from "./decide-by-edits.js";
import { editsBetween } from "./edits.js";

/** A stored object, and what the program said and says of it. */
export interface Question {
  readonly stored: StoredState;
  /** `stored`, through the serving release's upgrader. */
  readonly prior: Instance;
  readonly config: Value;
  readonly ignored: readonly Path[];
  /** The configuration that was last applied, and whether all of it could be read under today's schema. */
  last(): { readonly config: Value; readonly whole: boolean };
  readonly pending: boolean;
  /** The earliest state since the last real write, if another release stored that. */
  readonly origin: StoredState | undefined;
  /** What the program asked for in an update that failed. */
  readonly asked: readonly Path[];
  /** What an earlier upgrade would have changed, but for `ignored`. */
  readonly masked: readonly Path[];
}

export interface Gathered {
  /** While the object is pending, its `prior` is what was read, without the drift. */
  readonly plan: Plan;
  readonly evidence: Planned;
  /** The question's `masked`, as it is to be remembered. */
  readonly masked: readonly Path[];
}

/** Plans a change, and finds out what causes it. A settled object costs that one plan. `undefined` if it is gone. */
export async function gather(operation: Operation, question: Question): Promise<Gathered | undefined> {
  const { target } = operation;
  const { block } = schemaOf(target);
  const { config, ignored, pending, origin } = question;
  const control = pending ? await planControl(operation, question) : undefined;
  if (pending && !control) return undefined;

  const plan = await planChange(operation, control?.baseline ?? question.prior, config, ignored);
  const changes = changesOf(operation, plan);
  const hidden = (control?.changes ?? [])
    .filter(({ computed }) => computed !== "unknown")
    .map(({ path }) => path);
  const masked = [...PathSet.of(question.masked, hidden, perhapsRenamed(operation, question))].filter(
    (path) => isIgnored(ignored, path),
  );
  const evidence: Planned = { pending, changes, forcing: plan.replace };
  if (plan.action === "none" || !(pending || origin || question.masked.length > 0))
    return { plan, evidence, masked };

  const last = question.last();
  const now = inBothSpellings(target, config);
  const edits = editsBetween(
    impliedType(block),
    inBothSpellings(target, last.config),
    now,
    knowsLast(operation, question),
  );
  const unproven = plan.replace.filter(
    (path) => origin && !isSet(block, now, path) && isBlank(storedAt(target, origin, path) ?? null),
  );
  const unedited =
    control?.ofLast && edits.complete
      ? control.changes
      : control && (await planWithout(operation, plan, [...edits.paths, ...question.asked]));
  return {
    plan,
    masked,
    evidence: {
      ...evidence,
      edited: PathSet.of(edits.paths, question.asked),
      control: unedited && PathSet.of(unedited.map(({ path }) => path)),
      unproven: PathSet.of(unproven),
      masked: PathSet.of(question.masked),
    },
  };
}

/** Whether the last configuration is all there. A masked attribute with no value may be one that was lost from it. */
function knowsLast({ target }: Operation, { last, masked, prior }: Question): boolean {
  const { block } = schemaOf(target);
  const { config, whole } = last();
  return whole && masked.every((path) => isSet(block, config, path) || isSet(block, prior.state, path));
}

/** The ignored attributes that are new, if others may be gone. The engine drops what the program gives for them. */
function perhapsRenamed(operation: Operation, question: Question): Path[] {
  const { pending, ignored, stored } = question;
  if (!pending || ignored.length === 0 || knowsLast(operation, question)) return [];
  return ignored.filter(
    (path) => !path.includes("*") && storedAt(operation.target, stored, path) === undefined,
  );
}

function changesOf({ target }: Operation, { action, prior, config, planned }: Plan): Change[] {
  if (action === "none") return [];
  return plannedChanges(schemaOf(target).block, prior.state, inBothSpellings(target, config), planned.state);
}

/** What a plan would change if its edits were undone, for when the last configuration is no guide. */
async function planWithout(operation: Operation, plan: Plan, edited: Path[]): Promise<Change[] | undefined> {
  if (edited.length === 0) return undefined;
  try {
    return changesOf(operation, await planChange(quietly(operation), plan.prior, plan.config, edited));
  } catch (error) {
    // With no control, whatever was not edited is laid to the upgrade.
    if (error instanceof TfmuxError) return undefined;
    throw error;
  }
}

const quietly = (operation: Operation): Operation => ({ ...operation, checks: "off", warn: () => {} });

interface Control {
  readonly baseline: Instance;
  /** What the serving release would do to the baseline with nothing ignored. */
  readonly changes: readonly Change[];
  /** Whether that is for the last configuration. If it can no longer be planned, it is for today's. */
  readonly ofLast: boolean;
}

/**
 * Providers count on Terraform's refresh to fill in what a release adds, so the object is read. But Pulumi repairs
 * drift only after a refresh that the user asks for, so what the read shows of that is put back.
 */
async function planControl(operation: Operation, question: Question): Promise<Control | undefined> {
  const { prior, stored } = question;
  const read = await readInstance(operation, prior);
  if (read.state === null) return undefined;

  const { block } = schemaOf(operation.target);
  const type = impliedType(block);
  const quiet = quietly(operation);
  const last = question.last();
  // An edited program may be one that follows the new release, which need not accept what it said before.
  const ofLast = await planChange(quiet, read, last.config).catch((error: unknown) => {
    if (error instanceof TfmuxError && !equals(type, last.config, question.config)) return undefined;
    throw error;
  });
  const probe = ofLast ?? (await planChange(quiet, read, question.config));

  const undone = PathSet.of(changesOf(operation, probe).map(({ path }) => path));
  const drift = differences(type, prior.state, read.state).filter(({ path, before, after }) => {
    if (!undone.touches(path)) return false;
    const was = storedAt(operation.target, stored, path);
    if (was === undefined)
      return !isNull(before) && isSet(block, inBothSpellings(operation.target, probe.config), path);
    // If the object still has the value that was stored, the upgrader is what differs.
    const own = valueAt(type, read.state, path);
    return !sameData(was, own ? toJson(own.type, after) : null);
  });
  // Outputs do not say whether a dynamic value held a list or a tuple, and another bridge chose for itself.
  const isGuessed = !stored.exact || !stored.release;
  const retyped = changesOf(operation, probe).filter(
    ({ before, after }) =>
      isGuessed && isWhollyKnown(after) && isDeepStrictEqual(toPlain(before), toPlain(after)),
  );
  const pathsOf = (found: readonly Difference[]): Path[] => found.map(({ path }) => path);
  const undrifted = withValuesOf(prior.state, read.state, pathsOf(drift));
  const baseline = { ...read, state: withValuesOf(probe.planned.state, undrifted, pathsOf(retyped)) };
  const control = baseline.state === read.state ? probe : await planChange(quiet, baseline, probe.config);
  return { baseline, changes: changesOf(operation, control), ofLast: ofLast !== undefined };
}

/** Whether a path lies at, within or around one that is ignored. */
function isIgnored(ignored: readonly Path[], path: Path): boolean {
  return ignored.some((pattern) =>
    pattern.every((step, at) => {
      const own = path[at];
      return own === undefined || step === "*" || selectorOf(step) === selectorOf(own);
    }),
  );
}
