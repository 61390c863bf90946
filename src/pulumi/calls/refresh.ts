import { TfmuxError } from "../../base/index.js";
import { PathSet, type Value } from "../../cty/index.js";
import { leanConfig, readInstance, sameAt, timedInstance, withTimeoutsOf } from "../../lifecycle/index.js";
import { type Properties, toProperties } from "../values/index.js";
import { planUpdate, secretsAfter } from "./change.js";
import { upstreamId } from "./id.js";
import { decodeInputs, type Inputs } from "./inputs.js";
import { loadPrior, outputsOf, type Prior, type Resource, type Stored, usesTimeout } from "./resource.js";

/** The resource as it is now; `undefined` if it is gone. */
export async function refresh(
  resource: Resource,
  held: Stored,
  timeout: number,
): Promise<Stored | undefined> {
  const { session, urn, mapping } = resource;
  const inputs = decodeInputs(mapping, held.inputs);
  const prior = await loadPrior(resource, held);
  const before = prior.instance;
  const timed = usesTimeout(resource, "read", timeout);
  const operation = resource.operation({ paths: prior.secrets, texts: inputs.texts });
  const read = await readInstance(
    operation,
    timed ? timedInstance(mapping.block, before, "read", timeout) : before,
  );
  if (read.state === null) return undefined;

  const refusal = prior.crossed ? await refusalOf(resource, prior, inputs, held) : undefined;
  session.refreshed.set(urn, refusal ? "held" : "read");
  if (refusal) {
    // Saving would hide the upgrade from the next plan, and could rule out going back to the old release.
    session.reporter.report(
      "warning",
      urn,
      `Its state is left as the old release wrote it.\n${refusal.message}`,
    );
    return held;
  }

  const state = timed ? withTimeoutsOf(before.state, read.state) : read.state;
  const secrets = secretsAfter(resource, prior, inputs, state);
  const follows = held.id === upstreamId(before.state, PathSet.none);
  return {
    id: (follows && upstreamId(state, secrets)) || held.id,
    outputs: outputsOf(resource, { ...read, state }, secrets, prior.stored.tainted),
    inputs: driftedInputs(resource, held.inputs, before.state, state, secrets),
  };
}

/** The refusal that the stored inputs would meet under this release. Inputs that it cannot plan meet none. */
async function refusalOf(
  resource: Resource,
  prior: Prior,
  inputs: Inputs,
  held: Stored,
): Promise<TfmuxError | undefined> {
  try {
    return (await planUpdate(resource, prior, inputs, { held, ignoreChanges: [] })).refusal;
  } catch (error) {
    if (error instanceof TfmuxError) return undefined;
    throw error;
  }
}

/** The stored inputs, with what changed outside Pulumi, so that the engine shows that change once. */
function driftedInputs(
  { mapping }: Resource,
  inputs: Properties,
  before: Value,
  after: Value,
  secrets: PathSet,
): Properties {
  const { block, shape } = mapping;
  const [was, is] = [leanConfig(block, before), leanConfig(block, after)];
  const drifted = [...shape.fields.values()].filter(
    ({ name, property, attribute }) =>
      !sameAt(block, was, is, [name]) && (inputs.has(property) || !attribute?.computed),
  );
  if (drifted.length === 0) return inputs;
  const [lean, full] = [is, after].map((value) => toProperties(shape, value, secrets, { exact: true }));
  const result = new Map(inputs);
  for (const { property } of drifted) {
    const value = lean?.get(property) ?? (inputs.has(property) ? full?.get(property) : undefined);
    if (value === undefined) result.delete(property);
    else result.set(property, value);
  }
  return result;
}
