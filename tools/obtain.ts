import { accessSync, constants, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf } from "../src/base/index.js";
import { runCommand } from "../src/testing/command.js";
import { once, toolsDir } from "./cache.js";

/** One way to get a tool. */
export interface Source {
  /** Completes "Getting the tool ...". */
  readonly how: string;
  /** Puts the tool under `dir`, which does not exist yet, and returns its executable. */
  get(dir: string): Promise<string>;
}

/** A program that tests need. */
export interface Tool {
  /** Its folder in the cache. Changes whenever the tool does. */
  readonly key: string;
  /** An installed program that will do: its name, and what `--version` must print. */
  readonly installed?: { readonly name: string; readonly version: RegExp };
  /** Tried in order. */
  readonly sources: readonly Source[];
  /** What to install when every source fails. */
  readonly advice: string;
}

/** The first of these programs that is on PATH. */
export function which(...names: string[]): string | undefined {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  return names
    .flatMap((name) => dirs.map((dir) => join(dir, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

async function findInstalled({ installed }: Tool): Promise<string | undefined> {
  const path = installed && which(installed.name);
  if (!path) return undefined;
  const env = { CHECKPOINT_DISABLE: "1", PULUMI_SKIP_UPDATE_CHECK: "true" };
  const argument = installed.name === "pulumi" ? "version" : "--version";
  const { stdout } = await runCommand(path, [argument], { env, allowFailure: true });
  return installed.version.test(stdout) ? path : undefined;
}

async function withProgress<T>(label: string, work: Promise<T>): Promise<T> {
  const start = Date.now();
  const seconds = (): number => Math.round((Date.now() - start) / 1000);
  process.stderr.write(`${label}\n`);
  const timer = setInterval(() => process.stderr.write(`${label}: ${seconds()} s so far\n`), 20_000);
  try {
    return await work;
  } finally {
    clearInterval(timer);
  }
}

/** The tool's executable: cached, installed, or from the first source that works. */
export function obtain(tool: Tool): Promise<string> {
  return once(join(toolsDir(), tool.key), async (dir) => {
    const installed = await findInstalled(tool);
    if (installed) return installed;
    const failures: string[] = [];
    for (const source of tool.sources) {
      try {
        return await withProgress(`Getting ${tool.key} ${source.how}`, source.get(dir));
      } catch (error) {
        failures.push(`- ${source.how}: ${messageOf(error).trim().split("\n").slice(-12).join("\n  ")}`);
        rmSync(dir, { recursive: true, force: true });
      }
    }
    throw new Error(`Could not get ${tool.key}.\n${failures.join("\n")}\n${tool.advice}`);
  });
}
