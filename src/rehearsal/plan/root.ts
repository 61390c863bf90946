/**
 * Rehearses a root: it is planned as it is, and then on the new release. An error ends a plan, and a dependent shows
 * only what its source did to it, so types are held back and the root planned again until nothing new turns up.
 */
import type { LoadedDefinition } from "../../assembly/index.js";
import { isArray, isMap, parseJson, type Value } from "../../cty/index.js";
import type { TerraformResource, Tfstate } from "../../inventory/state/tfstate.js";
import type { Muxer, Release } from "../../muxer/index.js";
import { redact } from "../../secrets/index.js";
import {
  type Effect,
  keyOf,
  type Rehearsed,
  type TypeName,
  withDependents,
  withoutAdvice,
} from "../effect.js";
import { effectsOfErrors } from "./engine-errors.js";
import { type EnginePlan, type PlannedRoot, planRoot } from "./engine-plan.js";
import { type Compared, compareSightings } from "./sightings.js";
import { sourceOf, textsOf } from "./uses.js";

/** The package before and after. */
export interface Definitions {
  readonly current: LoadedDefinition;
  /** As it would be with these types held back. */
  candidate(held: readonly TypeName[]): LoadedDefinition;
  /** The address of the provider that moves. */
  readonly address: string;
}

const releaseIn = (muxer: Muxer, { kind, type }: TypeName): Release | undefined =>
  kind === "provider" ? undefined : muxer.target(kind, type)?.owner.release;

const UNEXPLAINED = "It would change, and no type of the provider could be found to explain that.";

export async function rehearseRoot(
  definitions: Definitions,
  root: PlannedRoot,
  state: Tfstate,
  signal: AbortSignal,
): Promise<Rehearsed> {
  const plan = (loaded: LoadedDefinition): Promise<EnginePlan> => planRoot(root, loaded, signal);
  const both = await Promise.allSettled([plan(definitions.current), plan(definitions.candidate([]))]);
  const [baseline, first] = both.map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  }) as [EnginePlan, EnginePlan];
  const pending = [...baseline.actions].map(([resource, action]) => ({ resource, action }));

  const held: Effect[] = [];
  for (let next = first; ; next = await plan(definitions.candidate(held))) {
    const plans = [baseline, next] as const;
    const isOwn = (name: TypeName): boolean =>
      releaseIn(baseline.muxer, name)?.address === definitions.address;
    const moves = (name: TypeName): boolean =>
      isOwn(name) &&
      releaseIn(baseline.muxer, name)?.fingerprint !== releaseIn(next.muxer, name)?.fingerprint;
    const errors = effectsOfErrors(root.name, plans, moves);
    const found = errors.length > 0 ? errors : effectsOfPlans(plans, state, isOwn, moves);
    const known = new Set(held.map(keyOf));
    const fresh = found.filter((effect) => effect.holds && !known.has(keyOf(effect)));
    // What no type explains may yet go away with those that are held back.
    const blamed = fresh.filter(({ kind }) => kind !== "provider");
    held.push(...(blamed.length > 0 ? blamed : fresh));
    if (blamed.length > 0) continue;
    const rest = found.filter((effect) => !effect.holds && !known.has(keyOf(effect)));
    return { effects: [...held, ...rest], pending };
  }
}

function effectsOfPlans(
  [baseline, next]: readonly [EnginePlan, EnginePlan],
  state: Tfstate,
  isOwn: (name: TypeName) => boolean,
  moves: (name: TypeName) => boolean,
): Effect[] {
  const [failure] = baseline.errors;
  if (failure) {
    const reason = `The root cannot be planned as it is. ${withoutAdvice(redact(failure.text))}`;
    return state.instances
      .map(({ address, kind, stored }) => ({ kind, type: stored.type, resource: address }))
      .filter(moves)
      .map((subject) => ({ ...subject, outcome: "undetermined", holds: true, reason }));
  }

  const instances = new Map(state.instances.map((instance) => [instance.address, instance]));
  const compared = new Map<string, Compared>();
  for (const [address, now] of next.sightings) {
    const old = baseline.sightings.get(address);
    if (!old) continue;
    const one = compareSightings(
      address,
      [old, now],
      instances.get(address)?.stored,
      !next.actions.has(address),
    );
    // The gate knows less than two plans show, and what it would stop has to stay.
    const reason = now.stopped && !one.effect.holds && !one.follows && withoutAdvice(now.stopped);
    compared.set(
      address,
      reason ? { ...one, effect: { ...one.effect, outcome: "undetermined", holds: true, reason } } : one,
    );
  }

  const sources = [...compared.values()].filter(({ effect, outputs }) => moves(effect) && outputs.length > 0);
  const dependents = new Map<Compared | undefined, string[]>();
  const addresses = new Set([...baseline.actions.keys(), ...next.actions.keys()]);
  for (const address of addresses) {
    const [own, instance] = [compared.get(address), instances.get(address)];
    const isSame = baseline.actions.get(address) === next.actions.get(address);
    const before = sources.filter(({ effect }) => dependsOn(instance, effect.resource));
    // A change that is due anyway may hide another, unless a witness saw the configuration.
    const isOwnDoing =
      own &&
      !own.follows &&
      (isSame || own.effect.outcome !== "same" || next.actions.get(address) === "update");
    if (own ? isOwnDoing : isSame && before.length === 0) continue;
    const consumed = textsOf(instance ? parseJson(instance.stored.json) : state.outputs.get(address));
    const candidates = (before.length > 0 ? before : sources).filter((source) => source !== own);
    const shown = candidates.filter(({ changed, all }) => sourceOf(consumed, changed, all) === "changed");
    const blamed = shown.length > 0 ? shown : candidates;
    // An output that holds whole resources gains the attributes that a release adds, and those alone are left here.
    if (blamed.length === 0 && holdsResource(state.outputs.get(address))) continue;
    for (const source of blamed.length > 0 ? blamed : [undefined])
      dependents.set(source, [...(dependents.get(source) ?? []), address]);
  }

  const unexplained = (dependents.get(undefined) ?? []).map(
    (resource): Effect => ({
      kind: "provider",
      type: "provider",
      resource,
      outcome: "undetermined",
      holds: true,
      reason: UNEXPLAINED,
    }),
  );
  const effects = [...compared.values()]
    .filter(({ effect }) => isOwn(effect))
    .map((one) => {
      const { effect, outputs } = one;
      const allowed =
        effect.kind === "resources" && next.muxer.target(effect.kind, effect.type)?.options.upgradeOutputs;
      return withDependents(effect, dependents.get(one) ?? [], outputs, allowed === "allow");
    });
  return [...effects, ...unexplained];
}

function holdsResource(value: Value | undefined): boolean {
  if (value === undefined || !(isMap(value) || isArray(value))) return false;
  return (isMap(value) && value.has("id")) || [...value.values()].some(holdsResource);
}

/** State lists dependencies without instance keys. */
export function dependsOn(instance: TerraformResource | undefined, address: string): boolean {
  return instance?.dependencies.includes(address.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, "")) === true;
}
