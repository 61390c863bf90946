import { parseSourceAddress } from "../install/index.js";
import { ENGINES, engineOfHost, type OpenTofuBuild, type PulumiBuild } from "../packaging/index.js";

/** Text as an HCL string, in which `${` and `%{` would begin a template. */
function quote(text: string): string {
  return JSON.stringify(text).replaceAll(/([$%])\{/g, "$1$1{");
}

/** What was built for Pulumi, and how to use it. */
export function describePulumiBuild({ name, version, out, executable }: PulumiBuild): string {
  return `Wrote ${executable}. Install it with:\n  pulumi plugin install resource ${name} ${version} --file ${out}`;
}

/** What was built for OpenTofu, and the lines for the user to paste. */
export function describeOpenTofuBuild({
  engine,
  address,
  version,
  mirror,
  platforms,
}: OpenTofuBuild): string {
  const { host, type } = parseSourceAddress(address);
  // A public registry still has the provider's own releases, for going back. Any other host may not exist.
  const direct = engineOfHost(host) ? "{}" : `{\n      exclude = [${quote(address)}]\n    }`;
  return `Built ${address} ${version} for ${platforms.join(", ")}.

Add to ${ENGINES[engine].cliConfig}:

  provider_installation {
    filesystem_mirror {
      path    = ${quote(mirror)}
      include = [${quote(address)}]
    }
    direct ${direct}
  }

Require it in your configuration:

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
