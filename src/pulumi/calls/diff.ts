import { withSetsInOrder } from "../../cty/index.js";
import { secretPaths } from "../../lifecycle/index.js";
import { impliedType } from "../../schema/index.js";
import { type DiffKind, describeSupplied, detailedDiff } from "../diff/index.js";
import { assess } from "./assess.js";
import type { Assessment, ChangeRequest, Prior } from "./assessment.js";
import { hasGeneratedName } from "./autoname.js";
import { decodeInputs } from "./inputs.js";
import { announce } from "./notices.js";
import type { Resource } from "./resource.js";

export interface Difference {
  /** With `some` and no detail, nothing remote changes. `unknown` leaves the comparison to the engine. */
  readonly changes: "unknown" | "none" | "some";
  readonly detail?: ReadonlyMap<string, DiffKind>;
  /** The paths of `detail` that the engine has no new value for, since the provider supplies it. */
  readonly supplied?: ReadonlySet<string>;
  /**
   * Whether a replacement deletes first. It is set for an update too, since `replaceOnChanges` can make that a
   * replacement.
   */
  readonly deleteFirst?: boolean;
  /** Absent for the Diff that follows a refresh. */
  readonly assessment?: Assessment;
}

/** What an update would do. `loading` is the upgrade of the request's stored state, if that has begun. */
export async function diff(
  resource: Resource,
  request: ChangeRequest,
  loading?: Promise<Prior>,
): Promise<Difference> {
  const { session, urn, mapping, target } = resource;
  const refreshed = session.refreshed.get(urn);
  if (refreshed === "skipped") return { changes: "none" };
  if (refreshed === "earlier") return { changes: "unknown" };
  const inputs = decodeInputs(mapping, request.news);
  // After a refresh these are the stored inputs, which a new release may no longer accept.
  if (refreshed && inputs.errors.length > 0) return { changes: "unknown" };

  const assessment = await assess(resource, request, inputs, loading);
  const { decision, change } = assessment;
  const generated = hasGeneratedName(mapping.autoname, request.news);
  const deleteFirst =
    (target.options.replace ?? (generated ? "createFirst" : "deleteFirst")) === "deleteFirst";
  if (!refreshed) {
    // An error from Diff would end the preview at the first stop. So the stop is left to Update, which applies nothing.
    if (decision.stop) return { changes: "some", assessment };
    announce(resource, request.saved, assessment);
  }
  const told = refreshed ? {} : { assessment };
  if (!change) {
    const message =
      decision.cause === "upgrade"
        ? "The new release cannot find it, so it is replaced."
        : "Its creation failed part-way, so it is replaced, as in Terraform.";
    session.reporter.report("warning", urn, message);
    return { changes: "some", detail: new Map([["id", "update-replace"]]), deleteFirst, ...told };
  }

  const { plan, operation } = change;
  if (plan.action === "none")
    return { changes: refreshed || decision.outcome === "same" ? "none" : "some", deleteFirst, ...told };
  const versions = {
    prior: withSetsInOrder(impliedType(mapping.block), plan.prior.state),
    config: plan.config,
    planned: plan.planned.state,
  };
  const secrets = secretPaths(mapping.block, Object.values(versions), operation.secrecy);
  const { detail, supplied } = detailedDiff({ ...versions, mapping, replace: plan.replace, secrets });
  // After a refresh the engine shows the new outputs, so no value has to be reported separately.
  if (refreshed || supplied.size === 0) return { changes: "some", detail, deleteFirst, ...told };
  session.reporter.report(
    "info",
    urn,
    describeSupplied(mapping.block, versions, secrets, [...supplied.values()].flat()),
  );
  return { changes: "some", detail, supplied: new Set(supplied.keys()), deleteFirst, ...told };
}
