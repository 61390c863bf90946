import protobuf from "protobufjs/minimal.js";

/**
 * A protobuf message that is read by field number, so that the recording does not depend on tfmux's own
 * `.proto` files.
 */
export interface Fields {
  /** The last value of a length-delimited field. */
  bytes(field: number): Buffer | undefined;
  text(field: number): string;
  number(field: number): number;
  /** A nested message, which is empty if absent. */
  message(field: number): Fields;
  messages(field: number): Fields[];
}

const VARINT = 0;
const LENGTH_DELIMITED = 2;

/** Splits one message into its fields. */
export function readFields(message: Uint8Array = Buffer.alloc(0)): Fields {
  const numbers = new Map<number, number>();
  const chunks = new Map<number, Buffer[]>();
  const reader = protobuf.Reader.create(message);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    const [field, wireType] = [tag >>> 3, tag & 7];
    if (wireType === VARINT) numbers.set(field, reader.int32());
    else if (wireType !== LENGTH_DELIMITED) reader.skipType(wireType);
    else if (chunks.has(field)) chunks.get(field)?.push(Buffer.from(reader.bytes()));
    else chunks.set(field, [Buffer.from(reader.bytes())]);
  }
  const bytes = (field: number): Buffer | undefined => chunks.get(field)?.at(-1);
  return {
    bytes,
    text: (field) => bytes(field)?.toString() ?? "",
    number: (field) => numbers.get(field) ?? 0,
    message: (field) => readFields(bytes(field)),
    messages: (field) => (chunks.get(field) ?? []).map((chunk) => readFields(chunk)),
  };
}
