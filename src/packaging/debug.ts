/** Runs a plugin in this process, with no build, for an engine to attach to. */
import { assemble } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { formatAddress, parseSourceAddress } from "../install/index.js";
import { serveProvider, serveReattached } from "../shim/index.js";
import { addressFor, type EngineName } from "./engines.js";
import { type BuildOptions, loadForBuild } from "./package.js";

interface DebugOptions extends Pick<BuildOptions, "manifest" | "offline" | "warn"> {
  readonly for: "pulumi" | EngineName;
  readonly address?: string | undefined;
}

/** Starts serving, and gives the name and value of the variable by which the engine attaches. */
export async function serveForDebugging(options: DebugOptions): Promise<[name: string, value: string]> {
  if (options.for === "pulumi") {
    const { servePulumiAttached } = await import("../pulumi/index.js");
    return ["PULUMI_DEBUG_PROVIDERS", `tfmux:${await servePulumiAttached()}`];
  }
  const load = () => loadForBuild({ ...options, out: "" });
  const { name } = (await load()).definition;
  const given = options.address === undefined ? undefined : addressFor(options.for, options.address);
  const address = formatAddress(
    given ?? parseSourceAddress(`tfmux.local/local/${name.replaceAll("_", "-")}`),
  );
  const { createMuxedProvider } = await import("../opentofu/index.js");
  const { entry } = await serveReattached(async () => {
    const { definition, ...folders } = await load();
    const muxer = await assemble(definition, {
      ...folders,
      servedAs: given?.type ?? name,
      warn: options.warn,
    });
    return createMuxedProvider(muxer, { address, checks: definition.checks !== "off" });
  });
  return ["TF_REATTACH_PROVIDERS", JSON.stringify({ [address]: entry })];
}

/** Makes this process a plain provider binary for one module, with nothing of tfmux between it and the engine. */
export async function serveModule(file: string, name: string): Promise<void> {
  const { bundleModule, loadBundle } = await import("../authoring/index.js");
  const module = await loadBundle((await bundleModule(file)).path, name);
  if (module.wraps !== undefined)
    throw new TfmuxError(
      "usage",
      `${file} is a patch, which cannot run alone. Name it under the case's \`manifest.providers\`.`,
    );
  await serveProvider(module.create());
}
