/** Finds the roots, Terragrunt units and Pulumi projects that a command is about. It runs no engine. */
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { projectFileOf } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { attributeOf, loadHcl, parseHcl } from "../../hcl/index.js";
import { projectOf } from "../../inventory/index.js";
import { isFile, NO_CHANGES, namesIn, textIn } from "../changeset/change-set.js";
import { isWithin } from "../changeset/copy.js";
import { foldersUnder, has } from "./folders.js";
import { repositoryOf } from "./git.js";
import { ENGINE_LOCK } from "./root/lock.js";
import { blocksIn, isConfiguration, type Module, readModules, settingsIn } from "./root/modules.js";
import type { Skipped } from "./unit.js";
import { readUnitsFile, UNITS_FILE, type UnitEntry } from "./units-file.js";

/** The flags that say which units a command is about, and how they are planned. */
export interface Selection {
  readonly root?: readonly string[] | undefined;
  readonly stack?: readonly string[] | undefined;
  readonly allStacks?: boolean | undefined;
  readonly state?: readonly string[] | undefined;
  readonly workspace?: readonly string[] | undefined;
  readonly varFile?: readonly string[] | undefined;
  readonly var?: readonly string[] | undefined;
  readonly units?: string | undefined;
  readonly engine?: string | undefined;
  readonly manifest?: string | undefined;
}

export interface Settings {
  readonly varFiles: readonly string[];
  readonly vars: readonly string[];
  readonly backendConfig: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The workspaces to rehearse. Undefined means all of them. */
  readonly workspaces: readonly string[] | undefined;
  /**
   * Whether the workspaces come from the units file and not from a flag. The file declares that the other workspaces do
   * not matter.
   */
  readonly ignoresOtherWorkspaces: boolean;
  /** For a Pulumi project: `stacks` says which stacks to preview, and `states` has the files of exported stacks. */
  readonly stacks: readonly string[] | "all" | "selected";
  readonly states: readonly string[];
}

export interface FoundFolder {
  readonly kind: "root" | "terragrunt" | "pulumi";
  /** The absolute path, with links resolved. */
  readonly dir: string;
  /** The path from the working folder, for messages. */
  readonly name: string;
  readonly settings: Settings;
}

type Folder = Pick<FoundFolder, "kind" | "dir">;

export const displayPath = (dir: string): string => relative(process.cwd(), dir).replaceAll(sep, "/") || ".";

const hasConfiguration = (dir: string): boolean =>
  namesIn(NO_CHANGES, dir).some((name) => isConfiguration(name) && isFile(join(dir, name)));

function kindOf(dir: string): FoundFolder["kind"] | undefined {
  if (projectFileOf(dir)) return "pulumi";
  return has(dir, "terragrunt.hcl") ? "terragrunt" : hasConfiguration(dir) ? "root" : undefined;
}

/**
 * A folder's own module and the local modules that it calls. They are read as OpenTofu reads them, which includes
 * Terraform's files.
 */
export const localModules = (dir: string): readonly Module[] => readModules(dir, { isTofu: true }).modules;

/** The `source` in a Terragrunt unit's own file, as it is written. */
export function terragruntSource(dir: string): string | undefined {
  const { body, text } = parseHcl(textIn(NO_CHANGES, join(dir, "terragrunt.hcl")) ?? "", "terragrunt.hcl");
  const source = attributeOf(body.blocks("terraform")[0]?.body, "source")?.value;
  return source && text.slice(source.start, source.end);
}

/**
 * Finds every folder below `top` that can be planned. `modules` are the folders that look like a module, but that
 * nothing calls.
 */
export function search(top: string): { folders: Folder[]; modules: string[] } {
  const all = foldersUnder(top).flatMap((dir): Folder[] => {
    const kind = kindOf(dir);
    return kind ? [{ kind, dir }] : [];
  });
  const terragrunt = all.filter(({ kind }) => kind === "terragrunt");
  const trees = all.filter(({ kind }) => kind !== "pulumi").map(({ dir }) => localModules(dir));
  const called = new Set(trees.flatMap((tree) => tree.slice(1).map(({ dir }) => dir)));
  const sources = terragrunt.map(({ dir }) => terragruntSource(dir) ?? "").join();

  function isPlannable({ kind, dir }: Folder): boolean {
    // A terragrunt.hcl that lies above others and has no module of its own is shared configuration, and not a unit.
    const isParent = (): boolean => terragrunt.some((other) => other.dir !== dir && isWithin(dir, other.dir));
    if (kind === "terragrunt")
      return hasConfiguration(dir) || !isParent() || terragruntSource(dir) !== undefined;
    if (kind === "pulumi" || has(dir, "terraform.tfstate", "terraform.tfstate.d")) return true;
    const [module] = localModules(dir) as [Module];
    const backends = [...settingsIn(module, "backend", 1), ...settingsIn(module, "cloud")];
    // A backend block with settings marks a root. An empty one may be a module's, which Terragrunt fills in.
    if (backends.some(({ block }) => block.body.attributes().length + block.body.blocks().length > 0))
      return true;
    if (
      called.has(dir) ||
      new RegExp(`/${dir.split(sep).at(-1)?.replace(/\W/g, "\\$&")}/*["?]`).test(sources)
    )
      return false;
    return backends.length > 0 || has(dir, ENGINE_LOCK) || blocksIn(module, "provider", 1).length > 0;
  }
  const folders = all.filter(isPlannable);
  const rest = all.filter((one) => one.kind === "root" && !folders.includes(one) && !called.has(one.dir));
  return { folders, modules: terragrunt.length > 0 ? [] : rest.map(({ dir }) => dir) };
}

/**
 * The folder that has to be copied to plan a unit: its repository or, outside one, the folder that holds the unit and
 * its local modules.
 */
export function enclosingFolder({ kind, dir }: Folder): string {
  let top = repositoryOf(dir);
  if (top) return top;
  top = isWithin(process.cwd(), dir) ? process.cwd() : dir;
  const needed =
    kind === "pulumi" ? [] : localModules(dir).flatMap(({ files }) => files.map(({ path }) => path));
  while (!needed.every((path) => isWithin(top as string, path))) top = dirname(top);
  for (let above = dirname(top); kind === "terragrunt" && above !== dirname(above); above = dirname(above))
    if (has(above, "root.hcl", "terragrunt.hcl")) top = above;
  return top;
}

function unitsFileFor({ units }: Selection): UnitEntry[] {
  if (units) return readUnitsFile(units);
  const last = repositoryOf(process.cwd()) ?? process.cwd();
  for (let dir = process.cwd(); isWithin(last, dir); dir = dirname(dir)) {
    if (has(dir, UNITS_FILE)) return readUnitsFile(relative(".", join(dir, UNITS_FILE)));
    if (dir === last) break;
  }
  return [];
}

function givenRoot(name: string): Folder {
  const dir = existsSync(name) ? realpathSync(name) : resolve(name);
  if (has(dir, "terragrunt.hcl")) return { kind: "terragrunt", dir };
  if (hasConfiguration(dir)) return { kind: "root", dir };
  throw new TfmuxError("usage", `${name} has no .tf files. Give --root the folder of a root module.`);
}

/**
 * Whether a root declares the variable of a `--var`. Each root gets only the variables that it declares. One that no
 * root declares goes to all, so that the engine reports it.
 */
function declares(dir: string, assignment: string): boolean {
  const variables = blocksIn(localModules(dir)[0] as Module, "variable", 1);
  return variables.some(({ block }) => assignment.startsWith(`${block.labels[0]}=`));
}

export async function findFolders(
  selection: Selection,
): Promise<{ found: FoundFolder[]; skipped: Skipped[] }> {
  await loadHcl();
  const { root = [], stack = [], state = [], allStacks, manifest = "tfmux.yaml" } = selection;
  const invalid = selection.var?.find((one) => !/^[^=]+=/.test(one));
  if (invalid !== undefined) throw new TfmuxError("usage", "--var takes NAME=VALUE.");
  const [cwd, entries, project] = [process.cwd(), unitsFileFor(selection), projectOf(manifest)];
  const folders = root.map(givenRoot);
  const skipped: Skipped[] = [];
  let stacks: Settings["stacks"] = allStacks ? "all" : stack;

  if (state.length > 0)
    folders.push({ kind: "pulumi", dir: realpathSync(project ?? dirname(resolve(manifest))) });
  else if (project && (allStacks || stack.length > 0))
    folders.push({ kind: "pulumi", dir: realpathSync(project) });
  else if (root.length === 0) {
    const below = search(cwd);
    const here =
      below.folders.find(({ dir }) => dir === cwd) ??
      (below.folders.length === 0 && kindOf(cwd) && givenRoot("."));
    const isForPulumi = allStacks || stack.length > 0;
    const listed = below.modules.filter((dir) =>
      entries.some((entry) => entry.matches(dir) && !entry.root.includes("*")),
    );
    const all = [...below.folders, ...listed.map((dir): Folder => ({ kind: "root", dir }))];
    if (here && !isForPulumi) folders.push(here);
    else if (project && all.length === 0) folders.push({ kind: "pulumi", dir: realpathSync(project) });
    else folders.push(...all.filter(({ kind }) => !isForPulumi || kind === "pulumi"));
    if (!isForPulumi) stacks = here || all.length === 0 ? "selected" : "all";
    const left = all.filter(({ dir }) => !folders.some((one) => one.dir === dir));
    skipped.push(
      ...left.map(({ dir }) => ({
        name: displayPath(dir),
        reason: "It was not asked for. Give it with --root, or run this there.",
      })),
      ...(here ? [] : below.modules.filter((dir) => !listed.includes(dir))).map((dir) => ({
        name: displayPath(dir),
        reason: `It has no backend, state, lock or provider block, so it was taken for a module. If it is a root, list it in ${UNITS_FILE}.`,
      })),
    );
  }
  if (folders.length === 0)
    throw new TfmuxError(
      "usage",
      "There is no root, Terragrunt unit or Pulumi project in this folder or below it.",
    );
  const idle = entries.find((entry) => !entry.root.includes("*") && !entry.skip && !entry.exists());
  if (idle)
    throw new TfmuxError(
      "config",
      `${selection.units ?? UNITS_FILE} names the root ${idle.root}, which does not exist.`,
    );

  const found = [...new Map(folders.map((one) => [one.dir, one])).values()].flatMap(
    ({ kind, dir }): FoundFolder[] => {
      const [name, own] = [displayPath(dir), entries.filter((entry) => entry.matches(dir))];
      if (own.some(({ skip }) => skip) && root.length === 0) {
        skipped.push({ name, reason: `${UNITS_FILE} skips it.` });
        return [];
      }
      const settings: Settings = {
        varFiles: [...own.flatMap(({ varFiles }) => varFiles), ...(selection.varFile ?? [])],
        vars: (selection.var ?? []).filter(
          (one) =>
            kind !== "root" || declares(dir, one) || !folders.some((other) => declares(other.dir, one)),
        ),
        backendConfig: own.flatMap(({ backendConfig }) => backendConfig),
        env: Object.assign({}, ...own.map(({ env }) => env)),
        workspaces: selection.workspace ?? own.findLast(({ workspaces }) => workspaces)?.workspaces,
        ignoresOtherWorkspaces: selection.workspace === undefined,
        stacks,
        states: state,
      };
      return [{ kind, dir, name, settings }];
    },
  );
  return { found, skipped };
}
