import { parseSourceAddress } from "../install/index.js";

/** What differs between the two engines that run a protocol 6 build. */
export const ENGINES = {
  opentofu: { command: "tofu", host: "registry.opentofu.org", cliConfig: "~/.tofurc" },
  terraform: { command: "terraform", host: "registry.terraform.io", cliConfig: "~/.terraformrc" },
} as const;

/** The platforms that a package is built for by default, unless it contains a native binary. */
export const PLATFORMS = ["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"];

export type EngineName = keyof typeof ENGINES;

/** The engine that has this host as its default registry, if any does. */
export function engineOfHost(host: string): EngineName | undefined {
  return (Object.keys(ENGINES) as EngineName[]).find((engine) => ENGINES[engine].host === host);
}

/** The address of a build that is given none. */
export const localAddress = (name: string): ReturnType<typeof parseSourceAddress> =>
  parseSourceAddress(`tfmux.local/local/${name.replaceAll("_", "-")}`);

/** Parses an address as an engine does: one without a host is in that engine's default registry. */
export function addressFor(engine: EngineName, text: string): ReturnType<typeof parseSourceAddress> {
  const source = parseSourceAddress(text);
  return text.split("/").length === 3 ? source : { ...source, host: ENGINES[engine].host };
}
