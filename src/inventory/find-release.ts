import { statSync } from "node:fs";
import { resolve } from "node:path";
import { TfmuxError } from "../base/index.js";
import { ensureInstalled, type InstallOptions, type LockEntry, resolveReleases } from "../install/index.js";
import { createBinaryProvider, type SubProvider } from "../shim/index.js";
import { schemaOnly } from "../static/index.js";
import { withReleases } from "./static/open.js";

/** One of the two releases that `tfmux compare` is given. */
export interface ComparedRelease {
  readonly origin: { readonly path: string } | Pick<LockEntry, "address" | "version">;
  /** How messages name the release. */
  readonly label: string;
  /** The release's provider, which has not been started yet. */
  readonly provider: SubProvider;
  /** For a static plugin, the Terraform type behind a token. */
  nameOf?(token: string): string | undefined;
}

/**
 * Finds the release that a path, `SOURCE@VERSION` or `plugin:NAME@VERSION` names. Only its schema will be
 * read, so it is neither locked nor copied.
 */
export async function findRelease(argument: string, options: InstallOptions): Promise<ComparedRelease> {
  if (/\.(ya?ml|json)$/i.test(argument)) {
    throw new TfmuxError(
      "usage",
      `${argument} is not a provider. Give a binary, or a release such as hashicorp/aws@6.46.0.`,
    );
  }
  if (statSync(argument, { throwIfNoEntry: false })?.isFile()) {
    const provider = createBinaryProvider({ name: argument, executable: async () => resolve(argument) });
    return { origin: { path: argument }, label: argument, provider };
  }
  const [, name, release] = /^plugin:([^@]+)@(.+)$/.exec(argument) ?? [];
  if (name && release) {
    const schema = await withReleases({ name, providers: [] }, (releases) => releases.schema(release));
    return {
      origin: { address: name, version: release },
      label: `${name} ${release}`,
      provider: schemaOnly(schema),
      nameOf: schema.nameOf,
    };
  }
  const [, source, version] = /^([^./][^@]*)@(.+)$/.exec(argument) ?? [];
  const locked = source ? await resolveReleases(new Map([[source, { source, version }]]), options) : [];
  for (const entry of locked.values()) {
    const label = `${entry.address} ${entry.version}`;
    const provider = createBinaryProvider({ name: label, executable: () => ensureInstalled(entry, options) });
    return { origin: { address: entry.address, version: entry.version }, label, provider };
  }
  throw new TfmuxError(
    "usage",
    `There is no file ${argument}. For a release, give its version too, as in hashicorp/aws@6.46.0.`,
  );
}
