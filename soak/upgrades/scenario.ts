/** Draws what a simulation does, as plain data, so that a failing one can be printed and cut down. */
import {
  CHANGES,
  type Change,
  type History,
  SOURCE,
  TYPES,
  type TypeHistory,
  type TypeName,
} from "./releases.js";
import type { Failure } from "./remote.js";

/** An argument that is another resource's output, or the data source's `value`. */
export interface Link {
  readonly to: string;
  readonly output: "id" | "host" | "ip" | "legacy" | "value";
}

export interface Declared {
  readonly type: TypeName;
  /** The zone is under `zone`, whatever a release calls it. */
  readonly args: Readonly<Record<string, string | Link | undefined>>;
  readonly ignore?: string | undefined;
  /** Only under the real OpenTofu: `create_before_destroy`. */
  readonly createsFirst?: boolean | undefined;
}

/** By name, each after those that it links to. */
export type Program = Readonly<Record<string, Declared>>;

export interface Command {
  readonly run: "up" | "refresh" | "preview" | "destroy" | "import";
  /** Default: as the engine has it. */
  readonly refresh?: boolean | undefined;
  readonly target?: string | undefined;
  readonly replace?: string | undefined;
  readonly failure?: Failure | undefined;
  /** Under OpenTofu: with the plain provider, and not through tfmux. */
  readonly isPlain?: boolean | undefined;
  /** Only in a model: write to no other resources than these. */
  readonly only?: readonly string[] | undefined;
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
  | { readonly drift: string; readonly of: "size" | "ip" | "object" | "image" };

/** What stays the same through a scenario. */
export interface Setup {
  /** The layer that names the sandbox account. With none, the provider works in its default. */
  readonly account?: "config" | "alias" | "program" | undefined;
  /** Releases that serve nothing stay `listed` in the manifest, or are `missing` altogether. Default: they are fetched. */
  readonly earlier?: "listed" | "missing" | undefined;
  /** The manifest's key. In a scenario, the first `up` is then made with the plain provider. */
  readonly adoptedFrom?: string | undefined;
}

export interface Scenario {
  readonly setup: Setup;
  readonly history: History;
  readonly program: Program;
  /** Whether the program says `zone` for as long as `renamed` lets it. */
  readonly keepsSpelling: boolean;
  /** They follow a first `up` on release 0. */
  readonly steps: readonly Step[];
}

const VALUES = {
  zone: ["z1", "z2"],
  size: ["s1", "s2", "s3"],
  tier: ["basic", "gold"],
  class: ["a", "b"],
  rules: ["n1", "n2"],
};
const ARGS = ["zone", "size", "size", "tier", "class", "rules"] as const;
/** Changes of which a type has at most one. */
const RIVALS = [/Rename$|^rename/, /^(harmless|new|unread)Default/, /^(upgraded|read)Output/];

export function drawScenario(seed: number, family: string): Scenario {
  const isTofu = family === "opentofu";
  // Under OpenTofu, a reference to an output that is gone does not validate.
  const outputs: Link["output"][] = isTofu ? ["id", "host", "ip"] : ["id", "host", "ip", "legacy"];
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
    return {
      fixedName: chance(0.2),
      skipsZone: chance(0.6),
      guardForces: chance(0.5),
      modeUpdates: chance(0.5),
      sdk: maybe(0.5, ["legacy"] as const),
      since,
    };
  }

  const names = ["p", "q", "r", "s"].slice(0, pick([2, 3, 3, 4]));
  const program: Record<string, Declared> = {};
  for (const [index, name] of names.entries()) {
    const type = pick(TYPES);
    function link(share: number): Link | undefined {
      if (chance(0.08)) return { to: SOURCE, output: "value" };
      return index > 0 && chance(share)
        ? { to: pick(names.slice(0, index)), output: pick(outputs) }
        : undefined;
    }
    const plain = { zone: maybe(0.8, VALUES.zone), size: pick(VALUES.size), rules: maybe(0.4, VALUES.rules) };
    const defaulted = { tier: maybe(0.2, VALUES.tier), class: maybe(0.2, VALUES.class) };
    program[name] = { type, args: { ...plain, ...defaulted, link: link(0.5), note: link(0.3) } };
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
    if (kind < 0.74)
      return { drift: name, of: pick(["size", "size", "ip", "ip", "object", "image"] as const) };
    if (kind < 0.84) return { toggle: pick(SETTINGS), type: typeOf(name) };
    return kind < 0.94
      ? { ignore: name, arg: chance(0.6) ? (isTofu && chance(0.2) ? "all" : arg) : undefined }
      : { addOrRemove: name };
  }
  function drawCommand(): Command {
    const run = pick([
      "up",
      "up",
      "up",
      "up",
      "up",
      "refresh",
      "refresh",
      "preview",
      isTofu ? "import" : "up",
    ] as const);
    const call = maybe(0.15, ["read", "plan", "apply", "apply"] as const);
    const failure = call && { call, name: pickName(), isLate: chance(0.5) };
    if (run !== "up") return { run, failure };
    const target = maybe(0.12, names);
    return {
      run,
      failure,
      target,
      refresh: chance(isTofu ? 0.85 : 0.25),
      replace: target ? undefined : maybe(0.08, names),
    };
  }

  /** Two commands on one resource, of which the second depends on what the first left. Chance seldom lines these up. */
  function drawEpisode(): Step[] {
    const [name, arg] = [pickName(), pickArg()];
    const failing: Command = { run: "up", failure: { call: "apply", name, isLate: chance(0.5) } };
    const allow: Step = { toggle: "upgradeUpdate", type: typeOf(name) };
    const begin = pick<Step[]>([
      [{ ignore: name, arg }, { run: "up" }, { ignore: name, arg: undefined }],
      [{ edit: name, arg, value: pick(VALUES[arg]) }, failing],
      [
        { ignore: name, arg },
        { edit: name, arg: "size", value: "s3" },
        { run: "up" },
        { ignore: name, arg: undefined },
      ],
      [allow, { edit: name, arg: "size", value: "s3" }, failing, allow],
    ]);
    const meanwhile = chance(0.5) ? [drawChange(), ...(chance(0.5) ? [drawCommand()] : [])] : [];
    return [...begin.toSpliced(-1, 0, ...meanwhile), drawCommand()];
  }

  const steps: Step[] = [drawRoute([1, 1, 2])];
  for (let commands = pick([2, 3, 4, 5]); commands > 0; commands--) {
    for (let changes = pick([0, 1, 1, 2]); changes > 0; changes--) steps.push(drawChange());
    steps.push(...(chance(0.15) ? drawEpisode() : [drawCommand()]));
  }
  const setup: Setup = {
    account: maybe(0.6, ["config", "alias", "program"] as const),
    earlier: maybe(0.4, ["listed", "listed", "listed", "missing"] as const),
    adoptedFrom: isTofu ? maybe(0.25, ["1.0.0"]) : undefined,
  };
  const history = { sim_a: drawType(), sim_b: drawType() };
  // An edit inside the very set that a release changes is too rare to leave to chance.
  const withSet = names.find(
    (name) => program[name]?.args.rules === "n1" && history[typeOf(name)].since.changedSetDefault,
  );
  const keepsSpelling = chance(0.4);
  if (withSet) {
    const ignoring: Step[] = [
      { ignore: withSet, arg: "rules" },
      { run: "up" },
      { ignore: withSet, arg: undefined },
    ];
    steps.splice(1, 0, ...(chance(0.3) ? ignoring : []), { edit: withSet, arg: "rules", value: "n2" });
  }
  return { setup, history, program, keepsSpelling, steps };
}
