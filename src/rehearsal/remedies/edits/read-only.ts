/** The files that tfmux must not edit, each with the reason and the way out. */
import { isUtf8 } from "node:buffer";
import { bytesIn, NO_CHANGES } from "../../changeset/change-set.js";
import { displayPath } from "../../units/find.js";
import { callsOf, type Module, type SourceFile } from "../../units/root/modules.js";
import type { Root } from "../../units/root/root.js";
import type { ScannedRoot } from "../../units/scanned-roots.js";

export interface Rehearsed {
  readonly roots: readonly Root[];
  /** The rehearsed roots that use each file. */
  readonly users: ReadonlyMap<string, readonly Root[]>;
  /** All roots of the repository, rehearsed or not. */
  everyRoot(): readonly ScannedRoot[];
}

/** Names the `module` block that downloads a module, which may be several calls above it, and the version that it asks for. */
function describeDownload({ modules }: Root, { address }: Module): string {
  const outermost = modules.find(
    (one) => one.isDownloaded && `${address}.`.startsWith(`${one.address}.`),
  ) ?? { address, source: "" };
  const [, caller = "", name = ""] = /^(?:(.*)\.)?module\.([^.]+)$/.exec(outermost.address) ?? [];
  const version = callsOf(modules.find((one) => one.address === caller) ?? { files: [] }).get(name)?.version;
  const named = `\`${outermost.source}\`${version ? ` at \`${version}\`` : ""}`;
  return `It is in \`${outermost.address}\` (${named}), which is downloaded and so is never edited. Raise that module's version, and check that change with \`--since\`.`;
}

/** Why a file may not be edited, if so. An edit counts as proven only if every unit that uses its file was planned. */
export function readOnlyReason(
  { roots, users, everyRoot }: Rehearsed,
  root: Root,
  module: Module,
  { path, origin }: SourceFile,
): string | undefined {
  if (origin === "downloaded") return describeDownload(root, module);
  if (origin === "generated") return "Its file is generated, so the change belongs in the generator's input.";
  if (!isUtf8(bytesIn(NO_CHANGES, path) ?? Buffer.alloc(0)))
    return "Its file is not UTF-8 text. Save it as UTF-8.";
  const other = everyRoot().find(({ dir, uses }) => uses(path) && !roots.some((one) => one.dir === dir));
  if (other)
    return `\`${displayPath(other.dir)}\` uses its file too, and is not part of this run. Upgrade both in one run.`;
  const partial = users.get(path)?.find(({ isPartial }) => isPartial);
  return (
    partial &&
    `Other workspaces of \`${partial.name}\` use its file too, and are not part of this run. Leave out \`--workspace\`.`
  );
}
