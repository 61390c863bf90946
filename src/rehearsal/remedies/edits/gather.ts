/** Gathers the evidence of roots: it plans each unit's baseline once more, with this process in the provider's place. */
import { major } from "semver";
import { lazy, TfmuxError } from "../../../base/index.js";
import { type Pin, packageFor, platformName } from "../../../install/index.js";
import { createBinaryProvider, serveReattached } from "../../../shim/index.js";
import type { Plan } from "../../plans/plan.js";
import type { Leaves } from "../../plans/values.js";
import { engineEnv } from "../../units/root/engine.js";
import { resolveRelease } from "../../units/root/releases.js";
import type { RootStep, RootUnit } from "../../units/root/root.js";
import type { Workdir } from "../../units/root/workdir.js";
import type { Context } from "../../units/unit.js";
import { callsByAddress, createRecorder, type Listed, type Recorder } from "./evidence/recording.js";
import { openRelease, type Release } from "./evidence/release.js";
import type { UnitEvidence } from "./source/declarations.js";

/** A step from one plain release to another. */
export type PlainStep = RootStep & { readonly deployed: Pin };

export type Gathered = Omit<UnitEvidence, "modules">;

const textsOf = (leaves: Leaves): string[] =>
  [...leaves.values()].flatMap(({ text }) => (text.startsWith('"') ? JSON.parse(text) : []));

/** The instances of one provider that the configuration has. */
export function listedIn(
  { instances, changes }: Omit<Plan, "errors" | "warnings">,
  provider: string,
): Listed[] {
  const isLeaving = (address: string): boolean =>
    ["delete", "forget"].includes(changes.get(address)?.action ?? "");
  const stored = [...instances].flatMap(([address, { of, values }]) =>
    isLeaving(address) ? [] : { address, of, values: values() },
  );
  const created = [...changes.values()].flatMap(({ address, of, action, after }) =>
    of && (action === "create" || action === "gone") ? { address, of, values: after } : [],
  );
  return [...stored, ...created]
    .filter(({ of }) => of.provider === provider)
    .map(({ address, of, values }) => ({
      address,
      type: of.type,
      mode: of.kind === "dataSources" ? "data" : "resource",
      texts: textsOf(values),
    }));
}

export interface Gatherer {
  /** The evidence for each step. A unit whose baseline cannot be recorded has no calls, and counts as stale. */
  gather(unit: RootUnit, steps: readonly PlainStep[]): Promise<Gathered[]>;
  close(): Promise<void>;
}

export function createGatherer(context: Context): Gatherer {
  const shared = new Map<string, Release>();

  function open(pin: Pin, place: Workdir | undefined): Release {
    const executable = lazy(async () => (await packageFor(pin, platformName(), context.install)).binary);
    // Some providers write files when they plan, so none is started in the user's own folder.
    const surroundings = {
      cwd: place?.dir ?? context.scratch.dir,
      env: engineEnv({ ...process.env, ...place?.env }),
    };
    return openRelease(pin.version, () =>
      createBinaryProvider({ name: `${pin.address} ${pin.version}`, executable, ...surroundings }),
    );
  }

  /** A large provider takes hundreds of megabytes, so units with one environment share their direct calls' processes. */
  function releaseFor(pin: Pin, place: Workdir | undefined): Release {
    const key = JSON.stringify([pin.address, pin.version, place?.env]);
    return shared.get(key) ?? (shared.set(key, open(pin, place)).get(key) as Release);
  }

  /** The last release of each major version in between, as far as it can be fetched. */
  async function between({ provider, deployed, target }: PlainStep): Promise<Release[]> {
    const releases: Release[] = [];
    for (let number = major(deployed.version) + 1; number < major(target.version); number++) {
      const pin = await resolveRelease(context, provider, `~> ${number}.0`).catch((error: unknown) => {
        if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
      });
      if (pin) releases.push(releaseFor(pin, undefined));
    }
    return releases;
  }

  async function gather(unit: RootUnit, steps: readonly PlainStep[]): Promise<Gathered[]> {
    const [recorders, own] = [new Map<PlainStep, Recorder>(), [] as Release[]];
    const servers = await Promise.all(
      steps.map((step) =>
        serveReattached(async () => (recorders.get(step) as Recorder).connect(), { isPrivate: true }),
      ),
    );
    let last: { place: Workdir; isToday: boolean } | undefined;
    try {
      const plan = await unit.baseline((place, isToday) => {
        last = { place, isToday };
        for (const step of steps)
          recorders.set(step, createRecorder(own[own.push(open(step.deployed, place)) - 1] as Release));
        const entries = steps.map(({ provider }, index) => [provider, servers[index]?.entry]);
        return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(entries)) };
      });
      const sound = plan?.errors.length === 0 ? plan : undefined;
      return steps.map((step) => {
        const calls = (sound && recorders.get(step)?.calls) || [];
        return {
          address: step.provider,
          before: releaseFor(step.deployed, last?.place),
          after: releaseFor(step.target, last?.place),
          between: lazy(() => between(step)),
          settings: calls.filter(({ mode }) => mode === "provider"),
          calls: callsByAddress(calls, sound ? listedIn(sound, step.provider) : []),
          isStale: !sound || !last?.isToday,
        };
      });
    } finally {
      for (const server of servers) server.close();
      await Promise.all(own.map((release) => release.close()));
    }
  }

  return {
    gather,
    close: async () => void (await Promise.all([...shared.values()].map((release) => release.close()))),
  };
}
