import { setTimeout as sleep } from "node:timers/promises";
import { lazy, watchParent } from "../base/index.js";
import { serveGrpc, servePerConnection } from "../wire/index.js";
import { engineAddressIn } from "./engine.js";
import { openPackage } from "./package/index.js";
import { createPlugin } from "./plugin.js";
import { createService } from "./service.js";

export interface ServeOptions {
  /** The engine's address, after any logging and tracing flags. */
  readonly argv: readonly string[];
  /** The one package of a stand-alone plugin. */
  readonly embedded?: { readonly parameter: Uint8Array; readonly baseDir: string } | undefined;
}

/** Time for the last answers to leave the socket. */
const DRAIN_MS = 200;

/** Runs the Pulumi plugin: listens on loopback, prints the port, and serves until it is told to end. */
export async function servePulumi({ argv, embedded }: ServeOptions): Promise<void> {
  const plugin = createPlugin(embedded !== undefined);
  const address = engineAddressIn(argv);
  if (address) plugin.engine.connect(address);
  plugin.engine.showLogs();
  if (embedded) await plugin.adopt(await openPackage(embedded.parameter, embedded.baseDir));
  const { handlers, inFlight } = createService(plugin);
  const server = await serveGrpc({ handlers, listen: { host: "127.0.0.1", port: 0 } });

  // A call in flight may be creating something, so it gets to answer, however long its provider takes to stop.
  const shutDown = lazy(async () => {
    if (inFlight.size > 0) {
      await Promise.allSettled([plugin.cancel(), ...inFlight]);
      await sleep(DRAIN_MS);
    }
    await plugin.close().finally(() => process.exit(0));
  });
  process.on("SIGINT", shutDown).on("SIGTERM", shutDown).on("SIGHUP", shutDown);

  // An engine that was killed sends no signal, and writes to its pipes then fail.
  watchParent(shutDown);
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  if ("port" in server.address) process.stdout.write(`${server.address.port}\n`);
}

/** Serves the plugin to each engine that attaches with `PULUMI_DEBUG_PROVIDERS`, and gives the port. */
export async function servePulumiAttached(): Promise<number> {
  const { address } = await servePerConnection(() => {
    const plugin = createPlugin(false);
    return { handlers: createService(plugin).handlers, close: plugin.close };
  });
  return "port" in address ? address.port : 0;
}
