/**
 * Keeps a pin's files from being ignored by git. Most repositories ignore `*_override.tf`, and many ignore
 * `*.zip`, but a pin that is committed without those files cannot be planned. So each gets an exception in
 * the `.gitignore` of its folder, and the exception is removed when the file is.
 */
import { basename, dirname, join } from "node:path";
import { run } from "../../../base/run.js";
import { type ChangeSet, merged, type NewFile, namesIn, textIn } from "../../changeset/change-set.js";
import { repositoryOf } from "../../units/git.js";
import { OVERRIDE_FILE } from "../../units/root/modules.js";

const COMMENT = "# tfmux needs this committed, and removes these two lines itself.";

function patternOf(name: string): string | undefined {
  return name === OVERRIDE_FILE ? name : /-tfmux\.h\w+\.zip$/.test(name) ? "*-tfmux.h*.zip" : undefined;
}

async function isIgnored(path: string, signal: AbortSignal | undefined): Promise<boolean> {
  const cwd = repositoryOf(dirname(path));
  if (!cwd) return false;
  const asked = await run("git", ["check-ignore", "--quiet", "--", path], { cwd, signal }).catch(
    () => undefined,
  );
  return asked?.ok === true;
}

/**
 * Returns the changes together with the `.gitignore` edits that their files need. `isDownloaded` identifies
 * the folders of downloaded modules, which are never committed.
 */
export async function withGitExceptions(
  changes: ChangeSet,
  isDownloaded: (dir: string) => boolean,
  signal: AbortSignal | undefined,
): Promise<ChangeSet> {
  const dirs = new Map(
    [...changes.keys()].flatMap((path) => {
      const pattern = patternOf(basename(path));
      return pattern && !isDownloaded(dirname(path)) ? [[dirname(path), pattern] as const] : [];
    }),
  );
  const edits = new Map<string, NewFile | null>();
  for (const [dir, pattern] of dirs) {
    const file = join(dir, ".gitignore");
    const text = textIn(changes, file) ?? "";
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const lines = `${COMMENT}${newline}!${pattern}${newline}`;
    const kept = namesIn(changes, dir).find(
      (name) => patternOf(name) && changes.get(join(dir, name)) !== null,
    );
    if (!kept && text.includes(lines))
      edits.set(file, text === lines ? null : { content: text.replace(lines, "") });
    if (kept && !text.includes(lines) && (await isIgnored(join(dir, kept), signal)))
      edits.set(file, { content: `${text}${/(^|\n)$/.test(text) ? "" : newline}${lines}` });
  }
  return merged(changes, edits);
}
