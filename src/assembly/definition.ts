import type { Pin } from "../install/index.js";
import type { Manifest, ProviderEntry } from "../manifest/index.js";
import type { Filter, Locate, Release } from "../muxer/index.js";

/** The newest format of the SDK parameter that this version reads, and the one that it writes. */
export const FORMAT = 1;

/** A binary, or the entry point of a TypeScript provider, pinned by content. */
export interface FilePin {
  readonly kind: "path" | "import";
  /** With `/` separators; relative to the manifest's folder, or to the base folder without a manifest. */
  readonly path: string;
  /** SHA-256, in hex, of the binary or the bundle. */
  readonly sha256: string;
  /** `host/namespace/type`, for moves. */
  readonly address: string;
}

export type ProviderPin = ({ readonly kind: "source" } & Pin) | FilePin;

/** A provider's entry in the manifest, resolved to exact bytes. It is plain JSON. */
export interface PinnedProvider extends Omit<ProviderEntry, "origin"> {
  readonly pin: ProviderPin;
}

/** A provider as history keeps it: with all that can be known of it without fetching it. It is plain JSON. */
export interface RetiredProvider extends PinnedProvider {
  readonly configKey: string;
  readonly release: Release;
}

/** All that is needed to serve a package on any machine, as plain JSON. Encoded, it is the SDK's parameter. */
export interface Definition extends Omit<Manifest, "providers"> {
  readonly format: typeof FORMAT;
  /** Relative to the base folder. Absent for a package made from arguments alone. */
  readonly manifestFile?: string;
  readonly providers: readonly PinnedProvider[];
  readonly filter?: Filter;
  /** Providers that only retired routes use. None is fetched until it is needed. */
  readonly retired?: readonly RetiredProvider[];
  /** What the runtime needs of the package's history. */
  readonly published?: unknown;
}

/** A definition fresh from its source. It also serves as the options of `assemble`. */
export interface LoadedDefinition {
  readonly definition: Definition;
  readonly baseDir: string;
  /** Absolute. The lock and the history lie beside it. */
  readonly manifestFile?: string;
  readonly locate?: Locate;
}
