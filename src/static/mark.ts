/**
 * The input that names the release which checked a resource. The engine saves inputs after a step that changes nothing,
 * and not for a resource that is stopped, untargeted or only refreshed. No plugin ever sees it.
 */
import { field, mapField, readField } from "../wire/index.js";

export const MARK = "__tfmuxRelease";

/** The fields of google.protobuf.Struct, of its entries, and of a Value that is text. */
const [ENTRY, KEY, VALUE, TEXT] = [1, 1, 2, 3];

const isMark = (entry: Uint8Array): boolean => readField(entry, KEY)?.toString() === MARK;

export const unmarked = (struct: Uint8Array): Uint8Array =>
  mapField(struct, ENTRY, (entry) => (isMark(entry) ? undefined : entry));

export function marked(struct: Uint8Array, version: string): Uint8Array {
  return Buffer.concat([
    unmarked(struct),
    field(ENTRY, Buffer.concat([field(KEY, MARK), field(VALUE, field(TEXT, version))])),
  ]);
}

export function markIn(struct: Uint8Array | undefined): string | undefined {
  const own = struct && mapField(struct, ENTRY, (entry) => (isMark(entry) ? entry : undefined));
  return readField(readField(readField(own, ENTRY), VALUE), TEXT)?.toString();
}
