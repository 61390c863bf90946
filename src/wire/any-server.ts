/** A gRPC server for calls of any name, as bytes. */
import { once } from "node:events";
import { createServer, type OutgoingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { messageOf } from "../base/index.js";
import { createUnframer, frame } from "./framing.js";
import { GrpcError, Status, WINDOW_BYTES } from "./grpc.js";

/** Gives the messages that answer a call's one request. A `GrpcError` is passed on whole. */
export type AnyHandler = (path: string, request: Buffer) => AsyncIterable<Uint8Array>;

function trailersOf(error: unknown): OutgoingHttpHeaders {
  const { code = Status.unknown, details } = error instanceof GrpcError ? error : {};
  return {
    "grpc-status": code,
    "grpc-message": encodeURI(Buffer.from(messageOf(error)).toString()),
    ...(details && { "grpc-status-details-bin": Buffer.from(details).toString("base64") }),
  };
}

async function answer(stream: ServerHttp2Stream, messages: AsyncIterable<Uint8Array>): Promise<void> {
  let trailers: OutgoingHttpHeaders = { "grpc-status": 0 };
  // The headers are sent together with the first message, which saves the caller one read.
  const begun = (): ServerHttp2Stream => {
    if (!stream.headersSent)
      stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
    return stream;
  };
  stream.once("wantTrailers", () => stream.sendTrailers(trailers));
  try {
    for await (const message of messages) {
      if (stream.destroyed) return;
      begun().write(frame(message));
    }
  } catch (error) {
    trailers = trailersOf(error);
  }
  if (!stream.destroyed && !stream.closed) begun().end();
}

/** Listens on loopback until the signal says to stop, and gives the port. */
export async function serveAny(handler: AnyHandler, signal?: AbortSignal): Promise<number> {
  const server = createServer({
    settings: { initialWindowSize: WINDOW_BYTES },
    maxSessionMemory: Number.MAX_SAFE_INTEGER,
    maxSendHeaderBlockLength: Number.MAX_SAFE_INTEGER,
  });
  server.on("session", (session) => session.on("error", () => {}).setLocalWindowSize(WINDOW_BYTES));
  server.on("connection", (socket) => socket.setNoDelay());
  server.on("stream", (stream, headers) => {
    const unframe = createUnframer();
    stream.on("error", () => {});
    stream.on("data", (chunk: Buffer) => {
      const [request] = unframe(chunk);
      if (!request) return;
      stream.removeAllListeners("data").resume();
      void answer(stream as ServerHttp2Stream, handler(String(headers[":path"]), request));
    });
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", signal }), "listening");
  return (server.address() as AddressInfo).port;
}
