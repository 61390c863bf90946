/** The simulated releases as a muxer in this process. */
import { TfmuxError } from "../../src/base/index.js";
import * as lib from "../../src/cty/index.js";
import { createMuxer, type Member, type Muxer, type Rule } from "../../src/muxer/index.js";
import { layersOf, type Routes, releasesOf, rulesOf } from "./engine.js";
import { simProvider } from "./provider.js";
import type { History } from "./releases.js";
import type { Remote } from "./remote.js";
import type { Setup } from "./scenario.js";

export const ADDRESS = "example.com/acme/sim";

/** The program's layer of the configuration. */
const programLayer = (setup: Setup): lib.ObjectValue =>
  new Map(Object.entries(layersOf(setup).program ?? {}));

/** Makes what `open` makes of a configured muxer, once for each manifest. */
export function muxersOf<T>(
  history: History,
  setup: Setup,
  remote: Remote,
  open: (muxer: Muxer) => T,
): (routes: Routes) => Promise<T> {
  const { config, alias } = layersOf(setup);
  const mainLayers = {
    config: config && JSON.stringify(config),
    aliases: alias && [{ name: "sandbox", config: JSON.stringify(alias) }],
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
      layers: isMain ? { ...mainLayers, adoptedFrom: setup.adoptedFrom } : {},
    };
  }
  async function openRelease({ version }: Member["release"]): Promise<Member> {
    if (setup.earlier === "missing") throw new TfmuxError("install", "The registry cannot be reached.");
    return member(Number.parseInt(version, 10) - 1);
  }

  const opened = new Map<string, T>();
  return async (routes) => {
    const key = JSON.stringify([routes, setup]);
    if (!opened.has(key)) {
      const rules = Object.entries(rulesOf(routes)).flatMap(([kind, section]) =>
        Object.entries(section).map(([pattern, rule]) => ({ kind, pattern, ...rule }) as Rule),
      );
      const members = await Promise.all(
        releasesOf(routes, setup).map((release, at) => member(release, at === 0)),
      );
      const muxer = createMuxer({ members, rules, openRelease });
      muxer.configure(programLayer(setup));
      opened.set(key, open(muxer));
    }
    return opened.get(key) as T;
  };
}
