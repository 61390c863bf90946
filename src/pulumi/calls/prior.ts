import { lazy } from "../../base/index.js";
import { PathSet, type Value } from "../../cty/index.js";
import { policyOf } from "../../gate/index.js";
import { impliedType } from "../../schema/index.js";
import { secretTexts } from "../../secrets/index.js";
import { upgradeState } from "../../upgrade/index.js";
import { chooseStored, inShape, isOwn, memoryOf, readState, underTodaysNames } from "../state/index.js";
import type { Prior } from "./assessment.js";
import type { Inputs } from "./inputs.js";
import { withOmitted } from "./omitted.js";
import type { Resource, Stored } from "./resource.js";
import { secretsIn } from "./secrecy.js";

/** Reads stored state and passes it through the provider's upgrader. */
export async function loadPrior(resource: Resource, saved: Stored): Promise<Prior> {
  const { target, mapping } = resource;
  const { stored: latest, warnings } = readState(resource, saved);
  const { omitted, ...memory } = memoryOf(saved.outputs);
  // After an update that failed part-way, the earlier states no longer describe the object.
  const { stored, earlier } = memory.isUnfinished
    ? { stored: latest, earlier: memory.earlier }
    : chooseStored(target, memory.earlier, latest);
  const upgraded = await upgradeState(target, stored);
  const { diagnostics, outcome } = upgraded;
  const instance = omitted
    ? await withOmitted(resource, upgraded.instance, saved.inputs, omitted)
    : upgraded.instance;
  const omittedSecrets = omitted?.map(({ name }) => [name]).filter((path) => stored.secrets.touches(path));
  const secrets = omittedSecrets ? PathSet.of(upgraded.secrets, omittedSecrets) : upgraded.secrets;
  const texts = secretTexts(impliedType(mapping.block), instance.state, secrets);
  const { warn } = resource.operation({ paths: secrets, texts });
  for (const warning of [...warnings, ...diagnostics]) warn(warning);
  return {
    stored,
    instance,
    secrets,
    exact: stored === latest && stored.exact && !omitted && outcome !== "coerced",
    memory: {
      ...memory,
      earlier: isOwn(target, stored) || memory.isUnfinished ? earlier : [...earlier, stored],
      holds: policyOf(target).upgradeOutputs ? [] : memory.holds,
    },
    shown: lazy(() => inShape(mapping.shape, underTodaysNames(resource, saved.outputs))),
  };
}

/** Where a later state of an object is secret. What was secret stays so for as long as it does not change. */
export function secretsAfter(
  { mapping, session }: Resource,
  prior: Prior,
  inputs: Inputs,
  state: Value,
): PathSet {
  return secretsIn(session, mapping.block, state, inputs, {
    state: prior.instance.state,
    secrets: prior.secrets,
  });
}
