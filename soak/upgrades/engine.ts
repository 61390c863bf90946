/** What a simulation drives: a real engine, or a model of one. */
import { type History, SOURCE, TYPES, type TypeName } from "./releases.js";
import type { Remote } from "./remote.js";
import type { Command, Link, Program, Setting, Setup } from "./scenario.js";

/** What the manifest says of a type. */
export interface Route {
  readonly release: number;
  readonly settings: readonly Setting[];
}

export type Routes = Readonly<Record<TypeName, Route>>;

export interface Result {
  readonly ok: boolean;
  /** The errors and warnings. */
  readonly output: string;
}

export interface Engine {
  readonly remote: Remote;
  /** `program` is as it would be written for these routes. */
  run(command: Command, routes: Routes, program: Program): Promise<Result>;
  /** Takes a resource out of the state, if it is there. */
  forget(name: string): Promise<void>;
  /** Forgets replaced entries whose objects are gone, as one picks them at the prompt of `pulumi state delete`. */
  forgetReplaced?(isLiving: (id: string) => boolean): void;
  /** Only in a model: notes the state and the remote side, and gives the way back to them. */
  checkpoint?(): () => void;
}

export interface EngineKind {
  readonly family: "pulumi" | "static" | "opentofu";
  start(history: History, setup: Setup): Promise<Engine>;
}

/** The manifest's rules. Release N is the provider `rN`, and the data source goes with `sim_a`. */
export function rulesOf(routes: Routes): Record<"resources" | "dataSources", Record<string, object>> {
  const rules = TYPES.map((type) => {
    const { release, settings } = routes[type];
    const options = settings.map((key) => [key, key === "renamed" ? { zone: "region" } : "allow"]);
    return [type, { provider: `r${release}`, ...Object.fromEntries(options) }];
  });
  const { release, settings } = routes.sim_a;
  const source = {
    provider: `r${release}`,
    ...(settings.includes("upgradeOutputs") && { upgradeOutputs: "allow" }),
  };
  return { resources: Object.fromEntries(rules), dataSources: { [SOURCE]: source } };
}

/** The releases in the manifest, newest first. */
export function releasesOf(routes: Routes, { earlier }: Setup = {}): number[] {
  const serving = TYPES.map((type) => routes[type].release);
  return [3, 2, 1, 0].filter((one) =>
    earlier === "listed" ? one <= Math.max(...serving) : serving.includes(one),
  );
}

const SANDBOX = { account: "sandbox" };

/** Where a setup has the account: in the main release's `config`, in an alias's for that release, or in the program. */
export function layersOf({
  account,
}: Setup): Record<"config" | "alias" | "program", Record<string, string> | undefined> {
  return {
    config: account === "config" ? SANDBOX : undefined,
    alias: account === "alias" ? SANDBOX : undefined,
    program: account === "program" ? SANDBOX : account === "alias" ? { tfmux_alias: "sandbox" } : undefined,
  };
}

/** The members of the set that the argument `rules` stands for. Only one of them has the note. */
export const rulesFor = (note: string): { port: string; note?: string }[] => [
  { port: "80", note },
  { port: "443" },
];

/** A resource's arguments as a real engine takes them. `refer` writes a reference in that engine's language. */
export function argumentsOf(name: string, program: Program, refer: (link: Link) => string): object {
  const args = Object.entries(program[name]?.args ?? {});
  const given = args.map(([arg, value]) => [
    arg,
    typeof value === "object" ? `\${${refer(value)}}` : arg === "rules" && value ? rulesFor(value) : value,
  ]);
  return { name, ...Object.fromEntries(given) };
}

export const usesSource = (program: Program): boolean => JSON.stringify(program).includes(SOURCE);
