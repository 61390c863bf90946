import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { ResourceProvider } from "../src/wire/generated/pulumi_provider.js";
import type { Plugins } from "../test/support/faults/matrix.js";
import type { Plugin } from "../test/support/faults/plugin.js";
import { faultOf, type Remote, until } from "../test/support/faults/remote.js";
import { createResource, failureOf, type Resource, secret } from "../test/support/faults/resource.js";

/** What the lanes share. */
export interface World {
  readonly remote: Remote;
  readonly plugins: Plugins;
  /** A new plugin, for a fault that ends it. */
  spare(): Promise<Plugin>;
  count(what: string): void;
}

/** A sequence of operations on the resources of one provider. */
export interface Lane {
  /** Does one random operation, perhaps under a fault, and checks the outcome against the model. */
  operate(number: number): Promise<void>;
  /** Without faults: brings every resource to its last inputs, and then destroys it. */
  finish(): Promise<void>;
}

/** The model of one resource. */
interface Model {
  readonly resource: Resource;
  wanted: { value: string; zone: string };
  /** Whether the remote side may differ from state, after drift or an apply that gave no answer. */
  stale: boolean;
  /** The serial of an object whose create failed part-way, and which is therefore due to be replaced. */
  tainted?: string | undefined;
}

const RESOURCES = 12;
const OPERATIONS = {
  same: 2,
  update: 6,
  replace: 3,
  refresh: 3,
  drift: 1,
  vanish: 1,
  destroy: 3,
  upgrade: 2,
};
// biome-ignore format: a table
const FAULTS = {
  none: 600, error: 50, partial: 50, status: 40, warning: 30, garbage: 40, mistyped: 40, unknown: 40,
  exit: 40, panic: 40, flood: 10, close: 10, hang: 5, deaf: 5,
};
const STEPS = { validate: 1, upgrade: 2, plan: 2, read: 1, apply: 5 };
const APPLIES = ["create", "update", "delete"];

/** Follows the advice for an object that vanished while its upgrade was pending, if that is the failure. */
function forgets(resource: Resource, failure: string | undefined): boolean {
  if (!failure?.includes("pulumi state delete")) return false;
  resource.entry = undefined;
  return true;
}

export function createLane({ remote, plugins, spare, count }: World, key: string, seed: number): Lane {
  let draws = 0;
  const below = (limit: number): number =>
    createHash("sha256").update(`${seed} ${key} ${draws++}`).digest().readUInt32BE() % limit;
  function pick<K extends string>(weights: Record<K, number>): K {
    const choices = Object.entries<number>(weights).flatMap(([name, weight]) => Array(weight).fill(name));
    return choices[below(choices.length)];
  }
  const models = Array.from(
    { length: RESOURCES },
    (_, index): Model => ({
      resource: createResource(key, key + index),
      wanted: { value: "v", zone: "z" },
      stale: false,
    }),
  );
  const up = ({ resource, wanted }: Model, plugin: Plugin): Promise<string> =>
    resource.up(plugin, { ...wanted, value: secret(wanted.value), password: `MARK-${resource.name}` });

  /** Runs work in a plugin of its own, which is interrupted or killed if the provider stalls. */
  async function ending(
    fault: string,
    name: string,
    work: (plugin: Plugin) => Promise<unknown>,
  ): Promise<unknown> {
    const plugin = await spare();
    let settled = false;
    const outcome = work(plugin).finally(() => (settled = true));
    outcome.catch(() => {});
    await until("a stall", () => settled || faultOf(remote.journal(name)) !== undefined);
    await (fault === "hang" ? plugin.call(ResourceProvider.cancel, {}) : plugin.kill());
    return outcome.finally(plugin.kill);
  }

  async function operate(model: Model, operation: keyof typeof OPERATIONS, number: number): Promise<void> {
    const { resource } = model;
    const { name } = resource;
    const [before] = remote.objects(name);
    if (operation === "drift" || operation === "vanish") {
      if (before) remote.drift(before, operation === "drift" ? `drift-${number}` : undefined);
      model.stale = true;
      return;
    }
    if (operation === "upgrade" && !resource.entry) await up(model, plugins.earlier);
    const valueBefore = resource.output("value");
    const isPending = /"version":"1\.0\.0"|"asked":/.test(String(resource.output("__tfmux")));
    if (operation === "update") model.wanted = { ...model.wanted, value: `MARK-value-${number}` };
    if (operation === "replace") model.wanted = { ...model.wanted, zone: `zone-${number}` };
    const [existing] = remote.objects(name);
    const mayGo =
      operation === "destroy" || existing?.zone !== model.wanted.zone || existing.serial === model.tainted;

    const [fault, step, skip] = [pick(FAULTS), pick(STEPS), below(4) === 0 ? 1 : 0];
    remote.forget(name);
    if (fault !== "none" && step === "apply") for (const apply of APPLIES) remote.inject(name, apply, fault);
    else if (fault !== "none") remote.inject(name, step, fault, skip);
    const work = (plugin: Plugin): Promise<unknown> =>
      operation === "refresh"
        ? resource.refresh(plugin)
        : operation === "destroy"
          ? resource.destroy(plugin)
          : up(model, plugin);
    const failure = await failureOf(
      fault === "hang" || fault === "deaf" ? ending(fault, name, work) : work(plugins.current),
    );
    const journal = remote.journal(name);
    const struck = faultOf(journal);
    remote.forget(name);
    if (struck) count(`fault: ${struck}`);

    const vanished = !existing && forgets(resource, failure);
    assert(struck || vanished || !failure, `it failed with no fault: ${failure}`);
    assert(!`${failure}${plugins.current.takeOutput()}`.includes("MARK-"), "a secret was shown");
    for (const apply of APPLIES)
      assert(journal.filter(([call]) => call === apply).length < 2, `${apply} was repeated`);
    const known = [existing?.serial, ...journal.map(([call, serial]) => call === "reported" && serial)];
    for (const object of remote.objects(name)) {
      if (known.includes(object.serial))
        assert.equal(resource.output("serial"), object.serial, "an object was lost");
      else {
        count("objects that their provider never reported");
        remote.drift(object);
      }
    }
    const [after] = remote.objects(name);
    if (existing && !mayGo) assert.equal(after?.serial, existing.serial, "it was replaced unasked");
    if (failure && after?.serial !== existing?.serial) model.tainted = after?.serial;
    // A refresh leaves a resource as it is while its upgrade is pending.
    const isSkipped = operation === "refresh" && isPending && journal.length === 0;
    if (failure) model.stale ||= journal.some(([call = ""]) => APPLIES.includes(call));
    else if (operation === "destroy") assert.deepEqual([after, resource.entry], [undefined, undefined]);
    else if (isSkipped) assert.deepEqual(resource.output("value"), valueBefore);
    else if (operation === "refresh") assert.equal(resource.output("value"), after?.value ?? null);
    else if (!model.stale) assert.deepEqual({ value: after?.value, zone: after?.zone }, model.wanted);
    if (!failure && !isSkipped && (operation === "refresh" || operation === "destroy")) model.stale = false;
  }

  return {
    async operate(number) {
      const [model, operation] = [models[below(RESOURCES)] as Model, pick(OPERATIONS)];
      count(`operation: ${operation}`);
      await operate(model, operation, number).catch((cause) => {
        throw new Error(`Seed ${seed}, operation ${number}: ${operation} of ${model.resource.name}`, {
          cause,
        });
      });
    },
    async finish() {
      for (const model of models) {
        const failure = await failureOf(up(model, plugins.current));
        assert(!failure || forgets(model.resource, failure), failure);
        await model.resource.refresh(plugins.current);
        await up(model, plugins.current);
        assert.deepEqual(
          remote.objects(model.resource.name).map(({ value, zone }) => ({ value, zone })),
          [model.wanted],
        );
        assert.equal(await up(model, plugins.current), "same");
        await model.resource.destroy(plugins.current);
      }
    },
  };
}
