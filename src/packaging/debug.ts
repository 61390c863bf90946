/** Runs a plugin in this process, without a build, so that an engine can attach to it. */
import { assemble } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { formatAddress } from "../install/index.js";
import { serveProvider, serveReattached } from "../shim/index.js";
import { type BuildOptions, loadForBuild } from "./build/package.js";
import { addressFor, type EngineName, localAddress } from "./engines.js";

interface DebugOptions extends Pick<BuildOptions, "manifest" | "offline" | "warn"> {
  readonly for: "pulumi" | EngineName;
  readonly address?: string | undefined;
}

/** Starts serving. Returns the name and value of the environment variable that makes the engine attach. */
export async function serveForDebugging(options: DebugOptions): Promise<[name: string, value: string]> {
  if (options.for === "pulumi") {
    const { servePulumiAttached } = await import("../pulumi/index.js");
    return ["PULUMI_DEBUG_PROVIDERS", `tfmux:${await servePulumiAttached()}`];
  }
  const load = () => loadForBuild({ ...options, out: "" });
  const { name } = (await load()).definition;
  const given = options.address === undefined ? undefined : addressFor(options.for, options.address);
  const address = formatAddress(given ?? localAddress(name));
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

/**
 * Serves one TypeScript provider module as a plain provider binary would, with no muxer and no gate in front
 * of it.
 */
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
