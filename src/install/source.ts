/** One version of one provider, built for one machine. */
export interface Build {
  /** `HOST/NAMESPACE/TYPE`. */
  readonly address: string;
  readonly version: string;
  readonly platform: string;
}

/** Where a build can be downloaded, and the hashes that its source gives for it. */
export interface Offer {
  readonly location:
    | { readonly kind: "url"; readonly url: URL; readonly retries: number | undefined }
    | { readonly kind: "zip" | "dir"; readonly path: string };
  /** The package must match one of these, if there are any. */
  readonly expected: readonly string[];
  /** Hashes of this release, for any platform, that are trusted enough to lock without downloading those packages. */
  readonly published: readonly string[];
}

/** A registry or a mirror. */
export interface Source {
  /** For messages. */
  readonly description: string;
  /** The provider's versions. The list is empty if this source does not have the provider. */
  versions(address: string): Promise<string[]>;
  offer(build: Build): Promise<Offer | undefined>;
}

/** How messages name a build. */
export function describeBuild({ address, version, platform }: Build): string {
  return `${address} ${version} (${platform})`;
}
