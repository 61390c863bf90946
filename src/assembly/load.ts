import { stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { messageOf, TfmuxError } from "../base/index.js";
import type { Requirement, ResolveOptions } from "../install/index.js";
import type { Manifest, Origin } from "../manifest/index.js";
import { type Locate, type Problem, refuse } from "../muxer/index.js";
import { hashFile } from "../shim/index.js";
import {
  type Definition,
  FORMAT,
  type LoadedDefinition,
  type LockedCode,
  type LockedFile,
  type LockedProvider,
} from "./definition.js";
import { findBaseDir, portablePath } from "./paths.js";

/** The options of `loadDefinition`. */
export interface LoadOptions extends Omit<ResolveOptions, "lockFile" | "lockSection"> {
  /** By default, the folder of the `Pulumi.yaml` at or above the manifest, or else the manifest's. */
  readonly baseDir?: string | undefined;
}

/** Reads a manifest and resolves its providers. It updates the lock, unless `dryRun` or `frozen` is set. */
export async function loadDefinition(file: string, options: LoadOptions = {}): Promise<LoadedDefinition> {
  const manifestFile = resolve(file);
  const root = dirname(manifestFile);
  const baseDir = resolve(options.baseDir ?? findBaseDir(root));
  const [{ readManifest }, { lockOf }] = await Promise.all([
    import("../manifest/index.js"),
    import("../install/index.js"),
  ]);
  const { manifest, locate } = await readManifest(manifestFile, relative(".", manifestFile) || ".");
  const locked = await lockManifest(manifest, root, { ...options, ...lockOf(manifestFile) }, locate);
  const definition = { ...locked, manifestFile: portablePath(baseDir, manifestFile) };
  return { definition, baseDir, manifestFile, locate };
}

/** Resolves each provider to an exact release or file hash. `root` is the folder that paths are relative to. */
export async function lockManifest(
  manifest: Manifest,
  root: string,
  options: ResolveOptions,
  locate?: Locate,
): Promise<Definition> {
  const codes = new Map<string, LockedCode>();
  const requirements = new Map<string, Requirement>();
  const problems: Problem[] = [];
  for (const { key, origin } of manifest.providers) {
    if (origin.kind === "source") requirements.set(key, origin);
    else if (origin.kind === "plugin") {
      const message =
        "tfmux does not make an SDK or a build for a static package. Run `tfmux attach`, which puts tfmux in front of it.";
      problems.push({ at: ["providers", key, "plugin"], message });
    } else {
      try {
        codes.set(key, await lockedFile(key, origin, root));
      } catch (error) {
        problems.push({ at: ["providers", key, origin.kind], message: messageOf(error) });
      }
    }
  }
  refuse(problems, locate);
  const { resolveReleases } = await import("../install/index.js");
  for (const [key, pin] of await resolveReleases(requirements, options))
    codes.set(key, { kind: "source", ...pin });
  const providers = manifest.providers.map(
    ({ origin: _, ...entry }): LockedProvider => ({ ...entry, pin: codes.get(entry.key) as LockedCode }),
  );
  return { ...manifest, format: FORMAT, providers };
}

/** The provider's type in a binary's name, such as `random` in `terraform-provider-random_v3.1.0_x5`. */
export function typeInName(path: string): string | undefined {
  return /.*terraform-provider-([A-Za-z0-9-]+)/.exec(basename(path))?.[1];
}

/** The address of a local provider that has none. As in Terraform, it is in the `hashicorp` namespace. */
export const defaultAddress = (key: string, path: string): string =>
  `registry.opentofu.org/hashicorp/${(typeInName(path) ?? key).toLowerCase()}`;

async function lockedFile(
  key: string,
  origin: Extract<Origin, { path: string }>,
  root: string,
): Promise<LockedFile> {
  const { kind } = origin;
  const file = resolve(root, origin.path);
  const stats = await stat(file).catch(() => undefined);
  if (!stats?.isFile()) {
    const what = kind === "path" ? "the provider's binary" : "the module that exports the provider";
    throw new TfmuxError("manifest", `${file} ${stats ? "is not a file" : "does not exist"}. Name ${what}.`);
  }
  // An absolute path outside the project is the same in every checkout, so it is not made relative.
  const within = portablePath(root, file);
  const path = isAbsolute(origin.path) && within.startsWith("../") ? file.replaceAll(sep, "/") : within;
  const address = origin.address ?? defaultAddress(key, path);
  if (kind === "import") {
    const { bundleModule } = await import("../authoring/index.js");
    return { kind, path, address, sha256: (await bundleModule(file)).sha256 };
  }
  return { kind, path, address, sha256: await hashFile(file) };
}
