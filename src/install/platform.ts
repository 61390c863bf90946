import { homedir } from "node:os";
import { posix, win32 } from "node:path";

import { TfmuxError } from "../base/index.js";

const GO_NAMES: Record<string, string> = {
  win32: "windows",
  sunos: "solaris",
  x64: "amd64",
  ia32: "386",
  ppc64: "ppc64le",
};

/** A machine as registries name it, such as `linux_amd64`. */
export function platformName(os: string = process.platform, arch: string = process.arch): string {
  return `${GO_NAMES[os] ?? os}_${GO_NAMES[arch] ?? arch}`;
}

export function checkPlatform(text: string): void {
  if (!/^[a-z\d]+_[a-z\d]+$/.test(text))
    throw new TfmuxError("usage", `"${text}" is not a platform. Write OS_ARCH, such as darwin_arm64.`);
}

/** Where OpenTofu and Terraform keep a user's settings. Of `files` and of `dirs`, the first that exists counts. */
export interface ConfigPaths {
  readonly files: readonly string[];
  /** Hold `*.tfrc` and `*.tfrc.json` files, such as the one that `tofu login` writes. */
  readonly dirs: readonly string[];
  /** Filesystem mirrors that apply when the configuration names no installation method; also home to helpers. */
  readonly pluginDirs: readonly string[];
}

/** The documented locations on each operating system. */
export function configPaths(env: NodeJS.ProcessEnv, os: NodeJS.Platform = process.platform): ConfigPaths {
  if (os === "win32") {
    const appData = env.APPDATA || win32.join(homedir(), "AppData", "Roaming");
    const under = (...names: string[]): string[] => names.map((name) => win32.join(appData, name));
    return {
      files: under("tofu.rc", "terraform.rc"),
      dirs: under("terraform.d"),
      pluginDirs: under("terraform.d/plugins", "HashiCorp/Terraform/plugins"),
    };
  }
  const home = env.HOME || homedir();
  const under = (dir: string | undefined, ...names: string[]): string[] =>
    dir ? names.map((name) => posix.join(dir, name)) : [];
  const shared =
    os === "darwin"
      ? [home, "/"].flatMap((dir) => under(dir, "Library/Application Support/io.terraform/plugins"))
      : [
          env.XDG_DATA_HOME || posix.join(home, ".local/share"),
          ...(env.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":"),
        ].flatMap((dir) => under(dir, "terraform/plugins"));
  return {
    files: [...under(home, ".tofurc", ".terraformrc"), ...under(env.XDG_CONFIG_HOME, "opentofu/tofurc")],
    dirs: [...under(home, ".terraform.d"), ...under(env.XDG_CONFIG_HOME, "opentofu")],
    pluginDirs: [
      ...under(home, ".terraform.d/plugins"),
      ...under(env.XDG_DATA_HOME, "opentofu/plugins"),
      ...shared,
    ],
  };
}
