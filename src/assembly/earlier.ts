/** Opens a release that only a resource's state names, so that the gate can ask it. */
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir, TfmuxError } from "../base/index.js";
import type { Member, Muxer, Release } from "../muxer/index.js";
import type { PinnedProvider, ProviderPin } from "./definition.js";
import { createOpener, type Opened, type Opener, type Surroundings } from "./members.js";

const HASH = /^[0-9a-f]{64}$/;
const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

/** A registry's release by its version, or the cache's copy of a file by its hash. */
async function pinOf(address: string, fingerprint: string, around: Surroundings): Promise<ProviderPin> {
  const known = around.entries.find(({ pin }) =>
    pin.kind === "source"
      ? pin.address === address && pin.version === fingerprint
      : pin.sha256 === fingerprint,
  );
  if (known) return known.pin;
  if (VERSION.test(fingerprint)) {
    const { pinRelease } = await import("../install/release.js");
    return { kind: "source", ...(await pinRelease(address, fingerprint, around.install)) };
  }
  if (HASH.test(fingerprint)) {
    const { cachedBundle } = await import("../authoring/index.js");
    const bundle = await cachedBundle(fingerprint);
    if (bundle) return { kind: "import", path: bundle, sha256: fingerprint, address };
    const folder = join(cacheDir(), "pinned", fingerprint);
    const [name] = await readdir(folder).catch(() => []);
    if (name) return { kind: "path", path: join(folder, name), sha256: fingerprint, address };
  }
  throw new TfmuxError("install", "It is a file, and the cache has no copy of it.");
}

/** Opens earlier releases, and closes them. */
export interface EarlierOpener {
  /** `like` is the provider of today whose configuration it gets. */
  open(release: Release, like: Member): Promise<Member>;
  close(): Promise<void>;
}

/** `call` calls a member as the muxer does, configuring it first. */
export function createEarlierOpener(around: Omit<Surroundings, "call">, call: Muxer["call"]): EarlierOpener {
  const openers: Opener[] = [];
  return {
    async open({ address, fingerprint }, like) {
      const members = new Map<Opened, Member>();
      function memberOf(opened: Opened): Member {
        const { release, schema, provider, beneath } = opened;
        const layers = { ...like.layers, serves: undefined, main: undefined };
        const key = `${like.key}-${release.version}`;
        const member = members.get(opened) ?? {
          ...like,
          key,
          release,
          schema,
          provider,
          layers,
          isPatch: Boolean(beneath),
        };
        members.set(opened, member);
        return member;
      }
      const surroundings: Surroundings = {
        ...around,
        call: (opened, name, request) => call(memberOf(opened), name, request),
      };
      // A patch's fingerprint is that of the release beneath it, and then its own.
      const [, wrapped, own = fingerprint] = /^(.+)\+([0-9a-f]{64})$/.exec(fingerprint) ?? [];
      const beneath = wrapped && (await pinOf(address, wrapped, surroundings));
      const entries = around.entries.flatMap(({ key }): PinnedProvider[] =>
        beneath ? [{ key, pin: beneath }] : [],
      );
      const opener = createOpener({ ...surroundings, entries, locate: undefined });
      openers.push(opener);
      const opened = await opener.open({ key: like.key, pin: await pinOf(address, own, surroundings) });
      if (opened.release.fingerprint === fingerprint) return memberOf(opened);
      throw new TfmuxError(
        "install",
        "Another build was found in its place, as happens under `dev_overrides`.",
      );
    },
    close: async () => void (await Promise.all(openers.map((opener) => opener.close()))),
  };
}
