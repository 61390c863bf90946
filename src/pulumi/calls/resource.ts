import { TfmuxError } from "../../base/index.js";
import { acceptsTimeout, type Operation, type Secrecy, type TimedStep } from "../../lifecycle/index.js";
import type { ServedResource } from "../package/index.js";
import { recordOf, type Saved } from "../state/index.js";
import type { Properties } from "../values/index.js";
import { createOperation } from "./operation.js";
import type { Session } from "./session.js";

/** The resource that one call is about. */
export interface Resource extends Pick<ServedResource, "target" | "mapping" | "kept"> {
  readonly session: Session;
  readonly urn: string;
  operation(secrecy: Secrecy): Operation;
}

/** What the engine has stored of a resource. */
export type Stored = Saved;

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

/** A resource of a served type. Its messages go to `session`. */
export function resourceIn(
  session: Session,
  urn: string,
  { target, mapping, kept }: Pick<Resource, "target" | "mapping" | "kept">,
): Resource {
  const subject = { target, shape: mapping.shape, urn };
  return {
    target,
    mapping,
    kept,
    session,
    urn,
    operation: (secrecy) => createOperation(session, subject, secrecy),
  };
}

/** Whether a custom timeout is set and the provider takes it. If the provider does not, the user is warned. */
export function usesTimeout(resource: Resource, step: TimedStep, seconds: number): boolean {
  if (!(seconds > 0)) return false;
  if (acceptsTimeout(resource.mapping.block, step)) return true;
  const message = `customTimeouts.${step} has no effect: ${resource.target.upstream} has no such timeout.`;
  resource.session.reporter.report("warning", resource.urn, message);
  return false;
}
