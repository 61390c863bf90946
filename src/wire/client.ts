/** The gRPC client for providers, Pulumi plugins and the engine, which all run on this machine. */
import { messageOf } from "../base/index.js";
import type { Init, Method } from "./codec.js";
import { type Call, type Connection, openConnection } from "./connection.js";
import { frame } from "./framing.js";
import { type Address, GrpcError, type MutualTls, Status } from "./grpc.js";

/**
 * Calls have no deadline, and fail with a `GrpcError`. A call waits while the server's limit on streams is reached. It
 * is sent again only if the server says that it has not begun it, as it may in a GOAWAY. Only calls under way keep the
 * process running.
 */
export interface GrpcClient {
  /** False once the connection has failed, been lost or been closed, and while the server is leaving it. */
  readonly open: boolean;
  unary<Q, R>(method: Method<Q, R>, request: Init<Q>): Promise<R>;
  /** Starts the call at once. Leaving the iteration early cancels it. */
  stream<Q, R>(method: Method<Q, R>, request: Init<Q>): AsyncIterable<R>;
  /** `stream` for a call of any name, as bytes. */
  call(path: string, request: Uint8Array): AsyncIterable<Buffer>;
  close(): void;
}

/** How often a server may turn one call away. */
const MOST_REFUSALS = 100;

function decode<R>(method: Method<unknown, R>, message: Buffer | undefined): R {
  if (!message) throw new GrpcError(Status.internal, "the call ended without a message");
  try {
    return method.responseDeserialize(message);
  } catch (error) {
    throw new GrpcError(Status.internal, `the message is malformed: ${messageOf(error)}`);
  }
}

export function connectGrpc(address: Address, tls?: MutualTls): GrpcClient {
  const waiting = new Set<Call>();
  const refusals = new WeakMap<Call, number>();
  let failure: Error | undefined;
  const connect = (): Connection => openConnection(address, tls, { changed: sendWaiting, refused, lost });
  /** New calls go to `latest`. The earlier connections stay open until their calls have ended. */
  let latest = connect();
  let connections = [latest];

  function refused(call: Call): void {
    const count = (refusals.get(call) ?? 0) + 1;
    refusals.set(call, count);
    if (count < MOST_REFUSALS) waiting.add(call);
    else call.push(new GrpcError(Status.unavailable, "the server keeps refusing the call"));
  }

  function lost(error: Error): void {
    failure ??= error;
    sendWaiting();
  }

  function sendWaiting(): void {
    for (const call of waiting) {
      if (!failure && latest.isRetired()) {
        latest = connect();
        connections = [...connections.filter((one) => !one.isClosed()), latest];
      }
      if (failure) call.push(failure);
      else if (!latest.tryOpen(call)) return;
      waiting.delete(call);
    }
  }

  function start(path: string, request: Uint8Array, push: Call["push"]): Call {
    const call = { path, body: frame(request), push };
    waiting.add(call);
    sendWaiting();
    return call;
  }

  function messages<R>(path: string, request: Uint8Array, read: (message: Buffer) => R): AsyncIterable<R> {
    const queue: (Buffer | Error | null)[] = [];
    let wake: (() => void) | undefined;
    let hasEnded = false;
    const call = start(path, request, (item) => {
      hasEnded ||= !Buffer.isBuffer(item);
      queue.push(item);
      wake?.();
    });
    return (async function* () {
      try {
        for (let item = queue.shift(); item !== null; item = queue.shift()) {
          if (item instanceof Error) throw item;
          if (item) yield read(item);
          else
            await new Promise<void>((resolve) => {
              wake = resolve;
            });
        }
      } finally {
        if (!hasEnded) for (const connection of connections) connection.cancel(call);
      }
    })();
  }

  return {
    get open() {
      return !failure && !latest.isRetired();
    },
    async unary(method, request) {
      const message = await new Promise<Buffer | undefined>((resolve, reject) => {
        let answer: Buffer | undefined;
        start(method.path, method.requestSerialize(request), (item) => {
          if (item === null) resolve(answer);
          else if (item instanceof Error) reject(item);
          else answer ??= item;
        });
      });
      return decode(method, message);
    },
    stream: (method, request) =>
      messages(method.path, method.requestSerialize(request), (message) => decode(method, message)),
    call: (path, request) => messages(path, request, (message) => message),
    close() {
      lost(new GrpcError(Status.unavailable, "no connection: it is closed"));
      for (const connection of connections) connection.close();
    },
  };
}
