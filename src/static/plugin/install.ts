/** Finds, orders and downloads releases of a real plugin, by the same rules as the engine. */
import { execFile } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import prerelease from "semver/functions/prerelease.js";
import rcompare from "semver/functions/rcompare.js";
import valid from "semver/functions/valid.js";
import { messageOf, pluginsDir, TfmuxError } from "../../base/index.js";

/** One release of a plugin. */
export interface PluginRelease {
  readonly name: string;
  readonly version: string;
}

export interface Executable {
  readonly path: string;
  /** Whether it was found on the PATH, where its location does not say which release it is. */
  readonly isAmbient: boolean;
}

/** Where a release that is not installed can be downloaded from. */
export interface DownloadSources {
  /** A download URL that the manifest or the engine gave. */
  readonly server?: string | undefined;
  /** The folder of the Pulumi project, whose SDKs name the servers of their own releases. */
  readonly project?: string | undefined;
  /** The download URL in the schema of an installed release. */
  serverOf(version: string): Promise<string | undefined>;
}

const isOn = (variable: string): boolean => /^(1|true)$/i.test(process.env[variable] ?? "");

/** Sorts versions by semver, newest first, and drops duplicates and text that is not a version. */
export const newestFirst = (versions: Iterable<string>): string[] =>
  [...new Set(versions)].filter((version) => valid(version)).sort(rcompare);

function executableIn(dir: string, name: string): string | undefined {
  const extensions = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  return extensions.map((extension) => join(dir, `pulumi-resource-${name}${extension}`)).find(existsSync);
}

const folderOf = ({ name, version }: PluginRelease): string =>
  join(pluginsDir(), `resource-${name}-v${version}`);

/** The engine keeps a `.partial` marker beside a plugin's folder until the download is complete. */
const isInstalled = (release: PluginRelease): boolean =>
  existsSync(folderOf(release)) && !existsSync(`${folderOf(release)}.partial`);

/** The installed releases of a plugin, newest first. */
export function installedReleases(name: string): string[] {
  const stem = `resource-${name}-v`;
  const folders = existsSync(pluginsDir()) ? readdirSync(pluginsDir(), { withFileTypes: true }) : [];
  const versions = folders.flatMap((one) =>
    one.isDirectory() && one.name.startsWith(stem) ? one.name.slice(stem.length) : [],
  );
  return newestFirst(versions).filter((version) => isInstalled({ name, version }));
}

/**
 * The release that the engine starts for a program that names none: the newest installed one, or a prerelease
 * if there is no other.
 */
export function defaultRelease(name: string): string | undefined {
  const installed = installedReleases(name);
  return installed.find((version) => !prerelease(version)) ?? installed[0];
}

/** Downloads run one at a time, since one may install what the next would ask for. */
const inTurn = pLimit(1);

async function install(what: string, args: readonly string[], cwd: string): Promise<void> {
  const command = ["plugin", "install", ...args];
  // A download URL may hold credentials.
  const hide = (text: string): string => text.replace(/(?<=:\/\/)[^/\s]*@|(?<=:\/\/\S*)\?[^\s`]*/g, "");
  const shown = `\`pulumi ${command.join(" ")}\``;
  if (isOn("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"))
    throw new TfmuxError("install", hide(`The plugin ${what} is not installed. Run ${shown}.`));
  const done = inTurn(() => promisify(execFile)("pulumi", command, { cwd }));
  await done.catch((cause: { stderr?: string }) => {
    const reason = cause.stderr?.trim() || messageOf(cause);
    throw new TfmuxError(
      "install",
      hide(`The plugin ${what} is not installed, and ${shown} failed: ${reason}`),
    );
  });
}

/** Has Pulumi download a release, or the newest one if no version is given. */
export function fetchPlugin(name: string, version?: string, server?: string): Promise<void> {
  const args = [
    "resource",
    name,
    ...(version ? [version, "--exact"] : []),
    ...(server ? ["--server", server] : []),
  ];
  // This runs outside the project, where Pulumi would use a package of the same name in Pulumi.yaml instead.
  return install([name, version].join(" ").trim(), args, tmpdir());
}

/** Finds a release's executable, and downloads the release first if it is not installed. */
export async function ensurePlugin(release: PluginRelease, sources?: DownloadSources): Promise<Executable> {
  const { name, version } = release;
  // The name and version come from manifests and from state, and end up in a path and a command line.
  if (!/^\w[\w-]*$/.test(name) || !/^\d\S*$/.test(version) || !valid(version))
    throw new TfmuxError(
      "usage",
      `${JSON.stringify(`${name} ${version}`)} is not a plugin's name followed by a full version, such as "aws 7.1.0".`,
    );

  if (!isInstalled(release) && !isOn("PULUMI_IGNORE_AMBIENT_PLUGINS")) {
    const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
    const path = folders.map((dir) => executableIn(dir, name)).find(Boolean);
    if (path) return { path, isAmbient: true };
  }
  const { server, project, serverOf } = sources ?? {};
  // The engine finds tfmux's launcher in the plugin's place, so it does not download the SDK's release
  // itself.
  if (!isInstalled(release) && project && !server && !isOn("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"))
    await install(`${name} ${version}`, ["--exact"], project);
  if (!isInstalled(release)) {
    const [sibling] = installedReleases(name);
    await fetchPlugin(name, version, server ?? (sibling && (await serverOf?.(sibling))));
  }

  const path = executableIn(folderOf(release), name);
  if (path) return { path, isAmbient: false };
  throw new TfmuxError(
    "install",
    existsSync(join(folderOf(release), "PulumiPlugin.yaml"))
      ? `The plugin ${name} ${version} is source code that a language host runs. tfmux can only stand in front of an executable.`
      : `The plugin ${name} ${version} has no executable. Run \`pulumi plugin install resource ${name} ${version} --reinstall\`.`,
  );
}
