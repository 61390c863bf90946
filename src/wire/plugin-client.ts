/**
 * A client for Pulumi plugins, which speaks HTTP/2's frames itself. The state of a half-made resource travels in a
 * trailer, and node:http2 drops the whole connection at a header of more than 64 KiB, which would lose that resource.
 */
import { connect } from "node:net";
import hpack from "hpack.js";
import { createUnframer, failureIn, frame } from "./framing.js";

/** Calls have no deadline, are never repeated, and fail with a `GrpcError`. */
export interface PluginClient {
  /** Leaving the iteration early cancels the call. */
  call(path: string, request: Uint8Array): AsyncIterable<Buffer>;
  close(): void;
}

const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, window: 8, continuation: 9 } as const;
const FLAG = { end: 1, ack: 1, lastHeaders: 4, padded: 8, priority: 32 } as const;
const [HEAD_BYTES, LARGEST_FRAME, FIRST_WINDOW, OUR_WINDOW] = [9, 16_384, 65_535, 2 ** 30];
const [INITIAL_WINDOW_SETTING, CANCEL] = [4, 8];

interface Call {
  /** Takes each message, then the failure or null. */
  readonly push: (item: Buffer | Error | null) => void;
  readonly unframe: (chunk: Buffer) => Buffer[];
  unsent: Buffer;
  window: number;
  headers?: Record<string, string>;
}

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Headers as literals that the other side does not index. Each text is shorter than 127 bytes. */
function headersFor(path: string): Buffer {
  const headers = {
    ":method": "POST",
    ":scheme": "http",
    ":path": path,
    ":authority": "localhost",
    "content-type": "application/grpc",
    te: "trailers",
  };
  const literal = (text: string): string => String.fromCharCode(text.length) + text;
  const literals = Object.entries(headers).map(([name, value]) => `\0${literal(name)}${literal(value)}`);
  return Buffer.from(literals.join(""), "latin1");
}

export function connectPlugin(port: number): PluginClient {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  const calls = new Map<number, Call>();
  const decoder = hpack.decompressor.create({ table: { size: 4096 } });
  let [nextId, window, initialWindow, unacknowledged] = [1, FIRST_WINDOW, FIRST_WINDOW, 0];
  let [input, fragments, endsStream]: [Buffer, Buffer[], boolean] = [Buffer.alloc(0), [], false];
  let cause: unknown;

  function send(type: number, flags: number, id: number, payload: Uint8Array = Buffer.alloc(0)): void {
    if (socket.destroyed) return;
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    const bytes = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
    bytes.writeUIntBE(payload.length, 0, 3);
    bytes.writeUInt8(type, 3);
    bytes.writeUInt8(flags, 4);
    bytes.writeUInt32BE(id, 5);
    bytes.set(payload, HEAD_BYTES);
    socket.write(bytes);
  }

  function flush(): void {
    for (const [id, call] of calls) {
      while (call.unsent.length > 0 && Math.min(window, call.window) > 0) {
        const part = call.unsent.subarray(0, Math.min(window, call.window, LARGEST_FRAME));
        call.unsent = call.unsent.subarray(part.length);
        window -= part.length;
        call.window -= part.length;
        send(FRAME.data, call.unsent.length === 0 ? FLAG.end : 0, id, part);
      }
    }
  }

  function end(id: number): void {
    const call = calls.get(id);
    calls.delete(id);
    call?.push(failureIn(call.headers, cause) ?? null);
  }

  function receive(type: number, flags: number, id: number, whole: Buffer): void {
    const call = calls.get(id);
    const isPadded = type <= FRAME.headers && flags & FLAG.padded;
    const payload = isPadded ? whole.subarray(1, whole.length - whole.readUInt8()) : whole;
    if (type === FRAME.data) {
      unacknowledged += whole.length;
      if (unacknowledged > OUR_WINDOW / 2) {
        send(FRAME.window, 0, 0, word(unacknowledged));
        unacknowledged = 0;
      }
      for (const message of call?.unframe(payload) ?? []) call?.push(message);
      if (flags & FLAG.end) end(id);
    } else if (type === FRAME.headers || type === FRAME.continuation) {
      if (type === FRAME.headers) endsStream = Boolean(flags & FLAG.end);
      fragments.push(payload.subarray(type === FRAME.headers && flags & FLAG.priority ? 5 : 0));
      if (!(flags & FLAG.lastHeaders)) return;
      decoder.write(Buffer.concat(fragments));
      decoder.execute();
      fragments = [];
      const headers: Record<string, string> = {};
      for (let header = decoder.read(); header; header = decoder.read()) headers[header.name] = header.value;
      if (call) call.headers = headers;
      if (endsStream) end(id);
    } else if (type === FRAME.settings && !(flags & FLAG.ack)) {
      for (let at = 0; at < payload.length; at += 6) {
        if (payload.readUInt16BE(at) !== INITIAL_WINDOW_SETTING) continue;
        for (const one of calls.values()) one.window += payload.readUInt32BE(at + 2) - initialWindow;
        initialWindow = payload.readUInt32BE(at + 2);
      }
      send(FRAME.settings, FLAG.ack, 0);
    } else if (type === FRAME.window && id === 0) window += payload.readUInt32BE();
    else if (type === FRAME.window && call) call.window += payload.readUInt32BE();
    else if (type === FRAME.ping && !(flags & FLAG.ack)) send(FRAME.ping, FLAG.ack, 0, payload);
    else if (type === FRAME.reset) end(id);
  }

  decoder.on("error", (error) => socket.destroy(error));
  socket.on("data", (chunk: Buffer) => {
    input = input.length > 0 ? Buffer.concat([input, chunk]) : chunk;
    while (input.length >= HEAD_BYTES && input.length >= HEAD_BYTES + input.readUIntBE(0, 3)) {
      const next = HEAD_BYTES + input.readUIntBE(0, 3);
      receive(
        input.readUInt8(3),
        input.readUInt8(4),
        input.readUInt32BE(5),
        input.subarray(HEAD_BYTES, next),
      );
      input = input.subarray(next);
    }
    flush();
  });
  socket.on("error", (error) => {
    cause = error;
  });
  socket.on("close", () => [...calls.keys()].forEach(end));
  socket.write(PREFACE);
  send(FRAME.settings, 0, 0, Buffer.concat([Buffer.of(0, INITIAL_WINDOW_SETTING), word(OUR_WINDOW)]));
  send(FRAME.window, 0, 0, word(OUR_WINDOW));

  return {
    async *call(path, request) {
      const id = nextId;
      nextId += 2;
      const queue: (Buffer | Error | null)[] = [];
      let wake: (() => void) | undefined;
      const push: Call["push"] = (item) => {
        queue.push(item);
        wake?.();
      };
      calls.set(id, { push, unframe: createUnframer(), unsent: frame(request), window: initialWindow });
      send(FRAME.headers, FLAG.lastHeaders, id, headersFor(path));
      flush();
      if (socket.destroyed) end(id);
      try {
        for (let item = queue.shift(); item !== null; item = queue.shift()) {
          if (item instanceof Error) throw item;
          if (item) yield item;
          else
            await new Promise<void>((resolve) => {
              wake = resolve;
            });
        }
      } finally {
        if (calls.delete(id)) send(FRAME.reset, 0, id, word(CANCEL));
      }
    },
    close: () => void socket.destroy(),
  };
}
