import protobuf, { type Reader, type Writer } from "protobufjs/minimal.js";

export type { Reader, Writer };

/** A message as it may be given to an encoder: any field can be left out. */
export type Init<T> = T extends Uint8Array | string | number | boolean | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Init<Item>[]
    : T extends ReadonlyMap<string, infer Item>
      ? Iterable<readonly [string, Init<Item>]>
      : { readonly [K in keyof T]?: Init<T[K]> };

/** Reads and writes one message type. Decoded `bytes` fields are views of the input, not copies. */
export interface Codec<T> {
  encode(message: Init<T>): Buffer;
  decode(bytes: Uint8Array): T;
}

/** One gRPC method, in the shape that @grpc/grpc-js also takes. */
export interface Method<Request, Response> {
  readonly path: string;
  readonly requestStream: false;
  readonly responseStream: boolean;
  requestSerialize(message: Init<Request>): Buffer;
  requestDeserialize(bytes: Uint8Array): Request;
  responseSerialize(message: Init<Response>): Buffer;
  responseDeserialize(bytes: Uint8Array): Response;
}

/** The value of a `bytes` field that was not sent. */
export const NO_BYTES: Uint8Array = Buffer.alloc(0);

export function codec<T>(
  read: (reader: Reader, end: number) => T,
  write: (writer: Writer, message: Init<T>) => Writer,
): Codec<T> {
  return {
    encode: (message) => write(protobuf.Writer.create(), message).finish() as Buffer,
    decode: (bytes) =>
      read(protobuf.Reader.create(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)), bytes.length),
  };
}

export function method<Request, Response>(
  path: string,
  request: Codec<Request>,
  response: Codec<Response>,
  responseStream: boolean,
): Method<Request, Response> {
  return {
    path,
    requestStream: false,
    responseStream,
    requestSerialize: request.encode,
    requestDeserialize: request.decode,
    responseSerialize: response.encode,
    responseDeserialize: response.decode,
  };
}

/** Reads the length of an embedded message, and gives the position at which it ends. */
export function endOf(reader: Reader): number {
  return reader.uint32() + reader.pos;
}

/** Reads one entry of a map with string keys. */
export function readEntry<T>(reader: Reader, into: Map<string, T>, read: () => T, zero: T | undefined): void {
  let key = "";
  let value = zero;
  for (const end = endOf(reader); reader.pos < end; ) {
    const tag = reader.uint32();
    if (tag === 10) key = reader.string();
    else if (tag >>> 3 === 2) value = read();
    else reader.skipType(tag & 7);
  }
  if (value !== undefined) into.set(key, value);
}
