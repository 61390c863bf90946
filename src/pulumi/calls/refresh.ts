import { PathSet, type Value } from "../../cty/index.js";
import { describeUpgrade } from "../../gate/index.js";
import { leanConfig, readInstance, sameAt, timedInstance, withTimeoutsOf } from "../../lifecycle/index.js";
import { isPending, withoutMark } from "../state/index.js";
import { type Properties, toProperties } from "../values/index.js";
import { followsId, shownId } from "./id.js";
import { decodeInputs } from "./inputs.js";
import { outputsOf } from "./outputs.js";
import { earlierRelease, loadPrior, secretsAfter } from "./prior.js";
import { type Resource, type Stored, usesTimeout } from "./resource.js";

/** The resource as it is now; `undefined` if it is gone. */
export async function refresh(
  resource: Resource,
  saved: Stored,
  timeout: number,
): Promise<Stored | undefined> {
  const { session, urn, mapping, target } = resource;
  if (isPending(target, saved)) {
    // What a read changes could not be told from drift afterwards, and an object that it misses would be forgotten.
    const upgrade = describeUpgrade(earlierRelease(resource, saved), target.owner.release);
    const message = `Not refreshed: its upgrade ${upgrade} is pending. Run \`pulumi up\` first.`;
    session.reporter.report("warning", urn, message);
    session.refreshed.set(urn, "skipped");
    return saved;
  }
  const inputs = decodeInputs(mapping, saved.inputs);
  const prior = await loadPrior(resource, saved);
  const before = prior.instance;
  const timed = usesTimeout(resource, "read", timeout);
  const operation = resource.operation({ paths: prior.secrets, texts: inputs.texts });
  const read = await readInstance(
    operation,
    timed ? timedInstance(mapping.block, before, "read", timeout) : before,
  );
  if (read.state === null) return undefined;

  session.refreshed.set(urn, "read");

  const state = timed ? withTimeoutsOf(before.state, read.state) : read.state;
  // The program has no part in a read, so what it made secret, as with `additionalSecretOutputs`, stays so if it changes.
  const secrets = PathSet.of(prior.secrets, secretsAfter(resource, prior, inputs, state));
  const carried = { ...prior, memory: { ...prior.memory, idTrails: false } };
  const outputs = outputsOf(resource, { ...read, state }, secrets, carried, prior.stored.tainted);
  return {
    id: (followsId(resource, saved) && shownId(resource, outputs)) || saved.id,
    outputs,
    inputs: driftedInputs(resource, withoutMark(saved.inputs), before.state, state, secrets),
  };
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
