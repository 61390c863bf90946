/** Which engine a root is for, and the arguments and variables that it is run with. */
import { accessSync, constants, existsSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import { outputOf } from "../../../base/run.js";
import { NO_CHANGES, namesIn, textIn } from "../../changeset/change-set.js";
import { ENGINE_LOCK } from "./lock.js";

export interface Engine {
  readonly name: "tofu" | "terraform";
  readonly command: string;
  /** The registry that the engine uses for a source address with no host. */
  readonly host: string;
}

const HOSTS = { tofu: "registry.opentofu.org", terraform: "registry.terraform.io" } as const;
const NAMES = ["tofu", "terraform"] as const;

const engineOf = (name: Engine["name"], command: string = name): Engine => ({
  name,
  command,
  host: HOSTS[name],
});

function isInstalled(name: string): boolean {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return (process.env.PATH ?? "").split(delimiter).some((dir) => {
    try {
      accessSync(join(dir, file), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** The engine that `--engine` names, which may be the path of a program. */
export async function namedEngine(given: string, signal: AbortSignal): Promise<Engine> {
  const name = NAMES.find((one) => one === given);
  if (name) return engineOf(name);
  const command = basename(given) === given ? given : resolve(given);
  const version = await outputOf(command, ["version"], {
    cwd: ".",
    signal,
    env: { CHECKPOINT_DISABLE: "1" },
  });
  return engineOf(version.includes("OpenTofu") ? "tofu" : "terraform", command);
}

/**
 * Chooses a root's engine: the one that is `given`, or else the one that the root's files point to, or else the one
 * that is installed.
 */
export async function engineFor(
  dir: string,
  name: string,
  given: string | undefined,
  signal: AbortSignal,
): Promise<Engine> {
  if (given) return namedEngine(given, signal);
  const signed = /"(tofu|terraform) init"/.exec(textIn(NO_CHANGES, join(dir, ENGINE_LOCK)) ?? "")?.[1];
  const isTofu = (file: string): boolean => /\.tofu(\.json)?$|^\.opentofu-version$/.test(file);
  const shown =
    NAMES.find((one) => one === signed) ??
    (namesIn(NO_CHANGES, dir).some(isTofu) ? "tofu" : undefined) ??
    (existsSync(join(dir, ".terraform-version")) ? "terraform" : undefined);
  if (shown) return engineOf(shown);
  const [only = "tofu", other] = NAMES.filter(isInstalled);
  if (!other) return engineOf(only);
  throw new TfmuxError(
    "usage",
    `The files of ${name} do not show whether it is for OpenTofu or Terraform, and both are installed. Give --engine.`,
  );
}

/** Splits text into words as a shell does, without expanding anything. */
export function shellWords(text: string): string[] {
  const words = text.match(/(?:[^\s"'\\]+|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs,
      (_, escaped?: string, double?: string, single?: string) =>
        escaped ?? single ?? double?.replace(/\\(.)/gs, "$1") ?? "",
    ),
  );
}

/** Picks these flags out of a command line, each in the form `-flag=value`. */
export function flagsIn(args: readonly string[], ...flags: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    const [, flag = "", value = args[index + 1]] = /^--?([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return flags.includes(flag) && value !== undefined ? `-${flag}=${value}` : [];
  });
}

/** The arguments that `TF_CLI_ARGS` and `TF_CLI_ARGS_command` add to a command. */
export const argsFromEnv = (env: NodeJS.ProcessEnv, command: string): string[] =>
  [env.TF_CLI_ARGS, env[`TF_CLI_ARGS_${command}`]].flatMap((text) => shellWords(text ?? ""));

/**
 * The environment for an engine in a rehearsal, in which it plans everything, runs locally, and writes no log or plan
 * to disk. `TF_CLI_ARGS*` are removed, so that `-target`, `-out` and the like have no effect. The flags that a
 * rehearsal needs from them are passed as arguments.
 */
export function engineEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const unwanted = /^TF_(CLI_ARGS|(TEMP_)?LOG|REATTACH_PROVIDERS|PLUGIN_CACHE_DIR|DATA_DIR|WORKSPACE)/;
  const removed = Object.keys({ ...process.env, ...env }).filter((name) => unwanted.test(name));
  return {
    ...env,
    ...Object.fromEntries(removed.map((name) => [name, undefined])),
    TF_CLI_CONFIG_FILE: env.TF_CLI_CONFIG_FILE && resolve(env.TF_CLI_CONFIG_FILE),
    // A run in HCP Terraform or its like would be a write to that service, and would not use the releases here.
    TF_FORCE_LOCAL_BACKEND: "1",
    TF_IN_AUTOMATION: "1",
    TF_INPUT: "0",
    CHECKPOINT_DISABLE: "1",
  };
}
