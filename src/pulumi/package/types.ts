import type { Definition, LoadOptions } from "../../assembly/index.js";
import type { Muxer, Target } from "../../muxer/index.js";
import type { FunctionMapping, Mapping } from "../../naming/index.js";

/** What every token has. */
export interface Served {
  readonly token: string;
  readonly target: Target;
  /** For a `_legacy` clone, the token to use instead. */
  readonly successor?: string | undefined;
}

/** A resource type under one token. */
export interface ServedResource extends Served {
  readonly mapping: Mapping;
  /** `mapping`, and the outputs that the package has published and the provider has since dropped. */
  published(): Mapping;
  /** The names of those outputs, as far as they are at the top level. */
  readonly kept: readonly string[];
  /** The tokens under which stacks may hold resources that this one takes over. */
  readonly aliases: readonly string[];
  /** The list resource that finds its instances, and the mapping of its query. */
  readonly list?: { readonly target: Target; readonly mapping: Mapping } | undefined;
}

/** Anything that programs invoke. */
export type ServedInvoke =
  | (Served & {
      readonly kind: "dataSources" | "ephemeralResources";
      readonly mapping: Mapping;
      /** `mapping`, and the arguments of the releases that an alias may pick. */
      published(): Mapping;
    })
  | (Served & FunctionMapping & { readonly kind: "functions" });

/** What a resource's state record says of where it came from. */
export interface RecordedRoute {
  readonly address: string;
  readonly fingerprint: string;
  readonly type: string;
}

/** The tokens of a muxer. A type's mapping is built when the type is first asked for. */
export interface Catalogue {
  /** The provider's configuration, with `tfmuxAlias`. */
  readonly config: Mapping;
  resource(token: string): ServedResource | undefined;
  /** A resource type on another release, under the names and shapes that programs know. */
  resourceOn(token: string, target: Target): ServedResource | undefined;
  invoke(token: string): ServedInvoke | undefined;
  /** Every served resource. This builds every mapping. */
  resources(): ServedResource[];
  /** Every served invoke. This builds every mapping. */
  invokes(): ServedInvoke[];
  /** The way to refresh and delete a resource whose token is no longer served, by the history or its record. */
  retiredResource(token: string, recorded: RecordedRoute | undefined): Promise<ServedResource | undefined>;
}

/** How a package is made from its source. */
export interface PublishOptions extends LoadOptions {
  /** Whether to record it in `tfmux.history.json`. Default: yes, unless `dryRun` is set. */
  readonly write?: boolean | undefined;
}

/** How a package's schema is given out. */
export interface SchemaOptions {
  /** For a plugin that holds this one package, and so takes no parameter. */
  readonly standalone?: boolean | undefined;
}

/** A muxer as a Pulumi package. Whoever opens one closes its `muxer`. */
export interface Package extends Catalogue {
  readonly name: string;
  readonly version: string;
  readonly definition: Definition;
  /** What SDKs embed, and `openPackage` takes. */
  readonly parameter: Uint8Array;
  readonly muxer: Muxer;
  /** The package schema, as JSON text. */
  schema(options?: SchemaOptions): Promise<string>;
  /** The Terraform providers whose programs `pulumi convert` can turn into this package's. */
  terraformProviders(): string[];
  /** The answer to GetMapping for one of `terraformProviders`, by default the first. */
  terraformMapping(provider?: string): Promise<{ provider: string; data: Uint8Array } | undefined>;
}

/** A package fresh from its manifest or arguments. */
export interface PublishedPackage extends Package {
  /** What the definition's paths are relative to. */
  readonly baseDir: string;
  /** How it differs from what its history recorded before, a line each. Empty if it was never published. */
  readonly unrecorded: readonly string[];
}
