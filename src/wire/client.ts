/** gRPC calls on one local HTTP/2 connection, which needs none of a channel's resolving, balancing or retrying. */
import { type ClientHttp2Stream, connect, constants, type IncomingHttpHeaders } from "node:http2";
import { connect as connectSocket } from "node:net";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../base/index.js";
import type { Init, Method } from "./codec.js";
import { createUnframer, failureIn, frame } from "./framing.js";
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

function decode<R>(method: Method<unknown, R>, message: Buffer | undefined): R {
  if (!message) throw new GrpcError(Status.internal, "the call ended without a message");
  try {
    return method.responseDeserialize(message);
  } catch (error) {
    throw new GrpcError(Status.internal, `the message is malformed: ${messageOf(error)}`);
  }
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
