/** Reading and writing a plugin's answer to Diff. */
import { type DiffResponse, ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { isInternal } from "./inputs.js";

export const CHANGES = { unknown: 0, none: 1, some: 2 } as const;

/** The property paths that force a replacement. */
export function forcingIn({ changes, detailedDiff, replaces }: DiffResponse): string[] {
  if (changes === CHANGES.none && replaces.length === 0) return [];
  // The kinds that replace are the odd ones.
  const forced = detailedDiff
    .filter(({ key, value }) => !isInternal(key) && (value?.kind ?? 0) % 2 === 1)
    .map(({ key }) => key);
  const isExplained = (name: string): boolean =>
    forced.some((key) => key === name || key.startsWith(`${name}.`) || key.startsWith(`${name}[`));
  return [...forced, ...replaces.filter((name) => !isExplained(name))];
}

/** The property paths that change. None, if the plugin names none. */
export function changedIn(diff: DiffResponse): string[] {
  if (diff.changes === CHANGES.none) return forcingIn(diff);
  const detail = diff.detailedDiff.map(({ key }) => key).filter((key) => !isInternal(key));
  return [...new Set([...(detail.length > 0 ? detail : diff.diffs), ...forcingIn(diff)])];
}

/** The front's answer for an update of the state alone: a change whose full list of paths is empty. */
export const STATE_ONLY = rpc.diff.responseSerialize({ changes: CHANGES.some, hasDetailedDiff: true });

export const isStateOnly = (answer: Uint8Array): boolean => Buffer.compare(answer, STATE_ONLY) === 0;
