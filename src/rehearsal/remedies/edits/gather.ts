/**
 * Gathers what the edits need to know about a unit. The engine plans the unit's baseline once more, and talks to the
 * deployed release through this process, which records each call.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { major } from "semver";
import { lazy, TfmuxError } from "../../../base/index.js";
import { type LockEntry, packageFor, platformName } from "../../../install/index.js";
import { createBinaryProvider, serveReattached } from "../../../shim/index.js";
import { engineEnv } from "../../units/root/engine.js";
import { isPinPackage } from "../../units/root/lock.js";
import { dataName } from "../../units/root/planner.js";
import { resolveRelease } from "../../units/root/releases.js";
import { shortAddress } from "../../units/root/requirements.js";
import type { Root, RootStep, RootUnit } from "../../units/root/root.js";
import type { Workdir } from "../../units/root/workdir.js";
import type { Context } from "../../units/unit.js";
import { callsByAddress } from "./evidence/addresses.js";
import { callsByRelease } from "./evidence/pinned.js";
import { createRecorder, type Recorder } from "./evidence/recording.js";
import { openRelease, type Release } from "./evidence/release.js";
import type { UnitEvidence } from "./source/declarations.js";

/** A step whose deployed release is known, so that a plan on it can be recorded. */
type RecordableStep = RootStep & { readonly deployed: LockEntry };

interface Recording {
  readonly release: Release;
  readonly recorder: Recorder;
}

type Gathered = Omit<UnitEvidence, "modules">;

/** The steps that edits can help with: to a plain release, from another one or from a pin of the same provider. */
export const recordableSteps = ({ steps }: Root): RecordableStep[] =>
  steps.filter((step): step is RecordableStep => {
    const { provider, deployed, target, pinned } = step;
    if (!deployed || isPinPackage(target.version)) return false;
    return pinned
      ? shortAddress(target.address) === shortAddress(provider) &&
          pinned.releases.some(({ version }) => version !== target.version)
      : deployed.version !== target.version && !isPinPackage(deployed.version);
  });

/** The releases that the code is written for, the oldest first. A pin may have several. */
const oldReleasesOf = ({ deployed, pinned, target }: RecordableStep): LockEntry[] =>
  (pinned?.releases ?? [deployed]).filter(({ version }) => version !== target.version).toReversed();

export interface Gatherer {
  /** The evidence for each old release of each step. If the baseline cannot be planned, it has no calls and is marked as incomplete. */
  gather(unit: RootUnit, steps: readonly RecordableStep[]): Promise<Gathered[]>;
  close(): Promise<void>;
}

export function createGatherer(context: Context): Gatherer {
  const opened = new Map<string, Release>();

  function open(
    name: string,
    version: string,
    executable: () => Promise<string>,
    workdir?: Workdir,
  ): Release {
    // Some providers write files when they plan, so none is started in the user's own folder.
    const cwd = workdir?.dir ?? context.scratch.dir;
    const env = engineEnv({ ...process.env, ...workdir?.env });
    return openRelease(version, () =>
      createBinaryProvider({ name: `${name} ${version}`, executable, cwd, env }),
    );
  }

  function openPlain(pin: LockEntry, workdir?: Workdir): Release {
    const executable = lazy(async () => (await packageFor(pin, platformName(), context.install)).binary);
    return open(pin.address, pin.version, executable, workdir);
  }

  /** The pin as the engine has just installed it. It is only used for that one plan. */
  function openPinned({ address, version }: LockEntry, workdir: Workdir): Release {
    const folder = join(workdir.dir, dataName(workdir.env), "providers", address, version, platformName());
    const launcher = readdirSync(folder).find((name) => name.startsWith("terraform-provider-")) ?? "";
    return open(address, version, async () => join(folder, launcher), workdir);
  }

  /** A large provider takes hundreds of megabytes, so units with the same environment share their direct calls' processes. */
  function shared(pin: LockEntry, workdir: Workdir | undefined, release: () => Release): Release {
    const key = JSON.stringify([pin.address, pin.version, workdir?.env]);
    if (!opened.has(key)) opened.set(key, release());
    return opened.get(key) as Release;
  }

  const sharedPlain = (pin: LockEntry, workdir?: Workdir): Release =>
    shared(pin, workdir, () => openPlain(pin, workdir));

  /** The last release of each major version between the old release and the new, as far as they can be fetched. */
  async function between(step: RecordableStep, from: string): Promise<Release[]> {
    const releases: Release[] = [];
    for (let number = major(from) + 1; number < major(step.target.version); number++) {
      const pin = await resolveRelease(context, step.provider, `~> ${number}.0`).catch((error: unknown) => {
        if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
      });
      if (pin) releases.push(sharedPlain(pin));
    }
    return releases;
  }

  async function gather(unit: RootUnit, steps: readonly RecordableStep[]): Promise<Gathered[]> {
    const recordings = new Map<RecordableStep, Recording>();
    const unshared = new Set<Release>();
    const servers = await Promise.all(
      steps.map((step) =>
        serveReattached(async () => (recordings.get(step) as Recording).recorder.connect(), {
          isPrivate: true,
        }),
      ),
    );
    let planned: { workdir: Workdir; isToday: boolean } | undefined;
    try {
      // This is called a second time if today's files fail and the last commit's are planned in their place.
      const plan = await unit.baseline((workdir, isToday) => {
        planned = { workdir, isToday };
        for (const step of steps) {
          const release = (step.pinned ? openPinned : openPlain)(step.deployed, workdir);
          unshared.add(release);
          recordings.set(step, { release, recorder: createRecorder(release) });
        }
        const entries = steps.map(({ provider }, index) => [provider, servers[index]?.entry]);
        return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(entries)) };
      });
      const sound = plan?.errors.length === 0 ? plan : undefined;
      const { workdir, isToday } = planned ?? {};
      const evidence = steps.map(async (step): Promise<Gathered[]> => {
        const { release, recorder } = recordings.get(step) ?? {};
        const recorded = (sound && recorder?.calls) || [];
        const calls = sound ? callsByAddress(recorded, sound, step.provider) : new Map();
        // The first unit's processes of a plain release are running and configured, so they are kept for the direct calls.
        const releases = oldReleasesOf(step).map((pin) =>
          shared(pin, workdir, () => (release && !step.pinned ? release : openPlain(pin, workdir))),
        );
        for (const kept of releases) unshared.delete(kept);
        const shares = step.pinned
          ? await callsByRelease(step.pinned, releases, calls)
          : releases.map((before) => ({ before, calls }));
        return shares.map((share) => ({
          ...share,
          address: step.provider,
          after: sharedPlain(step.target, workdir),
          between: lazy(() => between(step, share.before.version)),
          settings: recorded.filter(({ mode }) => mode === "provider"),
          isIncomplete: !sound || !isToday,
        }));
      });
      return (await Promise.all(evidence)).flat();
    } finally {
      for (const server of servers) server.close();
      await Promise.all([...unshared].map((release) => release.close()));
    }
  }

  return {
    gather,
    close: async () => void (await Promise.all([...opened.values()].map((release) => release.close()))),
  };
}
