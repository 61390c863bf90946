/**
 * What tfmux notes among properties. No plugin ever sees it.
 *
 * A resource's inputs say who checked them. The engine saves inputs after a step that changes nothing, and not for a
 * resource that is stopped, untargeted or only refreshed.
 */
import { field, mapField, readField } from "../wire/index.js";

/** Who checked a resource's inputs. */
export interface Mark {
  readonly release: string;
  /** The release of the SDK that sent them. */
  readonly sdk: string;
  /** The token under which the release took them. tfmux 0.2.0 did not note it. */
  readonly token?: string | undefined;
}

const PREFIX = "__tfmux";

export const KEYS = {
  release: `${PREFIX}Release`,
  /** Left out where it is the same. */
  sdk: `${PREFIX}Sdk`,
  token: `${PREFIX}Token`,
  /** In a provider's settings: the release that it had before its first upgrade, which its unmarked resources are on. */
  firstRelease: `${PREFIX}FirstRelease`,
  /** In outputs: the paths, as JSON, that an upgrade would have changed but for `ignoreChanges`. */
  masked: `${PREFIX}Masked`,
} as const;

/** The fields of google.protobuf.Struct, of its entries, and of a Value that is text. */
const [ENTRY, KEY, VALUE, TEXT] = [1, 1, 2, 3];

const mayHaveNotes = (struct: Uint8Array): boolean =>
  Buffer.from(struct.buffer, struct.byteOffset, struct.length).includes(PREFIX);

/** A struct without tfmux's notes. */
export function unmarked(struct: Uint8Array): Uint8Array {
  if (!mayHaveNotes(struct)) return struct;
  return mapField(struct, ENTRY, (entry) =>
    readField(entry, KEY)?.toString().startsWith(PREFIX) ? undefined : entry,
  );
}

/** A struct with these notes in the place of any that it had. */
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

export const marked = (struct: Uint8Array, { release, sdk, token }: Mark): Uint8Array =>
  withNotes(struct, {
    [KEYS.release]: release,
    [KEYS.sdk]: sdk === release ? undefined : sdk,
    [KEYS.token]: token,
  });

export function markIn(struct: Uint8Array | undefined): Mark | undefined {
  const { [KEYS.release]: release, [KEYS.sdk]: sdk, [KEYS.token]: token } = notesIn(struct);
  return release ? { release, sdk: sdk ?? release, token } : undefined;
}
