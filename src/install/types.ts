/** What is asked for: a provider's `source` and `version`, as users write them. */
export interface Requirement {
  readonly source: string;
  /** A Terraform version constraint; absent means any release. */
  readonly version?: string | undefined;
}

/** One exact release. It is plain JSON, and all that another machine needs to get the same bytes. */
export interface LockEntry {
  /** `HOST/NAMESPACE/TYPE`. */
  readonly address: string;
  readonly version: string;
  /** Sorted `h1:` and `zh:` hashes, of any platform. A package must match one of them. */
  readonly hashes: readonly string[];
}

/** How providers are fetched. Every field is optional. */
export interface InstallOptions {
  /** Use only the cache and filesystem mirrors. */
  readonly offline?: boolean | undefined;
  /** Where the CLI configuration, tokens, proxies and the cache are found. Default: `process.env`. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Receives what users should know, such as an override in effect. Default: stderr. */
  readonly warn?: ((message: string) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** How a release is chosen for each requirement. */
export interface ResolveOptions extends InstallOptions {
  /** The lock to read and update. Without one, the newest allowed releases are chosen and nothing is written. */
  readonly lockFile?: string | undefined;
  /** The name of the manifest, if it is not `tfmux.yaml`. Each has its own entries in the lock. */
  readonly lockSection?: string | undefined;
  /** Move every provider, or the named ones, to the newest allowed release. */
  readonly upgrade?: boolean | readonly string[] | undefined;
  /** Fail if the lock would have to change. */
  readonly frozen?: boolean | undefined;
  /** Also fetch the packages of these `OS_ARCH` platforms, and add their hashes to the lock. */
  readonly platforms?: readonly string[] | undefined;
  /** Drop the entries of providers that are no longer required. */
  readonly prune?: boolean | undefined;
  /** Choose as usual but leave the lock as it is, for commands that promise to change nothing. */
  readonly dryRun?: boolean | undefined;
}
