/** The real plugins: where their releases are, and running one. */
import { execFile, spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, pluginsDir, TfmuxError } from "../base/index.js";
import { connectPlugin, type PluginClient } from "../wire/plugin-client.js";

/** One release of a plugin. */
export interface PluginRelease {
  readonly name: string;
  readonly version: string;
}

export interface Running extends Pick<PluginClient, "call"> {
  /** Resolves once it has ended. */
  close(): Promise<void>;
}

const EXIT_MS = 2000;

export const newestFirst = (versions: Iterable<string>): string[] =>
  [...new Set(versions)].sort(new Intl.Collator("en", { numeric: true }).compare).reverse();

const executableOf = ({ name, version }: PluginRelease): string =>
  join(
    pluginsDir(),
    `resource-${name}-v${version}`,
    `pulumi-resource-${name}${process.platform === "win32" ? ".exe" : ""}`,
  );

/** Newest first. */
export function installedReleases(name: string): string[] {
  const stem = `resource-${name}-v`;
  const folders = existsSync(pluginsDir()) ? readdirSync(pluginsDir()) : [];
  const versions = folders
    .filter((folder) => folder.startsWith(stem))
    .map((folder) => folder.slice(stem.length));
  return newestFirst(versions.filter((version) => existsSync(executableOf({ name, version }))));
}

/** Has Pulumi fetch a release, or with no version, the newest. */
export async function fetchPlugin(name: string, version?: string): Promise<void> {
  const args = ["plugin", "install", "resource", name, ...(version ? [version, "--exact"] : [])];
  // In the project, Pulumi would take tfmux's launcher for the plugin.
  await promisify(execFile)("pulumi", args, { cwd: tmpdir() }).catch((cause: { stderr?: string }) => {
    const reason = cause.stderr?.trim() || messageOf(cause);
    const message = `The plugin ${[name, version].join(" ").trim()} is not installed, and \`pulumi ${args.join(" ")}\` failed: ${reason}`;
    throw new TfmuxError("install", message, { cause });
  });
}

/** Names come from manifests and from state, and end up in a path and a command. */
export async function ensurePlugin(release: PluginRelease): Promise<string> {
  const { name, version } = release;
  if (!/^\w[\w-]*$/.test(name) || !/^\d[\w.+-]*$/.test(version))
    throw new TfmuxError("usage", `${JSON.stringify(`${name} ${version}`)} is not a release of a plugin.`);
  if (!installedReleases(name).includes(version)) await fetchPlugin(name, version);
  return executableOf(release);
}

/** Starts a release with an engine's arguments. Its output goes where ours does, if that is `shown`. */
export async function startRelease(
  release: PluginRelease,
  args: readonly string[],
  shown: boolean,
): Promise<Running> {
  const child = spawn(await ensurePlugin(release), args, {
    stdio: ["ignore", "pipe", shown ? "inherit" : "ignore"],
  });
  const ended = new Promise<void>((resolve) =>
    child.once("error", () => resolve()).once("exit", () => resolve()),
  );
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);
  void ended.then(() => process.off("exit", kill));
  const port = await new Promise<number>((resolve) => {
    let first: string | undefined = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      if (first === undefined) return void (shown && process.stdout.write(chunk));
      first += chunk;
      if (!first.includes("\n")) return;
      resolve(Number.parseInt(first, 10));
      first = undefined;
    });
    void ended.then(() => resolve(Number.NaN));
  });
  if (!(port > 0)) {
    kill();
    const command = `pulumi plugin install resource ${release.name} ${release.version} --reinstall`;
    throw new TfmuxError(
      "provider",
      `The plugin ${release.name} ${release.version} did not start. Run \`${command}\`.`,
    );
  }
  const client = connectPlugin(port);
  return {
    call: client.call,
    async close() {
      client.close();
      child.kill("SIGINT");
      const timer = setTimeout(kill, EXIT_MS);
      await ended.finally(() => clearTimeout(timer));
    },
  };
}

/** The one message that answers a call. */
export async function ask(
  plugin: { call(path: string, request: Uint8Array): AsyncIterable<Uint8Array> },
  path: string,
  request: Uint8Array,
): Promise<Uint8Array> {
  let answer: Uint8Array = Buffer.alloc(0);
  for await (const message of plugin.call(path, request)) answer = message;
  return answer;
}
