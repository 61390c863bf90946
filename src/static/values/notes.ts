/**
 * The notes that tfmux stores among a resource's properties, and strips before any plugin sees them.
 *
 * The mark, which says which release checked a resource, is kept in the inputs. The engine saves inputs after
 * a step that changes nothing, but not for a resource that is stopped, not targeted or only refreshed. So the
 * mark moves exactly when the resource has passed the gate.
 */
import { field, mapField, readField } from "../../wire/index.js";

/** The release that checked a resource's inputs. */
export interface Mark {
  readonly release: string;
  /** The release of the SDK that sent the inputs. */
  readonly sdk: string;
  /** The token under which the release was sent the inputs. tfmux 0.2.0 did not store it. */
  readonly token?: string | undefined;
  /** The pins of the data sources at that time, from `sourcePinsOf`. tfmux 0.2.0 did not store it. */
  readonly sourcePins?: string | undefined;
}

const PREFIX = "__tfmux";

export const KEYS = {
  release: `${PREFIX}Release`,
  /** Left out if it equals the release. */
  sdk: `${PREFIX}Sdk`,
  token: `${PREFIX}Token`,
  /** Left out if no data source is pinned. */
  sourcePins: `${PREFIX}SourcePins`,
  /**
   * Stored in a provider's settings: the release that it had before its first upgrade. Its unmarked resources
   * are on that release.
   */
  firstRelease: `${PREFIX}FirstRelease`,
  /** Stored in outputs: a `Masked`, as JSON. */
  masked: `${PREFIX}Masked`,
} as const;

/**
 * Field numbers: an entry of google.protobuf.Struct, that entry's key and value, and the string of a Value.
 */
const [ENTRY, KEY, VALUE, TEXT] = [1, 1, 2, 3];

const mayHaveNotes = (struct: Uint8Array): boolean =>
  Buffer.from(struct.buffer, struct.byteOffset, struct.length).includes(PREFIX);

/** An encoded struct without tfmux's notes. It is the same object if it had none. */
export function unmarked(struct: Uint8Array): Uint8Array {
  if (!mayHaveNotes(struct)) return struct;
  return mapField(struct, ENTRY, (entry) =>
    readField(entry, KEY)?.toString().startsWith(PREFIX) ? undefined : entry,
  );
}

/** An encoded struct with these notes in place of any that it had. */
export function withNotes(
  struct: Uint8Array,
  notes: Readonly<Record<string, string | undefined>>,
): Uint8Array {
  const entries = Object.entries(notes).flatMap(([key, text]) =>
    text === undefined
      ? []
      : [field(ENTRY, Buffer.concat([field(KEY, key), field(VALUE, field(TEXT, text))]))],
  );
  return Buffer.concat([unmarked(struct), ...entries]);
}

export function notesIn(struct: Uint8Array | undefined): Record<string, string | undefined> {
  const notes: Record<string, string | undefined> = {};
  if (!struct || !mayHaveNotes(struct)) return notes;
  mapField(struct, ENTRY, (entry) => {
    const key = String(readField(entry, KEY));
    if (key.startsWith(PREFIX)) notes[key] = readField(readField(entry, VALUE), TEXT)?.toString();
    return entry;
  });
  return notes;
}

export const marked = (struct: Uint8Array, { release, sdk, token, sourcePins }: Mark): Uint8Array =>
  withNotes(struct, {
    [KEYS.release]: release,
    [KEYS.sdk]: sdk === release ? undefined : sdk,
    [KEYS.token]: token,
    [KEYS.sourcePins]: sourcePins || undefined,
  });

export function markIn(struct: Uint8Array | undefined): Mark | undefined {
  const notes = notesIn(struct);
  const [release, token] = [notes[KEYS.release], notes[KEYS.token]];
  const sourcePins = token && (notes[KEYS.sourcePins] ?? "");
  return release ? { release, sdk: notes[KEYS.sdk] ?? release, token, sourcePins } : undefined;
}
