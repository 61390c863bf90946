/**
 * What the gate remembers under OpenTofu and Terraform, which let a provider keep nothing but private bytes. Both
 * SDKs keep a JSON object there, and put up with one more key, so the plain provider can take over at any time.
 */
import { isArray, isMap, type Json, parseJson, stringifyJson, type Value, ValueError } from "../cty/index.js";
import type { Release, Route } from "../muxer/index.js";

export interface Stamp {
  /** What last applied the resource, or was found in charge of it. Absent if that is not known. */
  readonly by?: { readonly release: Release; readonly type: string } | undefined;
  /** The outline of the configuration that it applied. */
  readonly config?: Value | undefined;
  /** The first read by the latest release to take it up since then. */
  readonly seen?: Seen | undefined;
  /** Whether the engine has stored it under a later schema version than its release has. */
  readonly isBehind?: boolean | undefined;
}

export interface Seen {
  readonly fingerprint: string;
  /** The outline of the state. */
  readonly state: Value;
  /** The attributes that its upgrader changed. */
  readonly altered: readonly string[];
}

export const servedBy = ({ owner, upstream }: Route): Stamp["by"] => ({
  release: owner.release,
  type: upstream,
});

function isOwn({ owner: { release }, upstream }: Route, { by }: Stamp): boolean {
  return (
    by?.type === upstream &&
    by.release.address === release.address &&
    by.release.fingerprint === release.fingerprint
  );
}

/** Also after going back to the release that applied it, since the state is then what another release made of it. */
export const isPending = (route: Route, stamp: Stamp): boolean =>
  !isOwn(route, stamp) || stamp.seen !== undefined;

export const earlierRelease = (route: Route, stamp: Stamp): Release | undefined =>
  isOwn(route, stamp) ? undefined : stamp.by?.release;

const KEY = "tfmux";
const FORMAT = 1;
/** The Plugin Framework wants every value to be JSON in base64. Private bytes are read as Latin-1, which is exact. */
const ENTRY = new RegExp(`(?<=[{,])"${KEY}":"([A-Za-z0-9+/=]*)"(,?)`);
const NO_KEYS = ["", "null", "{}"];

const text = (value: Value | undefined): string => (typeof value === "string" ? value : "");

/** Private bytes with a stamp. Those that are no JSON object cannot have one. */
export function withStamp(bytes: Uint8Array, stamp: Stamp | undefined): Uint8Array {
  const own = Buffer.from(bytes).toString("latin1");
  const isBare = NO_KEYS.includes(own);
  if (!stamp || !(isBare || /^\{".*\}$/s.test(own))) return bytes;
  const { by, config = null, seen } = stamp;
  const fields: Value = [
    FORMAT,
    isBare ? own : null,
    by ? [by.release.address, by.release.version, by.release.fingerprint, by.type] : null,
    config,
    seen ? [seen.fingerprint, seen.state, seen.altered] : null,
    ...(stamp.isBehind ? [true] : []),
  ];
  const entry = `"${KEY}":"${Buffer.from(stringifyJson(fields as Json)).toString("base64")}"`;
  return Buffer.from(isBare ? `{${entry}}` : `{${entry},${own.slice(1)}`, "latin1");
}

/** The provider's own private bytes, exactly as it gave them, and the stamp. One that cannot be read says nothing. */
export function takeStamp(bytes: Uint8Array): { own: Uint8Array; stamp: Stamp | undefined } {
  const all = Buffer.from(bytes).toString("latin1");
  const found = ENTRY.exec(all);
  if (!found) return { own: bytes, stamp: undefined };
  const before = all.slice(0, found.index);
  const rest = (found[2] ? before : before.replace(/,$/, "")) + all.slice(found.index + found[0].length);
  const [format, bare, by, config, seen, isBehind] = fieldsOf(found[1] ?? "");
  const own = Buffer.from(rest === "{}" && typeof bare === "string" ? bare : rest, "latin1");
  if (format !== FORMAT) return { own, stamp: {} };
  const stamp: Stamp = {
    by: isArray(by)
      ? {
          release: { address: text(by[0]), version: text(by[1]), fingerprint: text(by[2]) },
          type: text(by[3]),
        }
      : undefined,
    config: isMap(config) ? config : undefined,
    seen: isArray(seen)
      ? {
          fingerprint: text(seen[0]),
          state: seen[1] ?? null,
          altered: isArray(seen[2]) ? seen[2].map(text) : [],
        }
      : undefined,
    ...(isBehind === true && { isBehind }),
  };
  return { own, stamp };
}

function fieldsOf(base64: string): readonly Value[] {
  try {
    const fields = parseJson(Buffer.from(base64, "base64").toString());
    return isArray(fields) ? fields : [];
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return [];
  }
}
