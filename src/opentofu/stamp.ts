/**
 * What the gate remembers under OpenTofu and Terraform, which let a provider keep nothing but private bytes. Both of
 * HashiCorp's SDKs keep a JSON object there and put up with one more key, so the plain provider can take over at any time.
 */
import {
  isArray,
  isMap,
  isNumber,
  type Json,
  parseJson,
  stringifyJson,
  type Value,
  ValueError,
} from "../cty/index.js";
import type { Release } from "../muxer/index.js";
import type { JsonObject } from "../upgrade/index.js";

/** A release, and the type and schema version under which it has a resource. */
export interface Author {
  readonly release: Release;
  readonly type: string;
  readonly version?: number | undefined;
}

export interface Stamp {
  /** What last applied or imported the resource. Absent if that is not known. */
  readonly by?: Author | undefined;
  /** The names of the arguments that were set when it was last applied. */
  readonly arguments?: readonly string[] | undefined;
  /** Of the state that this was saved with. The plain provider keeps a stamp, but does not keep this true. */
  readonly digest?: number | undefined;
  /** Set once another release has read the resource, and until that has applied it. */
  readonly upgrade?: Upgrade | undefined;
  /** Whether the engine has stored it under a later schema version than its release has. */
  readonly isBehind?: boolean | undefined;
  /** Only between the two plans of a replacement: why it is stopped. */
  readonly stop?: string | undefined;
  /** It is in the first format, which was also put where the provider cannot read it. */
  readonly isFirstFormat?: boolean | undefined;
}

/** How the state of a pending resource differs from what the earlier release would have. */
export interface Upgrade {
  /** The release that has read it, and its schema version. */
  readonly fingerprint: string;
  readonly version: number | undefined;
  /** The earlier release's attributes, where they differ. */
  readonly kept: JsonObject;
  /** Whether `kept` is complete. It is not if the engine saved upgraded state before any read. */
  readonly isExact: boolean;
  /** Whether `kept` comes from the earlier release's own read. */
  readonly isRead: boolean;
  /** The attributes that the upgrade changes, and that the manifest did not allow it to. */
  readonly changed: readonly string[];
  /** The attributes that it was allowed to change, each with the digest of the value that dependents now have. */
  readonly accepted: ReadonlyMap<string, number>;
}

const KEY = "tfmux";
const FORMAT = 2;
/** The Plugin Framework wants every value to be JSON in base64. Private bytes are read as Latin-1, which is exact. */
const ENTRY = new RegExp(`(?<=[{,])"${KEY}":"([A-Za-z0-9+/=]*)"(,?)`);
const NO_KEYS = ["", "null", "{}"];

const latin1 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");
const text = (value: Value | undefined): string => (typeof value === "string" ? value : "");
/** Text at the start of a list in private bytes is kept out of messages, as a possible secret. So ours start with 0. */
const list = (items: readonly Value[]): Value => [0, ...items];
const itemsOf = (value: Value | undefined): readonly Value[] | undefined =>
  value && isArray(value) ? value.slice(value[0] === 0 ? 1 : 0) : undefined;
const texts = (value: Value | undefined): string[] | undefined => itemsOf(value)?.map(text);
const count = (value: Value | undefined): number | undefined =>
  value !== undefined && isNumber(value) ? Number(value) : undefined;

/** Whether private bytes are a JSON object, which can take a stamp, or none at all, which may. */
export function formOf(bytes: Uint8Array): "empty" | "json" | "other" {
  if (bytes.length === 0) return "empty";
  const own = latin1(bytes);
  return NO_KEYS.includes(own) || /^\{".*\}$/s.test(own) ? "json" : "other";
}

/** Private bytes with a stamp. Those that are no JSON object cannot have one. */
export function withStamp(bytes: Uint8Array, stamp: Stamp | undefined): Uint8Array {
  if (!stamp || formOf(bytes) === "other") return bytes;
  const own = latin1(bytes);
  const isBare = NO_KEYS.includes(own);
  const { by, upgrade: up } = stamp;
  const fields: Value = [
    FORMAT,
    isBare ? own : null,
    by
      ? list([by.release.address, by.release.version, by.release.fingerprint, by.type, by.version ?? null])
      : null,
    stamp.arguments ? list(stamp.arguments) : null,
    up
      ? list([
          up.fingerprint,
          up.version ?? null,
          up.kept,
          up.isExact,
          up.isRead,
          list(up.changed),
          up.accepted,
        ])
      : null,
    stamp.isBehind === true,
    stamp.digest ?? null,
    ...(stamp.stop ? [stamp.stop] : []),
  ];
  const entry = `"${KEY}":"${Buffer.from(stringifyJson(fields as Json)).toString("base64")}"`;
  return Buffer.from(isBare ? `{${entry}}` : `{${entry},${own.slice(1)}`, "latin1");
}

/** The provider's own private bytes, exactly as it gave them, and the stamp. One that cannot be read says nothing. */
export function takeStamp(bytes: Uint8Array): { own: Uint8Array; stamp: Stamp | undefined } {
  const all = latin1(bytes);
  const found = ENTRY.exec(all);
  if (!found) return { own: bytes, stamp: undefined };
  const before = all.slice(0, found.index);
  const rest = (found[2] ? before : before.replace(/,$/, "")) + all.slice(found.index + found[0].length);
  const [format, bare, by, set = null, upgrade, isBehind, digest, stop] = fieldsOf(found[1] ?? "");
  const own = Buffer.from(rest === "{}" && typeof bare === "string" ? bare : rest, "latin1");
  if (format !== 1 && format !== FORMAT) return { own, stamp: { isFirstFormat: true } };
  const [author, seen] = [itemsOf(by), itemsOf(upgrade)];
  const stamp: Stamp = {
    by: author && authorIn(author),
    // The first format has a digest of each argument, by its name.
    arguments: isMap(set) ? [...set.keys()] : texts(set),
    digest: count(digest),
    upgrade: seen && upgradeIn(format === 1 ? seen.slice(0, 1) : seen),
    isBehind: isBehind === true || undefined,
    stop: text(stop) || undefined,
    isFirstFormat: format === 1 || undefined,
  };
  return { own, stamp };
}

function authorIn([address, version, fingerprint, type, schemaVersion]: readonly Value[]): Author {
  const release = { address: text(address), version: text(version), fingerprint: text(fingerprint) };
  return { release, type: text(type), version: count(schemaVersion) };
}

function upgradeIn([
  fingerprint,
  version,
  kept = null,
  isExact,
  isRead,
  changed,
  accepted = null,
]: readonly Value[]): Upgrade {
  return {
    fingerprint: text(fingerprint),
    version: count(version),
    kept: isMap(kept) ? (kept as JsonObject) : new Map(),
    isExact: isExact === true,
    isRead: isRead === true,
    changed: texts(changed) ?? [],
    accepted: new Map(isMap(accepted) ? [...accepted].map(([name, item]) => [name, count(item) ?? 0]) : []),
  };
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
