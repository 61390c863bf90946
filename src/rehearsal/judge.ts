/** Plans one unit with a change set, and gives the verdict on it. */
import { groupBy } from "../base/group-by.js";
import { lazy, TfmuxError } from "../base/index.js";
import { isStopForMissing } from "../gate/index.js";
import { compare, type Finding } from "./plans/compare.js";
import { blockOf } from "./plans/from-terraform.js";
import {
  type Change,
  type Diagnostic,
  failedPlan,
  hasState,
  keyOf,
  type Plan,
  type TypeName,
} from "./plans/plan.js";
import { suspectsIn } from "./plans/suspects.js";
import { type Acceptance, GATE_KEYS, type Result, type UnitFinding } from "./remedies/remedy.js";
import { displayPath } from "./units/find.js";
import type { Project, Unit } from "./units/unit.js";

/** The types and addresses of `--allow` and `--allow-replace`. */
export interface Allowances {
  readonly allow?: readonly string[] | undefined;
  readonly allowReplace?: readonly string[] | undefined;
}

/** The plans that can be made of one unit. Each function is called at most once. */
export interface Plans {
  proof(): Promise<Plan>;
  /**
   * The proof again, with a manifest that allows every change, so that the plan shows what the gate stopped. Undefined
   * for a project that tfmux does not serve.
   */
  readonly open: (() => Promise<Plan>) | undefined;
  baseline(): Promise<Plan | undefined>;
  /** The types that the proof keeps on their deployed release. */
  readonly pinned: readonly TypeName[];
}

/**
 * The names by which `--allow` may refer to a change: its type, and its address with or without instance keys. Under
 * Pulumi they are its URN, and the token and the resource name within that.
 */
function namesOf({ address, of }: Change): string[] {
  const [, , types = "", ...name] = address.split("::");
  const own = address.startsWith("urn:")
    ? [types.split("$").at(-1) ?? "", name.join("::")]
    : [blockOf(address)];
  return [address, ...own, ...(of ? [of.type] : [])];
}

/** Whether a flag accepts a change. No flag accepts the loss of a resource. */
function isAllowed(change: Change, { allow = [], allowReplace = [] }: Allowances): boolean {
  if (["gone", "delete", "forget"].includes(change.action)) return false;
  const given = change.action === "replace" ? allowReplace : [...allow, ...allowReplace];
  return given.length > 0 && namesOf(change).some((name) => given.includes(name));
}

/**
 * The manifest keys that a diagnostic names. When the gate stops a change, its message names the key that allows it.
 */
const keysIn = ({ message }: Diagnostic): Acceptance["key"][] =>
  GATE_KEYS.filter((key) => message.includes(key));

/**
 * Marks as `gone` each resource that the new release cannot find. With every change allowed, such a resource looks like
 * a replacement, so it is recognised by its stop in the normal proof.
 */
function withLosses(open: Plan, { errors }: Plan): Plan {
  const lost = errors.flatMap((error) => {
    const change = isStopForMissing(error.message) && open.changes.get(error.address ?? "");
    return change ? [[change.address, { ...change, action: "gone" }] as const] : [];
  });
  return { ...open, changes: new Map([...open.changes, ...lost]) };
}

function describeFailure({ errors }: Plan): string {
  const lines = errors.map(({ message, location }) =>
    location ? `${displayPath(location.file)}:${location.line}: ${message}` : message,
  );
  return [...new Set(lines)].slice(0, 5).join("\n");
}

const EMPTY =
  "ITS STATE IS EMPTY, so a plan proves nothing. If this is not its real backend, give the settings as backendConfig in tfmux.units.yaml. If it has never been applied, give it `skip: true` there.";

const ELSEWHERE =
  "so a plan proves nothing. Its credentials or variables may be those of another account: give them as env and varFiles in tfmux.units.yaml. If the resources really are gone, apply that first.";

/**
 * Fails if the baseline finds none of the upgraded providers' resources, or none of those of one provider configuration.
 * That usually means the credentials are for another account, where both releases would plan to create everything, and
 * the two plans would agree.
 */
function requireFound({ steps }: Project, { instances, changes, configurationOf }: Plan): void {
  const isGone = (address: string): boolean => changes.get(address)?.action === "gone";
  const moved = [...instances, ...[...changes].filter(([address]) => isGone(address))].flatMap(
    ([address, { of }]) =>
      of?.kind === "resources" && steps.some(({ provider }) => provider === of.provider) ? address : [],
  );
  if (moved.length > 0 && moved.every(isGone))
    throw new TfmuxError("state", `The deployed release finds none of its resources, ${ELSEWHERE}`);
  for (const [name, own] of groupBy(moved, (address) => [configurationOf?.(address) ?? []].flat()))
    if (own.every(isGone))
      throw new TfmuxError(
        "state",
        `The deployed release finds none of the resources of ${name}, ${ELSEWHERE}`,
      );
}

async function verdictOn(
  project: Project,
  unit: Unit,
  plans: Plans,
  allowances: Allowances,
): Promise<Result> {
  const proof = await plans.proof();
  const isGated = [...proof.errors, ...proof.warnings].some(
    (one) => keysIn(one).length > 0 || isStopForMissing(one.message),
  );
  const opened = isGated ? await plans.open?.() : undefined;
  const open = opened && withLosses(opened, proof);
  const shown = open ?? proof;
  const isQuiet = [proof, shown].every((plan) => compare(plan, undefined).length === 0);
  const baseline = isQuiet ? undefined : await plans.baseline();

  const sound = [proof, shown, baseline].find((plan) => plan?.errors.length === 0);
  if (!sound && !project.mayNeedBoth) {
    const both = baseline ? "It can be planned on neither release." : "It cannot be planned.";
    throw new TfmuxError("state", `${both}\n${describeFailure(baseline ?? shown)}`);
  }
  if (sound && !hasState(sound) && sound.changes.size > 0) throw new TfmuxError("state", EMPTY);
  if (baseline) requireFound(project, baseline);

  const pinned = new Set(plans.pinned.map(keyOf));
  const moves = (type: TypeName): boolean =>
    project.deployedOf(type) !== undefined && !pinned.has(keyOf(type));
  function judged(plan: Plan): { findings: UnitFinding[]; allowed: UnitFinding[] } {
    const found = compare(plan, baseline, moves);
    const suspects = lazy(() =>
      suspectsIn(found, plan, baseline, (type) => project.deployedOf(type) !== undefined),
    );
    const all = found.map(
      (one): UnitFinding => ({ ...one, unit, proof: plan, baseline, suspects: lazy(() => suspects()(one)) }),
    );
    const passes = ({ change }: Finding): boolean =>
      change !== undefined && (isAllowed(change, allowances) || project.accepts(change, plan));
    return { findings: all.filter((one) => !passes(one)), allowed: all.filter(passes) };
  }
  const first = judged(shown);
  if (!open || first.findings.length > 0)
    return { project, unit, proof: shown, baseline, ...first, unaccepted: [] };

  // Every change that the new release makes is allowed, so the manifest may tell the gate to pass it. But a manifest
  // key applies to every unit that uses the manifest. If some of those were not rehearsed, the key is only written when
  // a flag names the whole type.
  const { allow = [], allowReplace = [] } = allowances;
  const unaccepted = proof.errors.flatMap((error) => {
    const { of } = error;
    const isOpen = of && (!project.isPartial || [...allow, ...allowReplace].includes(of.type));
    return isOpen ? keysIn(error).map((key) => ({ ...of, key })) : [];
  });
  return { project, unit, proof, baseline, ...judged(proof), unaccepted };
}

/**
 * Plans a unit and compares the plans. A failure becomes the result's `error`, so that the other units are still
 * judged.
 */
export async function judge(
  project: Project,
  unit: Unit,
  plans: Plans,
  allowances: Allowances,
): Promise<Result> {
  try {
    return await verdictOn(project, unit, plans, allowances);
  } catch (error) {
    if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
    return {
      project,
      unit,
      error: error.message,
      proof: failedPlan([]),
      findings: [],
      allowed: [],
      unaccepted: [],
    };
  }
}
