/** Plays one scenario on one engine, under the oracle's eye. */
import type { Engine, EngineKind, Result, Routes } from "./engine.js";
import { createOracle, Violation } from "./oracle.js";
import { REPAIRED, zoneName } from "./releases.js";
import type { RemoteData } from "./remote.js";
import type { Command, Declared, Program, Scenario, Step } from "./scenario.js";

/** What the user has: the manifest and the program. */
interface Project {
  readonly routes: Routes;
  readonly program: Program;
  /** The resources that are commented out. */
  readonly removed: readonly string[];
}

/** How often things happened, to show that a run was worth something. */
export type Tally = (what: string) => void;

/** Throws a `Violation` if a promise is broken. */
export type Trial = (scenario: Scenario, kind: EngineKind, tally: Tally) => Promise<void>;

const toggled = <T>(items: readonly T[], item: T): T[] =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];

function changed(project: Project, step: Exclude<Step, Command | { drift: string }>): Project {
  const { routes, program, removed } = project;
  const redeclare = (name: string, change: (declared: Declared) => Partial<Declared>): Project => {
    const declared = program[name] as Declared;
    return { ...project, program: { ...program, [name]: { ...declared, ...change(declared) } } };
  };
  if ("route" in step) {
    const moved = step.route.map((type) => [type, { ...routes[type], release: step.release }]);
    return { ...project, routes: { ...routes, ...Object.fromEntries(moved) } };
  }
  if ("toggle" in step) {
    const route = { ...routes[step.type], settings: toggled(routes[step.type].settings, step.toggle) };
    return { ...project, routes: { ...routes, [step.type]: route } };
  }
  if ("edit" in step)
    return redeclare(step.edit, ({ args }) => ({ args: { ...args, [step.arg]: step.value } }));
  if ("ignore" in step) return redeclare(step.ignore, () => ({ ignore: step.arg }));
  return { ...project, removed: toggled(removed, step.addOrRemove) };
}

function mapProgram(program: Program, change: (declared: Declared) => Partial<Declared>): Program {
  return Object.fromEntries(Object.entries(program).map(([name, one]) => [name, { ...one, ...change(one) }]));
}

/** The program without what is commented out, or refers to that. */
function present({ program, removed }: Project): Program {
  const kept = Object.fromEntries(Object.entries(program).filter(([name]) => !removed.includes(name)));
  return mapProgram(kept, ({ args }) => {
    const set = Object.entries(args).filter(([, value]) =>
      typeof value === "object" ? kept[value.to] : value,
    );
    return { args: Object.fromEntries(set) };
  });
}

/** The program in the words of the releases that serve it. */
function spelled({ history, keepsSpelling }: Scenario, routes: Routes, program: Program): Program {
  return mapProgram(program, ({ type, args, ignore }) => {
    const { release, settings } = routes[type];
    const zone = keepsSpelling && settings.includes("renamed") ? "zone" : zoneName(history[type], release);
    const spell = (arg: string): string => (arg === "zone" ? zone : arg);
    const entries = Object.entries(args).map(([arg, value]) => [spell(arg), value]);
    return { args: Object.fromEntries(entries), ignore: ignore && spell(ignore) };
  });
}

async function play(scenario: Scenario, kind: EngineKind, tally: Tally): Promise<void> {
  const engine: Engine = await kind.start(scenario.history);
  const oracle = createOracle(scenario.history, kind.family);
  const snapshot = (): RemoteData => engine.remote((data) => ({ ...data, objects: { ...data.objects } }));
  const first = { release: 0, settings: [] };
  let project: Project = { routes: { sim_a: first, sim_b: first }, program: scenario.program, removed: [] };

  async function run(given: Command): Promise<Result> {
    const { routes } = project;
    const program = present(project);
    const named = (name: string | undefined): string | undefined =>
      name && program[name] ? name : undefined;
    const command = { ...given, target: named(given.target), replace: named(given.replace) };
    engine.remote((data) => Object.assign(data, { writes: [], failure: command.failure }));
    const before = snapshot();
    const result = await engine.run(command, routes, spelled(scenario, routes, program));
    const after = snapshot();
    oracle.check({ command, routes, program, result }, before, after);
    tally("commands");
    if (result.output.includes("Ways out")) tally("stops");
    for (const { op } of after.writes) tally(`${op}s`);
    return result;
  }
  async function forgetVanished(): Promise<void> {
    const living = Object.entries(snapshot().objects).filter(([id]) => !oracle.abandoned.has(id));
    for (const name of Object.keys(scenario.program))
      if (!living.some(([, object]) => object.name === name)) await engine.forget(name);
  }
  async function insist(command: Command): Promise<void> {
    await forgetVanished();
    if ((await run(command)).ok) return;
    engine.forgetReplaced?.((id) => Object.keys(snapshot().objects).some((own) => id.endsWith(own)));
    // A delete that was left over may have taken the object.
    await forgetVanished();
    const { ok, output } = await run(command);
    if (!ok) throw new Violation(`with everything allowed, ${command.run} is still refused:\n${output}`);
  }

  await run({ run: "up" });
  for (const step of scenario.steps) {
    if ("run" in step) await run(step);
    else if ("drift" in step) {
      engine.remote(({ objects }) => {
        for (const [id, { name, fields }] of Object.entries(objects)) {
          if (name !== step.drift) continue;
          if (step.vanishes) delete objects[id];
          else fields.size = "s9";
        }
      });
      oracle.drifted(step.drift);
    } else project = changed(project, step);
  }

  // Nothing is refused for ever: the ways out lead to what the program says, and from there to nothing at all.
  const last = {
    release: REPAIRED,
    settings: ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"],
  } as const;
  project = { ...project, routes: { sim_a: last, sim_b: last } };
  await insist({ run: "up" });
  await insist({ run: "destroy" });
  const left = Object.keys(snapshot().objects).filter((id) => !oracle.abandoned.has(id));
  if (left.length > 0) throw new Violation(`${left.join()} was forgotten, and outlives the destroy`);
}

/** The broken promise of a scenario, if it has one. */
export function violationOf(
  scenario: Scenario,
  kind: EngineKind,
  tally: Tally = () => {},
  trial: Trial = play,
): Promise<string | undefined> {
  return trial(scenario, kind, tally).then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof Violation) return error.message;
      throw error;
    },
  );
}

/** The scenario without the steps that its failure does not need. */
export async function shrink(scenario: Scenario, kind: EngineKind): Promise<Scenario> {
  for (const index of scenario.steps.keys()) {
    const shorter = { ...scenario, steps: scenario.steps.toSpliced(index, 1) };
    if (await violationOf(shorter, kind)) return shrink(shorter, kind);
  }
  return scenario;
}
