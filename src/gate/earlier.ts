/**
 * Asks an earlier release of a Terraform provider what it would do, and gives its answers in the serving release's
 * schema.
 */
import { TfmuxError } from "../base/index.js";
import {
  attributeOf,
  formatPath,
  isArray,
  isMap,
  memberType,
  type Path,
  PathSet,
  selectorOf,
  type Type,
  type Value,
} from "../cty/index.js";
import { configurablePart, type Operation, type Plan, planChange } from "../lifecycle/index.js";
import { inBothSpellings, spellingsOf, type Target } from "../muxer/index.js";
import { attributesAlong, type Block, impliedType, isSingle, nestedAt } from "../schema/index.js";
import type { Instance } from "../shim/index.js";
import { describeRelease, schemaOf } from "../upgrade/index.js";
import { type Change, differences, isEmpty, isSet, plannedChanges } from "./changes.js";
import type { EarlierProposal, Proposal } from "./evidence.js";
import { losesData, refit } from "./refit.js";

/** An earlier release, and an object as that release would have it in its state. */
export interface Earlier {
  readonly target: Target;
  readonly instance: Instance;
}

/**
 * An operation for the gate's own calls. Their warnings, and any breach of the provider contract, are not shown to the
 * user.
 */
export function quietOperation(target: Target): Operation {
  const name = (path: Path): string => formatPath(path.filter((step) => typeof step !== "object"));
  return { target, checks: "off", secrecy: { paths: [], texts: new Set() }, warn: () => {}, name };
}

/** What a plan of the serving release proposes. */
export function proposalOf(target: Target, { action, prior, config, planned, replace }: Plan): Proposal {
  if (action === "none") return { changes: [], forcing: [] };
  const given = inBothSpellings(target, config);
  return {
    changes: plannedChanges(schemaOf(target).block, prior.state, given, planned.state),
    forcing: replace,
  };
}

function declares(block: Block, path: Path): boolean {
  let type: Type | undefined = impliedType(block);
  for (const step of path) {
    // A block of one item is a list in one release and an object in the next.
    while (type && typeof step === "string" && "element" in type) type = type.element;
    if (!type || type.kind === "dynamic") break;
    if (typeof step === "string") type = memberType(type, selectorOf(step));
  }
  return type !== undefined;
}

const isArgument = (block: Block, name: string): boolean =>
  block.blocks.has(name) ||
  Boolean(block.attributes.get(name)?.optional || block.attributes.get(name)?.required);

/**
 * Fills the arguments that the serving release has dropped into a configuration for the earlier one, from the stored
 * state. Each value that it fills in is added to `found`.
 */
function withDropped(earlier: Block, serving: Block, config: Value, stored: Value, found: Value[]): Value {
  if (!isMap(config) || !isMap(stored)) return config;
  const members = [...config].map(([name, given]): [string, Value] => {
    const kept = attributeOf(stored, name);
    if (!isArgument(serving, name)) {
      if (!isArgument(earlier, name) || isEmpty(kept)) return [name, given];
      found.push(kept);
      return [name, kept];
    }
    const [was, is] = [nestedAt(earlier, name), nestedAt(serving, name)];
    if (!was || !is) return [name, given];
    const fill = (item: Value, old: Value | undefined): Value =>
      withDropped(was.block, is.block, item, old ?? null, found);
    if (isSingle(was.nesting)) return [name, fill(given, kept)];
    if (isMap(given) && isMap(kept))
      return [name, new Map([...given].map(([key, item]) => [key, fill(item, kept.get(key))]))];
    if (!isArray(given) || !isArray(kept)) return [name, given];
    const filled = given.map((item, index) => fill(item, kept[index]));
    // Members of a set cannot be paired, so they stay as they are.
    return [name, was.nesting === "set" ? given : filled];
  });
  return new Map(members);
}

/** The paths, each also under its other name if the manifest lists it as `renamed`. */
function underBothNames(target: Target, paths: readonly Path[]): Path[] {
  const others = (spellingsOf(target)?.all ?? []).flatMap(({ own, other }) =>
    paths.filter((path) => path.includes(own)).map((path) => path.with(path.indexOf(own), other)),
  );
  return [...paths, ...others];
}

/** What the earlier release plans for today's configuration. `serving` is what the serving release, `target`, plans. */
export async function planOnEarlier(
  earlier: Earlier,
  target: Target,
  { config, ignored, serving }: { config: Value; ignored: readonly Path[]; serving: Proposal },
): Promise<EarlierProposal> {
  const [was, is] = [schemaOf(earlier.target).block, schemaOf(target).block];
  const today = inBothSpellings(target, config);
  const { value, misfits } = refit(is, was, today);
  const misfit = misfits.find((one) => one.clash && losesData(one));
  if (misfit) {
    const release = describeRelease(earlier.target.owner.release);
    throw new TfmuxError("invalid-value", `${release} cannot take the value of ${formatPath(misfit.path)}.`);
  }
  const dropped: Value[] = [];
  const stored = configurablePart(was, earlier.instance.state);
  const given = withDropped(was, is, configurablePart(was, value), stored, dropped);
  const plan = await planChange(quietOperation(earlier.target), earlier.instance, given, ignored);

  const [before, after] = [plan.prior, plan.planned].map(({ state }) => refit(was, is, state).value);
  const changed = serving.changes.map(({ path }) => path);
  const wasOutput = (path: Path): boolean =>
    attributesAlong(was, path).some((one) => !one.optional && !one.required);
  return {
    changes: plan.action === "none" ? [] : plannedChanges(is, before ?? null, today, after ?? null),
    forcing: underBothNames(earlier.target, plan.replace),
    newAttributes: PathSet.of(changed.filter((path) => !declares(was, path))),
    newArguments: PathSet.of(
      changed.filter((path) => isSet(is, today, path) && (!declares(was, path) || wasOutput(path))),
    ),
    droppedArgument: dropped.length > 0,
  };
}

/** The differences between two releases' states of one object, in the attributes that both releases have. */
export function differencesBetween(
  earlier: { readonly block: Block; readonly state: Value },
  serving: { readonly block: Block; readonly state: Value },
): Change[] {
  const asServed = (state: Value): Value => refit(earlier.block, serving.block, state).value;
  const { value: common, misfits } = refit(serving.block, earlier.block, serving.state);
  const reshaped = misfits.filter((one) => one.clash && losesData(one));
  const found = differences(impliedType(serving.block), asServed(earlier.state), asServed(common));
  const seen = PathSet.of(found.map(({ path }) => path));
  return [
    ...found,
    ...reshaped
      .filter(({ path }) => !seen.touches(path))
      .map(({ path, value }) => ({ path, before: null, after: value })),
  ];
}
