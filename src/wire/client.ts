/** gRPC calls on one local HTTP/2 connection, which needs none of a channel's resolving, balancing or retrying. */
import { type ClientHttp2Stream, connect, constants, type IncomingHttpHeaders } from "node:http2";
import { connect as connectSocket } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../base/index.js";
import type { Init, Method } from "./codec.js";
import { type Address, GrpcError, type MutualTls, Status, WINDOW_BYTES } from "./grpc.js";

/** One connection to a gRPC server. Calls have no deadline and are never repeated; they fail with a `GrpcError`. */
export interface GrpcClient {
  /** False once the connection has failed, been lost or been closed. It is never made again. */
  readonly open: boolean;
  unary<Q, R>(method: Method<Q, R>, request: Init<Q>): Promise<R>;
  /** Starts the call at once. Leaving the iteration early cancels it. */
  stream<Q, R>(method: Method<Q, R>, request: Init<Q>): AsyncIterable<R>;
  close(): void;
}

/** The name in AutoMTLS certificates. */
const HOST = "localhost";
/** Before each message: whether it is compressed, which we never offer, and its length. */
const PREFIX_BYTES = 5;

function frame(message: Buffer): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  framed.writeUInt32BE(message.length, framed.writeUInt8(0));
  framed.set(message, PREFIX_BYTES);
  return framed;
}

/** Takes a call's chunks, and gives the messages that each completes. */
function createUnframer(): (chunk: Buffer) => Buffer[] {
  let [chunks, held, needed]: [Buffer[], number, number] = [[], 0, PREFIX_BYTES];
  return (chunk) => {
    chunks.push(chunk);
    held += chunk.length;
    const messages: Buffer[] = [];
    while (held >= needed) {
      const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      needed = PREFIX_BYTES + bytes.readUInt32BE(1);
      chunks = [bytes];
      if (held < needed) break;
      messages.push(bytes.subarray(PREFIX_BYTES, needed));
      held -= needed;
      [chunks, needed] = [held > 0 ? [bytes.subarray(needed)] : [], PREFIX_BYTES];
    }
    return messages;
  };
}

function decode<R>(method: Method<unknown, R>, message: Buffer | undefined): R {
  if (!message) throw new GrpcError(Status.internal, "the call ended without a message");
  try {
    return method.responseDeserialize(message);
  } catch (error) {
    throw new GrpcError(Status.internal, `the message is malformed: ${messageOf(error)}`);
  }
}

/** What went wrong, by a call's last headers. */
function failureIn(headers: IncomingHttpHeaders | undefined, cause: unknown): GrpcError | undefined {
  const code = headers?.["grpc-status"];
  if (!headers || code === undefined)
    return new GrpcError(
      Status.unavailable,
      cause ? `no connection: ${messageOf(cause)}` : "the connection was lost",
    );
  if (code === "0") return undefined;
  const details = headers["grpc-status-details-bin"];
  const message = percentDecoded(String(headers["grpc-message"] ?? ""));
  return new GrpcError(Number(code), message, details ? Buffer.from(String(details), "base64") : undefined);
}

export function connectGrpc(address: Address, tls?: MutualTls): GrpcClient {
  const session = connect(`${tls ? "https" : "http"}://${HOST}`, {
    createConnection: () =>
      (tls
        ? connectTls({ ...address, ...tls, servername: HOST, ALPNProtocols: ["h2"] })
        : connectSocket(address)
      ).setNoDelay(),
    settings: { initialWindowSize: WINDOW_BYTES },
    maxSessionMemory: Number.MAX_SAFE_INTEGER,
  });
  let [open, calls] = [true, 0];
  const lost = (): void => {
    open = false;
  };
  session.on("error", lost).on("close", lost).on("goaway", lost).unref();
  session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));

  /** Sends a call's one request. Only calls under way keep the process running. */
  function start(
    path: string,
    request: Buffer,
    onEnd: (failure?: GrpcError) => void,
  ): ClientHttp2Stream | undefined {
    if (!open) return void onEnd(new GrpcError(Status.unavailable, "no connection: it is closed"));
    const call = session.request({
      ":method": "POST",
      ":path": path,
      "content-type": "application/grpc",
      te: "trailers",
    });
    let [last, cause]: [IncomingHttpHeaders?, unknown?] = [];
    const note = (headers: IncomingHttpHeaders): void => {
      last = headers;
    };
    if (calls++ === 0) session.ref();
    call.on("response", note).on("trailers", note);
    call.on("error", (error) => {
      cause = error;
    });
    call.on("close", () => {
      if (--calls === 0) session.unref();
      onEnd(failureIn(last, cause));
    });
    return call.end(frame(request));
  }

  return {
    get open() {
      return open;
    },
    async unary(method, request) {
      const message = await new Promise<Buffer | undefined>((resolve, reject) => {
        const unframe = createUnframer();
        let answer: Buffer | undefined;
        const call = start(method.path, method.requestSerialize(request), (failure) =>
          failure ? reject(failure) : resolve(answer),
        );
        call?.on("data", (chunk: Buffer) => {
          answer ??= unframe(chunk)[0];
        });
      });
      return decode(method, message);
    },
    stream(method, request) {
      let call: ClientHttp2Stream | undefined;
      const ended = new Promise<GrpcError | undefined>((resolve) => {
        call = start(method.path, method.requestSerialize(request), resolve);
      });
      return (async function* () {
        const unframe = createUnframer();
        try {
          for await (const chunk of call?.iterator({ destroyOnReturn: false }) ?? [])
            for (const message of unframe(chunk)) yield decode(method, message);
        } catch (error) {
          // What broke the connection is in the call's status.
          if (error instanceof GrpcError) throw error;
        } finally {
          if (call && !call.readableEnded) call.resume().close(constants.NGHTTP2_CANCEL);
        }
        const failure = await ended;
        if (failure) throw failure;
      })();
    },
    close() {
      lost();
      session.close();
    },
  };
}
