import { parseSourceAddress } from "../install/index.js";

/** What differs between the two engines that run a protocol 6 build. */
export const ENGINES = {
  opentofu: { command: "tofu", host: "registry.opentofu.org", cliConfig: "~/.tofurc" },
  terraform: { command: "terraform", host: "registry.terraform.io", cliConfig: "~/.terraformrc" },
} as const;

/** The platforms that a package is made for, unless it has a program of its own. */
export const PLATFORMS = ["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"];

export type EngineName = keyof typeof ENGINES;

/** The engine whose default registry a host is, if it is one. */
export function engineOfHost(host: string): EngineName | undefined {
  return (Object.keys(ENGINES) as EngineName[]).find((engine) => ENGINES[engine].host === host);
}

/** An address as an engine reads it: one that names no host is in that engine's own registry. */
export function addressFor(engine: EngineName, text: string): ReturnType<typeof parseSourceAddress> {
  const source = parseSourceAddress(text);
  return text.split("/").length === 3 ? source : { ...source, host: ENGINES[engine].host };
}
