/** Stands in front of a static package's real plugins. It picks a release for each call, and forwards the bytes. */
import type { StaticPackage } from "../assembly/index.js";
import { lazy } from "../base/index.js";
import type { Reporter, Stops } from "../pulumi/calls/index.js";
import { createInstance, type Rehearsal } from "./instance.js";
import type { Callable } from "./process.js";
import { providerCalls } from "./provider-calls.js";
import type { Releases } from "./releases.js";
import { resourceCalls } from "./resource-calls.js";
import { createRoutes } from "./routes.js";

export interface FrontOptions {
  readonly pkg: StaticPackage;
  readonly releases: Releases;
  /** The release that the engine meant to start. Absent for the launcher that catches all others. */
  readonly launched: string | undefined;
  readonly reporter: Reporter;
  readonly stops: Stops;
  readonly rehearsal?: Rehearsal | undefined;
}

/** A call that tfmux does not know goes to the SDK's release as it is. */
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
