import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { log } from "../base/index.js";
import type { Address } from "./grpc.js";
import { type GrpcServer, type Handler, serveGrpc } from "./server.js";

/** A plugin that serves one connection. */
export interface Served {
  readonly handlers: readonly Handler[];
  close(): Promise<void>;
}

const HOST = "127.0.0.1";

/**
 * Gives each connection a plugin of its own. An engine that attaches makes a connection wherever it would have started
 * a process, so providers share no more than they usually do. It listens in `folder` if there is one, else on loopback.
 */
export async function servePerConnection(open: () => Served, folder?: string): Promise<GrpcServer> {
  let count = 0;
  const place = (): Address => (folder ? { path: join(folder, String(count++)) } : { host: HOST, port: 0 });
  const sockets = new Set<Socket>();
  const front = createServer(async (socket) => {
    sockets.add(socket);
    const closed = new Promise((resolve) => socket.on("error", () => {}).once("close", resolve));
    const served = open();
    const server = await serveGrpc({ handlers: served.handlers, listen: place() });
    const inner = connect(server.address).setNoDelay();
    socket
      .setNoDelay()
      .pipe(inner.on("error", () => socket.destroy()))
      .pipe(socket);
    await closed;
    sockets.delete(socket);
    inner.destroy();
    server.close();
    await served.close().catch((error: unknown) => log.error(error));
  });
  const wanted = place();
  await once(front.listen(wanted), "listening");
  const address = "path" in wanted ? wanted : { host: HOST, port: (front.address() as AddressInfo).port };
  return {
    address,
    close() {
      front.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
