/** What a simulation drives: a real engine, or a model of one. */
import { type History, TYPES, type TypeName } from "./releases.js";
import type { Remote } from "./remote.js";
import type { Command, Program, Setting } from "./scenario.js";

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
}

export interface EngineKind {
  readonly family: "pulumi" | "static" | "opentofu";
  start(history: History): Promise<Engine>;
}

/** The manifest's `resources`. Release N is the provider `rN`. */
export function rulesOf(routes: Routes): Record<string, object> {
  const rules = TYPES.map((type) => {
    const { release, settings } = routes[type];
    const options = settings.map((key) => [key, key === "renamed" ? { zone: "region" } : "allow"]);
    return [type, { provider: `r${release}`, ...Object.fromEntries(options) }];
  });
  return Object.fromEntries(rules);
}

export const releasesOf = (routes: Routes): number[] => [
  ...new Set(TYPES.map((type) => routes[type].release)),
];
