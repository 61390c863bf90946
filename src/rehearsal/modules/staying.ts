/** An upgrade by module. One whose own constraint rules the new release out stays on the old one, through an alias. */
import { dirname, resolve } from "node:path";
import { allowsVersion } from "../../install/index.js";
import type { Tfstate } from "../../inventory/state/tfstate.js";
import { type Effect, keyOf, type ModuleResult, type Rehearsed } from "../effect.js";
import { constraintOf, type Module } from "./tree.js";

/** The releases of one provider. */
export interface Step {
  readonly address: string;
  readonly from: string;
  readonly to: string;
}

const admits = (module: Module, { address }: Step, version: string): boolean =>
  allowsVersion(constraintOf(module, address), version) || !constraintOf(module, address);

/** Whether a module was written for the new release, and not for the one in use. */
export const isAhead = (module: Module, step: Step): boolean =>
  admits(module, step, step.to) && !admits(module, step, step.from);

const isBehind = (module: Module, step: Step): boolean =>
  admits(module, step, step.from) && !admits(module, step, step.to);

const topOf = (address: string): string | undefined => /^module\.[^.[]+/.exec(address)?.[0];

/** Sorts a root's effects by module, and takes out those in the modules that stay. */
export function byModule(
  rehearsed: Rehearsed,
  modules: readonly Module[],
  step: Step,
  state: Tfstate,
): Rehearsed {
  const tops = [...new Set(modules.map(({ top }) => top))];
  const under = (top: string): Module[] => modules.filter((module) => module.top === top);
  // An alias is handed down whole, so it cannot serve a module that has both kinds within it.
  const staying = tops.filter(
    (top) => under(top).some((one) => isBehind(one, step)) && !under(top).some((one) => isAhead(one, step)),
  );
  /** An error in a module's text has no address, and concerns each call of that module. */
  const topsOf = ({ resource, location }: Effect): (string | undefined)[] => {
    const callers = modules.filter(({ dir }) => location && dir === resolve(dirname(location.file)));
    return topOf(resource) || callers.length === 0 ? [topOf(resource)] : callers.map(({ top }) => top);
  };
  const isLeft = (top: string | undefined): boolean => top !== undefined && staying.includes(top);
  // Once a type was held back, its other resources were not planned on the new release.
  const elsewhere = new Set(
    state.instances
      .filter(({ address }) => !isLeft(topOf(address)))
      .map(({ kind, stored }) => keyOf({ kind, type: stored.type })),
  );
  const stays = (effect: Effect): boolean =>
    topsOf(effect).every(isLeft) &&
    !(effect.holds && (effect.kind === "provider" || elsewhere.has(keyOf(effect))));

  const results = tops.map((top): ModuleResult => {
    const effects = rehearsed.effects.filter((effect) => topsOf(effect).includes(top));
    const constraints = under(top).map((module) => constraintOf(module, step.address));
    return {
      module: top,
      constraint: [...new Set(constraints.filter(Boolean))].join(", "),
      stays: isLeft(top),
      held: [...new Set(effects.filter(({ holds }) => holds).map(({ type }) => type))].sort(),
      effects: effects.filter((effect) => effect.holds && stays(effect)),
    };
  });
  return { ...rehearsed, effects: rehearsed.effects.filter((effect) => !stays(effect)), modules: results };
}
