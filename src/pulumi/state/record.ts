/**
 * Encodes and decodes the record: the secret `__tfmux` output, which holds a provider's exact state and names
 * the release that wrote it.
 */
import { TfmuxError } from "../../base/index.js";
import { compareText, MAX_DEPTH, type Path, PathSet } from "../../cty/index.js";
import { NO_PRIVATE } from "../../shim/index.js";
import type { StoredState } from "../../upgrade/index.js";
import { RECORD_KEY } from "./view.js";

/**
 * The record's newest format. It added the `upgrade` key, and a record without that is still written as format
 * 1.
 */
const FORMAT = 2;

/**
 * For one top-level output, its Terraform attribute and the digest of its value, by which a later edit is
 * noticed.
 */
export type Shown = readonly [attribute: string, digest: string];

/** An output that keeps the value it had before an upgrade, for as long as its real value has this digest. */
export type Hold = readonly [path: readonly (string | number)[], digest: string];

/** An attribute that was too large to be saved with a failed update. */
export interface Omitted {
  readonly name: string;
  /** Whether its value was the one that the program asks for. */
  readonly isAsConfigured: boolean;
}

/** What the gate remembers of a resource from one run to the next. */
export interface Memory {
  /**
   * The states that earlier releases stored since the last create or update, oldest first. They allow a
   * rollback.
   */
  readonly earlier: readonly StoredState[];
  readonly holds: readonly Hold[];
  /** The paths that an upgrade would have changed, had `ignoreChanges` not hidden them. */
  readonly masked: readonly Path[];
  /** Set if the first update after an upgrade failed part-way, so that the gate checks the resource again. */
  readonly isUnfinished?: boolean | undefined;
  /** Set if an update changed the provider's ID. Pulumi lets only a refresh change its own ID to match. */
  readonly idTrails?: boolean | undefined;
  /** The outputs that the package's schema has and the release lacks. Programs may rely on their being null. */
  readonly lacking?: readonly string[] | undefined;
  readonly omitted?: readonly Omitted[] | undefined;
  /** Identifies the create that made this state. In a replacement, two creates may make the same remote object. */
  readonly created?: string | undefined;
}

export const NO_MEMORY: Memory = { earlier: [], holds: [], masked: [] };

/** The content of the `__tfmux` output. */
export interface StateRecord {
  readonly stored: StoredState;
  /** The outputs as they were written, by their Pulumi names. */
  readonly view: ReadonlyMap<string, Shown>;
  readonly memory: Memory;
}

function encodeStored(stored: StoredState): object {
  const { release, identity } = stored;
  const secrets = [...stored.secrets].map((path) => ({ path, text: JSON.stringify(path) }));
  return {
    identity: identity && { json: identity.json, version: identity.version },
    private: stored.private.length > 0 ? Buffer.from(stored.private).toString("base64") : undefined,
    provider: release && {
      address: release.address,
      fingerprint: release.fingerprint,
      version: release.version,
    },
    rebuilt: !stored.exact || undefined,
    renumbered: stored.renumbered || undefined,
    schemaVersion: stored.version,
    secrets: secrets.sort((a, b) => compareText(a.text, b.text)).map(({ path }) => path),
    state: stored.json,
    tainted: stored.tainted || undefined,
    type: stored.type,
  };
}

/**
 * Encodes a record as canonical JSON. The state is embedded as text, so that no JSON tool can round its
 * numbers.
 */
export function encodeRecord({ stored, view, memory }: StateRecord): string {
  const listed = <T>(items: readonly T[]): readonly T[] | undefined => (items.length > 0 ? items : undefined);
  const upgrade = {
    asked: memory.isUnfinished ? [] : undefined,
    earlier: listed(memory.earlier.map(encodeStored)),
    holds: listed(memory.holds),
    masked: listed(memory.masked),
  };
  const remembers = Object.values(upgrade).some(Boolean);
  const omitted = listed(memory.omitted ?? [])?.map(({ name, isAsConfigured }) => ({ isAsConfigured, name }));
  return JSON.stringify({
    created: memory.created,
    format: remembers || omitted ? FORMAT : 1,
    idTrails: memory.idTrails || undefined,
    lacking: listed(memory.lacking ?? []),
    omitted,
    ...encodeStored(stored),
    upgrade: remembers ? upgrade : undefined,
    view: Object.fromEntries([...view].sort(([a], [b]) => compareText(a, b))),
  });
}

/** The error for a damaged record. `what` may name a field, but must not quote its content, which is secret. */
export function damaged(what: string): TfmuxError {
  return new TfmuxError(
    "state",
    `The ${RECORD_KEY} output of this resource is damaged: ${what}. Restore the stack from a backup; or export ` +
      `it, delete that output and import it, and the state will be rebuilt from the other outputs.`,
  );
}

type Fields = Readonly<Record<string, unknown>>;

function isFields(data: unknown): data is Fields {
  return typeof data === "object" && data !== null && !Array.isArray(data);
}

const isText = (data: unknown): data is string => typeof data === "string";
const isTexts = (data: unknown): data is string[] => Array.isArray(data) && data.every(isText);
const isCount = (data: unknown): data is number => Number.isSafeInteger(data) && Number(data) >= 0;
const isBase64 = (data: unknown): data is string => isText(data) && /^[A-Za-z0-9+/]*={0,2}$/.test(data);
const isShown = (data: unknown): data is Shown =>
  Array.isArray(data) && data.length === 2 && data.every(isText);
const isStep = (data: unknown): boolean =>
  isText(data) || isCount(data) || (isFields(data) && isText(data.key));
const isPaths = (data: unknown): data is Path[] =>
  Array.isArray(data) &&
  data.every((path) => Array.isArray(path) && path.length <= MAX_DEPTH && path.every(isStep));
const isHolds = (data: unknown): data is Hold[] =>
  Array.isArray(data) && data.every((hold) => Array.isArray(hold) && isPaths([hold[0]]) && isText(hold[1]));
const isRecords = (data: unknown): data is Fields[] => Array.isArray(data) && data.every(isFields);
const isView = (data: unknown): data is Record<string, Shown> =>
  isFields(data) && Object.values(data).every(isShown);

function field<T>(fields: Fields, name: string, is: (data: unknown) => data is T): T {
  const data = fields[name];
  if (is(data)) return data;
  throw damaged(`its "${name}" is ${data === undefined ? "missing" : "malformed"}`);
}

function optional<T>(fields: Fields, name: string, is: (data: unknown) => data is T): T | undefined {
  return fields[name] === undefined ? undefined : field(fields, name, is);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads a record. Throws a `TfmuxError` if it is damaged, or in a newer format. */
export function decodeRecord(text: string): StateRecord {
  const record = parse(text);
  if (!isFields(record)) throw damaged("it is not a JSON object");
  const format = field(record, "format", isCount);
  if (format > FORMAT) {
    throw new TfmuxError(
      "state",
      `A newer tfmux stored this resource, in record format ${format}; this one reads up to format ${FORMAT}. ` +
        "Upgrade tfmux and run `tfmux plugin install`.",
    );
  }
  const upgrade = optional(record, "upgrade", isFields) ?? {};
  return {
    stored: decodeStored(record),
    view: new Map(Object.entries(field(record, "view", isView))),
    memory: {
      earlier: optional(upgrade, "earlier", isRecords)?.map(decodeStored) ?? [],
      holds: optional(upgrade, "holds", isHolds) ?? [],
      masked: optional(upgrade, "masked", isPaths) ?? [],
      isUnfinished: optional(upgrade, "asked", isPaths) !== undefined,
      idTrails: record.idTrails === true,
      lacking: optional(record, "lacking", isTexts),
      omitted: optional(record, "omitted", isRecords)?.map((one) => ({
        name: field(one, "name", isText),
        isAsConfigured: one.isAsConfigured === true,
      })),
      created: optional(record, "created", isText),
    },
  };
}

function decodeStored(record: Fields): StoredState {
  const provider = optional(record, "provider", isFields);
  const identity = optional(record, "identity", isFields);
  return {
    type: field(record, "type", isText),
    version: field(record, "schemaVersion", isCount),
    json: field(record, "state", isText),
    ...(provider && {
      release: {
        address: field(provider, "address", isText),
        version: field(provider, "version", isText),
        fingerprint: field(provider, "fingerprint", isText),
      },
    }),
    private:
      record.private === undefined
        ? NO_PRIVATE
        : new Uint8Array(Buffer.from(field(record, "private", isBase64), "base64")),
    ...(identity && {
      identity: { version: field(identity, "version", isCount), json: field(identity, "json", isText) },
    }),
    secrets: PathSet.of(field(record, "secrets", isPaths)),
    exact: record.rebuilt !== true,
    ...(record.tainted === true && { tainted: true }),
    ...(record.renumbered === true && { renumbered: true }),
  };
}
