import type { Plugin } from "./plugin.js";
import type { Remote } from "./remote.js";
import { createResource, type Resource } from "./resource.js";

/** The plugin with the current release, and with the one before. */
export interface Plugins {
  readonly current: Plugin;
  readonly earlier: Plugin;
}

/** One thing that a user does to a resource. `base` is merged into every input. */
interface Operation {
  /** Who creates the resource beforehand, if it is to exist. */
  readonly madeBy?: keyof Plugins;
  /** What the program says afterwards, if the resource is to exist. */
  readonly wanted?: { readonly value: string; readonly zone: string };
  readonly refreshes?: boolean;
}

const FIRST = { value: "first", zone: "a" };

const OPERATIONS: Record<string, Operation> = {
  create: { wanted: FIRST },
  update: { madeBy: "current", wanted: { ...FIRST, value: "second" } },
  replace: { madeBy: "current", wanted: { ...FIRST, zone: "b" } },
  delete: { madeBy: "current" },
  read: { madeBy: "current", wanted: FIRST, refreshes: true },
  upgrade: { madeBy: "earlier", wanted: FIRST },
};

/** One call of a provider within an operation: the one after `skip` others of that step. */
export interface Point {
  readonly operation: string;
  readonly step: string;
  readonly skip: number;
}

/** A resource that is ready for an operation. */
export interface Trial {
  readonly resource: Resource;
  readonly wanted: Operation["wanted"];
  /** The serial of the object that existed before. */
  readonly before: string | undefined;
  /** Does the operation, as often as it is called. */
  run(plugin: Plugin): Promise<unknown>;
}

/** Prepares a resource of `provider`. `dress` turns the plain inputs into those that are sent. */
export async function prepare(
  { remote, plugins, dress = (inputs) => inputs }: Rig,
  operation: string,
  provider: string,
  name: string,
): Promise<Trial> {
  const { madeBy, wanted, refreshes } = OPERATIONS[operation] ?? {};
  const resource = createResource(provider, name);
  if (madeBy) await resource.up(plugins[madeBy], dress(FIRST));
  remote.forget(name);
  return {
    resource,
    wanted,
    before: remote.objects(name)[0]?.serial,
    run: (plugin) =>
      refreshes
        ? resource.refresh(plugin)
        : wanted
          ? resource.up(plugin, dress(wanted))
          : resource.destroy(plugin),
  };
}

/** What trials run on. */
export interface Rig {
  readonly remote: Remote;
  readonly plugins: Plugins;
  readonly dress?: (inputs: NonNullable<Operation["wanted"]>) => object;
}

/** Every call that the operations make of a provider, found by doing each once with no fault. */
export async function findPoints(rig: Rig, provider: string): Promise<Point[]> {
  const points: Point[] = [];
  for (const operation of Object.keys(OPERATIONS)) {
    const name = `plain-${operation}`;
    const trial = await prepare(rig, operation, provider, name);
    await trial.run(rig.plugins.current);
    const steps = rig.remote.journal(name).flatMap(([step = ""]) => (step === "reported" ? [] : [step]));
    points.push(
      ...steps.map((step, at) => ({
        operation,
        step,
        skip: steps.slice(0, at).filter((s) => s === step).length,
      })),
    );
    await trial.resource.destroy(rig.plugins.current);
  }
  return points;
}

/** Prepares a resource, and sets a fault at one point of its operation. */
export async function arm(rig: Rig, point: Point, provider: string, fault: string): Promise<Trial> {
  const name = [fault, point.operation, point.step, point.skip].join("-");
  const trial = await prepare(rig, point.operation, provider, name);
  rig.remote.inject(name, point.step, fault, point.skip);
  return trial;
}
