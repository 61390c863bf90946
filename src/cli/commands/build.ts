import { resolve } from "node:path";
import { TfmuxError } from "../../base/index.js";
import { buildOpenTofu, buildPulumi, type EngineName } from "../../packaging/index.js";
import { print, warn } from "../output.js";
import { describeOpenTofuBuild, describePulumiBuild } from "../reports/build.js";

interface BuildFlags {
  readonly manifest: string;
  readonly for: "pulumi" | EngineName;
  readonly out: string;
  readonly address?: string;
  readonly selfContained?: boolean;
  readonly platform?: string[];
  readonly node?: string[];
  readonly zip?: boolean;
  readonly frozen?: boolean;
  readonly offline?: boolean;
}

/** The Node binaries that `--node` gives, by platform. */
function nodesIn({ node = [], selfContained }: BuildFlags): Map<string, string> {
  if (node.length > 0 && !selfContained) throw new TfmuxError("usage", "--node goes with --self-contained.");
  return new Map(
    node.map((text) => {
      const [, platform, file] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
      if (platform && file) return [platform, resolve(file)];
      throw new TfmuxError("usage", `Write --node OS_ARCH=FILE, as in --node linux_amd64=${text}.`);
    }),
  );
}

/** `tfmux build`: writes a package as a plugin that needs neither tfmux nor the manifest. */
export async function runBuild(flags: BuildFlags): Promise<void> {
  const options = { ...flags, platforms: flags.platform, nodes: nodesIn(flags), warn };
  if (flags.for !== "pulumi")
    return print(describeOpenTofuBuild(await buildOpenTofu({ ...options, engine: flags.for })));
  print(describePulumiBuild(await buildPulumi(options)));
}
