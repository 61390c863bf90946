/** How gRPC lays messages and a status out in an HTTP/2 stream. */
import { unescape as percentDecoded } from "node:querystring";
import { messageOf } from "../base/index.js";
import { GrpcError, Status } from "./grpc.js";

/** Before each message: whether it is compressed, which we never offer, and its length. */
const PREFIX_BYTES = 5;

export function frame(message: Uint8Array): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  framed.writeUInt32BE(message.length, framed.writeUInt8(0));
  framed.set(message, PREFIX_BYTES);
  return framed;
}

/** Takes a call's chunks, and gives the messages that each completes. */
export function createUnframer(): (chunk: Buffer) => Buffer[] {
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

/** The error that a call's trailers report, if any. */
export function failureIn(
  headers: Readonly<Record<string, unknown>> | undefined,
  cause: unknown,
): GrpcError | undefined {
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
