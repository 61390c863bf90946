import { TfmuxError } from "../../base/index.js";
import type { Path, PathSet, Value } from "../../cty/index.js";
import {
  describeProvider,
  type Operation,
  type Plan,
  planAfterUpgrade,
  planChange,
  secretPaths,
  sensitiveTexts,
  stillSecret,
  unaskedReplacement,
} from "../../lifecycle/index.js";
import { type Properties, parsePropertyPath, terraformPath } from "../values/index.js";
import { decodeInputs, type Inputs } from "./inputs.js";
import type { Prior, Resource, Stored } from "./resource.js";

/** A stored resource and what the program now says of it. */
export interface ChangeRequest {
  readonly held: Stored;
  readonly news: Properties;
  readonly ignoreChanges: readonly string[];
}

export interface PlannedChange {
  readonly operation: Operation;
  readonly plan: Plan;
  readonly ignored: readonly Path[];
  /** Set if the plan is a replacement that only an upgrade causes. */
  readonly refusal?: TfmuxError;
}

/** Where a later state of an object is secret. What was secret stays so for as long as it does not change. */
export function secretsAfter({ mapping }: Resource, prior: Prior, inputs: Inputs, state: Value): PathSet {
  const kept = stillSecret(mapping.block, prior.instance.state, state, prior.secrets);
  const texts = sensitiveTexts(mapping.block, [prior.instance.state], inputs.texts);
  return secretPaths(mapping.block, [state], { paths: [...inputs.paths, ...kept], texts });
}

/** The plan that Diff shows and Update carries out. No plan survives from one to the other, so both make it. */
export async function planUpdate(
  resource: Resource,
  prior: Prior,
  inputs: Inputs,
  { held, ignoreChanges }: Omit<ChangeRequest, "news">,
): Promise<PlannedChange> {
  const { mapping, target } = resource;
  const operation = resource.operation({ paths: [...inputs.paths, ...prior.secrets], texts: inputs.texts });
  const ignored = ignoreChanges.flatMap((text) => {
    const path = terraformPath(mapping.shape, parsePropertyPath(text));
    return path ? [path] : [];
  });
  if (!prior.crossed) {
    return { operation, ignored, plan: await planChange(operation, prior.instance, inputs.config, ignored) };
  }
  const oldConfig = decodeInputs(mapping, held.inputs).config;
  const change = { prior: prior.instance, config: inputs.config, ignored, oldConfig };
  const plan = await planAfterUpgrade(operation, change);
  if (!plan) {
    throw new TfmuxError(
      "not-found",
      `${describeProvider(target)} reports that this ${target.upstream} no longer exists. Nothing was changed. ` +
        "Run `pulumi up --refresh` to create it again.",
    );
  }
  return {
    operation,
    ignored,
    plan,
    refusal: unaskedReplacement(operation, plan, change, prior.stored.release),
  };
}
