import { setTimeout as sleep } from "node:timers/promises";
import { findBaseDir, loadStatic } from "../assembly/index.js";
import { lazy, TfmuxError, watchParent } from "../base/index.js";
import { createStops } from "../pulumi/calls/index.js";
import { createEngineClient, engineAddressIn, forDisplay } from "../pulumi/engine.js";
import { serveAny } from "../wire/any-server.js";
import { createFront } from "./front.js";
import type { Rehearsal } from "./instance.js";
import { createReleases } from "./plugin/releases.js";

/**
 * How often a shutdown checks for calls in flight. It also gives the last answers time to leave the socket.
 */
const DRAIN_MS = 200;

/** Runs the plugin for an attached package. `launched` is the release that its launcher stands for, if any. */
export async function serveStatic(
  manifest: string,
  launched: string | undefined,
  argv: readonly string[],
  rehearsal?: Rehearsal,
): Promise<void> {
  const pkg = await loadStatic(manifest);
  if (!pkg)
    throw new TfmuxError(
      "manifest",
      `${manifest} has no \`plugin\` providers any more. Run \`tfmux detach\`.`,
    );
  const [engine, abort, releases] = [
    createEngineClient(),
    new AbortController(),
    createReleases(pkg, { args: argv, shown: true, project: findBaseDir(process.cwd()) }),
  ];
  const address = engineAddressIn(argv);
  if (address) engine.connect(address);
  const front = createFront({
    pkg,
    releases,
    launched,
    rehearsal,
    reporter: engine,
    stops: createStops(engine, abort.signal),
  });

  let inFlight = 0;
  const port = await serveAny(async function* (path, request) {
    inFlight++;
    try {
      yield* front.call(path, request);
    } catch (error) {
      throw error instanceof TfmuxError ? new Error(forDisplay(error.message)) : error;
    } finally {
      await engine.flush();
      inFlight--;
    }
  });

  // A call in flight may be creating a resource, so the shutdown waits for its answer.
  const shutDown = lazy(async () => {
    abort.abort();
    while (inFlight > 0) await sleep(DRAIN_MS);
    await Promise.all((await releases.started()).map((plugin) => plugin.close()));
    process.exit(0);
  });
  process.on("SIGINT", shutDown).on("SIGTERM", shutDown).on("SIGHUP", shutDown);
  watchParent(shutDown);
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  process.stdout.write(`${port}\n`);
}
