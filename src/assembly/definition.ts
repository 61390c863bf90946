import type { LockEntry } from "../install/index.js";
import type { Manifest, ProviderEntry } from "../manifest/index.js";
import type { Filter, Locate, Release } from "../muxer/index.js";

/** The format version of the parameter that SDKs embed. This release writes it, and reads nothing newer. */
export const FORMAT = 1;

/** A local provider binary or TypeScript module, identified by the hash of its content. */
export interface LockedFile {
  readonly kind: "path" | "import";
  /** With `/` separators; relative to the manifest's folder, or to the base folder without a manifest. */
  readonly path: string;
  /** SHA-256, in hex, of the binary or the bundle. */
  readonly sha256: string;
  /** The provider's address, as `host/namespace/type`. A move between types tells the provider this address. */
  readonly address: string;
}

/** Identifies the exact code of a provider: a release with its hashes, or a file with its hash. */
export type LockedCode = ({ readonly kind: "source" } & LockEntry) | LockedFile;

/**
 * A provider's entry in the manifest, with its exact release or file in place of a constraint. It is plain
 * JSON.
 */
export interface LockedProvider extends Omit<ProviderEntry, "origin"> {
  /** SDKs and histories store it under this name. It has nothing to do with pinning a type to an old release. */
  readonly pin: LockedCode;
}

/**
 * A provider that has left the manifest. The name history stores this, so that its resources can still be
 * deleted.
 */
export interface RetiredProvider extends LockedProvider {
  readonly configKey: string;
  readonly release: Release;
}

/**
 * A manifest with every provider resolved, which is all that a plugin needs to serve the package on any
 * machine. It is plain JSON, and SDKs embed it as their parameter.
 */
export interface Definition extends Omit<Manifest, "providers"> {
  readonly format: typeof FORMAT;
  /** The manifest's path, relative to the base folder. Absent for a package that has no manifest. */
  readonly manifestFile?: string;
  readonly providers: readonly LockedProvider[];
  readonly filter?: Filter;
  /** The providers of resource types that are no longer served. Each is downloaded only when it is needed. */
  readonly retired?: readonly RetiredProvider[];
  /** The tokens and shapes from the name history that differ from the defaults. */
  readonly published?: unknown;
}

/**
 * A definition that was just made from a manifest or from arguments. It can be passed as the options of
 * `assemble`.
 */
export interface LoadedDefinition {
  readonly definition: Definition;
  readonly baseDir: string;
  /** The manifest's absolute path. The lock and the name history are in the same folder. */
  readonly manifestFile?: string;
  readonly locate?: Locate;
}
