/** Draws what a simulation does, as plain data, so that a failing one can be printed and cut down. */
import { CHANGES, type Change, type History, TYPES, type TypeHistory, type TypeName } from "./releases.js";
import type { Failure } from "./remote.js";

/** An argument that is another resource's output. */
export interface Link {
  readonly to: string;
  readonly output: "id" | "host" | "legacy";
}

export interface Declared {
  readonly type: TypeName;
  /** The zone is under `zone`, whatever a release calls it. */
  readonly args: Readonly<Record<string, string | Link | undefined>>;
  readonly ignore?: string | undefined;
}

/** By name, each after those that it links to. */
export type Program = Readonly<Record<string, Declared>>;

export interface Command {
  readonly run: "up" | "refresh" | "preview" | "destroy";
  readonly refresh?: boolean | undefined;
  readonly target?: string | undefined;
  readonly replace?: string | undefined;
  readonly failure?: Failure | undefined;
}

export const SETTINGS = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs", "renamed"] as const;
export type Setting = (typeof SETTINGS)[number];

export type Step =
  | Command
  | { readonly route: readonly TypeName[]; readonly release: number }
  | { readonly toggle: Setting; readonly type: TypeName }
  | { readonly edit: string; readonly arg: string; readonly value: string | undefined }
  | { readonly ignore: string; readonly arg: string | undefined }
  | { readonly addOrRemove: string }
  | { readonly drift: string; readonly vanishes: boolean };

export interface Scenario {
  readonly history: History;
  readonly program: Program;
  /** Whether the program says `zone` for as long as `renamed` lets it. */
  readonly keepsSpelling: boolean;
  /** They follow a first `up` on release 0. */
  readonly steps: readonly Step[];
}

const VALUES = { zone: ["z1", "z2"], size: ["s1", "s2", "s3"], tier: ["basic", "gold"], class: ["a", "b"] };
const ARGS = ["zone", "size", "size", "tier", "class"] as const;
/** Changes of which a type has at most one. */
const RIVALS = [/Rename$|^rename/, /^(harmless|new|unread)Default/, /^(upgraded|read)Output/];

/** `outputs` are those that the engine lets a program depend on across an upgrade. */
export function drawScenario(seed: number, outputs: readonly Link["output"][]): Scenario {
  let state = Math.imul(seed, 0x9e3779b1);
  function random(): number {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32;
  }
  const chance = (share: number): boolean => random() < share;
  const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)] as T;
  const maybe = <T>(share: number, items: readonly T[]): T | undefined =>
    chance(share) ? pick(items) : undefined;

  function drawType(): TypeHistory {
    const since: TypeHistory["since"] = {};
    for (let count = pick([1, 2, 2, 3]); count > 0; count--) {
      const change = pick(Object.keys(CHANGES) as Change[]);
      const rivals = RIVALS.find((pattern) => pattern.test(change));
      if (!Object.keys(since).some((other) => rivals?.test(other))) since[change] = pick([1, 1, 2]);
    }
    return { fixedName: chance(0.2), skipsZone: chance(0.6), guardForces: chance(0.5), since };
  }

  const names = ["p", "q", "r", "s"].slice(0, pick([2, 3, 3, 4]));
  const program: Record<string, Declared> = {};
  for (const [index, name] of names.entries()) {
    const link = (share: number): Link | undefined =>
      index > 0 && chance(share) ? { to: pick(names.slice(0, index)), output: pick(outputs) } : undefined;
    const plain = { zone: maybe(0.8, VALUES.zone), size: pick(VALUES.size) };
    const defaulted = { tier: maybe(0.2, VALUES.tier), class: maybe(0.2, VALUES.class) };
    program[name] = { type: pick(TYPES), args: { ...plain, ...defaulted, link: link(0.5), note: link(0.3) } };
  }

  // Faults lie where steps meet, so half of the scenarios keep to one resource and one argument.
  const focus = { share: pick([0, 0.8]), name: pick(names), arg: pick(["zone", ...ARGS] as const) };
  const pickName = (): string => (chance(focus.share) ? focus.name : pick(names));
  const pickArg = (): (typeof ARGS)[number] => (chance(focus.share) ? focus.arg : pick(ARGS));
  const typeOf = (name: string): TypeName => (program[name] as Declared).type;

  const drawRoute = (releases: number[]): Step => ({
    route: chance(0.6) ? TYPES : [pick(TYPES)],
    release: pick(releases),
  });
  function drawChange(): Step {
    const [kind, name, arg] = [random(), pickName(), pickArg()];
    if (kind < 0.3) return drawRoute([0, 0, 1, 2]);
    if (kind < 0.6) return { edit: name, arg, value: maybe(0.8, VALUES[arg]) };
    if (kind < 0.72) return { drift: name, vanishes: chance(0.2) };
    if (kind < 0.84) return { toggle: pick(SETTINGS), type: typeOf(name) };
    return kind < 0.94 ? { ignore: name, arg: chance(0.6) ? arg : undefined } : { addOrRemove: name };
  }
  function drawCommand(): Command {
    const run = pick(["up", "up", "up", "up", "up", "refresh", "refresh", "preview"] as const);
    const call = maybe(0.15, ["read", "plan", "apply", "apply"] as const);
    const failure = call && { call, name: pickName() };
    if (run !== "up") return { run, failure };
    const target = maybe(0.12, names);
    return { run, failure, target, refresh: chance(0.15), replace: target ? undefined : maybe(0.08, names) };
  }

  /** Two commands on one resource, of which the second depends on what the first left. Chance seldom lines these up. */
  function drawEpisode(): Step[] {
    const [name, arg] = [pickName(), pickArg()];
    const failing: Command = { run: "up", failure: { call: "apply", name } };
    const allow: Step = { toggle: "upgradeUpdate", type: typeOf(name) };
    const begin = pick<Step[]>([
      [{ ignore: name, arg }, { run: "up" }, { ignore: name, arg: undefined }],
      [{ edit: name, arg, value: pick(VALUES[arg]) }, failing],
      [allow, failing, allow],
    ]);
    const meanwhile = chance(0.5) ? [drawChange(), ...(chance(0.5) ? [drawCommand()] : [])] : [];
    return [...begin.toSpliced(2, 0, ...meanwhile), drawCommand()];
  }

  const steps: Step[] = [drawRoute([1, 1, 2])];
  for (let commands = pick([2, 3, 4, 5]); commands > 0; commands--) {
    for (let changes = pick([0, 1, 1, 2]); changes > 0; changes--) steps.push(drawChange());
    steps.push(...(chance(0.15) ? drawEpisode() : [drawCommand()]));
  }
  return { history: { sim_a: drawType(), sim_b: drawType() }, program, keepsSpelling: chance(0.4), steps };
}
