import type { ObjectValue, Path } from "../cty/index.js";
import type { Block, FunctionSignature, Kind, ProviderSchema } from "../schema/index.js";
import type { CallName, Diagnostic, Request, Response, SubProvider } from "../shim/index.js";
import type { TypeOptions } from "./type-options.js";

/** Which release of which provider. */
export interface Release {
  /** `host/namespace/type`. */
  readonly address: string;
  /** For people: the version, or a short content hash where none is known. */
  readonly version: string;
  /** Equal for the same release: the version of a registry's provider, the content hash of any other. */
  readonly fingerprint: string;
}

/** One provider of a muxer. */
export interface Member {
  /** Its key in the manifest. */
  readonly key: string;
  readonly release: Release;
  readonly schema: ProviderSchema;
  readonly provider: SubProvider;
  /** The token module, if the manifest sets one. */
  readonly module?: string;
  /** The Terraform-style name of the block that holds its configuration; `index` is the top level. */
  readonly configKey: string;
  readonly layers?: Layers;
  /** It wraps another member, and is configured through that one. */
  readonly isPatch?: boolean;
  /** It is written in TypeScript, and wraps nothing, so it never runs without tfmux. */
  readonly isModule?: boolean;
}

/** The kinds that rules can name. List resources follow their resource. */
export const RULE_KINDS = ["resources", "dataSources", "functions", "ephemeralResources", "actions"] as const;
export type RuleKind = (typeof RULE_KINDS)[number];

/** One entry under `resources` or another kind, as plain JSON. */
export interface Rule extends Omit<TypeOptions, "schemaVersions"> {
  readonly kind: RuleKind;
  /** A name, in which `*` stands for any text. */
  readonly pattern: string;
  readonly provider?: string;
  /** Makes `pattern` a clone of this type. */
  readonly type?: string;
  readonly exclude?: boolean;
  readonly schemaVersions?: readonly { readonly stored: number; readonly presented: number }[];
}

/** `--include` and `--exclude`: names of any kind. An empty `include` admits all. */
export interface Filter {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

/** How a key that a layer of configuration sets is combined with what earlier layers gave it. */
export const POLICIES = ["Replace", "Merge", "MergeObjectsAppendArrays"] as const;
export type Policy = (typeof POLICIES)[number];

/** What the manifest says of one provider's configuration. Each `config` is the exact JSON text of an object. */
export interface Layers {
  readonly config?: string;
  /** For the program's layer. */
  readonly policy?: Policy;
  readonly aliases?: readonly { readonly name: string; readonly policy?: Policy; readonly config: string }[];
  /** The settings that it never gets, although other releases of its provider do. Dots lead into blocks. */
  readonly without?: readonly string[];
  /** Settings are written for this release, rather than for its provider's newest. */
  readonly main?: boolean;
  /** The version of the release that wrote any state which does not name one. */
  readonly adoptedFrom?: string;
  /** The aliases under which it serves whatever it offers. */
  readonly serves?: readonly string[];
}

/** Whether an alias picks this member. */
export const mayServe = ({ layers }: Member): boolean => Boolean(layers?.serves?.length);

/** A provider that the manifest no longer has, kept so that its resources can be refreshed and deleted. */
export interface Retired extends Pick<Member, "key" | "release" | "configKey" | "layers"> {
  /** Fetches it and reads its schema, once. Pass the result to `direct`. */
  member(): Promise<Member>;
}

/** Where calls for one served name go. */
export interface Route {
  readonly kind: Kind;
  /** The name that is served. */
  readonly name: string;
  readonly owner: Member;
  /** The name that the owner knows. */
  readonly upstream: string;
  /** Why this owner has it, for people. */
  readonly rule: string;
  readonly options: TypeOptions;
}

/** The calls that concern one named thing. */
export type RoutedCall = Exclude<CallName, "validateProvider" | "configure">;

/** A route that can be called. Its owner is started, and configured if the muxer is, at the first call. */
export interface Target extends Route {
  /**
   * Calls the owner under the upstream name. Warnings from configuring it come with the first answer; if
   * configuring failed, every call rejects with a `TfmuxError` of code `config`.
   */
  call<K extends RoutedCall>(name: K, request: Omit<Request<K>, "type">): Promise<Response<K>>;
}

/** How the program names a member's settings, where that is not as Terraform does. */
export interface SettingNames {
  /** `path` starts at the member's own configuration. */
  path(member: Member, path: Path): string;
  /** A provider's message, with the settings that it mentions renamed. */
  text(member: Member, text: string): string;
}

/** A function that a provider offers only once it is configured. */
export interface AddedFunction {
  readonly owner: Member;
  readonly signature: FunctionSignature;
}

/** The release that wrote state which does not name one. */
export interface Writer {
  readonly release: Release;
  /** Whether the manifest says so. If not, it follows from which releases the manifest has. */
  readonly isStated: boolean;
}

/** Several providers as one. */
export interface Muxer {
  readonly members: ReadonlyMap<string, Member>;
  readonly retired: readonly Retired[];
  /** Every served name of a kind, in name order. */
  targets(kind: Kind): Iterable<Target>;
  target(kind: Kind, name: string): Target | undefined;
  /** A served name on each release that offers it, or that an alias may pick for it. Its owner comes first. */
  releases(target: Target): readonly Target[];
  /** The one of those that the configured alias picks. Nothing until it is configured. */
  serving(target: Target): Target | undefined;
  /** A target for any type that a member offers, served or not: for state whose type is no longer served. */
  direct(owner: Member, kind: Kind, upstream: string): Target | undefined;
  /**
   * A type on an earlier release, which is fetched if the manifest lacks it, and configured like the serving one.
   * Nothing if that release has no such type. Rejects with a `TfmuxError` if it cannot be had.
   */
  earlier(serving: Target, release: Release, upstream: string): Promise<Target | undefined>;
  presumedWriter(serving: Route): Writer | undefined;
  /** Calls a member under its own type names, configuring it first: for a provider that wraps another. */
  call<K extends RoutedCall>(owner: Member, name: K, request: Request<K>): Promise<Response<K>>;
  /** Serves `name` a second time as `newName`, through the union map's `clone`. */
  clone(kind: Kind, name: string, newName: string, options: TypeOptions): Target;

  /** The merged configuration schema: one single block per `configKey`, and `tfmux_alias`. Nothing is required. */
  readonly configBlock: Block;
  /** Checks the program's layer against schemas, aliases and policies. Starts no provider. */
  checkConfig(layer: ObjectValue): Diagnostic[];
  /** The same, and then has the providers that it sets anything for validate that. It gives errors only. */
  validateConfig(layer: ObjectValue): Promise<Diagnostic[]>;
  /**
   * Sets the program's layer: loose data shaped like `configBlock`, in which a key that is absent or null is not
   * set. Starts no provider. Until this is called, providers are called unconfigured.
   */
  configure(layer: ObjectValue, terraformVersion?: string, names?: SettingNames): void;
  /** Configures every provider that can be, and gives the functions that each has beyond its schema. */
  addedFunctions(): Promise<ReadonlyMap<string, AddedFunction>>;

  /** Asks every running provider to end its calls early. */
  stop(): Promise<void>;
  close(): Promise<void>;
}
