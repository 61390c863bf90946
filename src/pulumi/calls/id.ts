import { randomBytes } from "node:crypto";
import { attributeOf, isNumber, numberText, PathSet, type Value } from "../../cty/index.js";
import { memoryOf } from "../state/index.js";
import type { Properties } from "../values/index.js";
import type { Resource, Stored } from "./resource.js";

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

/** The provider's `id` as outputs show it, unless it is secret. */
export function shownId({ mapping }: Resource, outputs: Properties): string | undefined {
  const id = outputs.get(mapping.shape.fields.get("id")?.property ?? "");
  return (typeof id === "string" && id !== "") || typeof id === "number" ? String(id) : undefined;
}

/** Whether Pulumi's ID is the provider's, and so changes with it. One that an upgrade changed is held like any output. */
export function followsId(resource: Resource, { id, outputs }: Stored): boolean {
  return memoryOf(outputs).idTrails === true || id === shownId(resource, outputs);
}

export const ID_CHANGED =
  "The update changed the provider's ID, and Pulumi takes a new ID only from a refresh. Run `pulumi up` again: it " +
  "refreshes this resource first, and then updates the resources that use its ID.";

/** Whether the engine should refresh a resource before it next plans it: by the manifest, or to take a changed ID. */
export function needsRefresh({ target }: Resource, outputs: Properties): boolean {
  return target.options.refreshBeforeUpdate === true || memoryOf(outputs).idTrails === true;
}

/** A key that identifies an object: its ID, or its whole state if it has none. */
export function objectKey(state: Value): string {
  const text = (_: string, value: unknown): unknown => (value instanceof Map ? [...value] : value);
  return upstreamId(state, PathSet.none) ?? JSON.stringify(state, text);
}
