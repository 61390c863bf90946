import { parseSourceAddress, hclString as quote } from "../../install/index.js";
import { ENGINES, engineOfHost, type OpenTofuBuild, type PulumiBuild } from "../../packaging/index.js";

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
export function describeOpenTofuBuild({
  engine,
  address,
  version,
  mirror,
  platforms,
  zip,
}: OpenTofuBuild): string {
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

${configure}Require it in your configuration:

  terraform {
    required_providers {
      ${type} = {
        source  = ${quote(address)}
        version = ${quote(version)}
      }
    }
  }

Then run \`${ENGINES[engine].command} init -upgrade\`.`;
}
