/** The simulated releases as a muxer in this process. */
import * as lib from "../../src/cty/index.js";
import { createMuxer, type Member, type Muxer, type Rule } from "../../src/muxer/index.js";
import { type Routes, releasesOf, rulesOf } from "./engine.js";
import { simProvider } from "./provider.js";
import type { History } from "./releases.js";
import type { Remote } from "./remote.js";

export const ADDRESS = "example.com/acme/sim";

/** Makes what `open` makes of a muxer once for each manifest. */
export function muxersOf<T>(
  history: History,
  remote: Remote,
  open: (muxer: Muxer) => T,
): (routes: Routes) => Promise<T> {
  const opened = new Map<string, T>();
  async function member(release: number): Promise<Member> {
    const provider = simProvider(lib, history, release, remote);
    const version = `${release + 1}.0.0`;
    const identity = { address: ADDRESS, version, fingerprint: version };
    return {
      key: `r${release}`,
      configKey: "index",
      release: identity,
      provider,
      schema: await provider.schema(),
    };
  }
  return async (routes) => {
    const key = JSON.stringify(routes);
    if (!opened.has(key)) {
      const rules = Object.entries(rulesOf(routes)).map(
        ([pattern, rule]): Rule => ({ kind: "resources", pattern, ...rule }),
      );
      opened.set(
        key,
        open(createMuxer({ members: await Promise.all(releasesOf(routes).map(member)), rules })),
      );
    }
    return opened.get(key) as T;
  };
}
