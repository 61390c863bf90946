import { randomUUID } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, readFile, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { cacheDir, log, sha256, TfmuxError } from "../base/index.js";
import { packagedBinary } from "../install/session.js";
import { hashFile } from "../shim/index.js";
import type { Definition, LockedCode, LockedFile } from "./definition.js";
import { filesRoot } from "./paths.js";

/** The folders in which a definition's local providers are looked for. */
export interface Folders {
  /** The folder of the Pulumi project, or of a stand-alone plugin. */
  readonly baseDir: string;
  /** The folder that the providers' paths are relative to. */
  readonly root: string;
}

export const SCHEMA_FILE = "tfmux.schema";

/**
 * The folder within a build that holds a provider. In a self-contained build it also holds the provider's
 * schema.
 */
export function carriedFolder(pin: LockedCode): string {
  return `pinned/${pin.kind === "source" ? sha256(`${pin.address} ${pin.version}`).slice(0, 16) : pin.sha256}`;
}

/**
 * Finds a provider's binary in a self-contained build. It is not hashed, since the engine has checked the
 * whole build.
 */
export function carriedBinary(
  pin: LockedCode,
  baseDir: string,
): { binary: string; schemaFile: string } | undefined {
  const dir = join(baseDir, carriedFolder(pin));
  const schemaFile = join(dir, SCHEMA_FILE);
  if (!existsSync(schemaFile)) return undefined;
  const binary =
    pin.kind === "source" ? packagedBinary(join(dir, "package"), pin) : join(baseDir, storedName(pin));
  return binary ? { binary, schemaFile } : undefined;
}

/** The name of a locked file within the cache, or within a stand-alone plugin. */
function storedName({ kind, path, sha256: hash }: LockedFile): string {
  return `pinned/${hash}/${kind === "import" ? "provider.mjs" : basename(path)}`;
}

async function hasHash(file: string, hash: string): Promise<boolean> {
  return existsSync(file) && (await hashFile(file).catch(() => undefined)) === hash;
}

/** Where a locked file may be: in a stand-alone plugin, at its path, or in the cache. */
function placesOf(
  pin: LockedFile,
  { baseDir, root }: Folders,
): Record<"carried" | "original" | "cached", string> {
  return {
    carried: join(baseDir, storedName(pin)),
    original: resolve(root, pin.path),
    cached: join(cacheDir(), storedName(pin)),
  };
}

/**
 * Copies a local binary into the cache, if it still has the expected hash. Pulumi deletes a resource with the
 * parameter that its state has, and by then the file may have been replaced. A failure to write the cache is
 * only logged.
 */
export async function keepBinary(pin: LockedFile, folders: Folders): Promise<void> {
  const { carried, original, cached } = placesOf(pin, folders);
  const sizeOf = async (file: string): Promise<number | undefined> =>
    (await stat(file).catch(() => {}))?.size;
  if (existsSync(carried) || (await sizeOf(cached)) === (await sizeOf(original))) return;
  if (!(await hasHash(original, pin.sha256))) return;
  const staged = `${cached}.${randomUUID()}`;
  try {
    await mkdir(dirname(cached), { recursive: true });
    // A hard link would not do, since it changes when the original is overwritten in place.
    await copyFile(original, staged, constants.COPYFILE_FICLONE);
    await rename(staged, cached);
  } catch (error) {
    log.warn({ err: error, file: original }, "could not keep a copy of a provider binary");
    await rm(staged, { force: true }).catch(() => {});
  }
}

async function findBinary(pin: LockedFile, folders: Folders): Promise<string | undefined> {
  const { carried, original, cached } = placesOf(pin, folders);
  if (await hasHash(carried, pin.sha256)) return carried;
  if (await hasHash(original, pin.sha256)) return original;
  if (await hasHash(cached, pin.sha256)) return cached;
  // Remove a damaged copy, so that `keepBinary` makes a good one once the original is restored.
  await rm(cached, { force: true }).catch(() => {});
  return undefined;
}

async function findBundle(pin: LockedFile, folders: Folders): Promise<string | undefined> {
  const { carried, original } = placesOf(pin, folders);
  if (existsSync(carried) && sha256(await readFile(carried)) === pin.sha256) return carried;
  const { bundleModule, cachedBundle } = await import("../authoring/index.js");
  const cached = await cachedBundle(pin.sha256);
  if (cached || !existsSync(original)) return cached;
  const bundle = await bundleModule(original);
  return bundle.sha256 === pin.sha256 ? bundle.path : undefined;
}

/** Finds a file with the expected hash: in the build, at its own path, or in the cache. */
export async function findLockedFile(key: string, pin: LockedFile, folders: Folders): Promise<string> {
  const found = await (pin.kind === "path" ? findBinary : findBundle)(pin, folders);
  if (found) return found;
  const file = resolve(folders.root, pin.path);
  const fate = existsSync(file)
    ? `has changed${pin.kind === "import" ? " (or something that it imports has)" : ""}`
    : "is missing";
  throw new TfmuxError(
    "install",
    `The provider "${key}" is locked to ${file} as it was when the package was added (SHA-256 ${pin.sha256.slice(0, 12)}). That file ${fate}, and the cache has no copy of it. Restore it, or run \`pulumi package add tfmux MANIFEST\` or \`tfmux build\` again to use the manifest as it is now.`,
  );
}

/**
 * Finds the bundle of a TypeScript provider. If no bundle with the expected hash is left, or `TFMUX_RELOAD`
 * is set, the module is bundled as it is now. An old module cannot be downloaded again as a release can, and
 * refusing to run would leave its resources impossible to delete.
 */
export async function findModule(
  key: string,
  pin: LockedFile,
  folders: Folders,
): Promise<{ path: string; sha256: string }> {
  const file = resolve(folders.root, pin.path);
  const reloads = Boolean(process.env.TFMUX_RELOAD);
  const path = existsSync(file)
    ? !reloads && (await findBundle(pin, folders))
    : await findLockedFile(key, pin, folders);
  if (path) return { path, sha256: pin.sha256 };
  return (await import("../authoring/index.js")).bundleModule(file);
}

/** A file that is copied into a build. */
export interface CarriedFile {
  /** Relative to the plugin's folder, which `assemble` is given as `baseDir`. */
  readonly name: string;
  readonly from: string;
  readonly executable: boolean;
}

/**
 * The local binaries and bundles that a build must include. Those of retired providers are included if they
 * can be found.
 */
export async function filesToCarry(definition: Definition, baseDir: string): Promise<CarriedFile[]> {
  const folders = { baseDir, root: filesRoot(definition, baseDir) };
  const files = new Map<string, CarriedFile>();
  for (const provider of [...definition.providers, ...(definition.retired ?? [])]) {
    const { key, pin } = provider;
    if (pin.kind === "source") continue;
    const finding = findLockedFile(key, pin, folders);
    const from = await (definition.providers.includes(provider) ? finding : finding.catch(() => undefined));
    if (from) files.set(storedName(pin), { name: storedName(pin), from, executable: pin.kind === "path" });
  }
  return [...files.values()];
}
