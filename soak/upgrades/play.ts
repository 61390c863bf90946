/** Plays one scenario on an engine, and beside it on a model of that engine which never upgrades. */
import type { Engine, EngineKind, Result, Routes } from "./engine.js";
import { type Course, createJudge, type Run, Violation } from "./judge.js";
import { modelOpenTofu } from "./model-opentofu.js";
import { referencePulumi } from "./reference-pulumi.js";
import { type Change, REPAIRED, SOURCE, zoneName } from "./releases.js";
import { copyOf, type RemoteData } from "./remote.js";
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

const onRelease = (release: number, settings: Routes["sim_a"]["settings"] = []): Routes => ({
  sim_a: { release, settings },
  sim_b: { release, settings },
});
const ALLOWED = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"] as const;
/** What changes or drops a value that other stacks may read, whether or not this program does. */
const CHANGES_A_VALUE: readonly Change[] = [
  "upgradedOutput",
  "readOutput",
  "changedId",
  "lossy",
  "respelledArgument",
  "rename",
];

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
      typeof value === "object" ? value.to === SOURCE || kept[value.to] : value,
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

function drift(data: RemoteData, step: Extract<Step, { drift: string }>): void {
  if (step.of === "image") data.image++;
  for (const [id, { name, fields }] of Object.entries(data.objects)) {
    if (name !== step.drift) continue;
    if (step.of === "object") delete data.objects[id];
    if (step.of === "size") fields.size = fields.size === "s9" ? "s8" : "s9";
    if (step.of === "ip") fields.ip = `${fields.ip}0`;
  }
}

/** Runs commands, and gives the remote side before and after them. */
async function course(
  engine: Engine,
  commands: readonly Command[],
  routes: Routes,
  program: Program,
): Promise<Course & { result: Result }> {
  engine.remote((data) => Object.assign(data, { writes: [], failure: commands[0]?.failure }));
  const before = engine.remote(copyOf);
  let result: Result = { ok: true, output: "" };
  for (const command of commands) result = await engine.run(command, routes, program);
  return { before, after: engine.remote(copyOf), result };
}

/** The same, leaving no trace. */
async function trial(engine: Engine, commands: readonly Command[], routes: Routes, program: Program) {
  const restore = engine.checkpoint?.();
  return course(engine, commands, routes, program).finally(restore);
}

async function play(scenario: Scenario, kind: EngineKind, counter: Tally | undefined): Promise<void> {
  const tally = counter ?? (() => {});
  const { history, setup } = scenario;
  const isTofu = kind.family === "opentofu";
  const engine = await kind.start(history, setup);
  // This is the plain provider, with nothing of tfmux before it.
  const alone = await (isTofu ? modelOpenTofu : referencePulumi).start(history, setup);
  const judge = createJudge(history, setup.account ? "sandbox" : "prod");
  let project: Project = { routes: onRelease(0), program: scenario.program, removed: [] };
  const asAlone = (command: Command): Command => ({ ...command, failure: undefined, isPlain: isTofu });

  /** Whether a stop prevented nothing: with the gate off, the command and an `up` write what the earlier release does. */
  async function isFalseStop(run: Run): Promise<boolean> {
    const { command, routes, program, result } = run;
    const changesValue = Object.values(history).some(({ since }) =>
      CHANGES_A_VALUE.some((change) => change in since),
    );
    if (
      /changes outputs|changes the results/.test(result.output) &&
      (changesValue || "respelledSource" in history.sim_a.since)
    )
      return false;
    const commands: Command[] = [
      { ...command, failure: undefined },
      { run: "up", refresh: true },
    ];
    const open = Object.entries(routes).map(([type, one]) => [
      type,
      { ...one, settings: [...new Set([...one.settings, ...ALLOWED])] },
    ]);
    const ungated = await trial(
      engine,
      commands,
      Object.fromEntries(open),
      spelled(scenario, routes, program),
    );
    const theirs = await trial(alone, commands.map(asAlone), onRelease(0), program);
    const count = ({ after }: Course): number => Object.keys(after.objects).length;
    return (
      ungated.result.ok &&
      count(ungated) <= count(theirs) &&
      !judge.unasked({ ...run, ...ungated, command: { ...command, run: "up" } }, theirs)
    );
  }

  async function run(given: Command): Promise<Result> {
    const { routes } = project;
    const program = present(project);
    const named = (name: string | undefined): string | undefined =>
      name && program[name] ? name : undefined;
    const command = { ...given, target: named(given.target), replace: named(given.replace) };
    const own = await course(engine, [command], routes, spelled(scenario, routes, program));
    const { result, after } = own;
    // The other world goes as far as this one did. What it would have written by going on counts too.
    const only = after.writes.flatMap(({ op, name, failed }) => (failed && op !== "create" ? [] : name));
    const whole =
      !result.ok && after.writes.length > 0
        ? await trial(alone, [asAlone(command)], onRelease(0), program)
        : undefined;
    const theirs = await course(
      alone,
      [{ ...asAlone(command), ...(!result.ok && { only }) }],
      onRelease(0),
      program,
    );
    const refreshes =
      (command.refresh ?? isTofu) && (isTofu || (kind.family === "pulumi" && setup.earlier !== "missing"));
    const done: Run = { ...own, command, routes, program };
    judge.check(done, whole ?? theirs, refreshes);

    tally("commands");
    for (const { op } of after.writes) tally(`${op}s`);
    if (!result.output.includes("Ways out") || command.failure) return result;
    tally("stops");
    if (counter && engine.checkpoint && (await isFalseStop(done)))
      tally(setup.earlier === "missing" ? "false stops, with no earlier release" : "false stops");
    return result;
  }
  const objects = (): RemoteData["objects"] => engine.remote(copyOf).objects;
  async function forgetVanished(): Promise<void> {
    const living = Object.entries(objects()).filter(([id]) => !judge.abandoned.has(id));
    for (const name of Object.keys(scenario.program))
      if (!living.some(([, object]) => object.name === name)) await engine.forget(name);
  }
  async function insist(command: Command): Promise<void> {
    await forgetVanished();
    if ((await run(command)).ok) return;
    engine.forgetReplaced?.((id) => Object.keys(objects()).some((own) => id.endsWith(own)));
    // A delete that was left over may have taken the object.
    await forgetVanished();
    const { ok, output } = await run(command);
    if (!ok) throw new Violation(`with everything allowed, ${command.run} is still refused:\n${output}`);
  }

  await run({ run: "up", isPlain: setup.adoptedFrom !== undefined });
  for (const step of scenario.steps) {
    if ("run" in step) await run(step);
    else if ("drift" in step) for (const { remote } of [engine, alone]) remote((data) => drift(data, step));
    else project = changed(project, step);
  }

  // Nothing is refused for ever: the ways out lead to what the program says, and from there to nothing at all.
  project = { ...project, routes: onRelease(REPAIRED, ALLOWED) };
  await insist({ run: "up" });
  await insist({ run: "destroy" });
  const left = Object.keys(objects()).filter((id) => !judge.abandoned.has(id));
  if (left.length > 0) throw new Violation(`${left.join()} was forgotten, and outlives the destroy`);
}

/** The broken promise of a scenario, if it has one. */
export function violationOf(
  scenario: Scenario,
  kind: EngineKind,
  tally?: Tally,
): Promise<string | undefined> {
  return play(scenario, kind, tally).then(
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
