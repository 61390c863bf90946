import { parseSourceAddress, hclString as quote } from "../install/index.js";
import { ENGINES, engineOfHost, type OpenTofuBuild, type PulumiBuild } from "../packaging/index.js";
import type { Adopted } from "../rehearsal/index.js";

function describePlatforms(platforms: readonly string[]): string {
  const caveat = platforms.some((platform) => platform !== "linux_amd64")
    ? " tfmux's own tests run builds on linux_amd64, and a self-contained windows_amd64 under Wine."
    : "";
  return `${platforms.join(", ")}.${caveat}`;
}

/** What was built for Pulumi, and how to use it. */
export function describePulumiBuild({
  name,
  version,
  out,
  executable,
  platforms,
  published,
}: PulumiBuild): string {
  if (published) {
    const { archives, url } = published;
    const next = url
      ? `Serve them at ${url}. A program that uses the package's SDK then downloads the plugin, and so does:`
      : "Serve them over HTTPS, and give the manifest that `pluginDownloadURL` so that SDKs download the plugin. To install it:";
    return `Wrote to ${out}:\n${archives.map((file) => `  ${file}\n`).join("")}${next}\n  pulumi plugin install resource ${name} ${version} --server ${url ? `'${url.replaceAll("'", "%27")}'` : "URL"}`;
  }
  const built = platforms.length > 0 ? ` for ${describePlatforms(platforms)}` : ".";
  return `Wrote ${executable}${built} Install it with:\n  pulumi plugin install resource ${name} ${version} --file ${out}`;
}

/** What was built for OpenTofu, and the lines for the user to paste. */
export function describeOpenTofuBuild(
  { engine, address, version, mirror, platforms, zip }: OpenTofuBuild,
  { isFound = false, isRelaxed = false, more = "" } = {},
): string {
  const { host, type } = parseSourceAddress(address);
  // A public registry still has the provider's own releases, for going back. Any other host may not exist.
  const direct = engineOfHost(host) ? "{}" : `{\n      exclude = [${quote(address)}]\n    }`;
  const [method, place] = zip
    ? ["network_mirror", 'url     = "https://HOST/PATH/"']
    : ["filesystem_mirror", `path    = ${quote(mirror)}`];
  const configure = `${zip ? `Serve ${mirror} over HTTPS, and add` : "Add"} to ${ENGINES[engine].cliConfig}:

  provider_installation {
    ${method} {
      ${place}
      include = [${quote(address)}]
    }
    direct ${direct}
  }

`;
  return `Built ${address} ${version} for ${describePlatforms(platforms)}

${isFound ? "" : configure}Require it in your configuration:

  terraform {
    required_providers {
      ${type} = {
        source  = ${quote(address)}
        version = ${quote(version)}
      }
    }
  }

${more}Then run \`${ENGINES[engine].command} init -upgrade${isRelaxed ? " -get=false" : ""}\`.`;
}

/** What `upgrade` or `history prune` wrote, and what is left to do. */
export function describeAdopted({ files, plugin, builds, sdk }: Adopted, more = ""): string {
  return [
    ...(files.length > 0 ? [`Wrote ${files.join(", ")}.`] : []),
    ...(plugin ? [describePulumiBuild(plugin)] : []),
    ...builds.map((build) => describeOpenTofuBuild(build, { ...build, more })),
    ...(sdk ? [`Move the program's SDK to ${sdk}, with its package manager.`] : []),
    ...(builds.length === 0 ? ["Commit that, and run `pulumi up`."] : []),
  ].join("\n");
}
