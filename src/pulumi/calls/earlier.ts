/** Finds the earlier release of a pending resource, and the state that this release would have for it. */
import { TfmuxError } from "../../base/index.js";
import { type Earlier, isNotKnown, orNotKnown, quietOperation } from "../../gate/index.js";
import { readInstance } from "../../lifecycle/index.js";
import type { Release, Target } from "../../muxer/index.js";
import { describeRelease, type StoredState, upgradeState } from "../../upgrade/index.js";
import { isOwn, markedRelease, memoryOf, readState, recordOf } from "../state/index.js";
import type { Resource, Stored } from "./resource.js";

/**
 * The last state that another release stored, if the record has one. A release whose update failed part-way does not
 * count.
 */
function earlierRecord({ target }: Resource, { outputs }: Stored): StoredState | undefined {
  const latest = recordOf(outputs);
  const { earlier, isUnfinished } = memoryOf(outputs);
  return isOwn(target, latest) || isUnfinished ? earlier.at(-1) : latest;
}

/**
 * The release that last planned the resource empty; failing that, the one that stored it; failing that, the one that
 * the manifest names.
 */
export function earlierRelease(resource: Resource, saved: Stored): Release | undefined {
  const { target, session } = resource;
  const stored = earlierRecord(resource, saved)?.release;
  const marked = memoryOf(saved.outputs).isUnfinished ? undefined : markedRelease(saved.inputs);
  const isNews =
    marked && ![stored, target.owner.release].some((one) => one?.fingerprint === marked.fingerprint);
  return isNews ? marked : (stored ?? session.pkg.muxer.presumedWriter(target)?.release);
}

/** The resource's type on the earlier release. Throws a `TfmuxError` if the release is unknown or unavailable. */
async function earlierTarget(resource: Resource, saved: Stored): Promise<Target> {
  const { target, session } = resource;
  const release = earlierRelease(resource, saved);
  if (!release) throw new TfmuxError("not-found", "The state does not say which release wrote it.");
  const type = earlierRecord(resource, saved)?.type ?? target.upstream;
  const earlier = await session.pkg.muxer.earlier(target, release, type);
  if (!earlier) throw new TfmuxError("not-found", `${describeRelease(release)} has no ${type}.`);
  return earlier;
}

/** The release that refreshes a pending resource. After an update that failed part-way, that is the one which stored its state. */
export async function refreshingTarget(resource: Resource, saved: Stored): Promise<Target> {
  const { target, session } = resource;
  const { release, type = "" } = (memoryOf(saved.outputs).isUnfinished && recordOf(saved.outputs)) || {};
  return (
    (release && (await session.pkg.muxer.earlier(target, release, type))) ?? earlierTarget(resource, saved)
  );
}

export interface OpenedEarlier extends Earlier {
  /** The object as that release stored it. It differs from `instance` only after an update that failed part-way. */
  readonly stored: Earlier["instance"];
}

/** The earlier release, with the state that it would plan from. */
export async function openEarlier(resource: Resource, saved: Stored): Promise<OpenedEarlier> {
  const target = await earlierTarget(resource, saved);
  const isUnfinished =
    memoryOf(saved.outputs).isUnfinished || isOwn(resource.target, recordOf(saved.outputs));
  const stored = (isUnfinished && earlierRecord(resource, saved)) || readState(resource, saved).stored;
  const { instance } = await upgradeState(target, stored);
  // If the serving release has applied part of an update since, only a read shows which part.
  const read = isUnfinished ? await readInstance(quietOperation(target), instance) : instance;
  return { target, instance: read.state === null ? instance : read, stored: instance };
}

/**
 * Why an object that the serving release does not find may still exist. Nothing if the earlier release does not find it
 * either.
 */
export async function doubtOfGone(opening: () => Promise<Earlier>): Promise<string | undefined> {
  const read = await orNotKnown(async () => {
    const { target, instance } = await opening();
    return readInstance(quietOperation(target), instance);
  });
  if (isNotKnown(read)) return `It may be gone, or the release may look for it differently. ${read.notKnown}`;
  return read.state === null ? undefined : "The earlier release does find it.";
}
