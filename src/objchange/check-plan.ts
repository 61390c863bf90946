import {
  attributeOf,
  equals,
  hash,
  isArray,
  isMap,
  isNull,
  isUnknown,
  PathSet,
  type Step,
  type Value,
} from "../cty/index.js";
import { type Attribute, type Block, isSingle, type NestedBlock, nestedType } from "../schema/index.js";
import { lengthRange, overlap } from "./length.js";
import { memberAt } from "./prior-members.js";
import { createReport, type Report, type Violation } from "./violation.js";

/** The three versions of one object, or of one part of it. */
interface Versions {
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
}

interface Walk {
  readonly report: Report;
  readonly path: Step[];
}

/**
 * Every way in which a plan oversteps its configuration. A provider may plan the configured value, keep the prior
 * one where it holds the two to mean the same, and choose freely only what is computed and unset. Members of a
 * set cannot be told apart, so they are not looked into.
 */
export function checkPlan(block: Block, versions: Versions, secrets: PathSet = PathSet.none): Violation[] {
  const report = createReport(block, [versions.prior, versions.config, versions.planned], secrets);
  checkObject({ report, path: [] }, block, versions);
  return report.violations;
}

function mismatch({ report, path }: Walk, { config, planned }: Versions, note = ""): void {
  report.add(path, (show) => `planned as ${show(planned)}, but configured as ${show(config)}${note}`);
}

function part({ prior, config, planned }: Versions, name: string): Versions {
  return {
    prior: attributeOf(prior, name),
    config: attributeOf(config, name),
    planned: attributeOf(planned, name),
  };
}

function checkObject(walk: Walk, block: Block, versions: Versions): void {
  const { config, planned } = versions;
  if (isNull(config) || isNull(planned)) {
    if (isNull(config) !== isNull(planned)) mismatch(walk, versions);
    return;
  }
  for (const [name, attribute] of block.attributes) {
    walk.path.push(name);
    checkAttribute(walk, attribute, part(versions, name));
    walk.path.pop();
  }
  for (const [name, nested] of block.blocks) {
    walk.path.push(name);
    checkBlocks(walk, nested, part(versions, name));
    walk.path.pop();
  }
}

function checkAttribute(walk: Walk, attribute: Attribute, versions: Versions): void {
  const { prior, config, planned } = versions;
  const { type, nested, computed, optional, writeOnly } = attribute;
  if (computed && (!optional || isNull(config))) return;
  if (writeOnly && isNull(planned)) return;
  // Hashes are kept, which spares each level of a nested attribute from comparing all that lies beneath it.
  const isPlanned = (value: Value): boolean =>
    (!nested || hash(value) === hash(planned)) && equals(type, value, planned);
  if (isPlanned(config)) return;
  if (isNull(config)) {
    walk.report.add(walk.path, (show) => `planned as ${show(planned)}, but neither configured nor computed`);
  } else if (!isNull(prior) && isPlanned(prior)) return;
  else if (!nested || isNull(planned) || isUnknown(planned)) mismatch(walk, versions);
  else if (isSingle(nested.nesting)) checkObject(walk, nested.block, versions);
  else if (nested.nesting !== "set") checkMembers(walk, nested, versions, checkObject);
  else if (!overlap(lengthRange(planned, true), lengthRange(config, true))) miscount(walk, versions);
}

function checkBlocks(walk: Walk, nested: NestedBlock, versions: Versions): void {
  const { config, planned } = versions;
  if (isSingle(nested.nesting) || isUnknown(config) || isUnknown(planned)) {
    checkBlock(walk, nested.block, versions);
  } else if (isNull(planned)) {
    if (!isNull(config))
      mismatch(walk, versions, "; where there are no blocks, the plan must be empty, not null");
  } else if (nested.nesting !== "set") checkMembers(walk, nested, versions, checkBlock);
  else if (isArray(planned) && planned.some(isUnknown) && !equals(nestedType(nested), config, planned)) {
    // A member that the program itself does not know yet may stay unknown.
    if (!isArray(config) || !config.some(isUnknown)) mismatch(walk, versions, UNKNOWN_BLOCK);
  }
}

const UNKNOWN_BLOCK = "; a block's attributes may be unknown, but not the block";

/** A block is unknown in the plan exactly when it is unknown in the configuration. */
function checkBlock(walk: Walk, block: Block, versions: Versions): void {
  const [unknownConfig, unknownPlan] = [isUnknown(versions.config), isUnknown(versions.planned)];
  if (unknownConfig !== unknownPlan) mismatch(walk, versions, unknownPlan ? UNKNOWN_BLOCK : "");
  else if (!unknownPlan) checkObject(walk, block, versions);
}

function miscount({ report, path }: Walk, { config, planned }: Versions): void {
  const count = (value: Value): Value => (isUnknown(value) ? value : lengthRange(value, false)[1]);
  report.add(
    path,
    (show) =>
      `the number of items is ${show(count(planned))} in the plan, but ${show(count(config))} in the configuration`,
  );
}

/** Lists pair by index and maps by key. */
function checkMembers(
  walk: Walk,
  { block }: NestedBlock,
  versions: Versions,
  check: typeof checkObject,
): void {
  const { prior, config, planned } = versions;
  if (isUnknown(config) || (isArray(planned) && planned.length !== lengthRange(config, false)[1])) {
    miscount(walk, versions);
    return;
  }
  const keysOf = (value: Value): (string | number)[] =>
    isArray(value) || isMap(value) ? [...value.keys()] : [];
  for (const key of new Set([...keysOf(config), ...keysOf(planned)])) {
    const [given, chosen] = [memberAt(config, key), memberAt(planned, key)];
    walk.path.push(typeof key === "number" ? key : { key });
    if (given === undefined) walk.report.add(walk.path, () => "planned, but not configured");
    else if (chosen === undefined) walk.report.add(walk.path, () => "configured, but missing from the plan");
    else check(walk, block, { prior: memberAt(prior, key) ?? null, config: given, planned: chosen });
    walk.path.pop();
  }
}
