import { messageOf, TfmuxError } from "../../base/index.js";
import { type PathSet, secretTexts, type Value } from "../../cty/index.js";
import { acceptsTimeout, type Operation, type Secrecy, type TimedStep } from "../../lifecycle/index.js";
import { impliedType } from "../../schema/index.js";
import type { Instance } from "../../shim/index.js";
import { isSameRelease, type StoredState, storeState, upgradeState } from "../../upgrade/index.js";
import type { ServedResource } from "../package/index.js";
import { REFRESH_MARK, readState, recordOf, writeState } from "../state/index.js";
import { type Properties, toProperties } from "../values/index.js";
import type { Session } from "./session.js";
import { createOperation, warnOfLoss } from "./speaker.js";

/** The resource that one call is about. */
export interface Resource extends Pick<ServedResource, "target" | "mapping"> {
  readonly session: Session;
  readonly urn: string;
  operation(secrecy: Secrecy): Operation;
}

/** What the engine has stored of a resource. */
export interface Stored {
  readonly id: string;
  readonly outputs: Properties;
  readonly inputs: Properties;
}

/** Stored state, brought up to the provider's current schema. */
export interface Prior {
  readonly stored: StoredState;
  readonly instance: Instance;
  readonly secrets: PathSet;
  /** Whether another release, type or bridge wrote it. */
  readonly crossed: boolean;
  /** Whether it was read with no rebuilding and no coercion. */
  readonly exact: boolean;
}

/** A failure after which there is an object, whose state the engine has to save. */
export class PartialFailure extends TfmuxError {
  readonly id: string;
  readonly outputs: Properties;

  constructor(message: string, id: string, outputs: Properties) {
    super("provider", message);
    this.id = id;
    this.outputs = outputs;
  }
}

/** The parts of `urn:pulumi:stack::project::parent$type::name`. */
export function parseUrn(urn: string): { token: string; name: string } {
  const [, , types = "", ...name] = urn.split("::");
  return { token: types.slice(types.lastIndexOf("$") + 1), name: name.join("::") };
}

/** Finds a resource's type. One that is no longer served is routed by its history, or by its record. */
export async function findResource(session: Session, urn: string, outputs?: Properties): Promise<Resource> {
  const { pkg } = session;
  const { token } = parseUrn(urn);
  let served = pkg.resource(token);
  if (!served && outputs) {
    const record = recordOf(outputs);
    served = await pkg.retiredResource(token, record?.release && { ...record.release, type: record.type });
  }
  if (!served) {
    throw new TfmuxError(
      "not-found",
      `Package ${pkg.name} does not serve ${token}. \`tfmux routes\` lists what it does; ` +
        "after changing the manifest, run `pulumi package add` again.",
    );
  }
  return resourceIn(session, urn, served);
}

/** One resource of a type, which speaks to the user through `session`. */
export function resourceIn(
  session: Session,
  urn: string,
  { target, mapping }: Pick<Resource, "target" | "mapping">,
): Resource {
  const subject = { target, shape: mapping.shape, urn };
  return {
    target,
    mapping,
    session,
    urn,
    operation: (secrecy) => createOperation(session, subject, secrecy),
  };
}

/** Reads stored state and passes it through the provider's upgrader. */
export async function loadPrior(resource: Resource, held: Stored): Promise<Prior> {
  const { target, mapping } = resource;
  const { stored, warnings } = readState(resource, held);
  const { instance, secrets, diagnostics, outcome } = await upgradeState(target, stored);
  const texts = secretTexts(impliedType(mapping.block), instance.state, secrets);
  const { warn } = resource.operation({ paths: secrets, texts });
  for (const warning of [...warnings, ...diagnostics]) warn(warning);
  const crossed = !isSameRelease(target, stored) || stored.type !== target.upstream;
  return { stored, instance, secrets, crossed, exact: stored.exact && outcome !== "coerced" };
}

/** The outputs that programs see. */
export function viewOf(resource: Resource, state: Value, secrets: PathSet): Properties {
  const onLoss = warnOfLoss(resource.operation({ paths: secrets, texts: new Set() }));
  return toProperties(resource.mapping.shape, state, secrets, { onLoss });
}

/** The outputs to store: the view, and the record that is the truth. */
export function outputsOf(
  resource: Resource,
  instance: Instance,
  secrets: PathSet,
  tainted = false,
): Properties {
  const view = viewOf(resource, instance.state, secrets);
  let outputs = view;
  try {
    outputs = writeState(resource, { ...storeState(resource.target, instance, secrets), tainted }, view);
  } catch (error) {
    // Failing here would lose an object that exists. Its state can be rebuilt from the view.
    const message = `The exact state cannot be recorded, so only the outputs are saved: ${messageOf(error)}`;
    resource.session.reporter.report("warning", resource.urn, message);
  }
  return resource.target.options.refreshBeforeUpdate ? new Map(outputs).set(REFRESH_MARK, true) : outputs;
}

/** Whether a custom timeout is set and can be passed on. The user is told if it cannot. */
export function usesTimeout(resource: Resource, step: TimedStep, seconds: number): boolean {
  if (!(seconds > 0)) return false;
  if (acceptsTimeout(resource.mapping.block, step)) return true;
  const message = `customTimeouts.${step} has no effect: ${resource.target.upstream} has no such timeout.`;
  resource.session.reporter.report("warning", resource.urn, message);
  return false;
}
