import { join, resolve } from "node:path";
import { assemble, encodeParameter } from "../../assembly/index.js";
import { formatAddress } from "../../install/index.js";
import { addressFor, type EngineName, engineOfHost, localAddress, PLATFORMS } from "../engines.js";
import { holdsOtherFiles, type PluginFiles, writePlugin } from "../files.js";
import { type BuildOptions, loadForBuild, platformsFor, preparePlugin } from "./package.js";

interface OpenTofuBuildOptions extends BuildOptions {
  /** The `HOST/NAMESPACE/TYPE` to serve as. Default: `tfmux.local/local/NAME`. */
  readonly address?: string | undefined;
  /** The engine whose registry is meant by an address without a host. Default: OpenTofu. */
  readonly engine?: EngineName | undefined;
}

/** A build that has been written into a mirror. */
export interface OpenTofuBuild {
  readonly engine: EngineName;
  readonly address: string;
  readonly version: string;
  /** The absolute path of the mirror. */
  readonly mirror: string;
  readonly platforms: readonly string[];
  readonly zip: boolean;
}

/** Writes a manifest's package into a filesystem mirror, beside whatever is there. */
export async function buildOpenTofu(options: OpenTofuBuildOptions): Promise<OpenTofuBuild> {
  const { engine = "opentofu", warn, zip = false } = options;
  const given = options.address === undefined ? undefined : addressFor(engine, options.address);
  const loaded = await loadForBuild(options);
  const { definition } = loaded;
  const { name, version } = definition;
  const source = given ?? localAddress(name);
  const address = formatAddress(source);
  const mirror = resolve(options.out);
  const platforms = platformsFor(definition, options, PLATFORMS);
  const { withServedAddress } = await import("../../opentofu/index.js");
  const plugin = {
    engine: "terraform",
    executable: `terraform-provider-${source.type}_v${version}`,
    parameter: withServedAddress(encodeParameter(definition), address),
  } as const;
  // Assembling here makes a faulty manifest fail during the build, where its lines can be named, and not
  // under the engine.
  const muxer = await assemble(definition, { ...loaded, servedAs: given?.type ?? name, warn });
  const filesFor = await preparePlugin(loaded, muxer, plugin, options).finally(muxer.close);

  // Everything is downloaded before anything is written.
  const builds = new Map<string, PluginFiles>();
  for (const platform of platforms)
    builds.set(platform, await filesFor(platform, [platform.startsWith("windows") ? "windows" : "posix"]));
  let replaced = false;
  for (const [platform, files] of builds) {
    if (zip) {
      const { addToNetworkMirror } = await import("./network-mirror.js");
      replaced =
        (await addToNetworkMirror(join(mirror, address), { version, platform }, files, warn)) || replaced;
    } else {
      const dir = join(mirror, address, version, platform);
      replaced ||= await holdsOtherFiles(dir, files);
      await writePlugin(dir, files);
    }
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
  return { engine, address, version, mirror, platforms, zip };
}
