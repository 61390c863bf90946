/**
 * The engine checks and diffs one resource at a time, so every wait for a provider adds to a preview. Check is shown
 * what Diff will be, and starts Diff's work. That work is used once, and only by a Diff that asks the same question.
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

/** Now and then no Diff follows, as when a resource moves to another provider. The oldest are then dropped. */
const KEPT = 64;

const pendingIn = memoize((_: Session) => new Map<string, HeadStart>());

/** Its failure is for the Diff that takes it to report. */
function unattended<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}

/** Whether the release in use wrote the outputs, for this type, so that neither a move nor a read is due. */
function isSettled({ target }: Resource, outputs: Properties): boolean {
  try {
    return isOwn(target, recordOf(outputs)) && !memoryOf(outputs).isUnfinished;
  } catch {
    // A record that is damaged, or too new, is Diff's to report.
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

/** `check`, while stored state is upgraded. Inputs that prove valid and unchanged are then planned too. */
export async function checkAhead(
  resource: Resource,
  news: Properties,
  naming: Omit<Naming, "logicalName">,
): Promise<Checked> {
  const pending = pendingIn(resource.session);
  pending.delete(resource.urn);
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
  const [oldest = ""] = pending.keys();
  if (pending.size >= KEPT) pending.delete(oldest);
  pending.set(resource.urn, { saved, prior, unchanged });
  return checked;
}

/** `diff`, whose answer is kept for the calls that follow from it. */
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
  const start = pendingIn(session).get(urn);
  pendingIn(session).delete(urn);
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

/** Drops what was started under a configuration that no longer holds. */
export function dropHeadStarts(session: Session): void {
  pendingIn(session).clear();
}
