import { PathSet, type Value } from "../../cty/index.js";
import { describeUpgrade, isNotKnown, orNotKnown } from "../../gate/index.js";
import { leanConfig, readInstance, sameAt, timedInstance, withTimeoutsOf } from "../../lifecycle/index.js";
import { isOwn, isPending, memoryOf, recordOf, withoutMark } from "../state/index.js";
import { type Properties, toProperties } from "../values/index.js";
import { earlierRelease, refreshingTarget } from "./earlier.js";
import { followsId, shownId } from "./id.js";
import { decodeInputs } from "./inputs.js";
import { outputsOf } from "./outputs.js";
import { loadPrior, secretsAfter } from "./prior.js";
import { parseUrn, type Resource, resourceIn, type Stored, usesTimeout } from "./resource.js";
import { hasNewText } from "./secrecy.js";
import { noteSecrets } from "./session.js";

/**
 * Reads a resource, and returns `undefined` if it is gone. A pending one is read by its earlier release, and stays
 * pending. If the new release read it, its changes could not be told from drift, and an object that it does not find
 * would be forgotten.
 */
export async function refresh(
  resource: Resource,
  saved: Stored,
  timeout: number,
): Promise<Stored | undefined> {
  const { session, urn, target } = resource;
  if (!isPending(target, saved) || isOwn(target, recordOf(saved.outputs)))
    return readAnew(resource, saved, timeout);
  const earlier = await orNotKnown(() => refreshingTarget(resource, saved));
  const served =
    !isNotKnown(earlier) &&
    earlier.upstream === target.upstream &&
    session.pkg.resourceOn(parseUrn(urn).token, earlier);
  if (served) {
    const read = await readAnew(
      resourceIn(session, urn, { ...served, kept: memoryOf(saved.outputs).lacking ?? [] }),
      saved,
      timeout,
    );
    session.refreshed.set(urn, "earlier");
    return read;
  }
  // It is not read, but another resource may read one of its secrets back.
  noteSecrets(session, decodeInputs(resource.mapping, saved.inputs).texts);
  const upgrade = describeUpgrade(earlierRelease(resource, saved), target.owner.release);
  session.reporter.report(
    "warning",
    urn,
    `Not refreshed: its upgrade ${upgrade} is pending. Run \`pulumi up\` first.`,
  );
  session.refreshed.set(urn, "skipped");
  return saved;
}

async function readAnew(resource: Resource, saved: Stored, timeout: number): Promise<Stored | undefined> {
  const { session, urn, mapping } = resource;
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

  const state = timed ? withTimeoutsOf(before.state, read.state) : read.state;
  if (hasNewText(mapping.block, before.state, state)) await session.refreshes.waitForOthers();
  session.refreshed.set(urn, "read");
  // A refresh does not run the program. So whatever the program made secret, as with `additionalSecretOutputs`, stays
  // secret even if its value changes.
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
