/**
 * Compares the serving release's read of a pending resource with the earlier release's. A change that both show is
 * drift. A difference between the two is caused by the upgrade.
 */
import { attributeOf, type Json, PathSet, toJson, type Value } from "../../cty/index.js";
import {
  type Change,
  differences,
  differencesBetween,
  isEmpty,
  isNotKnown,
  type NotKnown,
  orNotKnown,
  policyOf,
  quietOperation,
  refit,
} from "../../gate/index.js";
import { readInstance } from "../../lifecycle/index.js";
import { type Muxer, mayServe, type Target } from "../../muxer/index.js";
import { type Block, impliedType } from "../../schema/index.js";
import { type JsonObject, sameData, schemaOf, storedAt, storedAttributes } from "../../upgrade/index.js";
import type { Upgrade } from "../stamp.js";
import { digestOf } from "./digest.js";
import { type EarlierState, earlierState, overlaid, type Pending, storedOf } from "./earlier-state.js";
import { hasRead } from "./last-release.js";
import { isReadOnly } from "./stop-message.js";

export interface Compared {
  /** What to remember, if the state that was read is saved. */
  readonly upgrade: Upgrade;
  /** The attributes that dependents would see change. */
  readonly outputs: readonly Change[];
  /** Those of them that no configuration can set. */
  readonly readOnly: readonly Change[];
  /** Set if the earlier release gave no answer, so that `outputs` may be drift. */
  readonly doubt: NotKnown | undefined;
  /** Set if saving the state would lose a value for good. */
  readonly loss: NotKnown | undefined;
}

/** What the serving release's read is compared with: the earlier release's read, or failing that the stored state. */
interface Reference {
  readonly attributes: JsonObject;
  readonly changes: readonly Change[];
  readonly block: Block | undefined;
  readonly isExact: boolean;
  readonly stripped: readonly string[];
}

const nameOf = ({ path }: Change): string => String(path[0]);
const isBlankEitherWay = ({ before, after }: Change): boolean =>
  [before, after].every((one) => isEmpty(one) || !digestOf(one));

export const attributesOf = (target: Target, state: Value): JsonObject =>
  toJson(impliedType(schemaOf(target).block), state) as JsonObject;

/** The state that the earlier release reads; null if it finds no object. */
export const readOnEarlier = async ({ target, instance }: EarlierState): Promise<Value> =>
  (await readInstance(quietOperation(target), instance)).state;

/**
 * The values that the serving release has no attribute for, while the engine still has one. That is so if the manifest
 * has both releases, since the type is then served with the attributes of both. The engine accepts a reference to such
 * an attribute, and it would now read null.
 */
function droppedButServed(muxer: Muxer, target: Target, earlier: Target, state: Value): Change[] {
  if (!muxer.releases(target).some(({ owner }) => owner === earlier.owner)) return [];
  const { block } = schemaOf(earlier);
  // The outputs of a release that can never serve the type are left out, so a reference to one is refused.
  const canServe = mayServe(earlier.owner) || muxer.target("resources", target.name)?.owner === earlier.owner;
  return refit(block, schemaOf(target).block, state)
    .misfits.filter(({ clash, value }) => !clash && !isEmpty(value))
    .filter(({ path }) => canServe || path.length > 1 || !isReadOnly(block, String(path[0])))
    .map(({ path, value }) => ({ path, before: value, after: null }));
}

async function readByEarlier(
  muxer: Muxer,
  pending: Pending,
  earlier: EarlierState,
  read: Value,
): Promise<Reference | NotKnown> {
  const [was, is] = [schemaOf(earlier.target).block, schemaOf(pending.target).block];
  const state = await readOnEarlier(earlier);
  if (state === null) return { notKnown: "The earlier release cannot find the object." };
  const between = (first: Value, block: Block, second: Value): Change[] =>
    differencesBetween({ block: was, state: first }, { block, state: second });
  // SDKs differ in how they store an argument that is not set.
  let changes = between(state, is, read).filter(
    (one) => is.attributes.get(nameOf(one))?.computed || !isBlankEitherWay(one),
  );
  if (changes.length > 0) {
    // An attribute that differs between two reads by one release, such as a counter, says nothing about the upgrade.
    const unstable = PathSet.of(
      between(state, was, (await readOnEarlier(earlier)) ?? state).map(({ path }) => path),
    );
    changes = changes.filter(({ path }) => !unstable.touches(path));
  }
  // An output that gains a nested attribute has changed for an expression that takes it whole, such as `jsonencode`.
  const isOutput = (name: string): boolean =>
    [was, is].every(({ attributes }) => attributes.get(name)?.computed && !attributes.get(name)?.optional);
  const common = refit(was, is, refit(is, was, read).value).value;
  changes.push(
    ...differences(impliedType(is), common, read).filter(
      (one) => isOutput(nameOf(one)) && !isEmpty(one.after),
    ),
  );
  return {
    attributes: attributesOf(earlier.target, state),
    changes: [...changes, ...droppedButServed(muxer, pending.target, earlier.target, state)],
    block: was,
    isExact: earlier.isExact,
    stripped: earlier.stripped.filter((name) => isEmpty(attributeOf(state, name))),
  };
}

function compareWithStored(pending: Pending, earlier: EarlierState | NotKnown, read: Value): Reference {
  const { target, prior, stamp } = pending;
  const { block } = schemaOf(target);
  const stored = storedOf(pending);
  const before = overlaid(block, prior.state, storedAttributes(stored));
  const changes = differences(impliedType(block), before, read).filter(
    (change) => storedAt(target, stored, change.path) !== undefined && !isBlankEitherWay(change),
  );
  const { by, upgrade } = stamp;
  // `adoptedFrom` gives no schema version. Only at version 0 is it then certain that no upgrader has changed the state.
  const isExact = upgrade
    ? upgrade.isExact && upgrade.version === stored.version
    : by === undefined || (by.version ?? 0) === stored.version;
  const known = isNotKnown(earlier) ? { isExact, stripped: upgrade?.stripped ?? [] } : earlier;
  return {
    attributes: new Map([...storedAttributes(stored), ...(upgrade?.kept ?? [])]),
    changes,
    block: undefined,
    isExact: known.isExact,
    stripped: known.stripped,
  };
}

/**
 * Finds an argument that was set and that the serving release lacks, while the release has a new argument that may be
 * the same one renamed. The engine drops its value before the provider sees the state, so the read must not be saved.
 */
function lossOf({ target, stamp }: Pending, read: Value, reference: Reference): NotKnown | undefined {
  const { block } = schemaOf(target);
  const had = (name: string): boolean =>
    reference.block ? impliedType(reference.block).attributes.has(name) : reference.attributes.has(name);
  const lost = [...(stamp.arguments?.keys() ?? [])].find(
    (name) => !impliedType(block).attributes.has(name) && isEmpty(reference.attributes.get(name) ?? null),
  );
  const newNames = [...block.attributes]
    .filter(
      ([name, { optional, required }]) =>
        (optional || required) && !had(name) && isEmpty(attributeOf(read, name)),
    )
    .map(([name]) => name);
  if (lost === undefined || newNames.length === 0) return undefined;
  const newName = newNames.length === 1 ? newNames[0] : "NEW_NAME";
  return {
    notKnown: `It has no \`${lost}\`, whose value the engine would drop from the state for good. If that was only renamed, say so first: \`${target.name}: { renamed: { ${lost}: ${newName} } }\`.`,
  };
}

/** `read` is what the serving release has just read. */
export async function compareReads(muxer: Muxer, pending: Pending, read: Value): Promise<Compared> {
  const { target, stamp } = pending;
  const earlier = await orNotKnown(() => earlierState(muxer, pending));
  const answer = isNotKnown(earlier)
    ? earlier
    : await orNotKnown(() => readByEarlier(muxer, pending, earlier, read));
  const reference = isNotKnown(answer) ? compareWithStored(pending, earlier, read) : answer;
  const now = attributesOf(target, read);
  const digest = (name: string): number => digestOf(attributeOf(read, name));

  const accepted = stamp.upgrade?.accepted ?? new Map<string, number>();
  const isFirst = !hasRead(target, stamp);
  // The user accepted a value from one release, and a later release now changes it again.
  const changedAgain = [...accepted.keys()].filter(
    (name) => isFirst && now.has(name) && accepted.get(name) !== digest(name),
  );
  // Only a release's first read shows how it differs from the earlier one. Whatever changes after that is drift.
  const isUndecided = (name: string): boolean =>
    !accepted.has(name) && (isFirst || stamp.upgrade?.changed.includes(name) === true);
  const outputs = [
    ...reference.changes.filter((change) => isUndecided(nameOf(change))),
    ...changedAgain.map((name) => ({
      path: [name],
      before: attributeOf(pending.prior.state, name),
      after: attributeOf(read, name),
    })),
  ];
  const names = new Set([
    ...outputs.map(nameOf),
    ...(isNotKnown(answer) && !isFirst ? (stamp.upgrade?.changed ?? []) : []),
  ]);
  const allows = policyOf(target).upgradeOutputs;
  const kept = [...reference.attributes].filter(
    ([name, json]: [string, Json]) => !sameData(json, now.get(name)),
  );
  // The earlier release's state is gone, and that release cannot be asked. Saving this read would hide that for good.
  const isUnseen = isFirst && isNotKnown(answer) && !reference.isExact && stamp.by !== undefined;
  const { block } = schemaOf(target);
  const blockWith = (name: string): Block => (now.has(name) ? block : (reference.block ?? block));
  return {
    outputs,
    readOnly: outputs.filter((change) => isReadOnly(blockWith(nameOf(change)), nameOf(change))),
    doubt: isNotKnown(answer) ? answer : undefined,
    loss: isUnseen ? answer : isFirst ? lossOf(pending, read, reference) : undefined,
    upgrade: {
      fingerprint: target.owner.release.fingerprint,
      version: schemaOf(target).version,
      kept: new Map(kept),
      isExact: reference.isExact,
      stripped: reference.stripped,
      isRead: !isNotKnown(answer),
      changed: allows ? [] : [...names],
      accepted: new Map([...accepted.keys(), ...(allows ? names : [])].map((name) => [name, digest(name)])),
    },
  };
}
