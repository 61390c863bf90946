import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { CONFLICT_ADVICE, conflictSides, messageOf, readText, TfmuxError } from "../base/index.js";
import { parseJson, toPlain } from "../cty/index.js";
import { isVersion, newestFirst } from "./constraints.js";
import { isHash, mergeHashes } from "./hashes.js";
import type { LockEntry } from "./types.js";

/** The lock's name. It lies beside the manifest. */
export const LOCK_FILE = "tfmux.lock.json";

/** The newest format. Format 1, which has no `manifests`, is written while there are none. */
const FORMAT = 2;

/** Entries by the manifest's provider names, so that two releases of one address each stay where they are. */
export type Lock = ReadonlyMap<string, LockEntry>;

/** Where one manifest's entries are. */
export interface LockPlace {
  readonly lockFile: string;
  /** The manifest's name, unless that is the usual one, whose entries are at the top of the file. */
  readonly lockSection?: string | undefined;
}

export function lockOf(manifestFile: string): LockPlace {
  const name = basename(manifestFile);
  return {
    lockFile: join(dirname(manifestFile), LOCK_FILE),
    lockSection: /^tfmux\.\w+$/.test(name) ? undefined : name,
  };
}

const Entries = z.record(
  z.string(),
  z.object({
    address: z.string(),
    version: z.string().refine(isVersion),
    hashes: z
      .array(z.string().refine(isHash))
      .min(1)
      .transform((hashes) => mergeHashes(hashes)),
  }),
);
const LockFile = z.object({
  formatVersion: z.literal([1, FORMAT]),
  providers: Entries,
  manifests: z.record(z.string(), Entries).optional(),
});

/** By manifest; the top of the file is under the empty name. */
type Sections = Map<string, Lock>;

function parse(text: string, file: string): Sections {
  const damaged = (problem: string): TfmuxError =>
    new TfmuxError(
      "install",
      `${file} ${problem}. Repair it or restore it from version control; deleting it lets every version move.`,
    );
  if (conflictSides(text)) throw new TfmuxError("install", `${file} ${CONFLICT_ADVICE}`);
  let json: { formatVersion?: unknown } | null;
  try {
    // Unlike JSON.parse, this always says where the fault is.
    json = toPlain(parseJson(text)) as typeof json;
  } catch (error) {
    throw damaged(`has ${messageOf(error)}`);
  }
  if (typeof json?.formatVersion === "number" && json.formatVersion > FORMAT) {
    throw new TfmuxError(
      "install",
      `${file} has format ${json.formatVersion}, and this tfmux reads up to ${FORMAT}. Upgrade tfmux.`,
    );
  }
  const { data, error } = LockFile.safeParse(json);
  if (!data) {
    const [top, ...path] = error.issues[0]?.path ?? [];
    const name = path[top === "manifests" ? 1 : 0];
    throw damaged(
      name === undefined
        ? "is not a tfmux lock"
        : `needs an address, an exact version and h1: or zh: hashes for ${JSON.stringify(name)}`,
    );
  }
  const all = Object.entries({ ...data.manifests, "": data.providers });
  return new Map(all.map(([name, entries]) => [name, new Map(Object.entries(entries))]));
}

const readSections = (file: string): Sections => (existsSync(file) ? parse(readText(file), file) : new Map());

function textOf(sections: Sections): string {
  // This order keeps diffs small.
  const sorted = <T>(entries: Iterable<[string, T]>) =>
    Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
  const { "": providers = {}, ...manifests } = sorted(
    [...sections].map(([name, entries]) => [name, sorted(entries)]),
  );
  const content =
    Object.keys(manifests).length > 0
      ? { formatVersion: FORMAT, providers, manifests }
      : { formatVersion: 1, providers };
  return `${JSON.stringify(content, null, 2)}\n`;
}

async function writeSections(file: string, sections: Sections): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  await writeFileAtomic(file, textOf(sections));
}

/** The text of a lock in which one manifest has these entries, with the line ends that it has now. Nothing, if it is empty. */
export function lockText({ lockFile, lockSection = "" }: LockPlace, lock: Lock): string | undefined {
  const sections = readSections(lockFile).set(lockSection, lock);
  if ([...sections.values()].every(({ size }) => size === 0)) return undefined;
  const isCrlf = existsSync(lockFile) && readText(lockFile).includes("\r\n");
  return textOf(sections).replaceAll("\n", isCrlf ? "\r\n" : "\n");
}

/** Reads a lock. One that does not exist is empty. A manifest with no section yet starts from the top of the file. */
export function readLock({ lockFile, lockSection = "" }: LockPlace): Lock {
  const sections = readSections(lockFile);
  return sections.get(lockSection) ?? sections.get("") ?? new Map();
}

/** Whether a manifest's entries are still those of another, which may move them. */
export const isBorrowed = ({ lockFile, lockSection }: LockPlace): boolean =>
  lockSection !== undefined && !readSections(lockFile).has(lockSection);

export function writeLock({ lockFile, lockSection = "" }: LockPlace, lock: Lock): Promise<void> {
  return writeSections(lockFile, readSections(lockFile).set(lockSection, lock));
}

/**
 * Resolves a merge conflict, and says whether there was one. Of two releases under one name, the one that `fits` the
 * manifest stays, or else the newer: the gate checks a move to a newer release, while an older one could not read newer state.
 */
export async function mergeLock(
  { lockFile, lockSection = "" }: LockPlace,
  fits: (name: string, entry: LockEntry) => boolean,
): Promise<boolean> {
  const sides = existsSync(lockFile) && conflictSides(readText(lockFile));
  if (!sides) return false;
  const [merged, theirs] = sides.map((text) => parse(text, `One side of the conflict in ${lockFile}`)) as [
    Sections,
    Sections,
  ];
  for (const [section, entries] of theirs) {
    const own = new Map(merged.get(section));
    for (const [name, entry] of entries) {
      const both = [own.get(name) ?? entry, entry];
      const fitting = both.filter((one) => section === lockSection && fits(name, one));
      const candidates = fitting.length > 0 ? fitting : both;
      const [version] = newestFirst(candidates.map((one) => one.version));
      const chosen = candidates.find((one) => one.version === version) ?? entry;
      const same = both.filter((one) => one.address === chosen.address && one.version === version);
      own.set(name, { ...chosen, hashes: mergeHashes(...same.map(({ hashes }) => hashes)) });
    }
    merged.set(section, own);
  }
  await writeSections(lockFile, merged);
  return true;
}
