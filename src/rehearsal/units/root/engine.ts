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
  /** The registry of a source address that names none. */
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

/** The engine of `--engine`. */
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

/** The engine that is `given`, or that a root's files show, or else the one that is installed. */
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

/** The arguments that give one of these flags, each as `-flag=value`. */
export function flagsIn(args: readonly string[], ...flags: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    const [, flag = "", value = args[index + 1]] = /^--?([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return flags.includes(flag) && value !== undefined ? `-${flag}=${value}` : [];
  });
}

/** What `TF_CLI_ARGS` and its kin add to a command. */
export const argsFromEnv = (env: NodeJS.ProcessEnv, command: string): string[] =>
  [env.TF_CLI_ARGS, env[`TF_CLI_ARGS_${command}`]].flatMap((text) => shellWords(text ?? ""));

/**
 * The variables under which an engine plans everything, here, and keeps no log or plan on disk. Of `TF_CLI_ARGS*`,
 * only what `flagsIn` picks is passed on, so that `-target`, `-out` and their like have no effect.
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
