import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { log } from "../base/index.js";
import { type Handler, serveGrpc } from "./server.js";

/** A plugin that serves one connection. */
export interface Served {
  readonly handlers: readonly Handler[];
  close(): Promise<void>;
}

const HOST = "127.0.0.1";

/**
 * Listens on a loopback port, and gives each connection a plugin of its own. An engine that attaches makes a
 * connection wherever it would have started a process, so providers share no more than they usually do.
 */
export async function servePerConnection(open: () => Served): Promise<number> {
  const front = createServer(async (socket) => {
    const closed = new Promise((resolve) => socket.on("error", () => {}).once("close", resolve));
    const served = open();
    const server = await serveGrpc({ handlers: served.handlers, listen: { host: HOST, port: 0 } });
    const inner = connect(server.address).setNoDelay();
    socket
      .setNoDelay()
      .pipe(inner.on("error", () => socket.destroy()))
      .pipe(socket);
    await closed;
    server.close();
    await served.close().catch((error: unknown) => log.error(error));
  });
  await once(front.listen(0, HOST), "listening");
  return (front.address() as AddressInfo).port;
}
