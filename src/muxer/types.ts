import type { ObjectValue, Path } from "../cty/index.js";
import type { Block, FunctionSignature, Kind, ProviderSchema } from "../schema/index.js";
import type { CallName, Diagnostic, Request, Response, SubProvider } from "../shim/index.js";
import type { TypeOptions } from "./type-options.js";

/** Identifies one release of one provider. */
export interface Release {
  /** `host/namespace/type`. */
  readonly address: string;
  /** The version to show in messages, or a short content hash if none is known. */
  readonly version: string;
  /**
   * Identifies the release exactly: the version of a provider from a registry, and the content hash of any
   * other.
   */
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
  /** Whether it is a patch, which wraps another member and is configured through that one. */
  readonly isPatch?: boolean;
  /** Whether it is a TypeScript provider other than a patch. Its state is then never read without tfmux. */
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
  /** How the program's settings are merged with the manifest's. */
  readonly policy?: Policy;
  readonly aliases?: readonly { readonly name: string; readonly policy?: Policy; readonly config: string }[];
  /** The dotted names of settings that other releases of its provider get, and this one does not. */
  readonly without?: readonly string[];
  /** Settings are written for this release, rather than for its provider's newest. */
  readonly main?: boolean;
  /** The provider version that wrote the state before tfmux was used. */
  readonly adoptedFrom?: string;
  /** The aliases that pick it to serve every type that it offers. */
  readonly serves?: readonly string[];
}

/** Whether an alias picks this member. */
export const mayServe = ({ layers }: Member): boolean => Boolean(layers?.serves?.length);

/** A provider that the manifest no longer has, kept so that its resources can be refreshed and deleted. */
export interface Retired extends Pick<Member, "key" | "release" | "configKey" | "layers"> {
  /** Downloads the provider and reads its schema, once. Pass the result to `Muxer.direct`. */
  member(): Promise<Member>;
}

/** Where calls for one served name go. */
export interface Route {
  readonly kind: Kind;
  /** The name that is served. */
  readonly name: string;
  readonly owner: Member;
  /** The provider's own name for the type, which differs from `name` for a clone. */
  readonly upstream: string;
  /** The rule that chose this provider, as `tfmux routes` shows it. */
  readonly rule: string;
  readonly options: TypeOptions;
}

/** The calls that are about one type or function, and so can be routed. */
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

/** The release that is assumed to have written a state that does not name one. */
export interface Writer {
  readonly release: Release;
  /** True if `adoptedFrom` names it, and false if it is a guess from the manifest's releases. */
  readonly isStated: boolean;
}

/** Several providers as one. */
export interface Muxer {
  readonly members: ReadonlyMap<string, Member>;
  readonly retired: readonly Retired[];
  /** Every served name of a kind, in name order. */
  targets(kind: Kind): Iterable<Target>;
  target(kind: Kind, name: string): Target | undefined;
  /**
   * The targets for a served name on every release that offers it or that an alias may pick. The first is
   * `target` itself.
   */
  releases(target: Target): readonly Target[];
  /** The target on the release that the configured alias picks. Undefined until the muxer is configured. */
  serving(target: Target): Target | undefined;
  /**
   * A target for any type that a member offers, even if it is not served, as when a state still has a dropped
   * type.
   */
  direct(owner: Member, kind: Kind, upstream: string): Target | undefined;
  /**
   * A target for a type on an earlier release, which is downloaded if the manifest lacks it, and configured
   * like the serving one. Undefined if that release has no such type. Rejects with a `TfmuxError` if it is
   * unavailable.
   */
  earlier(serving: Target, release: Release, upstream: string): Promise<Target | undefined>;
  presumedWriter(serving: Route): Writer | undefined;
  /**
   * Calls a member with its own type names, and configures it first. A patch uses this to call the provider
   * that it wraps.
   */
  call<K extends RoutedCall>(owner: Member, name: K, request: Request<K>): Promise<Response<K>>;
  /** Serves `name` a second time as `newName`, through the union map's `clone`. */
  clone(kind: Kind, name: string, newName: string, options: TypeOptions): Target;

  /** The merged configuration schema: one single block per `configKey`, and `tfmux_alias`. Nothing is required. */
  readonly configBlock: Block;
  /** Checks the program's layer against schemas, aliases and policies. Starts no provider. */
  checkConfig(layer: ObjectValue): Diagnostic[];
  /** Does what `checkConfig` does, and then has each provider with settings validate them. Returns errors only. */
  validateConfig(layer: ObjectValue): Promise<Diagnostic[]>;
  /**
   * Sets the program's layer of configuration: undecoded data in the shape of `configBlock`, where null means
   * unset. It starts no provider. Until this is called, providers are called without being configured.
   */
  configure(layer: ObjectValue, terraformVersion?: string, names?: SettingNames): void;
  /** Configures every provider that can be, and gives the functions that each has beyond its schema. */
  addedFunctions(): Promise<ReadonlyMap<string, AddedFunction>>;

  /** Asks every running provider to end its calls early. */
  stop(): Promise<void>;
  close(): Promise<void>;
}
