/** The simulated releases behind a muxer in this process, with no manifest file and no provider process. */
import { TfmuxError } from "../../src/base/index.js";
import * as lib from "../../src/cty/index.js";
import { createMuxer, type Member, type Muxer, type Rule } from "../../src/muxer/index.js";
import { createCatalogue } from "../../src/pulumi/package/catalogue.js";
import type { Package } from "../../src/pulumi/package/index.js";
import { schemaOf } from "../../src/upgrade/index.js";
import { layersOf, type Routes, releasesOf, rulesOf } from "./engine.js";
import { simProvider } from "./provider.js";
import type { History } from "./releases.js";
import type { Remote } from "./remote.js";
import type { Setup } from "./scenario.js";

export const ADDRESS = "example.com/acme/sim";

/** The muxer that a manifest with these routes would give. It is not configured yet. */
export async function openMuxer(
  history: History,
  setup: Setup,
  remote: Remote,
  routes: Routes,
): Promise<Muxer> {
  const { config, alias } = layersOf(setup);
  const mainLayers = {
    config: config && JSON.stringify(config),
    aliases: alias && [{ name: "sandbox", config: JSON.stringify(alias) }],
    adoptedFrom: setup.adoptedFrom,
  };
  async function member(release: number, isMain = false): Promise<Member> {
    const provider = simProvider(lib, history, release, remote);
    const version = `${release + 1}.0.0`;
    return {
      key: `r${release}`,
      configKey: "index",
      release: { address: ADDRESS, version, fingerprint: version },
      provider,
      schema: await provider.schema(),
      layers: isMain ? mainLayers : {},
    };
  }
  async function openRelease({ version }: Member["release"]): Promise<Member> {
    if (setup.earlier === "missing") throw new TfmuxError("install", "The registry cannot be reached.");
    return member(Number.parseInt(version, 10) - 1);
  }

  const rules = Object.entries(rulesOf(routes)).flatMap(([kind, section]) =>
    Object.entries(section).map(([pattern, rule]) => ({ kind, pattern, ...rule }) as Rule),
  );
  const members = await Promise.all(
    releasesOf(routes, setup).map((release, at) => member(release, at === 0)),
  );
  return createMuxer({ members, rules, openRelease });
}

/** Returns a function that configures a muxer for some routes and passes it to `open`, once for each manifest. */
export function muxersOf<T>(
  history: History,
  setup: Setup,
  remote: Remote,
  open: (muxer: Muxer) => T,
): (routes: Routes) => Promise<T> {
  const opened = new Map<string, T>();
  return async (routes) => {
    const key = JSON.stringify([routes, setup]);
    if (!opened.has(key)) {
      const muxer = await openMuxer(history, setup, remote, routes);
      muxer.configure(new Map(Object.entries(layersOf(setup).program ?? {})));
      opened.set(key, open(muxer));
    }
    return opened.get(key) as T;
  };
}

/** A muxer as the Pulumi package `sim`. As its history would say, the package has published the output `legacy`. */
export function packageOf(muxer: Muxer): Package {
  const without = [...muxer.targets("resources")].filter(
    (one) => !schemaOf(one).block.attributes.has("legacy"),
  );
  const resources = Object.fromEntries(without.map(({ name }) => [name, { kept: { legacy: '"string"' } }]));
  return {
    ...createCatalogue("sim", muxer, { resources }),
    name: "sim",
    parameter: new Uint8Array(),
    definition: { checks: "error" },
    muxer,
  } as Package;
}
