/** Changes to an encoded message that leave all else in it as it is, also the fields that tfmux does not know. */
import protobuf from "protobufjs/minimal.js";

const LENGTH_DELIMITED = 2;

/** One length-delimited field. */
export function field(number: number, content: Uint8Array | string): Uint8Array {
  return protobuf.Writer.create()
    .uint32((number << 3) | LENGTH_DELIMITED)
    .bytes(Buffer.from(content))
    .finish();
}

/** The message with each length-delimited field of this number changed, or dropped where `change` gives nothing. */
export function mapField(
  message: Uint8Array,
  number: number,
  change: (content: Uint8Array) => Uint8Array | string | undefined,
): Uint8Array {
  const [reader, parts]: [protobuf.Reader, Uint8Array[]] = [protobuf.Reader.create(message), []];
  let kept = 0;
  while (reader.pos < reader.len) {
    const [start, tag] = [reader.pos, reader.uint32()];
    if (tag !== ((number << 3) | LENGTH_DELIMITED)) {
      reader.skipType(tag & 7);
      continue;
    }
    const content = reader.bytes();
    const changed = change(content);
    if (changed === content) continue;
    parts.push(message.subarray(kept, start), ...(changed === undefined ? [] : [field(number, changed)]));
    kept = reader.pos;
  }
  return kept === 0 ? message : Buffer.concat([...parts, message.subarray(kept)]);
}

export function withField(message: Uint8Array, number: number, content: Uint8Array | string): Uint8Array {
  return Buffer.concat([mapField(message, number, () => undefined), field(number, content)]);
}

/** The last length-delimited field of this number. */
export function readField(message: Uint8Array | undefined, number: number): Buffer | undefined {
  if (!message) return undefined;
  const reader = protobuf.Reader.create(message);
  let found: Uint8Array | undefined;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === ((number << 3) | LENGTH_DELIMITED)) found = reader.bytes();
    else reader.skipType(tag & 7);
  }
  return !found || Buffer.isBuffer(found) ? found : Buffer.from(found.buffer, found.byteOffset, found.length);
}

/** Each field's bytes, with its tag. */
export function splitFields(message: Uint8Array): Uint8Array[] {
  const [reader, fields]: [protobuf.Reader, Uint8Array[]] = [protobuf.Reader.create(message), []];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    reader.skipType(reader.uint32() & 7);
    fields.push(message.subarray(start, reader.pos));
  }
  return fields;
}
