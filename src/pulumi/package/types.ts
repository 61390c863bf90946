import type { Definition, LoadOptions } from "../../assembly/index.js";
import type { Muxer, Target } from "../../muxer/index.js";
import type { FunctionMapping, Mapping } from "../../naming/index.js";

/** A type or function that is served under a token. */
export interface Served {
  readonly token: string;
  readonly target: Target;
  /** For a `_legacy` clone, the token to use instead. */
  readonly successor?: string | undefined;
}

/** A resource type under one token. */
export interface ServedResource extends Served {
  readonly mapping: Mapping;
  /** `mapping`, plus the outputs that the package has published and the provider has since dropped. */
  published(): Mapping;
  /** The names of the dropped outputs that are at the top level. */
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
      /** `mapping`, plus the arguments of the releases that an alias may pick. */
      published(): Mapping;
    })
  | (Served & FunctionMapping & { readonly kind: "functions" });

/** The release and Terraform type that a resource's `__tfmux` record names. */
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
  /** Every served resource and invoke, with its token. This builds no mapping. */
  tokens(): Served[];
  /** Every served resource. This builds every mapping. */
  resources(): ServedResource[];
  /** Every served invoke. This builds every mapping. */
  invokes(): ServedInvoke[];
  /** Finds a provider that can refresh and delete a resource whose token is no longer served. */
  retiredResource(token: string, recorded: RecordedRoute | undefined): Promise<ServedResource | undefined>;
}

/** The options of `publishPackage`. */
export interface PublishOptions extends LoadOptions {
  /** Whether to record it in `tfmux.history.json`. Default: yes, unless `dryRun` is set. */
  readonly write?: boolean | undefined;
}

/** The options of `Package.schema`. */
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

/** A package that was just made from a manifest or from arguments. */
export interface PublishedPackage extends Package {
  /** What the definition's paths are relative to. */
  readonly baseDir: string;
  /** How it differs from what its history recorded before, a line each. Empty if it was never published. */
  readonly unrecorded: readonly string[];
}
