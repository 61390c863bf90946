/**
 * Stands between the engine and a static package's real plugins. It picks a release for each call, and
 * forwards the call.
 */
import type { StaticPackage } from "../assembly/index.js";
import { lazy } from "../base/index.js";
import type { Reporter, Stops } from "../pulumi/calls/index.js";
import { providerCalls } from "./calls/provider.js";
import { resourceCalls } from "./calls/resources.js";
import { createInstance, type Rehearsal } from "./instance.js";
import type { Callable } from "./plugin/process.js";
import type { Releases } from "./plugin/releases.js";
import { createRoutes } from "./routes.js";

export interface FrontOptions {
  readonly pkg: StaticPackage;
  readonly releases: Releases;
  /**
   * The release that the engine meant to start. Undefined when the fallback launcher, which serves any
   * release, started tfmux.
   */
  readonly launched: string | undefined;
  readonly reporter: Reporter;
  readonly stops: Stops;
  readonly rehearsal?: Rehearsal | undefined;
}

/**
 * Creates the handler of all the engine's calls. A call that tfmux does not know goes unchanged to the SDK's
 * release.
 */
export function createFront(options: FrontOptions): Callable {
  const { pkg, releases, launched, stops } = options;
  const instance = createInstance(pkg, releases, launched, options.rehearsal);
  const routes = lazy(() => createRoutes(pkg, instance.sdk(), releases.schema, instance.program()));
  const { handlers: own, onEarlierProvider } = resourceCalls({ ...options, instance, routes });
  const handlers = new Map(
    Object.entries({ ...providerCalls({ ...options, instance, onEarlierProvider }), ...own }),
  );
  return {
    async *call(path, request) {
      const handler = handlers.get(path);
      if (handler) yield await stops.during(handler(request));
      else yield* (await instance.configured(instance.sdk())).call(path, request);
    },
  };
}
