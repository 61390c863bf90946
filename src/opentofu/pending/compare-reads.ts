/** Has the earlier release read a pending resource too. What it sees is drift; any other difference is the upgrade's. */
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
import { hasRead } from "./standing.js";

export interface Compared {
  /** What to remember, if the state that was read is saved. */
  readonly upgrade: Upgrade;
  /** The attributes that dependents would see change. */
  readonly outputs: readonly Change[];
  /** Set if the earlier release gave no answer, so that `outputs` may be drift. */
  readonly doubt: NotKnown | undefined;
  /** Set if saving the state would lose a value for good. */
  readonly loss: NotKnown | undefined;
}

/** What the earlier release makes of the object, or failing that, what was stored. */
interface Reference {
  readonly attributes: JsonObject;
  readonly changes: readonly Change[];
  readonly block: Block | undefined;
  readonly isExact: boolean;
}

const nameOf = ({ path }: Change): string => String(path[0]);
const isBlankEitherWay = ({ before, after }: Change): boolean =>
  [before, after].every((one) => isEmpty(one) || !digestOf(one));

export const attributesOf = (target: Target, state: Value): JsonObject =>
  toJson(impliedType(schemaOf(target).block), state) as JsonObject;

/** The state that the earlier release reads; null if it finds no object. */
export const readOnEarlier = async ({ target, instance }: EarlierState): Promise<Value> =>
  (await readInstance(quietOperation(target), instance)).state;

async function askEarlier(muxer: Muxer, pending: Pending, read: Value): Promise<Reference | NotKnown> {
  const earlier = await earlierState(muxer, pending);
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
    // What differs between two reads of one release, such as a counter, is the object's own doing.
    const moving = PathSet.of(
      between(state, was, (await readOnEarlier(earlier)) ?? state).map(({ path }) => path),
    );
    changes = changes.filter(({ path }) => !moving.touches(path));
  }
  // An output that gains an attribute is another value for whoever takes it whole, as `jsonencode` does.
  const isOutput = (name: string): boolean =>
    [was, is].every(({ attributes }) => attributes.get(name)?.computed && !attributes.get(name)?.optional);
  const common = refit(was, is, refit(is, was, read).value).value;
  changes.push(
    ...differences(impliedType(is), common, read).filter(
      (one) => isOutput(nameOf(one)) && !isEmpty(one.after),
    ),
  );
  // While an alias may pick the earlier release, the engine takes references to its outputs, and they would read null.
  const dropped = [...was.attributes]
    .filter(
      ([name, { computed }]) =>
        computed && mayServe(earlier.target.owner) && !impliedType(is).attributes.has(name),
    )
    .map(([name]): Change => ({ path: [name], before: attributeOf(state, name), after: null }))
    .filter(({ before }) => !isEmpty(before));
  return {
    attributes: attributesOf(earlier.target, state),
    changes: [...changes, ...dropped],
    block: was,
    isExact: earlier.isExact,
  };
}

function askState(pending: Pending, read: Value): Reference {
  const { target, prior, stamp } = pending;
  const { block } = schemaOf(target);
  const stored = storedOf(pending);
  const before = overlaid(block, prior.state, storedAttributes(stored));
  const changes = differences(impliedType(block), before, read).filter(
    (change) => storedAt(target, stored, change.path) !== undefined && !isBlankEitherWay(change),
  );
  const { by, upgrade } = stamp;
  const isExact = upgrade
    ? upgrade.isExact && upgrade.version === stored.version
    : (by?.version ?? stored.version) === stored.version;
  return {
    attributes: new Map([...storedAttributes(stored), ...(upgrade?.kept ?? [])]),
    changes,
    block: undefined,
    isExact,
  };
}

/** An argument whose value the engine has dropped, since the release lacks it, while a new one may be its new name. */
function lossOf({ target, stamp }: Pending, read: Value, reference: Reference): NotKnown | undefined {
  const { block } = schemaOf(target);
  const had = (name: string): boolean =>
    reference.block ? impliedType(reference.block).attributes.has(name) : reference.attributes.has(name);
  const lost = stamp.arguments?.find(
    (name) => !impliedType(block).attributes.has(name) && isEmpty(reference.attributes.get(name) ?? null),
  );
  const heirs = [...block.attributes]
    .filter(
      ([name, { optional, required }]) =>
        (optional || required) && !had(name) && isEmpty(attributeOf(read, name)),
    )
    .map(([name]) => name);
  if (lost === undefined || heirs.length === 0) return undefined;
  const heir = heirs.length === 1 ? heirs[0] : "NEW_NAME";
  return {
    notKnown: `It has no \`${lost}\`, whose value the engine would drop from the state for good. If that was only renamed, say so first: \`${target.name}: { renamed: { ${lost}: ${heir} } }\`.`,
  };
}

/** `read` is what the serving release has just read. */
export async function compareReads(muxer: Muxer, pending: Pending, read: Value): Promise<Compared> {
  const { target, stamp } = pending;
  const answer = await orNotKnown(() => askEarlier(muxer, pending, read));
  const reference = isNotKnown(answer) ? askState(pending, read) : answer;
  const now = attributesOf(target, read);
  const digest = (name: string): number => digestOf(attributeOf(read, name));

  const accepted = stamp.upgrade?.accepted ?? new Map<string, number>();
  const isFirst = !hasRead(target, stamp);
  const taken = [...accepted.keys()].filter(
    (name) => isFirst && now.has(name) && accepted.get(name) !== digest(name),
  );
  // After its first read, this release has shown how it spells things, and whatever else changes is drift.
  const isOpen = (name: string): boolean =>
    !accepted.has(name) && (isFirst || stamp.upgrade?.changed.includes(name) === true);
  const outputs = [
    ...reference.changes.filter((change) => isOpen(nameOf(change))),
    ...taken.map((name) => ({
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
  const isUnseen = isFirst && isNotKnown(answer) && !reference.isExact && stamp.by !== undefined;
  return {
    outputs,
    doubt: isNotKnown(answer) ? answer : undefined,
    loss: isUnseen ? answer : isFirst ? lossOf(pending, read, reference) : undefined,
    upgrade: {
      fingerprint: target.owner.release.fingerprint,
      version: schemaOf(target).version,
      kept: new Map(kept),
      isExact: reference.isExact,
      isRead: !isNotKnown(answer),
      changed: allows ? [] : [...names],
      accepted: new Map([...accepted.keys(), ...(allows ? names : [])].map((name) => [name, digest(name)])),
    },
  };
}
