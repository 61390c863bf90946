/** Holds what `tfmux upgrade` says of each resource against what then happens to it. */
import type { Route, Routes } from "./engine.js";
import { Violation } from "./oracle.js";
import type { Trial } from "./play.js";
import { TYPES, type TypeName } from "./releases.js";
import type { Write } from "./remote.js";
import type { Program } from "./scenario.js";

const ALLOW = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"] as const;
const FAILS = ["invalid", "blocked", "undetermined", "removed"];

const nameIn = (address: string): string => address.slice(-1);

function sourcesOf(program: Program, name: string): string[] {
  const links = Object.values(program[name]?.args ?? {}).flatMap((arg) =>
    typeof arg === "object" ? arg.to : [],
  );
  return links.flatMap((to) => [to, ...sourcesOf(program, to)]);
}

export const rehearsal: Trial = async ({ history, program, steps, keepsSpelling }, kind, tally) => {
  const engine = await kind.start(history);
  const release = steps.flatMap((step) => ("release" in step ? step.release : []))[0] ?? 1;
  const settings = keepsSpelling ? (["renamed"] as const) : [];
  const routesOf = (route: (type: TypeName) => Route): Routes => ({
    sim_a: route("sim_a"),
    sim_b: route("sim_b"),
  });
  async function up(routes: Routes, refresh = false): Promise<{ ok: boolean; writes: Write[] }> {
    engine.remote((data) => Object.assign(data, { writes: [] }));
    const { ok } = await engine.run({ run: "up", refresh }, routes, program);
    return { ok, writes: engine.remote(({ writes }) => writes) };
  }

  await up(routesOf(() => ({ release: 0, settings })));
  const before = engine.remote((data) => JSON.stringify(data));
  const effects = (await engine.rehearse?.(release)) ?? [];
  if (before !== engine.remote((data) => JSON.stringify(data)))
    throw new Violation("the rehearsal wrote something");
  const told = `\nThe rehearsal said: ${JSON.stringify(effects)}`;
  for (const { outcome } of effects) tally(outcome);

  const typeOf = (address: string): string | undefined => program[nameIn(address)]?.type;
  const held = TYPES.filter((type) =>
    effects.some(({ resource, holds }) => holds && typeOf(resource) === type),
  );
  const pinned = await up(routesOf((type) => ({ release: held.includes(type) ? 0 : release, settings })));
  if (!pinned.ok || pinned.writes.length > 0)
    throw new Violation(`it was not safe with ${held} pinned${told}`);
  if (held.length === 0) return;

  // With everything moved and allowed, what was held back has to happen. An ID follows only at a refresh.
  const forced = routesOf(() => ({ release, settings: [...settings, ...ALLOW] }));
  const runs = [await up(forced), ...(kind.family === "pulumi" ? [await up(forced, true)] : [])];
  if (runs.every(({ ok }) => ok) === effects.some(({ outcome }) => FAILS.includes(outcome)))
    throw new Violation(`the run ${runs[0]?.ok ? "went through" : "failed"}${told}`);
  if (!runs[0]?.ok) return;
  const writes = runs.flatMap((run) => run.writes);
  const fateOf = (name: string): string => {
    const ops = writes.filter((write) => write.name === name).map(({ op }) => op);
    return ops.includes("create") ? "replace" : ops.length > 0 ? "update" : "none";
  };
  for (const { resource, outcome, dependents = [] } of effects) {
    const name = nameIn(resource);
    // What its sources do to it is their outcome, not its own.
    if (effects.some((other) => other.holds && sourcesOf(program, name).includes(nameIn(other.resource))))
      continue;
    const expected = outcome === "replace" || outcome === "update" ? outcome : "none";
    if (fateOf(name) !== expected) throw new Violation(`${name} had ${fateOf(name)}${told}`);
    if (outcome === "output" && dependents.every((other) => fateOf(nameIn(other)) === "none"))
      throw new Violation(`no dependent of ${name} changed${told}`);
    tally("verdicts compared");
  }
};
