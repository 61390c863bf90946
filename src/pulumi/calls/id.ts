import { randomBytes } from "node:crypto";
import { attributeOf, isNumber, numberText, type PathSet, type Value } from "../../cty/index.js";
import type { Resource } from "./resource.js";

/** The provider's `id` as text, if it has one that may be shown. */
export function upstreamId(state: Value, secrets: PathSet): string | undefined {
  const id = attributeOf(state, "id");
  if (secrets.touches(["id"])) return undefined;
  return isNumber(id) ? numberText(id) : typeof id === "string" && id !== "" ? id : undefined;
}

/**
 * The ID of a new resource. Pulumi needs one, and stores it in the clear, so where the provider's is missing or
 * secret it is opaque. Providers never see it: they get their own `id` back from the record.
 */
export function newId({ session, urn }: Resource, state: Value, secrets: PathSet): string {
  if (secrets.touches(["id"]) && attributeOf(state, "id") !== null) {
    const message =
      "The provider's id holds a secret value, and Pulumi stores IDs in the clear, so this resource's ID is " +
      "opaque. Refer to it through another output.";
    session.reporter.report("warning", urn, message);
  }
  return upstreamId(state, secrets) ?? `tfmux-${randomBytes(8).toString("hex")}`;
}
