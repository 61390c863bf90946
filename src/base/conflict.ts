const CONFLICT = /^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*(?:\n|$(?!\n))/gms;

/** The two versions of a file that has git's conflict markers; nothing if it has none. */
export function conflictSides(text: string): [ours: string, theirs: string] | undefined {
  const [ours, theirs] = [text.replace(CONFLICT, "$1"), text.replace(CONFLICT, "$2")];
  return ours === text ? undefined : [ours, theirs];
}

/** The end of the message about a lock or history that has conflict markers. */
export const CONFLICT_ADVICE =
  "has an unresolved merge conflict. Resolve any in the manifest, and run `tfmux install`, which merges this file and keeps both sides.";
