/**
 * Holds what `tfmux upgrade` says of a static package against what then happens. The user does as the report says, and
 * the remote side must see no write: not at the next `up`, and not after a refresh.
 */
import { existsSync } from "node:fs";
import type { Routes } from "./engine.js";
import type { Tally } from "./play.js";
import { pulumiEngine } from "./real-pulumi.js";
import { zoneName } from "./releases.js";
import type { Program, Scenario } from "./scenario.js";
import { simProject } from "./static.js";
import { versionOf } from "./static-package.js";

const onRelease = (release: number): Routes => ({
  sim_a: { release, settings: [] },
  sim_b: { release, settings: [] },
});

/** The broken promise of a scenario, if it has one. Only its program, and the release of its first step, are used. */
export async function rehearseStatic(
  { history, program, steps }: Scenario,
  tally?: Tally,
): Promise<string | undefined> {
  const { project, remote } = await simProject(history);
  const engine = pulumiEngine(project, remote, {
    adopt: async () => {},
    optionsFor: (routes, type) => ({ version: versionOf(routes[type].release) }),
  });
  const release = steps.flatMap((step) => ("release" in step ? step.release : []))[0] ?? 1;
  /** The program without what is unset, and without an argument that a release's SDK lacks. */
  const programFor = (sdk: number): Program =>
    Object.fromEntries(
      Object.entries(program).map(([name, one]) => {
        const args = Object.entries(one.args).filter(
          ([arg, value]) => value && (arg !== "zone" || zoneName(history[one.type], sdk) === arg),
        );
        return [name, { ...one, args: Object.fromEntries(args) }];
      }),
    );
  const writes = (): string =>
    remote((data) =>
      data.writes
        .splice(0)
        .map(({ op, id }) => `${op} ${id}`)
        .join(", "),
    );

  await engine.run({ run: "up" }, onRelease(0), programFor(0));
  writes();
  const { stdout } = await project.tfmux(["upgrade", `sim@${versionOf(release)}`, "--json"], {
    allowFailure: true,
  });
  const { verdict } = JSON.parse(stdout);
  const told = `\nThe rehearsal said: ${stdout}`;
  tally?.(verdict);
  if (writes()) return `the rehearsal wrote something${told}`;
  if (verdict === "error") return `a sound stack could not be rehearsed${told}`;
  if (verdict === "held")
    return existsSync(project.path("tfmux.yaml"))
      ? `it wrote files for a stack that is held back${told}`
      : undefined;

  for (const refresh of [false, true]) {
    const { ok, output } = await engine.run({ run: "up", refresh }, onRelease(release), programFor(release));
    const made = writes();
    if (!ok || made) return `it was not safe${refresh ? " after a refresh" : ""}: ${made || output}${told}`;
  }
  return undefined;
}
