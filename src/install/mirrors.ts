import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { TfmuxError } from "../base/index.js";
import type { InstallMethod } from "./cli-config.js";
import { isVersion } from "./constraints.js";
import { namesIn } from "./files.js";
import { isHash } from "./hashes.js";
import { displayUrl, type Http, linkFrom } from "./http.js";
import type { Source } from "./source.js";

const Index = z.object({ versions: z.record(z.string(), z.unknown()).nullish() });

const Archives = z.object({
  archives: z.record(z.string(), z.object({ url: z.string(), hashes: z.array(z.string()).nullish() })),
});

/** A server of the provider network mirror protocol. */
export function createNetworkMirror(method: InstallMethod & { kind: "network_mirror" }, http: Http): Source {
  const base = new URL(method.url.replace(/\/?$/, "/"));
  return {
    description: `the mirror ${displayUrl(base)}`,
    async versions(address) {
      const found = await http.json(new URL(`./${address}/index.json`, base), Index);
      return Object.keys(found?.body.versions ?? {});
    },
    async offer({ address, version, platform }) {
      const found = await http.json(new URL(`./${address}/${version}.json`, base), Archives);
      const archive = found?.body.archives[platform];
      if (!archive) return undefined;
      const trusted = method.trustAllHashes ? Object.values(found.body.archives) : [];
      return {
        location: { kind: "url", url: linkFrom(found.url, archive.url), retries: method.retries },
        expected: archive.hashes ?? [],
        published: trusted.flatMap(({ hashes }) => hashes ?? []).filter(isHash),
      };
    },
  };
}

/** A folder of `ADDRESS/VERSION/PLATFORM/` folders, `ADDRESS/terraform-provider-TYPE_VERSION_PLATFORM.zip` files, or both. */
export function createFilesystemMirror(root: string): Source {
  // Addresses are compared in lower case, but folders are often named as the publisher spells them.
  const folderOf = (address: string): string =>
    address
      .split("/")
      .reduce(
        (dir, part) => join(dir, namesIn(dir).findLast((name) => name.toLowerCase() === part) ?? part),
        root,
      );
  /** As in the engines, `1.0` in a name means 1.0.0. */
  const inFull = (version: string): string =>
    version.replace(/^\d+(\.\d+)?(?=$|[-+])/, (start, minor) => start + (minor ? ".0" : ".0.0"));
  /** The folders and archives of a provider, with the version that each name gives. */
  function entriesOf(address: string): { version: string; path: string; zipFor?: string | undefined }[] {
    const packed = new RegExp(`^terraform-provider-${basename(address)}_([^_]+)_([^_]+_[^_]+)\\.zip$`);
    const dir = folderOf(address);
    return namesIn(dir).map((name) => {
      const [, version = name, zipFor] = packed.exec(name) ?? [];
      return { version: inFull(version), path: join(dir, name), zipFor };
    });
  }
  return {
    description: `the mirror ${root}`,
    versions: async (address) =>
      entriesOf(address)
        .map(({ version }) => version)
        .filter(isVersion),
    async offer({ address, version, platform }) {
      const location = entriesOf(address)
        .filter((entry) => entry.version === version && (entry.zipFor ?? platform) === platform)
        .map(({ path, zipFor }) =>
          zipFor ? { kind: "zip" as const, path } : { kind: "dir" as const, path: join(path, platform) },
        )
        .find(({ path }) => existsSync(path));
      return location && { location, expected: [], published: [] };
    },
  };
}

/** Passing over it would fetch from a place that the configuration was written to avoid. */
export function refusedOciMirror(): Source {
  async function refuse(address: string): Promise<never> {
    throw new TfmuxError(
      "install",
      `The CLI configuration takes ${address} from an oci_mirror, which tfmux cannot read. Run \`tofu providers mirror DIR\`, and for tfmux set TF_CLI_CONFIG_FILE to a file with that filesystem_mirror in its place.`,
    );
  }
  return { description: "an oci_mirror", versions: refuse, offer: ({ address }) => refuse(address) };
}
