import { applyPlan, planDelete, timedInstance } from "../../lifecycle/index.js";
import { decodeInputs } from "./inputs.js";
import { loadPrior, type Resource, type Stored, usesTimeout } from "./resource.js";

/** Deletes an object, from upgraded state. If that fails, the engine keeps what it had. */
export async function remove(resource: Resource, held: Stored, timeout: number): Promise<void> {
  const { texts } = decodeInputs(resource.mapping, held.inputs);
  const { instance, secrets } = await loadPrior(resource, held);
  const operation = resource.operation({ paths: secrets, texts });
  const timed = usesTimeout(resource, "delete", timeout);
  const prior = timed ? timedInstance(resource.mapping.block, instance, "delete", timeout) : instance;
  await applyPlan(operation, await planDelete(operation, prior));
}
