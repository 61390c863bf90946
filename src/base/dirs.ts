import { homedir } from "node:os";
import { posix, resolve, win32 } from "node:path";

/** The user's home folder, or the root folder in a container whose user has no account and no `HOME`. */
function homeOrRoot(): string {
  try {
    return homedir();
  } catch {
    return "/";
  }
}

/** Where downloads and schemas are cached: `$XDG_CACHE_HOME/tfmux`, or the platform's equivalent. */
export function cacheDir(
  env: NodeJS.ProcessEnv = process.env,
  platform: NodeJS.Platform = process.platform,
  home: string = homeOrRoot(),
): string {
  const { join } = platform === "win32" ? win32 : posix;
  if (env.XDG_CACHE_HOME) return join(env.XDG_CACHE_HOME, "tfmux");
  if (platform === "darwin") return join(home, "Library", "Caches", "tfmux");
  if (platform === "win32") return join(env.LOCALAPPDATA ?? join(home, "AppData", "Local"), "tfmux");
  return join(home, ".cache", "tfmux");
}

/** Where Pulumi keeps its plugins. */
export const pluginsDir = (): string =>
  resolve(process.env.PULUMI_HOME || resolve(homeOrRoot(), ".pulumi"), "plugins");
