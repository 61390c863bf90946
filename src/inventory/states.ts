/** The stacks, roots and saved states that a command is given. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findBaseDir } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { outputOf } from "../base/run.js";
import { isRoot, openRoot } from "./root.js";
import { parseState, readStateFile, type StateFile } from "./state/file.js";

export interface Site {
  readonly kind: "stack" | "root" | "state";
  readonly name: string;
  /** Its state, secrets and all, which stays in memory. */
  read(): Promise<StateFile>;
}

export interface SiteOptions {
  readonly manifest: string;
  readonly stack?: readonly string[] | undefined;
  readonly allStacks?: boolean | undefined;
  readonly root?: readonly string[] | undefined;
  readonly state?: readonly string[] | undefined;
  readonly signal: AbortSignal;
}

export interface UpgradeOptions extends SiteOptions {
  /** `NAME` or `NAME@VERSION`. */
  readonly provider: string;
  readonly offline?: boolean | undefined;
  warn(message: string): void;
  onProgress(sites: number, total: number): void;
}

/** The folder of the Pulumi project that a manifest belongs to, or that we are in. */
export function projectOf(manifest: string): string | undefined {
  const dirs = [dirname(resolve(manifest)), process.cwd()].map(findBaseDir);
  return dirs.find((dir) =>
    ["yaml", "yml"].some((extension) => existsSync(join(dir, `Pulumi.${extension}`))),
  );
}

/** With no flag, that is the selected stack, or the root in this folder. */
export async function findSites(options: SiteOptions): Promise<Site[]> {
  const { allStacks, state = [], signal } = options;
  let { stack = [], root = [] } = options;
  const cwd = projectOf(options.manifest);
  const pulumi = async (...args: string[]): Promise<Buffer> => {
    if (cwd) return outputOf("pulumi", [...args, "--non-interactive"], { cwd, signal });
    throw new TfmuxError(
      "usage",
      "There is no Pulumi.yaml here. Run this in the project, or give --root or --state.",
    );
  };
  if (allStacks) {
    const listed: { name: string }[] = JSON.parse(String(await pulumi("stack", "ls", "--json")));
    stack = [...stack, ...listed.map(({ name }) => name)];
  } else if (stack.length + root.length + state.length === 0) {
    if (isRoot(".") && cwd !== process.cwd()) root = ["."];
    else stack = [String(await pulumi("stack", "--show-name")).trim()];
  }

  const readers = {
    stack: async (name: string) =>
      parseState(await pulumi("stack", "export", "--show-secrets", `--stack=${name}`), `the stack ${name}`),
    async root(name: string): Promise<StateFile> {
      const { command, dir } = openRoot(name);
      const pulled = await outputOf(command, ["state", "pull"], { cwd: dir, signal });
      const isNew = String(pulled).trim() === "";
      return isNew
        ? { engine: "terraform", instances: [], outputs: new Map() }
        : parseState(pulled, `the state of ${name}`);
    },
    state: readStateFile,
  };
  return Object.entries({ stack, root, state }).flatMap(([key, names]) => {
    const kind = key as Site["kind"];
    return [...new Set(names)].map((name) => ({ kind, name, read: () => readers[kind](name) }));
  });
}
