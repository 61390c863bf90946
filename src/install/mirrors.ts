import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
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
  return {
    description: `the mirror ${root}`,
    async versions(address) {
      const packed = new RegExp(`^terraform-provider-${basename(address)}_([^_]+)_[^_]+_[^_]+\\.zip$`);
      return namesIn(folderOf(address))
        .map((name) => packed.exec(name)?.[1] ?? name)
        .filter(isVersion);
    },
    async offer({ address, version, platform }) {
      const dir = folderOf(address);
      const location = [
        { kind: "dir" as const, path: join(dir, version, platform) },
        {
          kind: "zip" as const,
          path: join(dir, `terraform-provider-${basename(address)}_${version}_${platform}.zip`),
        },
      ].find(({ path }) => existsSync(path));
      return location && { location, expected: [], published: [] };
    },
  };
}
