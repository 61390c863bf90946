import { randomBytes } from "node:crypto";
import type { Value } from "../../cty/index.js";
import { applyPlan, failure, planChange, withTimeout, withTimeoutsOf } from "../../lifecycle/index.js";
import { ABSENT } from "../../shim/index.js";
import type { Properties } from "../values/index.js";
import { refuseUnstorable } from "./fit.js";
import { newId, objectKey } from "./id.js";
import { decodeInputs, UNREAD } from "./inputs.js";
import { outputsOfFailure } from "./omitted.js";
import { NOTHING_CARRIED, outputsOf, viewOf } from "./outputs.js";
import { PartialFailure, type Resource, usesTimeout } from "./resource.js";
import { secretsIn } from "./secrecy.js";

export interface CreateRequest {
  readonly news: Properties;
  readonly preview: boolean;
  /** In seconds; 0 for none. */
  readonly timeout: number;
}

/**
 * Plans an object and, outside a preview, creates it. If that fails part-way, it is saved and marked for replacement.
 */
export async function create(
  resource: Resource,
  { news, preview, timeout }: CreateRequest,
): Promise<{ id: string; outputs: Properties }> {
  const { session, urn } = resource;
  const { block } = resource.mapping;
  const inputs = decodeInputs(resource.mapping, new Map(news).set(UNREAD, []));
  const operation = resource.operation(inputs);
  if (inputs.errors.length > 0) throw failure(operation, "create", inputs.errors, "invalid-value");
  const timed = usesTimeout(resource, "create", timeout);
  const config = timed ? withTimeout(block, inputs.config, "create", timeout) : inputs.config;
  const plan = await planChange(operation, ABSENT, config);
  refuseUnstorable(block, plan.planned.state);

  const { instance, error } = preview
    ? { instance: plan.planned, error: undefined }
    : await applyPlan(operation, plan);
  const state = timed ? withTimeoutsOf(inputs.config, instance.state) : instance.state;
  const secrets = secretsIn(session, block, state, inputs);
  if (preview) return { id: "", outputs: viewOf(resource, state, secrets).view };

  const id = newId(resource, state, secrets);
  const created = session.replaced.delete(urn) ? undefined : randomBytes(6).toString("base64url");
  const carried = { ...NOTHING_CARRIED, memory: { ...NOTHING_CARRIED.memory, created } };
  const outputsFor = (saved: Value): Properties =>
    outputsOf(resource, { ...instance, state: saved }, secrets, carried, error !== undefined);
  // An object whose creation failed is only ever deleted, so what is left out of its state is not needed again.
  const outputs = error ? outputsOfFailure(block, state, outputsFor) : outputsFor(state);
  session.survivors.note(urn, objectKey(state), outputs);
  if (!error) return { id, outputs };
  const advice =
    "The object exists and is saved in state: the next `up` replaces it, and `destroy` removes it.";
  throw new PartialFailure(`${error.message}\n${advice}`, id, outputs);
}
