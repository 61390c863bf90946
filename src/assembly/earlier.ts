/**
 * Opens a release that a resource's state names but the manifest lacks, so that the gate can compare it with
 * the serving release.
 */
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir, TfmuxError } from "../base/index.js";
import type { Member, Muxer, Release } from "../muxer/index.js";
import type { LockedCode, LockedProvider } from "./definition.js";
import { createOpener, type Opened, type Opener, type OpenerContext } from "./members.js";

const HASH = /^[0-9a-f]{64}$/;
const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

/**
 * Finds a release by its fingerprint: in the registry if that is a version, and in the cache if it is a
 * file's hash.
 */
async function codeOf(address: string, fingerprint: string, context: OpenerContext): Promise<LockedCode> {
  const known = context.entries.find(({ pin }) =>
    pin.kind === "source"
      ? pin.address === address && pin.version === fingerprint
      : pin.sha256 === fingerprint,
  );
  if (known) return known.pin;
  if (VERSION.test(fingerprint)) {
    const { lockEntryFor } = await import("../install/release.js");
    return { kind: "source", ...(await lockEntryFor(address, fingerprint, context.install)) };
  }
  if (HASH.test(fingerprint)) {
    const { cachedBundle } = await import("../authoring/index.js");
    const bundle = await cachedBundle(fingerprint);
    if (bundle) return { kind: "import", path: bundle, sha256: fingerprint, address };
    const folder = join(cacheDir(), "pinned", fingerprint);
    const [name] = await readdir(folder).catch(() => []);
    if (name) return { kind: "path", path: join(folder, name), sha256: fingerprint, address };
  }
  throw new TfmuxError("install", "That release was a local file, and the cache has no copy of it.");
}

/** Opens earlier releases, and closes them. */
export interface EarlierOpener {
  /** Opens `release`, and gives it the configuration of the manifest's provider `like`. */
  open(release: Release, like: Member): Promise<Member>;
  close(): Promise<void>;
}

/** `call` must configure a provider before its first call, as `Muxer.call` does. */
export function createEarlierOpener(
  context: Omit<OpenerContext, "call">,
  call: Muxer["call"],
): EarlierOpener {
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
      const withCall: OpenerContext = {
        ...context,
        call: (opened, name, request) => call(memberOf(opened), name, request),
      };
      // A patch's fingerprint is `WRAPPED+OWN`: that of the release that it wraps, and its own hash.
      const [, wrapped, own = fingerprint] = /^(.+)\+([0-9a-f]{64})$/.exec(fingerprint) ?? [];
      const beneath = wrapped && (await codeOf(address, wrapped, withCall));
      const entries = context.entries.flatMap(({ key }): LockedProvider[] =>
        beneath ? [{ key, pin: beneath }] : [],
      );
      const opener = createOpener({ ...withCall, entries, locate: undefined });
      openers.push(opener);
      const opened = await opener.open({ key: like.key, pin: await codeOf(address, own, withCall) });
      if (opened.release.fingerprint === fingerprint) return memberOf(opened);
      throw new TfmuxError(
        "install",
        "Another build was found in its place, as happens under `dev_overrides`.",
      );
    },
    close: async () => void (await Promise.all(openers.map((opener) => opener.close()))),
  };
}
