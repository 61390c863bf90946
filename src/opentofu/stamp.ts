/**
 * A stamp is what the gate remembers of a resource under OpenTofu and Terraform. These engines let a provider store
 * nothing but a resource's state and its private bytes. Both of HashiCorp's SDKs keep a JSON object in the private
 * bytes and ignore keys that they do not know, so the stamp is one more key there, and the plain provider can take over
 * at any time.
 */
import { memoize } from "../base/index.js";
import {
  isArray,
  isMap,
  isNumber,
  type Json,
  type ObjectValue,
  parseJson,
  stringifyJson,
  type Value,
  ValueError,
} from "../cty/index.js";
import type { Release } from "../muxer/index.js";
import type { JsonObject } from "../upgrade/index.js";

/** A release, with its name for a resource's type and its schema version of that type. */
export interface Author {
  readonly release: Release;
  readonly type: string;
  readonly version?: number | undefined;
}

export interface Stamp {
  /** The release that last applied or imported the resource. Absent if that is not known. */
  readonly by?: Author | undefined;
  /** The arguments that were set when it was last applied, each with a digest of its value. */
  readonly arguments?: ReadonlyMap<string, number> | undefined;
  /** Which releases served the data sources when it was last applied. Absent if its own release served them all. */
  readonly sources?: string | undefined;
  /**
   * A digest of the state that the stamp was saved with. The plain provider keeps the stamp when it changes the state,
   * and the digest then no longer fits.
   */
  readonly digest?: number | undefined;
  /** Set once another release has read the resource, and until that release has applied it. */
  readonly upgrade?: Upgrade | undefined;
  /**
   * Set if an alias keeps the resource on an old release, and the engine stored it under a newer one's schema version.
   */
  readonly isBehind?: boolean | undefined;
  /** Only between the two plans of a replacement: why it is stopped. */
  readonly stop?: string | undefined;
  /** Only between a plan and its apply: the arguments whose lost values the plan puts back into the state. */
  readonly recovered?: readonly string[] | undefined;
  /** The stamp is in format 1, which tfmux also put into private bytes that the provider could then not read. */
  readonly isFirstFormat?: boolean | undefined;
}

/** How the state of a pending resource differs from what the earlier release would have. */
export interface Upgrade {
  /** The fingerprint of the release that has read the resource, and that release's schema version. */
  readonly fingerprint: string;
  readonly version: number | undefined;
  /** The earlier release's values of the attributes that differ. */
  readonly kept: JsonObject;
  /** Whether `kept` is complete. It is not if the engine saved upgraded state before any read. */
  readonly isExact: boolean;
  /** The earlier release's attributes whose values are not known, because the engine removed them from the state. */
  readonly stripped: readonly string[];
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
/**
 * `privateTexts` takes a string at the start of a JSON list for a possible secret, and would have it hidden in
 * messages. So each list here starts with 0.
 */
const list = (items: readonly Value[]): Value => [0, ...items];
const itemsOf = (value: Value | undefined): readonly Value[] | undefined =>
  value && isArray(value) ? value.slice(value[0] === 0 ? 1 : 0) : undefined;
const texts = (value: Value | undefined): string[] | undefined => itemsOf(value)?.map(text);
const count = (value: Value | undefined): number | undefined =>
  value !== undefined && isNumber(value) ? Number(value) : undefined;

/** What private bytes hold. JSON can take a stamp. For empty bytes, that depends on the provider. */
export function formOf(bytes: Uint8Array): "empty" | "json" | "other" {
  if (bytes.length === 0) return "empty";
  const own = latin1(bytes);
  return NO_KEYS.includes(own) || /^\{".*\}$/s.test(own) ? "json" : "other";
}

/** Adds a stamp to private bytes. Bytes that are neither empty nor a JSON object are returned as they are. */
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
    stamp.arguments ?? null,
    up
      ? list([
          up.fingerprint,
          up.version ?? null,
          up.kept,
          up.isExact,
          up.isRead,
          list(up.changed),
          up.accepted,
          list(up.stripped),
        ])
      : null,
    stamp.isBehind === true,
    stamp.digest ?? null,
    ...(stamp.stop || stamp.recovered || stamp.sources
      ? [stamp.stop ?? null, stamp.recovered ? list(stamp.recovered) : null, stamp.sources ?? null]
      : []),
  ];
  const entry = `"${KEY}":"${Buffer.from(stringifyJson(fields as Json)).toString("base64")}"`;
  return Buffer.from(isBare ? `{${entry}}` : `{${entry},${own.slice(1)}`, "latin1");
}

/**
 * Splits private bytes into the stamp and the provider's own bytes, exactly as it returned them. A damaged stamp is
 * read as one that names no release.
 */
export const takeStamp: (bytes: Uint8Array) => Unstamped = memoize(split);

interface Unstamped {
  readonly own: Uint8Array;
  readonly stamp: Stamp | undefined;
}

function split(bytes: Uint8Array): Unstamped {
  const all = latin1(bytes);
  const found = ENTRY.exec(all);
  if (!found) return { own: bytes, stamp: undefined };
  const before = all.slice(0, found.index);
  const rest = (found[2] ? before : before.replace(/,$/, "")) + all.slice(found.index + found[0].length);
  const [format, bare, by, set = null, upgrade, isBehind, digest, stop, recovered, sources] = fieldsOf(
    found[1] ?? "",
  );
  const own = Buffer.from(rest === "{}" && typeof bare === "string" ? bare : rest, "latin1");
  if (format !== 1 && format !== FORMAT) return { own, stamp: { isFirstFormat: true } };
  const [author, seen] = [itemsOf(by), itemsOf(upgrade)];
  const stamp: Stamp = {
    by: author && authorIn(author),
    arguments: isMap(set) ? digestsIn(set, format === FORMAT) : undefined,
    sources: text(sources) || undefined,
    digest: count(digest),
    upgrade: seen && upgradeIn(format === 1 ? seen.slice(0, 1) : seen),
    isBehind: isBehind === true || undefined,
    stop: text(stop) || undefined,
    recovered: texts(recovered),
    isFirstFormat: format === 1 || undefined,
  };
  return { own, stamp };
}

/** The first format made its digests in another way, so only its names are used. 0 stands for no digest. */
function digestsIn(digests: ObjectValue, areUsable = true): Map<string, number> {
  return new Map([...digests].map(([name, digest]) => [name, (areUsable && count(digest)) || 0]));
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
  stripped,
]: readonly Value[]): Upgrade {
  return {
    fingerprint: text(fingerprint),
    version: count(version),
    kept: isMap(kept) ? (kept as JsonObject) : new Map(),
    isExact: isExact === true,
    stripped: texts(stripped) ?? [],
    isRead: isRead === true,
    changed: texts(changed) ?? [],
    accepted: isMap(accepted) ? digestsIn(accepted) : new Map(),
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
