import { join, resolve } from "node:path";
import { decodeParameter } from "../assembly/index.js";
import { formatAddress, parseSourceAddress, platformName } from "../install/index.js";
import { withServedAddress } from "../opentofu/index.js";
import { type BuiltPackage, pluginFiles, writePlugin } from "./launchers.js";

const PLATFORMS = ["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"];
const PUBLIC_REGISTRIES = ["registry.opentofu.org", "registry.terraform.io"];

/** Text as an HCL string, in which `${` and `%{` would begin a template. */
function quote(text: string): string {
  return JSON.stringify(text).replaceAll(/([$%])\{/g, "$1$1{");
}

/** Writes a package into a filesystem mirror, beside whatever is there. Returns the lines for the user to paste. */
export async function buildOpenTofu(options: {
  pkg: BuiltPackage;
  out: string;
  address: string | undefined;
}): Promise<string> {
  const { pkg } = options;
  const source = parseSourceAddress(options.address ?? `tfmux.local/local/${pkg.name.replaceAll("_", "-")}`);
  const address = formatAddress(source);
  const mirror = resolve(options.out);
  const parameter = withServedAddress(pkg.parameter, address);
  // Node runs the build anywhere, but a `path` provider's binary is for one platform.
  const isNative = decodeParameter(parameter).providers.some(({ pin }) => pin.kind === "path");
  const platforms = [...new Set([...(isNative ? [] : PLATFORMS), platformName()])].sort();
  for (const platform of platforms) {
    const files = await pluginFiles({
      engine: "terraform",
      executable: `terraform-provider-${source.type}_v${pkg.version}`,
      parameter,
      launchers: [platform.startsWith("windows") ? "windows" : "posix"],
    });
    await writePlugin(join(mirror, address, pkg.version, platform), new Map([...files, ...pkg.files]));
  }

  // A public registry still has the provider's own releases, for going back. Any other host may not exist.
  const direct = PUBLIC_REGISTRIES.includes(source.host)
    ? "{}"
    : `{\n      exclude = [${quote(address)}]\n    }`;
  return `Built ${address} ${pkg.version} for ${platforms.join(", ")}.

Add to ~/.tofurc or ~/.terraformrc:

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
      ${source.type} = {
        source  = ${quote(address)}
        version = ${quote(pkg.version)}
      }
    }
  }

Then run \`tofu init -upgrade\` or \`terraform init -upgrade\`.`;
}
