/** The engine's dependency lock, `.terraform.lock.hcl`. */
import { join } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import {
  applySplices,
  attributeOf,
  type Block,
  literalOf,
  parseHcl,
  type Splice,
} from "../../../hcl/index.js";
import { hclString, type LockEntry } from "../../../install/index.js";
import { realPathOf } from "../../changeset/change-set.js";
import { normalised } from "./constraints.js";

export const ENGINE_LOCK = ".terraform.lock.hcl";

/** The file that holds a root's lock. Several roots may share one through links. */
export const lockFileOf = (dir: string): string => realPathOf(join(dir, ENGINE_LOCK));

/**
 * A provider's block in the lock. If `constraints` is not given, an existing block keeps the constraints that it has.
 */
export interface Locked extends LockEntry {
  readonly constraints?: string | undefined;
}

/**
 * Whether a version belongs to a package that tfmux made, for a entry or a build, and not to a release of the provider.
 */
export const isPinPackage = (version: string): boolean => version.includes("-tfmux");

const blocksOf = (text: string): readonly Block[] => parseHcl(text, ENGINE_LOCK).body.blocks("provider", 1);

/** The providers in a lock's text. */
export function lockedIn(text: string | undefined, file: string): LockEntry[] {
  if (/^<{7} /m.test(text ?? ""))
    throw new TfmuxError("config", `${file} has a merge conflict. Resolve it, and run this again.`);
  return blocksOf(text ?? "").map(({ labels: [address = ""], body, line }) => {
    const [version, listed] = [literalOf(attributeOf(body, "version")), attributeOf(body, "hashes")?.value];
    if (!version)
      throw new TfmuxError(
        "config",
        `${file}:${line}: ${address} has no version. Restore the lock from version control.`,
      );
    const hashes = (listed?.kind === "tuple" ? listed.items : []).flatMap((item) =>
      item.kind === "string" ? item.value : [],
    );
    return { address, version, hashes };
  });
}

function blockText({ address, version, hashes }: LockEntry, constraints: string | undefined): string {
  const settings = constraints
    ? [`version     = ${hclString(version)}`, `constraints = ${hclString(normalised(constraints))}`]
    : [`version = ${hclString(version)}`];
  const listed = [...new Set(hashes)].sort().map((hash) => `  ${hclString(hash)},`);
  const lines = [...settings, ...(listed.length > 0 ? ["hashes = [", ...listed, "]"] : [])];
  return `provider ${hclString(address)} {\n${lines.map((line) => `  ${line}\n`).join("")}}`;
}

/**
 * Adds or replaces these providers in a lock's text, in the engine's own layout. The other blocks stay byte for byte.
 */
export function withLocked(text: string | undefined, engine: string, entries: readonly Locked[]): string {
  // The engines read this first line to tell which of them wrote the lock.
  const original =
    text ??
    `# This file is maintained automatically by "${engine} init".\n# Manual edits may be lost in future updates.\n`;
  const blocks = blocksOf(original);
  const splices = entries
    .toSorted((a, b) => (a.address < b.address ? -1 : 1))
    .map((entry): Splice => {
      const own = blocks.find(({ labels }) => labels[0] === entry.address);
      const block = blockText(entry, entry.constraints ?? literalOf(attributeOf(own?.body, "constraints")));
      if (own) return { start: own.start, end: own.end, text: block };
      const next = blocks.find(({ labels: [address = ""] }) => address > entry.address);
      const at = next?.start ?? original.length;
      return { start: at, end: at, text: next ? `${block}\n\n` : `\n${block}\n` };
    });
  return applySplices(original, splices);
}
