import { parseSourceAddress, hclString as quote } from "../install/index.js";
import { ENGINES, engineOfHost, type OpenTofuBuild, type PulumiBuild } from "../packaging/index.js";
import type { Adopted } from "../rehearsal/index.js";

/** What was built for Pulumi, and how to use it. */
export function describePulumiBuild({ name, version, out, executable }: PulumiBuild): string {
  return `Wrote ${executable}. Install it with:\n  pulumi plugin install resource ${name} ${version} --file ${out}`;
}

/** What was built for OpenTofu, and the lines for the user to paste. */
export function describeOpenTofuBuild(
  { engine, address, version, mirror, platforms }: OpenTofuBuild,
  isFound = false,
): string {
  const { host, type } = parseSourceAddress(address);
  // A public registry still has the provider's own releases, for going back. Any other host may not exist.
  const direct = engineOfHost(host) ? "{}" : `{\n      exclude = [${quote(address)}]\n    }`;
  const configure = `Add to ${ENGINES[engine].cliConfig}:

  provider_installation {
    filesystem_mirror {
      path    = ${quote(mirror)}
      include = [${quote(address)}]
    }
    direct ${direct}
  }

`;
  return `Built ${address} ${version} for ${platforms.join(", ")}.

${isFound ? "" : configure}Require it in your configuration:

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

/** What `upgrade` or `history prune` wrote, and what is left to do. */
export function describeAdopted({ files, plugin, builds }: Adopted): string {
  return [
    ...(files.length > 0 ? [`Wrote ${files.join(", ")}.`] : []),
    ...(plugin ? [describePulumiBuild(plugin)] : []),
    ...builds.map((build) => describeOpenTofuBuild(build, build.isFound)),
    ...(builds.length === 0 ? ["Commit that, and run `pulumi up`."] : []),
  ].join("\n");
}
