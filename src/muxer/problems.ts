import { TfmuxError } from "../base/index.js";

/** A position in the manifest, as the keys that lead to it. */
export type ManifestPath = readonly (string | number)[];

/** Gives the `file:line:column` of a key, or of its nearest parent if the manifest does not have it. */
export type Locate = (at: ManifestPath) => string;

/** Something wrong with the manifest. */
export interface Problem {
  readonly at: ManifestPath;
  readonly message: string;
}

const MOST_SHOWN = 20;

/** Throws one error that lists the problems, each with its position, so that one edit can fix them all. */
export function refuse(problems: readonly Problem[], locate?: Locate): void {
  if (problems.length === 0) return;
  const lines = problems
    .slice(0, MOST_SHOWN)
    .map(({ at, message }) => (locate ? `${locate(at)}: ${message}` : message));
  if (problems.length > MOST_SHOWN) lines.push(`And ${problems.length - MOST_SHOWN} more.`);
  throw new TfmuxError("manifest", lines.join("\n"));
}

/** `"a"`, `"a" and "b"`, or `"a", "b", "c" and 4 more`. */
export function quoteAll(names: Iterable<string>, most = 5): string {
  const quoted = [...names].map((name) => JSON.stringify(name));
  const parts = quoted.length > most ? [...quoted.slice(0, most), `${quoted.length - most} more`] : quoted;
  return parts.length < 2 ? parts.join("") : `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}`;
}
