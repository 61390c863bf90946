import type { Layers, Locate, Rule } from "../muxer/index.js";

/** Where a provider comes from. Paths are as written: absolute, or relative to the manifest's folder. */
export type Origin =
  | { readonly kind: "source"; readonly source: string; readonly version?: string }
  | { readonly kind: "plugin"; readonly version?: string }
  | { readonly kind: "path" | "import"; readonly path: string; readonly address?: string };

/** One entry under `providers`, with the aliases that configure it. */
export interface ProviderEntry extends Layers {
  readonly key: string;
  readonly origin: Origin;
  readonly module?: string;
  readonly configKey?: string;
}

/** A manifest as plain JSON, with defaults filled in and every list sorted: the order of writing leaves no trace. */
export interface Manifest {
  readonly name: string;
  /** Strict semver. */
  readonly version: string;
  readonly providers: readonly ProviderEntry[];
  readonly rules: readonly Rule[];
  /** The names of the provider aliases. Their layers lie with the providers. */
  readonly aliases: readonly string[];
  readonly checks: "off" | "warn" | "error";
  readonly shareTypes: boolean;
}

/** A valid manifest, and the means to point into its file when schemas later show a fault. */
export interface ParsedManifest {
  readonly manifest: Manifest;
  readonly locate: Locate;
}
