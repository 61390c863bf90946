import { TfmuxError } from "../../base/index.js";
import { applyPlan, planDelete, readInstance, timedInstance } from "../../lifecycle/index.js";
import { isPending } from "../state/index.js";
import { assessMissing, stopMessage } from "./assess.js";
import { objectKey } from "./id.js";
import { decodeInputs } from "./inputs.js";
import { loadPrior } from "./prior.js";
import { type Resource, type Stored, usesTimeout } from "./resource.js";

/** Deletes an object, from upgraded state. If that fails, the engine keeps what it had. */
export async function remove(resource: Resource, saved: Stored, timeout: number): Promise<void> {
  const { session, urn, target, mapping } = resource;
  session.replaced.delete(urn);
  const { texts } = decodeInputs(mapping, saved.inputs);
  const keep = (): void => {
    const message =
      "By its ID, its replacement may be the very same object, so it is not deleted. If the two differ, delete the old one by hand.";
    session.reporter.report("warning", urn, message);
  };
  // The stored ID is compared before the state is upgraded, since the serving release may refuse that state.
  if (session.survivors.successor(urn, saved.id, saved.outputs) === "same") return keep();
  const { instance, secrets, stored } = await loadPrior(resource, saved);
  const successor = session.survivors.successor(urn, objectKey(instance.state), saved.outputs);
  if (successor === "same") return keep();

  const operation = resource.operation({ paths: secrets, texts });
  // Providers report success for deleting what they cannot find, and the object would be forgotten.
  const found = isPending(target, saved) ? await readInstance(operation, instance) : instance;
  // An interrupted replacement can leave two entries for one object, and one of them deletes it.
  const key = `${urn} ${objectKey(instance.state)}`;
  if (found.state !== null) session.deleted.add(key);
  else if (!stored.tainted && !successor && !session.deleted.has(key)) {
    const { decision, verdict } = await assessMissing(resource, saved);
    if (decision.stop) throw new TfmuxError("upgrade", stopMessage(urn, verdict()));
  }
  const current = found.state === null ? instance : found;
  const timed = usesTimeout(resource, "delete", timeout);
  const prior = timed ? timedInstance(mapping.block, current, "delete", timeout) : current;
  await applyPlan(operation, await planDelete(operation, prior));
}
