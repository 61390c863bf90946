/** Finds the stacks, workspaces and state files that a command's flags name. */
import { dirname, resolve } from "node:path";
import { findBaseDir, projectFileOf } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { outputOf, type RunResult, run } from "../base/run.js";
import { engineCommandOf, isRoot } from "./root.js";
import { parseState, readStateFile, type StateFile } from "./state/file.js";

/** A stack, a workspace of a root, or a state file. */
export interface StateSource {
  readonly kind: "stack" | "root" | "state";
  readonly name: string;
  /** Reads the state, including its secrets. It is never written to disk. */
  read(): Promise<StateFile>;
}

export interface StateSourceOptions {
  readonly manifest: string;
  readonly stack?: readonly string[] | undefined;
  readonly allStacks?: boolean | undefined;
  readonly root?: readonly string[] | undefined;
  readonly state?: readonly string[] | undefined;
  readonly signal: AbortSignal;
}

/** The folder of the Pulumi project that contains the manifest, or else the working directory. */
export function projectOf(manifest: string): string | undefined {
  const dirs = [dirname(resolve(manifest)), process.cwd()].map(findBaseDir);
  return dirs.find(projectFileOf);
}

/**
 * The states that the flags name. With no flag, that is the selected stack, or the root in the working
 * directory.
 */
export async function findStateSources(options: StateSourceOptions): Promise<StateSource[]> {
  const { allStacks, state = [], signal } = options;
  let { stack = [], root = [] } = options;
  const cwd = projectOf(options.manifest);
  const pulumi = async (...args: string[]): Promise<Buffer> => {
    if (cwd)
      return outputOf("pulumi", [...args, "--non-interactive", "--fully-qualify-stack-names"], {
        cwd,
        signal,
      });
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

  const stacks = [...new Set(stack)].map((full): StateSource => {
    const read = async (): Promise<StateFile> =>
      parseState(await pulumi("stack", "export", "--show-secrets", `--stack=${full}`), `the stack ${full}`);
    return { kind: "stack", name: shortStackName(full), read };
  });
  const roots: StateSource[] = [];
  for (const name of new Set(root)) roots.push(...(await workspacesIn(name, signal)));
  const files = [...new Set(state)].map(
    (name): StateSource => ({ kind: "state", name, read: () => readStateFile(name) }),
  );
  return [...stacks, ...roots, ...files];
}

/**
 * Drops the `organization/PROJECT/` that starts the full name of every stack in a backend without
 * organisations.
 */
export const shortStackName = (full: string): string => full.replace(/^organization\/[^/]+\//, "");

export const workspaceName = (root: string, workspace: string, count: number): string =>
  count === 1 && workspace === "default" ? root : `${root} (workspace ${workspace})`;

/** The names that `workspace list` printed, or undefined if it failed. */
export function listedWorkspaces({ ok, stdout, stderr }: RunResult): string[] | undefined {
  if (/workspaces not supported/.test(stderr)) return ["default"];
  return ok ? [...stdout.toString().matchAll(/^[* ] (\S+)\r?$/gm)].map(([, name = ""]) => name) : undefined;
}

/** Every workspace of a root, since they all share its lock and its manifest. */
async function workspacesIn(name: string, signal: AbortSignal): Promise<StateSource[]> {
  try {
    const [command, cwd] = [engineCommandOf(name), resolve(name)];
    const listed = await run(command, ["workspace", "list"], { cwd, signal });
    const all = listedWorkspaces(listed);
    if (!all) throw new TfmuxError("state", `\`${command} workspace list\` failed: ${listed.stderr}`);
    return all.map((workspace) => ({
      kind: "root",
      name: workspaceName(name, workspace, all.length),
      async read() {
        const pulled = await outputOf(command, ["state", "pull"], {
          cwd,
          signal,
          env: { TF_WORKSPACE: workspace },
        });
        const isNew = String(pulled).trim() === "";
        return isNew
          ? { engine: "terraform", instances: [], outputs: new Map() }
          : parseState(pulled, `the state of ${name}`);
      },
    }));
  } catch (error) {
    // The error is raised when the root is read, so that one broken root does not hide the others.
    return [{ kind: "root", name, read: () => Promise.reject(error) }];
  }
}
