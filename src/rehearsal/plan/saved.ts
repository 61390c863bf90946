/**
 * Rehearses a `.tfstate` that has no root. Its configuration is taken to be the least that the release in use plans
 * as no change, so any default that the new release changes shows. Providers get the manifest's configuration.
 */
import { TfmuxError } from "../../base/index.js";
import { formatPath, isMap, type Value } from "../../cty/index.js";
import { isEmpty } from "../../gate/index.js";
import { managedIn, type TerraformResource, type Tfstate } from "../../inventory/state/tfstate.js";
import { leanConfig, type Operation, planChange, readInstance } from "../../lifecycle/index.js";
import { type Muxer, mayServe, type Target } from "../../muxer/index.js";
import { fromEngine, type Sighting, wasServedBy } from "../../opentofu/index.js";
import { type Block, decodeConfig, emptyValue } from "../../schema/index.js";
import { redact } from "../../secrets/index.js";
import { describeDiagnostic, type Instance } from "../../shim/index.js";
import { type StoredState, schemaOf, upgradeState } from "../../upgrade/index.js";
import { type Effect, type Rehearsed, withDependents, withoutAdvice } from "../effect.js";
import { inParallel } from "./in-parallel.js";
import { dependsOn } from "./root.js";
import { changesIn, compareSightings } from "./sightings.js";
import { sourceOf, textsOf } from "./uses.js";

/** Both muxers are configured here. `address` is that of the provider that moves. */
export async function rehearseSaved(
  muxers: readonly [current: Muxer, candidate: Muxer],
  address: string,
  state: Tfstate,
  signal: AbortSignal,
  onProgress: (share: number) => void,
): Promise<Rehearsed> {
  for (const muxer of muxers) muxer.configure(new Map());
  const managed = managedIn(state);
  let done = 0;
  const effects = await inParallel(managed, async (instance) => {
    signal.throwIfAborted();
    onProgress(done++ / managed.length);
    const [old, now] = muxers.map((muxer) => muxer.target("resources", instance.stored.type));
    if (old?.owner.release.address !== address) return [];
    const aliased = muxers[0]
      .releases(old)
      .slice(1)
      .filter(({ owner }) => mayServe(owner));
    if (aliased.some((one) => wasServedBy(one, instance.stored))) return [];
    const subject = { kind: "resources", type: old.name, resource: instance.address, holds: true } as const;
    if (!now) return { ...subject, outcome: "removed" } as const;
    if (now.owner.release.fingerprint === old.owner.release.fingerprint)
      return { ...subject, outcome: "same", holds: false } as const;
    return rehearseInstance([old, now], instance, state, subject).catch((error: unknown): Effect => {
      if (!(error instanceof TfmuxError)) throw error;
      const outcome = error.code === "upgrade" ? "blocked" : "undetermined";
      return { ...subject, outcome, reason: withoutAdvice(redact(error.message)) };
    });
  });
  return { effects: effects.flat(), pending: [] };
}

async function rehearseInstance(
  [old, now]: readonly [Target, Target],
  { address, stored }: TerraformResource,
  state: Tfstate,
  subject: Omit<Effect, "outcome">,
): Promise<Effect> {
  const before = await sight(old, stored, leastConfig);
  if (before.prior === null) return { ...subject, outcome: "same", holds: false };
  const given = new Map(
    [...(isMap(before.config) ? before.config : [])].filter(([, value]) => !isEmpty(value)),
  );
  const { value: config, problems } = decodeConfig(schemaOf(now).block, withoutNulls(given));
  const { diagnostics } =
    problems.length > 0 ? { diagnostics: [] } : await now.call("validateResource", { config });
  const errors = [
    ...problems.map(({ path, reason }) => `${formatPath(path)}: ${reason}`),
    ...diagnostics.filter(({ severity }) => severity === "error").map(describeDiagnostic),
  ];
  if (errors.length > 0) return { ...subject, outcome: "invalid", reason: redact(errors.join("\n")) };

  const after = await sight(now, stored, (planning) => planning(config));
  const { effect, outputs, changed, all } = compareSightings(address, [before, after], stored);
  if (changed.length === 0) return effect;
  const dependents = [
    ...state.instances.filter((other) => dependsOn(other, address)).map((other) => other.address),
    ...[...state.outputs].flatMap(([name, value]) =>
      sourceOf(textsOf(value), changed, all) === "changed" ? name : [],
    ),
  ];
  return withDependents(effect, dependents, outputs, now.options.upgradeOutputs === "allow");
}

type Planning = (config: Value) => Promise<Sighting>;

/** Upgrades and reads an object as the engine does, and has `choose` plan it. */
async function sight(
  target: Target,
  stored: StoredState,
  choose: (planning: Planning, block: Block, state: Value) => Promise<Sighting>,
): Promise<Sighting> {
  const { block } = schemaOf(target);
  const { instance, secrets } = await upgradeState(target, fromEngine(target, stored));
  const secrecy = { paths: secrets, texts: new Set<string>() };
  const operation: Operation = { target, checks: "off", secrecy, warn() {}, name: formatPath };
  const prior: Instance = await readInstance(operation, instance);
  const seen = { target, block, prior: prior.state, config: null, planned: null, requiresReplace: [] };
  if (prior.state === null) return seen;
  const planning: Planning = async (config) => {
    const { planned, replace } = await planChange(operation, prior, config);
    return { ...seen, config, planned: planned.state, requiresReplace: replace };
  };
  return choose(planning, block, prior.state);
}

/** Starts from what is required, and sets whatever the plan would otherwise change. */
async function leastConfig(planning: Planning, block: Block, state: Value): Promise<Sighting> {
  const [full, config] = [leanConfig(block, state), new Map(emptyValue(block) as ReadonlyMap<string, Value>)];
  const unset = new Map(isMap(full) ? full : []);
  const isRequired = (name: string): boolean =>
    block.attributes.get(name)?.required === true || Boolean(block.blocks.get(name)?.minItems);
  for (let wanted = [...unset.keys()].filter(isRequired); ; ) {
    for (const name of wanted) {
      const own = isMap(state) && block.attributes.get(name)?.optional && !block.attributes.get(name)?.nested;
      config.set(name, (own ? state.get(name) : unset.get(name)) ?? null);
      unset.delete(name);
    }
    const sighting = await planning(config).catch((error: unknown) => {
      if (error instanceof TfmuxError && unset.size > 0) return undefined;
      throw error;
    });
    const changed = sighting && changesIn(sighting).changes.filter(({ computed }) => computed !== "unknown");
    const isWanted = ([name, value]: [string, Value]): boolean =>
      changed ? changed.some(({ path }) => path[0] === name) : !isEmpty(value);
    wanted = [...unset].filter(isWanted).map(([name]) => name);
    if (sighting && wanted.length === 0) return sighting;
    if (!sighting) for (const name of unset.keys()) if (!wanted.includes(name)) unset.delete(name);
  }
}

/** An attribute that is null is not set, whichever release has it. */
function withoutNulls(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  return new Map(
    [...value].flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)] as const])),
  );
}
