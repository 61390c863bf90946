import { memoize } from "../base/index.js";
import {
  describeType,
  dynamicType,
  equals,
  isArray,
  isMap,
  memberType,
  PathSet,
  type Step,
  type Type,
  Unknown,
  unwrap,
  type Value,
} from "../cty/index.js";
import { type Block, impliedType } from "../schema/index.js";
import { candidateGroups, matched } from "./candidates.js";
import { knownColumns } from "./known-columns.js";
import { memberAt } from "./prior-members.js";
import { keepsPromises } from "./refinements.js";
import { createReport, type Report, type Violation, type Wording } from "./violation.js";

/** Without a report, the walk only answers yes or no, and ends at the first difference. */
interface Walk {
  readonly report?: Report;
  readonly path: Step[];
}

/**
 * Every way in which a result departs from its plan. What was known must be unchanged, and what was unknown must
 * keep its refinements. A set may shrink, as members turn out to be the same, but never grow. `actual` may hold
 * unknowns where the plan did, so a second plan can be checked against the first.
 */
export function checkApplied(
  block: Block,
  { planned, actual }: { readonly planned: Value; readonly actual: Value },
  secrets: PathSet = PathSet.none,
): Violation[] {
  const report = createReport(block, [planned, actual], secrets);
  fulfils({ report, path: [] }, impliedType(block), block, planned, actual);
  return report.violations;
}

/** Whether `actual` is one of the values that `planned` can become. */
export function canBecome(type: Type, block: Block | undefined, planned: Value, actual: Value): boolean {
  return fulfils({ path: [] }, type, block, planned, actual);
}

function fail({ report, path }: Walk, wording: Wording): false {
  report?.add(path, wording);
  return false;
}

/** `block` is set while the value is a block or a collection of blocks, and not inside attributes. */
function fulfils(walk: Walk, slot: Type, block: Block | undefined, plan: Value, result: Value): boolean {
  if (plan === result) return true;
  const [type, planned] = unwrap(slot, plan);
  const [actualType, actual] = unwrap(slot, result);
  // An untyped null or unknown promises nothing.
  if (type.kind === "dynamic") return true;
  if (type !== actualType && actualType.kind !== "dynamic" && !conforms(actualType, type)) {
    return fail(walk, () => `planned with type ${describeType(type)}, but now ${describeType(actualType)}`);
  }
  if (block && type.kind !== "object" && ![planned, actual].every((side) => isArray(side) || isMap(side))) {
    return true;
  }
  if (planned instanceof Unknown) {
    if (keepsPromises(planned, actualType, actual)) return true;
  } else if (isArray(planned) && isArray(actual)) {
    if (type.kind === "set" && walk.report) return fulfilsSet(walk, type.element, block, planned, actual);
    if (type.kind === "set") return setCanBecome(type.element, block, planned, actual);
    if (!block || planned.length === actual.length) return fulfilsMembers(walk, type, block, planned, actual);
    return fail(walk, recounted(planned, actual));
  } else if (isMap(planned) && isMap(actual)) return fulfilsMembers(walk, type, block, planned, actual);
  else if (equals(type, planned, actual)) return true;
  return fail(walk, (show) => `planned as ${show(planned)}, but now ${show(actual)}`);
}

function recounted(planned: readonly Value[], actual: readonly Value[]): Wording {
  return (show) =>
    `the number of items was planned as ${show(planned.length)}, but is now ${show(actual.length)}`;
}

/** Whether a type is the wanted one, wherever that is not dynamic. */
function conforms(type: Type, wanted: Type): boolean {
  if (wanted.kind === "dynamic") return true;
  if (type.kind !== wanted.kind) return false;
  const members = (of: Type): [string | number, Type][] => {
    if (of.kind === "object") return [...of.attributes];
    return of.kind === "tuple" ? [...of.elements.entries()] : "element" in of ? [[0, of.element]] : [];
  };
  return (
    members(type).length === members(wanted).length &&
    members(type).every(([key, member]) => {
      const other = memberType(wanted, key);
      return other !== undefined && conforms(member, other);
    })
  );
}

type Keyed = readonly Value[] | ReadonlyMap<string, Value>;

function fulfilsMembers(
  walk: Walk,
  type: Type,
  block: Block | undefined,
  planned: Keyed,
  actual: Keyed,
): boolean {
  const stepTo = (key: string | number): Step => (type.kind === "map" ? { key: String(key) } : key);
  let holds = true;
  for (const [key, member] of planned.entries()) {
    const result = memberAt(actual, key);
    const inner = type.kind === "object" ? block?.blocks.get(String(key))?.block : block;
    walk.path.push(stepTo(key));
    if (result === undefined) holds = fail(walk, (show) => `planned as ${show(member)}, but now missing`);
    else if (!fulfils(walk, memberType(type, key) ?? dynamicType, inner, member, result)) holds = false;
    walk.path.pop();
    if (!holds && !walk.report) return false;
  }
  if (type.kind === "object") return holds;
  for (const [key, member] of actual.entries()) {
    if (memberAt(planned, key) !== undefined) continue;
    walk.path.push(stepTo(key));
    holds = fail(walk, (show) => `not planned, but now ${show(member)}`);
    walk.path.pop();
  }
  return holds;
}

/** Each planned member must have become some actual one, and each actual member must come from a planned one. */
function fulfilsSet(
  walk: Walk,
  type: Type,
  block: Block | undefined,
  planned: readonly Value[],
  actual: readonly Value[],
): boolean {
  const found = matched(candidateGroups(planned, actual, knownColumns(type, block)), (p, a) =>
    canBecome(type, block, planned[p] ?? null, actual[a] ?? null),
  );
  const lost = planned.filter((_, index) => !found.left.has(index));
  // A member that changed is both lost and unplanned, and once is enough.
  const unplanned = lost.length > 0 ? [] : actual.filter((_, index) => !found.right.has(index));
  for (const member of lost) fail(walk, (show) => `the planned member ${show(member)} is not in the result`);
  for (const member of unplanned) fail(walk, (show) => `the member ${show(member)} was not planned`);
  if (actual.length > planned.length) return fail(walk, recounted(planned, actual));
  return lost.length + unplanned.length === 0;
}

/** By planned set, then by actual set. A value lies at one place in a schema, so only its leniency can vary. */
const verdicts = {
  ofBlocks: memoize((_: readonly Value[]) => new WeakMap<readonly Value[], boolean>()),
  ofAttributes: memoize((_: readonly Value[]) => new WeakMap<readonly Value[], boolean>()),
};

/** Verdicts are kept: a diff asks about a set within a set once for each level above it. */
function setCanBecome(
  type: Type,
  block: Block | undefined,
  planned: readonly Value[],
  actual: readonly Value[],
): boolean {
  if (!isMap(planned[0])) return fulfilsSet({ path: [] }, type, block, planned, actual);
  const known = (block ? verdicts.ofBlocks : verdicts.ofAttributes)(planned);
  const holds = known.get(actual) ?? fulfilsSet({ path: [] }, type, block, planned, actual);
  known.set(actual, holds);
  return holds;
}
