/** What the next `up` would make of a stored resource if its program did not change. It writes nothing. */

import type { Verdict } from "../../gate/index.js";
import type { Mapping } from "../../naming/index.js";
import { type Altered, valueAtSteps } from "../state/index.js";
import { formatPropertyPath, type Properties, type Property } from "../values/index.js";
import { assess } from "./assess.js";
import { check } from "./check.js";
import { defaultedKeys } from "./defaults.js";
import { decodeInputs } from "./inputs.js";
import { type Failure, toFailures } from "./operation.js";
import type { Resource, Stored } from "./resource.js";

/** An output that the upgrade changes or drops, and what programs have been seeing there. */
export interface AlteredOutput {
  readonly property: string;
  readonly kind: Altered["kind"];
  readonly shown: Property;
}

export type Foreseen =
  | { readonly failures: readonly Failure[] }
  | { readonly verdict: Verdict; readonly altered: readonly AlteredOutput[] };

/** Check and the gate, as the engine would call them. */
export async function foresee(
  resource: Resource,
  saved: Stored,
  ignoreChanges: readonly string[],
): Promise<Foreseen> {
  const defaulted = defaultedKeys(saved.inputs);
  const said = new Map([...saved.inputs].filter(([key]) => !defaulted.includes(key)));
  const naming = { olds: saved.inputs, oldOutputs: saved.outputs, seed: new Uint8Array() };
  const { inputs: news, failures } = await check(resource, said, naming);
  if (failures.length > 0) return { failures };

  const { verdict, change } = await assess(
    resource,
    { saved, news, ignoreChanges },
    decodeInputs(resource.mapping, news),
  );
  const altered = (change?.altered ?? []).map(({ kind, hold: [steps] }) => ({
    kind,
    property: formatPropertyPath(steps),
    shown: valueAtSteps(change?.prior.shown() ?? null, steps),
  }));
  return { verdict: verdict(), altered };
}

/** What a schema alone has against stored inputs. It calls no provider. */
export function refusedInputs(mapping: Mapping, stored: Properties): string[] {
  const { errors, paths } = decodeInputs(mapping, stored);
  return toFailures(mapping.shape, paths, errors).map(({ property, reason }) =>
    property ? `${property}: ${reason}` : reason,
  );
}
