/** A Pulumi project's stacks, and running its engine. */
import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { isNode, parseDocument, visit } from "yaml";
import { projectFileOf } from "../../../assembly/index.js";
import { readText, TfmuxError } from "../../../base/index.js";
import type { RunResult } from "../../../base/run.js";
import { parseState, readStateFile, type Stack, shortStackName } from "../../../inventory/index.js";
import { membersOf } from "../../plans/values.js";
import type { FoundFolder } from "../find.js";
import type { Context } from "../unit.js";

export interface NamedStack {
  /**
   * The name in the report. It has the project's folder, and leaves out the placeholder organisation of a self-managed
   * backend.
   */
  readonly name: string;
  /** The fully qualified name, for the engine, or the path of an exported stack. */
  readonly stack: string;
  readonly isExported: boolean;
  /** Whether it is known to have no resources. */
  readonly isEmpty: boolean;
}

/** Runs `pulumi`, without the environment variables that add flags to its commands or attach it to running plugins. */
export function runPulumi(
  { dir, settings }: FoundFolder,
  { scratch }: Context,
  args: readonly string[],
  more: { readonly cwd?: string; readonly env?: NodeJS.ProcessEnv; readonly files?: readonly number[] } = {},
): Promise<RunResult> {
  const unwanted = Object.keys(process.env).filter((name) =>
    /^PULUMI_(OPTION_|DEBUG_(PROVIDERS|GRPC))/.test(name),
  );
  const env = {
    ...Object.fromEntries(unwanted.map((name) => [name, undefined])),
    ...settings.env,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    ...more.env,
  };
  return scratch.run("pulumi", [...args, "--non-interactive", "--color=never"], { cwd: dir, ...more, env });
}

async function outputOf(found: FoundFolder, context: Context, ...args: readonly string[]): Promise<Buffer> {
  const { ok, stdout, stderr } = await runPulumi(found, context, args);
  if (ok) return stdout;
  throw new TfmuxError("state", `\`pulumi ${args.slice(0, 2).join(" ")}\` failed: ${stderr}`);
}

/** The stacks that the settings ask for, and the others that have resources. */
export async function chooseStacks(
  found: FoundFolder,
  context: Context,
): Promise<{ chosen: NamedStack[]; others: NamedStack[] }> {
  const { stacks: asked, states } = found.settings;
  const exported = states.map((stack) => ({ name: stack, stack, isExported: true, isEmpty: false }));
  if (Array.isArray(asked) && asked.length === 0) return { chosen: exported, others: [] };

  const listed: { name: string; current?: boolean; resourceCount?: number }[] = JSON.parse(
    String(await outputOf(found, context, "stack", "ls", "--json", "--fully-qualify-stack-names")),
  );
  const named = (stack: string, isEmpty = false): NamedStack => {
    const short = shortStackName(stack);
    return {
      name: found.name === "." ? short : `${found.name} (stack ${short})`,
      stack,
      isExported: false,
      isEmpty,
    };
  };
  const all = listed.map(({ name, resourceCount }) => named(name, resourceCount === 0));
  /**
   * Finds a stack by the name that the user gave. A short name that fits several is left to the engine, which takes the
   * default organisation.
   */
  function byName(name: string): NamedStack {
    const parts = name.split("/");
    const fitting = all.filter(
      ({ stack }) =>
        stack === name ||
        (parts.length < 3 &&
          stack.endsWith(`/${parts.at(-1)}`) &&
          (parts.length === 1 || stack.startsWith(`${parts[0]}/`))),
    );
    return fitting.length === 1 ? (fitting[0] as NamedStack) : named(name);
  }
  const chosen =
    asked === "all"
      ? all
      : asked === "selected"
        ? all.filter((_, index) => listed[index]?.current)
        : [...new Set(asked)].map(byName);
  if (asked === "selected" && chosen.length === 0)
    throw new TfmuxError("usage", "No stack is selected. Give --stack or --all-stacks.");
  return {
    chosen: [...chosen, ...exported],
    others: all.filter((one) => !chosen.includes(one) && !one.isEmpty),
  };
}

/** Reads a stack's state with its secrets decrypted. It is only held in memory. */
export async function readStack(
  found: FoundFolder,
  context: Context,
  { stack, isExported }: NamedStack,
): Promise<Stack> {
  const state = isExported
    ? await readStateFile(stack)
    : parseState(
        await outputOf(found, context, "stack", "export", "--show-secrets", `--stack=${stack}`),
        `the stack ${stack}`,
      );
  if (state.engine === "pulumi") return state;
  throw new TfmuxError(
    "usage",
    "It is a Terraform state, which has no configuration, so it cannot prove an upgrade. Give its root with --root.",
  );
}

/** The engine would write a stack's file if it were missing or incomplete, so it gets a copy. */
export async function configFlags({ scratch }: Context, dir: string, stack: string): Promise<string[]> {
  const stem = resolve(dir, projectSettings(dir).stackConfigDir, `Pulumi.${stack.split("/").at(-1)}`);
  const file = ["yaml", "yml", "json"].map((extension) => `${stem}.${extension}`).find(existsSync);
  // A stack in Pulumi Cloud that has no file may keep its configuration there.
  if (!file && /^(?!organization\/).*\//.test(stack)) return [];
  const copy = join(scratch.folder(), basename(file ?? `${stem}.yaml`));
  if (file) await copyFile(file, copy);
  return [`--config-file=${copy}`];
}

const textsIn = (data: unknown): string[] =>
  typeof data === "string" ? [data] : (membersOf(data) ?? []).flatMap(([, member]) => textsIn(member));

const documentIn = (file: string | undefined) =>
  parseDocument(file ? readText(file) : "", { schema: "failsafe" });

/** The texts that a YAML program marks with `fn::secret`. The program is in Main.yaml, or else in Pulumi.yaml. */
export function programSecrets(dir: string): string[] {
  const secrets: string[] = [];
  for (const file of [projectFileOf(dir), resolve(dir, projectSettings(dir).main, "Main.yaml")]) {
    const document = documentIn(file && existsSync(file) ? file : undefined);
    visit(document, {
      Pair(_, { key, value }) {
        if (/^fn::secret$/i.test(String(key)) && isNode(value))
          secrets.push(...textsIn(value.toJS(document)));
      },
    });
  }
  return secrets;
}

/** The secrets of a stack's configuration. Of an object with a secret part, every text counts. */
export async function configSecrets(found: FoundFolder, context: Context, stack: string): Promise<string[]> {
  const flags = [
    "--json",
    "--show-secrets",
    `--stack=${stack}`,
    ...(await configFlags(context, found.dir, stack)),
  ];
  const config: Record<string, { secret: boolean; value?: string; objectValue?: unknown }> = JSON.parse(
    String(await outputOf(found, context, "config", ...flags)),
  );
  return Object.values(config).flatMap(({ secret, value, objectValue }) =>
    secret ? textsIn([value, objectValue]) : [],
  );
}

/** What Pulumi.yaml says of how the program is run. */
export function projectSettings(dir: string): { runtime: string; main: string; stackConfigDir: string } {
  const document = documentIn(projectFileOf(dir));
  const text = (...path: string[]): string => {
    const value = document.getIn(path);
    return typeof value === "string" ? value : "";
  };
  return {
    runtime: text("runtime") || text("runtime", "name"),
    main: text("main"),
    stackConfigDir: text("stackConfigDir"),
  };
}
