import { TfmuxError } from "../base/index.js";
import { createSession, type Session } from "./calls/index.js";
import { createEngineClient, type EngineClient } from "./engine.js";
import type { Package } from "./package/index.js";

/** What one plugin process holds between calls. */
export interface Plugin {
  readonly engine: EngineClient;
  /** Whether it was built for one package, and so takes no parameter. */
  readonly standalone: boolean;
  /** Serves a package from now on. */
  adopt(pkg: Package): Promise<void>;
  hasPackage(): boolean;
  session(): Session;
  /** Tracks a call from the engine until it is answered, so that the gate's stops can be reported together. */
  during<T>(call: Promise<T>): Promise<T>;
  /** Asks the providers to end their calls early, and closes ephemeral resources. What they return is still saved. */
  cancel(): Promise<void>;
  close(): Promise<void>;
}

export function createPlugin(standalone: boolean): Plugin {
  const engine = createEngineClient();
  const abort = new AbortController();
  let session: Session | undefined;

  async function close(): Promise<void> {
    session?.survivors.close();
    await session?.leases.closeAll();
    await session?.pkg.muxer.close();
  }

  return {
    engine,
    standalone,
    close,
    async adopt(pkg) {
      await close();
      session = createSession(pkg, engine, abort.signal, engine.run);
    },
    during: (call) => session?.stops.during(call) ?? call,
    hasPackage: () => session !== undefined,
    session() {
      if (session) return session;
      throw new TfmuxError(
        "usage",
        "tfmux was given no package. Add one with `pulumi package add tfmux ./tfmux.yaml`, and use its resources.",
      );
    },
    async cancel() {
      abort.abort();
      await session?.pkg.muxer.stop();
      await session?.leases.closeAll();
    },
  };
}
