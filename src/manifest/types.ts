import type { Layers, Locate, Rule } from "../muxer/index.js";

/** One release of a static Pulumi package. */
export interface PluginOrigin {
  /** Absent for whichever release the program's SDK asks for. */
  readonly version?: string | undefined;
  /** A semver range. The entry and the rules that name it hold only for SDKs in it. */
  readonly sdk?: string | undefined;
  /** Maps this release's name for a provider setting to the SDK's name for it. */
  readonly renamed?: Readonly<Record<string, string>> | undefined;
  readonly pluginDownloadURL?: string | undefined;
}

/** Where a provider comes from. Paths are as written: absolute, or relative to the manifest's folder. */
export type Origin =
  | { readonly kind: "source"; readonly source: string; readonly version?: string }
  | ({ readonly kind: "plugin" } & PluginOrigin)
  | { readonly kind: "path" | "import"; readonly path: string; readonly address?: string };

/** One entry under `providers`, with the aliases that configure it. */
export interface ProviderEntry extends Layers {
  readonly key: string;
  readonly origin: Origin;
  readonly module?: string;
  readonly configKey?: string;
}

/**
 * A manifest as plain JSON. Defaults are filled in and every list is sorted, so the order in the file does
 * not matter.
 */
export interface Manifest {
  readonly name: string;
  /** Strict semver. */
  readonly version: string;
  readonly providers: readonly ProviderEntry[];
  readonly rules: readonly Rule[];
  /** The names of the provider aliases. Their settings are in each provider's entry. */
  readonly aliases: readonly string[];
  /** Where the package is published as a stand-alone Pulumi plugin. */
  readonly pluginDownloadURL?: string | undefined;
  readonly checks: "off" | "warn" | "error";
  readonly shareTypes: boolean;
}

/**
 * A valid manifest. `locate` gives positions in its file, for errors that show only once the providers'
 * schemas are read.
 */
export interface ParsedManifest {
  readonly manifest: Manifest;
  readonly locate: Locate;
}
