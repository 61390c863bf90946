/** One upgrade of the simulated provider, told step by step. */
import type { EngineKind } from "../../soak/upgrades/engine.js";

export const linkTo = (to, output) => ({ to, output });

/**
 * Deploys `resources`, each given as its arguments, on release 0. Their type is `sim_a`, which has these traits, unless
 * one says `type: "sim_b"`, which no release changes.
 */
export async function deployed(kind: EngineKind, { since, ...traits }, resources, given = {}) {
  const setup = { ...given };
  const plain = { fixedName: false, skipsZone: true, guardForces: false, since: {} };
  const engine = await kind.start({ sim_a: { ...plain, ...traits, since }, sim_b: plain }, setup);
  const story = {
    release: 0,
    /** The release that `sim_b` is pinned to, if it is. */
    pinned: undefined,
    settings: [],
    resources: structuredClone(resources),
    engine,
    /** The manifest follows changes to this. */
    setup,
    /** Runs a command, and lists its writes, such as `update p size`. */
    async run(run, options = {}) {
      engine.remote((data) => Object.assign(data, { writes: [], failure: options.failure }));
      const routes = {
        sim_a: { release: story.release, settings: story.settings },
        sim_b: { release: story.pinned ?? story.release, settings: [] },
      };
      const program = Object.entries(story.resources).map(
        ([name, { type = "sim_a", ignore, createsFirst, ...args }]) => [
          name,
          { type, ignore, createsFirst, args },
        ],
      );
      const { ok, output } = await engine.run({ run, ...options }, routes, Object.fromEntries(program));
      const writes = engine.remote((data) =>
        data.writes.map(({ op, name, sent }) => [op, name, ...sent].join(" ")),
      );
      return { ok, output, writes };
    },
    up: (options?) => story.run("up", options),
    objects: () => engine.remote(({ objects }) => objects),
  };
  await story.up({ isPlain: setup.startsPlain });
  story.release = 1;
  return story;
}

export const QUIET = { ok: true, writes: [] };
export const STOPPED = { ok: false, writes: [] };
