/**
 * The note of an upgrade's changes that have not shown in a Diff yet. It is stored in a resource's outputs, so that
 * the gate still stops these changes when the resource is no longer pending.
 */
import { isIgnored } from "../../pulumi/calls/index.js";
import { parsePropertyPath } from "../../pulumi/values/index.js";
import { KEYS, notesIn, withNotes } from "./notes.js";

export interface Masked {
  /** The release that the upgrade started from. */
  readonly from: string | undefined;
  /** The paths that `ignoreChanges` hides, or whose update was allowed and failed. */
  readonly paths: readonly string[];
  /** The paths that will change once the resource has been refreshed. */
  readonly unread?: readonly string[] | undefined;
}

export function maskedIn(outputs: Uint8Array | undefined): Masked | undefined {
  const text = notesIn(outputs)[KEYS.masked];
  return text === undefined ? undefined : JSON.parse(text);
}

export const withMasked = (outputs: Uint8Array, masked: Masked | undefined): Uint8Array =>
  masked?.paths.length || masked?.unread?.length
    ? withNotes(outputs, { [KEYS.masked]: JSON.stringify(masked) })
    : outputs;

export const withPaths = (masked: Masked, more: readonly string[]): Masked => ({
  ...masked,
  paths: [...new Set([...masked.paths, ...more])],
});

/** The note after an update that succeeded, which has dealt with every path that is not ignored. */
export const afterUpdate = (masked: Masked, ignoreChanges: readonly string[]): Masked => ({
  ...masked,
  paths: masked.paths.filter((path) =>
    isIgnored(ignoreChanges.map(parsePropertyPath), parsePropertyPath(path)),
  ),
});

export const afterRefresh = ({ unread = [], ...masked }: Masked): Masked => withPaths(masked, unread);
