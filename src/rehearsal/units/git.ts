/** Reads an earlier commit, as the change set that would turn the working tree back into it. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { TfmuxError } from "../../base/index.js";
import { outputOf, run } from "../../base/run.js";
import type { ChangeSet, NewFile } from "../changeset/change-set.js";

export interface Revision {
  readonly name: string;
  readonly changes: ChangeSet;
  /** The folders of the git submodules that differ from the commit. */
  readonly submodules: readonly string[];
}

/** The top of the repository that a folder lies in. */
export function repositoryOf(dir: string): string | undefined {
  if (existsSync(join(dir, ".git"))) return dir;
  return dirname(dir) === dir ? undefined : repositoryOf(dirname(dir));
}

/** A state is never taken from a commit: the one on disk is what is deployed. */
const IS_STATE = /\.tfstate(\.|$)|(^|\/)\.(pulumi|terraform|terragrunt-cache)\//;
/**
 * Untracked configuration files are removed from an earlier commit, since the engine would read them. Other untracked
 * files stay.
 */
const IS_CONFIGURATION = /\.(tf|tofu)(\.json)?$/;

/** Reads the commit with this name. Undefined if there is no such commit, or no repository. */
export async function readRevision(
  dir: string,
  name: string,
  signal: AbortSignal,
): Promise<Revision | undefined> {
  const top = repositoryOf(dir);
  if (!top) return undefined;
  const cwd = top;
  const git = (...args: string[]): Promise<Buffer> =>
    outputOf("git", args, { cwd, signal, env: { GIT_OPTIONAL_LOCKS: "0" } });
  const found = await run("git", ["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`], {
    cwd,
    signal,
  });
  if (!found.ok) return undefined;
  const commit = found.stdout.toString().trim();
  const fields = (await git("diff", "--raw", "--no-abbrev", "--no-renames", "-z", commit, "--"))
    .toString()
    .split("\0");
  const untracked = (await git("ls-files", "--others", "--exclude-standard", "-z")).toString().split("\0");
  const changes = new Map<string, NewFile | null>();
  for (const path of untracked)
    if (IS_CONFIGURATION.test(path) && !IS_STATE.test(path)) changes.set(join(cwd, path), null);
  const differing = fields.flatMap((path, index) => {
    const [mode = "", , object = ""] = fields[index - 1]?.slice(1).split(" ") ?? [];
    return index % 2 === 1 && !IS_STATE.test(path) ? { path, mode, object } : [];
  });
  const submodules: string[] = [];
  async function read({ path, mode, object }: (typeof differing)[number]): Promise<void> {
    if (mode === "000000") changes.set(join(cwd, path), null);
    if (mode === "160000" && existsSync(join(cwd, path, ".git"))) {
      const inner = await readRevision(join(cwd, path), object, signal);
      if (!inner)
        throw new TfmuxError(
          "usage",
          `The submodule ${path} lacks commit ${object}, which it had at ${name}. Fetch that commit in it.`,
        );
      for (const [file, content] of inner.changes) changes.set(file, content);
      submodules.push(join(cwd, path));
    }
    // Links stay as they are in the working tree.
    if (!mode.startsWith("100")) return;
    const content = await git("cat-file", "--filters", `${commit}:${path}`);
    changes.set(join(cwd, path), { content, executable: mode === "100755" });
  }
  const limit = pLimit(8);
  await Promise.all(differing.map((one) => limit(read, one)));
  return { name, changes, submodules };
}

export async function requireRevision(dir: string, name: string, signal: AbortSignal): Promise<Revision> {
  const revision = await readRevision(dir, name, signal);
  if (revision) return revision;
  throw new TfmuxError(
    "usage",
    repositoryOf(dir)
      ? `git has no commit named ${name}. In a shallow clone, fetch it first.`
      : "--since needs a git repository, and this folder is not in one.",
  );
}
