/**
 * One HTTP/2 connection to a gRPC server, with the frames written here. A Pulumi plugin sends the state of a half-made
 * resource in a trailer. node:http2, and so @grpc/grpc-js, cannot receive a header of more than 64 KiB under any
 * setting, which would lose that resource.
 */
/// <reference path="./hpack.d.ts" />
import { connect } from "node:net";
import { connect as connectTls } from "node:tls";
import hpack from "hpack.js";
import { createUnframer, failureIn } from "./framing.js";
import type { Address, MutualTls } from "./grpc.js";

/** A call, from before it is sent until it has ended. */
export interface Call {
  readonly path: string;
  /** The request, with gRPC's prefix. */
  readonly body: Buffer;
  /** Is called with each message of the answer, and then with the failure, or with null on success. */
  push(item: Buffer | Error | null): void;
}

export interface ConnectionEvents {
  /** Is called when there may be room for another call, or when `isRetired` has changed. */
  changed(): void;
  /** The server says that it has not begun this call, so it can be sent again. */
  refused(call: Call): void;
  /** The connection broke, or was never made. */
  lost(failure: Error): void;
}

export interface Connection {
  /** Whether the connection takes no new calls. It then closes when those in flight have ended. */
  isRetired(): boolean;
  /** Sends a call, unless the server's limit on streams is reached or not yet known. */
  tryOpen(call: Call): boolean;
  cancel(call: Call): void;
  isClosed(): boolean;
  close(): void;
}

/** The name in AutoMTLS certificates. */
const HOST = "localhost";
const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME = {
  data: 0,
  headers: 1,
  reset: 3,
  settings: 4,
  ping: 6,
  goAway: 7,
  window: 8,
  continuation: 9,
} as const;
const FLAG = { end: 1, ack: 1, lastHeaders: 4, padded: 8, priority: 32 } as const;
const SETTING = { mostStreams: 3, initialWindow: 4 } as const;
const ERROR = { refusedStream: 7, cancel: 8 } as const;
const [HEAD_BYTES, LARGEST_FRAME, FIRST_WINDOW, OUR_WINDOW, LAST_ID] = [
  9,
  16_384,
  65_535,
  2 ** 30,
  2 ** 31 - 1,
];
/** Tells the server that we keep no table of headers, which satisfies any limit that it sets on one. */
const NO_TABLE = "\x20";
/** The first bit of a byte that stands for a whole header in the table. */
const INDEXED = 0x80;

interface Stream {
  readonly call: Call;
  readonly unframe: (chunk: Buffer) => Buffer[];
  unsent: Buffer;
  window: number;
  unacknowledged: number;
  headers?: Record<string, string>;
}

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** A text after its length, which HPACK writes seven bits at a time. */
function literal(text: string): string {
  if (text.length < 127) return String.fromCharCode(text.length) + text;
  const bytes = [127];
  let rest = text.length - 127;
  for (; rest >= 128; rest >>= 7) bytes.push((rest & 127) | 128);
  return String.fromCharCode(...bytes, rest) + text;
}

/** A header that the other side does not index. */
const header = (name: string, value: string): string => `\0${literal(name)}${literal(value)}`;

const AFTER_PATH =
  header(":authority", HOST) + header("content-type", "application/grpc") + header("te", "trailers");

export function openConnection(
  address: Address,
  tls: MutualTls | undefined,
  events: ConnectionEvents,
): Connection {
  const socket = tls
    ? connectTls({ ...address, ...tls, servername: HOST, ALPNProtocols: ["h2"] })
    : connect(address);
  socket.setNoDelay().unref();
  const beforePath = header(":method", "POST") + header(":scheme", tls ? "https" : "http");
  const streams = new Map<number, Stream>();
  const decoder = hpack.decompressor.create({ table: { size: 4096 } });
  const decoded = new Map<string, Record<string, string>>();
  const whole = { unacknowledged: 0 };
  let [nextId, window, initialWindow] = [1, FIRST_WINDOW, FIRST_WINDOW];
  let [input, fragments, endsStream]: [Buffer, Buffer[], boolean] = [Buffer.alloc(0), [], false];
  /** Not known until the server's first SETTINGS. */
  let mostStreams: number | undefined;
  let [isRetired, needsTableSize] = [false, true];
  let cause: unknown;

  function send(type: number, flags: number, id: number, payload: Uint8Array = Buffer.alloc(0)): void {
    if (!socket.writable) return;
    if (!socket.writableCorked) {
      // The frames of all the calls that start in one turn of the event loop go out in one write.
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    const bytes = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
    bytes.writeUIntBE(payload.length, 0, 3);
    bytes.writeUInt8(type, 3);
    bytes.writeUInt8(flags, 4);
    bytes.writeUInt32BE(id, 5);
    bytes.set(payload, HEAD_BYTES);
    socket.write(bytes);
  }

  function flush(id: number, stream: Stream): void {
    while (stream.unsent.length > 0 && Math.min(window, stream.window) > 0) {
      const part = stream.unsent.subarray(0, Math.min(window, stream.window, LARGEST_FRAME));
      stream.unsent = stream.unsent.subarray(part.length);
      window -= part.length;
      stream.window -= part.length;
      send(FRAME.data, stream.unsent.length === 0 ? FLAG.end : 0, id, part);
    }
  }

  function acknowledge(id: number, counter: { unacknowledged: number }, bytes: number): void {
    counter.unacknowledged += bytes;
    if (counter.unacknowledged <= OUR_WINDOW / 2) return;
    send(FRAME.window, 0, id, word(counter.unacknowledged));
    counter.unacknowledged = 0;
  }

  function end(id: number, { call, headers, unsent }: Stream): void {
    streams.delete(id);
    // A stream counts against the server's limit until both sides have ended it.
    if (unsent.length > 0) send(FRAME.reset, 0, id, word(ERROR.cancel));
    call.push(failureIn(headers, cause) ?? null);
  }

  function giveBack(id: number, { call }: Stream): void {
    streams.delete(id);
    events.refused(call);
  }

  /**
   * Decodes a block of headers. Most blocks only refer to HPACK's table, so their result is reused until another block
   * changes that table.
   */
  function decodeHeaders(block: Buffer): Record<string, string> {
    const key = block.every((byte) => byte >= INDEXED) ? block.toString("latin1") : undefined;
    if (key === undefined) decoded.clear();
    const known = key === undefined ? undefined : decoded.get(key);
    if (known) return known;
    decoder.write(block);
    decoder.execute();
    const headers: Record<string, string> = {};
    for (let one = decoder.read(); one; one = decoder.read()) headers[one.name] = one.value;
    if (key !== undefined) decoded.set(key, headers);
    return headers;
  }

  function takeHeaders(id: number, stream: Stream | undefined): void {
    // The headers of a cancelled call are decoded too, since they change the decoder's table.
    const headers = decodeHeaders(Buffer.concat(fragments));
    fragments = [];
    if (stream) stream.headers = headers;
    if (stream && endsStream) end(id, stream);
  }

  function takeSettings(payload: Buffer): void {
    mostStreams ??= Number.POSITIVE_INFINITY;
    for (let at = 0; at < payload.length; at += 6) {
      const [setting, value] = [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
      if (setting === SETTING.mostStreams) mostStreams = value;
      if (setting !== SETTING.initialWindow) continue;
      for (const stream of streams.values()) stream.window += value - initialWindow;
      initialWindow = value;
    }
    needsTableSize = true;
    send(FRAME.settings, FLAG.ack, 0);
    events.changed();
  }

  function receive(type: number, flags: number, id: number, padded: Buffer): void {
    const stream = streams.get(id);
    const isPadded = type <= FRAME.headers && flags & FLAG.padded;
    const payload = isPadded ? padded.subarray(1, padded.length - padded.readUInt8()) : padded;
    if (type === FRAME.data) {
      acknowledge(0, whole, padded.length);
      if (!stream) return;
      for (const message of stream.unframe(payload)) stream.call.push(message);
      if (flags & FLAG.end) end(id, stream);
      else acknowledge(id, stream, padded.length);
    } else if (type === FRAME.headers || type === FRAME.continuation) {
      if (type === FRAME.headers) endsStream = Boolean(flags & FLAG.end);
      fragments.push(payload.subarray(type === FRAME.headers && flags & FLAG.priority ? 5 : 0));
      if (flags & FLAG.lastHeaders) takeHeaders(id, stream);
    } else if (type === FRAME.settings && !(flags & FLAG.ack)) takeSettings(payload);
    else if (type === FRAME.window && id === 0) window += payload.readUInt32BE() & LAST_ID;
    else if (type === FRAME.window && stream) stream.window += payload.readUInt32BE() & LAST_ID;
    else if (type === FRAME.ping && !(flags & FLAG.ack)) send(FRAME.ping, FLAG.ack, 0, payload);
    else if (type === FRAME.reset && stream) {
      stream.unsent = Buffer.alloc(0);
      if (payload.readUInt32BE() === ERROR.refusedStream && !stream.headers) giveBack(id, stream);
      else end(id, stream);
    } else if (type === FRAME.goAway) {
      isRetired = true;
      const lastBegun = payload.readUInt32BE() & LAST_ID;
      for (const [own, one] of streams) if (own > lastBegun) giveBack(own, one);
    }
  }

  function settle(): void {
    if (streams.size === 0) socket.unref();
    if (isRetired && streams.size === 0) socket.end();
    events.changed();
  }

  decoder.on("error", (error) => socket.destroy(error));
  socket.on("data", (chunk: Buffer) => {
    input = input.length > 0 ? Buffer.concat([input, chunk]) : chunk;
    try {
      while (input.length >= HEAD_BYTES && input.length >= HEAD_BYTES + input.readUIntBE(0, 3)) {
        const next = HEAD_BYTES + input.readUIntBE(0, 3);
        receive(
          input.readUInt8(3),
          input.readUInt8(4),
          input.readUInt32BE(5) & LAST_ID,
          input.subarray(HEAD_BYTES, next),
        );
        input = input.subarray(next);
      }
    } catch (error) {
      // A frame that is too short for its type.
      return void socket.destroy(error as Error);
    }
    for (const [id, stream] of streams) flush(id, stream);
    settle();
  });
  socket.on("error", (error) => {
    cause = error;
  });
  socket.on("close", () => {
    for (const [id, stream] of streams) end(id, stream);
    if (!isRetired) events.lost(failureIn(undefined, cause) as Error);
  });
  socket.write(PREFACE);
  send(FRAME.settings, 0, 0, Buffer.concat([Buffer.of(0, SETTING.initialWindow), word(OUR_WINDOW)]));
  send(FRAME.window, 0, 0, word(OUR_WINDOW));

  return {
    isRetired: () => isRetired,
    tryOpen(call) {
      // A call that has to wait keeps the process running too.
      socket.ref();
      if (isRetired || socket.destroyed || streams.size >= (mostStreams ?? 0)) return false;
      const id = nextId;
      nextId += 2;
      isRetired = nextId > LAST_ID;
      const stream = {
        call,
        unframe: createUnframer(),
        unsent: call.body,
        window: initialWindow,
        unacknowledged: 0,
      };
      streams.set(id, stream);
      const headers = `${needsTableSize ? NO_TABLE : ""}${beforePath}${header(":path", call.path)}${AFTER_PATH}`;
      needsTableSize = false;
      send(FRAME.headers, FLAG.lastHeaders, id, Buffer.from(headers, "latin1"));
      flush(id, stream);
      return true;
    },
    cancel(call) {
      const [id] = [...streams].find(([, stream]) => stream.call === call) ?? [];
      if (id === undefined) return;
      streams.delete(id);
      send(FRAME.reset, 0, id, word(ERROR.cancel));
      settle();
    },
    isClosed: () => socket.destroyed,
    close: () => void socket.destroy(),
  };
}
