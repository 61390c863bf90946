import { join, resolve } from "node:path";
import { assemble, encodeParameter } from "../assembly/index.js";
import { formatAddress, parseSourceAddress, platformName } from "../install/index.js";
import { addressFor, type EngineName, engineOfHost } from "./engines.js";
import { holdsOtherFiles, writePlugin } from "./files.js";
import { type BuildOptions, loadForBuild, pinnedFiles } from "./package.js";
import { pluginFiles } from "./runtime.js";

const PLATFORMS = ["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"];

interface OpenTofuBuildOptions extends BuildOptions {
  /** The `HOST/NAMESPACE/TYPE` to serve as. Default: `tfmux.local/local/NAME`. */
  readonly address?: string | undefined;
  /** Whose registry an address without a host is in. Default: OpenTofu's. */
  readonly engine?: EngineName | undefined;
}

/** A release in a mirror. */
export interface OpenTofuBuild {
  readonly engine: EngineName;
  readonly address: string;
  readonly version: string;
  /** Absolute. */
  readonly mirror: string;
  readonly platforms: readonly string[];
}

/** Writes a manifest's package into a filesystem mirror, beside whatever is there. */
export async function buildOpenTofu(options: OpenTofuBuildOptions): Promise<OpenTofuBuild> {
  const { engine = "opentofu", warn } = options;
  const given = options.address === undefined ? undefined : addressFor(engine, options.address);
  const loaded = await loadForBuild(options);
  const { definition, baseDir } = loaded;
  const { name, version } = definition;
  // A manifest that cannot be served should fail here, where its lines can be named, and not under the engine.
  await (
    await assemble(definition, { ...loaded, servedAs: given?.type ?? name, warn: options.warn })
  ).close();

  const source = given ?? parseSourceAddress(`tfmux.local/local/${name.replaceAll("_", "-")}`);
  const address = formatAddress(source);
  const mirror = resolve(options.out);
  const { withServedAddress } = await import("../opentofu/index.js");
  const parameter = withServedAddress(encodeParameter(definition), address);
  const pinned = await pinnedFiles(definition, baseDir);
  // Node runs the build anywhere, but a `path` provider's binary is for one platform.
  const isNative = definition.providers.some(({ pin }) => pin.kind === "path");
  const platforms = [...new Set([...(isNative ? [] : PLATFORMS), platformName()])].sort();
  let replaced = false;
  for (const platform of platforms) {
    const files = await pluginFiles({
      engine: "terraform",
      executable: `terraform-provider-${source.type}_v${version}`,
      parameter,
      launchers: [platform.startsWith("windows") ? "windows" : "posix"],
    });
    const [dir, all] = [join(mirror, address, version, platform), new Map([...files, ...pinned])];
    replaced ||= await holdsOtherFiles(dir, all);
    await writePlugin(dir, all);
  }
  if (replaced) {
    warn(
      `The mirror had another build of ${address} ${version}, which is now replaced. A root that has locked it will fail its checksum. Raise \`version\` in the manifest with each change.`,
    );
  }
  if (engineOfHost(source.host) && !/^[^+]*-/.test(version)) {
    warn(
      `Any root that uses this mirror may take ${version} for a release of ${address}. Give the manifest a prerelease, such as \`version: ${version.replace(/\+.*/, "")}-tfmux.1\`, which only a root that names it gets.`,
    );
  }
  return { engine, address, version, mirror, platforms };
}
