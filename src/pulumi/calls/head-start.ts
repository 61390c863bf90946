/**
 * The engine checks and diffs one resource at a time, so every wait for a provider makes a preview longer. Check gets
 * nearly the same data as the Diff that follows, so it starts that Diff's work early. The work is used once, and only
 * by a Diff whose request turns out the same.
 */
import { memoize } from "../../base/index.js";
import { isOwn, memoryOf, recordOf, withMark } from "../state/index.js";
import { identical, type Properties } from "../values/index.js";
import type { ChangeRequest, Prior } from "./assessment.js";
import type { Naming } from "./autoname.js";
import { type Checked, check } from "./check.js";
import { type Difference, diff } from "./diff.js";
import { objectKey } from "./id.js";
import { loadPrior } from "./prior.js";
import type { Reporter } from "./reporter.js";
import { type Resource, resourceIn, type Stored } from "./resource.js";
import type { Session } from "./session.js";

interface HeadStart {
  readonly saved: Stored;
  readonly prior: Promise<Prior>;
  /** The Diff of unchanged inputs, and what it had to tell the user. */
  readonly unchanged?: {
    readonly difference: Promise<Difference>;
    readonly messages: readonly Parameters<Reporter["report"]>[];
  };
}

/** How many head starts are kept. Sometimes no Diff follows, as when a resource moves to another provider. */
const KEPT = 64;

const headStartsIn = memoize((_: Session) => new Map<string, HeadStart>());

/** Keeps a rejection from counting as unhandled. The Diff that takes the work reports it. */
function unattended<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}

/** Whether the release in use wrote the outputs, for this type, so that neither a move nor a read is due. */
function isSettled({ target }: Resource, outputs: Properties): boolean {
  try {
    return isOwn(target, recordOf(outputs)) && !memoryOf(outputs).isUnfinished;
  } catch {
    // Diff reports a record that is damaged or too new.
    return false;
  }
}

function diffAhead(resource: Resource, saved: Stored, prior: Promise<Prior>): HeadStart["unchanged"] {
  const messages: Parameters<Reporter["report"]>[] = [];
  const reporter: Reporter = { report: (...message) => void messages.push(message) };
  const quiet = resourceIn({ ...resource.session, reporter }, resource.urn, resource);
  const request = { saved, news: saved.inputs, ignoreChanges: [] };
  return { difference: unattended(diff(quiet, request, prior)), messages };
}

/**
 * Runs `check`, and upgrades the stored state meanwhile. If the inputs are valid and unchanged, it starts the plan too.
 */
export async function checkAhead(
  resource: Resource,
  news: Properties,
  naming: Omit<Naming, "logicalName">,
): Promise<Checked> {
  const starts = headStartsIn(resource.session);
  starts.delete(resource.urn);
  const checking = check(resource, news, naming);
  if (!isSettled(resource, naming.oldOutputs)) {
    const checked = await checking;
    const exists = naming.olds.size > 0 || naming.oldOutputs.size > 0;
    return exists ? { ...checked, inputs: withMark(resource.target, checked.inputs) } : checked;
  }

  // Only state without a record needs the ID, which Check is not given.
  const saved = { id: "", outputs: naming.oldOutputs, inputs: naming.olds };
  const prior = unattended(loadPrior(resource, saved));
  const checked = await checking;
  if (checked.failures.length > 0) return checked;
  const unchanged = identical(checked.inputs, saved.inputs) ? diffAhead(resource, saved, prior) : undefined;
  const [oldest = ""] = starts.keys();
  if (starts.size >= KEPT) starts.delete(oldest);
  starts.set(resource.urn, { saved, prior, unchanged });
  return checked;
}

/** Runs `diff`, and notes its answer for the Update, Create or Delete that follows. */
export async function diffAfterCheck(resource: Resource, request: ChangeRequest): Promise<Difference> {
  const { session, urn } = resource;
  const { saved, news } = request;
  session.unwritten.delete(urn);
  const difference = await diffFromHeadStart(resource, request).finally(() => session.refreshed.delete(urn));
  const { assessment, changes, detail } = difference;
  if (!assessment) return difference;
  const { decision, change } = assessment;
  if (changes === "some" && !detail) session.unwritten.set(urn, { outputs: saved.outputs, news, assessment });
  if (decision.outcome === "replace" && !decision.stop) session.replaced.add(urn);
  else if (change) session.survivors.note(urn, objectKey(change.plan.prior.state), saved.outputs);
  return difference;
}

async function diffFromHeadStart(resource: Resource, request: ChangeRequest): Promise<Difference> {
  const { session, urn } = resource;
  const { saved, news, ignoreChanges } = request;
  const start = headStartsIn(session).get(urn);
  headStartsIn(session).delete(urn);
  if (!start || session.refreshed.has(urn) || !identical(start.saved.outputs, saved.outputs))
    return diff(resource, request);

  const { prior, unchanged } = start;
  if (!unchanged || ignoreChanges.length > 0 || !identical(start.saved.inputs, news))
    return diff(resource, request, prior);
  try {
    return await unchanged.difference;
  } finally {
    for (const message of unchanged.messages) session.reporter.report(...message);
  }
}

/** Drops the head starts, because the provider's configuration has changed. */
export function dropHeadStarts(session: Session): void {
  headStartsIn(session).clear();
}
