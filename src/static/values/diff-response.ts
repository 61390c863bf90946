/** Reading and writing a plugin's answer to Diff. */
import { CHANGES } from "../../pulumi/responses.js";
import { type DiffResponse, ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { isInternal } from "./inputs.js";

/** The property paths whose change forces a replacement. */
export function forcingIn({ changes, detailedDiff, replaces }: DiffResponse): string[] {
  if (changes === CHANGES.none && replaces.length === 0) return [];
  // The kinds ADD_REPLACE, DELETE_REPLACE and UPDATE_REPLACE have the odd numbers.
  const forced = detailedDiff
    .filter(({ key, value }) => !isInternal(key) && (value?.kind ?? 0) % 2 === 1)
    .map(({ key }) => key);
  const isExplained = (name: string): boolean =>
    forced.some((key) => key === name || key.startsWith(`${name}.`) || key.startsWith(`${name}[`));
  return [...forced, ...replaces.filter((name) => !isExplained(name))];
}

/** The property paths that change. The list is empty if the plugin reports a change without naming any. */
export function changedIn(diff: DiffResponse): string[] {
  if (diff.changes === CHANGES.none) return forcingIn(diff);
  const detail = diff.detailedDiff.map(({ key }) => key).filter((key) => !isInternal(key));
  return [...new Set([...(detail.length > 0 ? detail : diff.diffs), ...forcingIn(diff)])];
}

/** The answer to Diff when only the state is to be updated: a change with a detailed diff that is empty. */
export const STATE_ONLY = rpc.diff.responseSerialize({ changes: CHANGES.some, hasDetailedDiff: true });

export const isStateOnly = (answer: Uint8Array): boolean => Buffer.compare(answer, STATE_ONLY) === 0;
