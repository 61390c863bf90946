/** A gRPC client for Pulumi plugins, for calls of any name, as bytes. */
import { frame } from "./framing.js";
import { GrpcError, Status } from "./grpc.js";
import { type Call, type Connection, openConnection } from "./plugin-connection.js";

/**
 * Calls have no deadline, and fail with a `GrpcError`. One waits while the plugin's limit on streams is reached. It is
 * sent again only if the plugin says that it has not begun it, as it may in a GOAWAY.
 */
export interface PluginClient {
  /** Leaving the iteration early cancels the call. */
  call(path: string, request: Uint8Array): AsyncIterable<Buffer>;
  close(): void;
}

/** How often a plugin may turn one call away. */
const MOST_REFUSALS = 100;

export function connectPlugin(port: number): PluginClient {
  const waiting = new Set<Call>();
  const refusals = new WeakMap<Call, number>();
  /** New calls go to the last connection. The earlier ones stay open until their calls have ended. */
  let connections: Connection[] = [];
  let failure: Error | undefined;

  function refused(call: Call): void {
    const count = (refusals.get(call) ?? 0) + 1;
    refusals.set(call, count);
    if (count < MOST_REFUSALS) waiting.add(call);
    else call.push(new GrpcError(Status.unavailable, "the plugin keeps refusing the call"));
  }

  function lost(error: Error): void {
    failure ??= error;
    sendWaiting();
  }

  function current(): Connection {
    const last = connections.at(-1);
    if (last && !last.isRetired()) return last;
    const next = openConnection(port, { changed: sendWaiting, refused, lost });
    connections = [...connections.filter((one) => !one.isClosed()), next];
    return next;
  }

  function sendWaiting(): void {
    for (const call of waiting) {
      if (failure) call.push(failure);
      else if (!current().tryOpen(call)) return;
      waiting.delete(call);
    }
  }

  return {
    async *call(path, request) {
      const queue: (Buffer | Error | null)[] = [];
      let wake: (() => void) | undefined;
      let hasEnded = false;
      const call: Call = {
        path,
        body: frame(request),
        push(item) {
          hasEnded ||= !Buffer.isBuffer(item);
          queue.push(item);
          wake?.();
        },
      };
      waiting.add(call);
      sendWaiting();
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
        if (!hasEnded) for (const connection of connections) connection.cancel(call);
      }
    },
    close() {
      lost(new GrpcError(Status.unavailable, "the connection was closed"));
      for (const connection of connections) connection.close();
    },
  };
}
