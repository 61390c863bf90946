/**
 * Gathers what the edits need to know about a unit. The engine plans the unit's baseline once more, and talks to the
 * deployed release through this process, which records each call.
 */
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { major } from "semver";
import { lazy, TfmuxError } from "../../../base/index.js";
import { type Pin, packageFor, platformName } from "../../../install/index.js";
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
import { createRecorder, type Recorder } from "./evidence/recording.js";
import { openRelease, type Release } from "./evidence/release.js";
import type { UnitEvidence } from "./source/declarations.js";

/** A step whose deployed release is known, so that a plan on it can be recorded. */
type RecordableStep = RootStep & { readonly deployed: Pin };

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
      ? shortAddress(target.address) === shortAddress(provider)
      : deployed.version !== target.version && !isPinPackage(deployed.version);
  });

/** The release that the code is written for. In a pinned root that is the oldest one that the pin serves. */
const oldReleaseOf = ({ deployed, pinned }: RecordableStep): Pin => pinned?.releases.at(-1) ?? deployed;

export interface Gatherer {
  /** The evidence for each step. If the baseline cannot be planned, it has no calls and is marked as incomplete. */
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

  function openPlain(pin: Pin, workdir?: Workdir): Release {
    const executable = lazy(async () => (await packageFor(pin, platformName(), context.install)).binary);
    return open(pin.address, pin.version, executable, workdir);
  }

  /**
   * The pin as the engine has just installed it. It serves each pinned type from the old release, so it can answer for
   * that. Its package is copied, since the next plan in this folder starts with an empty data folder.
   */
  function openPinned(step: RecordableStep, workdir: Workdir): Release {
    const { address, version } = step.deployed;
    const folder = context.scratch.folder();
    const installed = join(workdir.dir, dataName(workdir.env), "providers", address, version, platformName());
    cpSync(installed, folder, { recursive: true, dereference: true });
    const launcher = readdirSync(folder).find((name) => name.startsWith("terraform-provider-")) ?? "";
    return open(address, oldReleaseOf(step).version, async () => join(folder, launcher), workdir);
  }

  /** A large provider takes hundreds of megabytes, so units with the same environment share their direct calls' processes. */
  function shared(pin: Pin, workdir: Workdir | undefined, release: () => Release): Release {
    const key = JSON.stringify([pin.address, pin.version, workdir?.env]);
    if (!opened.has(key)) opened.set(key, release());
    return opened.get(key) as Release;
  }

  const sharedPlain = (pin: Pin, workdir?: Workdir): Release =>
    shared(pin, workdir, () => openPlain(pin, workdir));

  /** The last release of each major version between the old release and the new, as far as they can be fetched. */
  async function between(step: RecordableStep): Promise<Release[]> {
    const releases: Release[] = [];
    for (let number = major(oldReleaseOf(step).version) + 1; number < major(step.target.version); number++) {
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
          const release = step.pinned ? openPinned(step, workdir) : openPlain(step.deployed, workdir);
          unshared.add(release);
          recordings.set(step, { release, recorder: createRecorder(release) });
        }
        const entries = steps.map(({ provider }, index) => [provider, servers[index]?.entry]);
        return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(entries)) };
      });
      const sound = plan?.errors.length === 0 ? plan : undefined;
      return steps.map((step) => {
        const { release, recorder } = recordings.get(step) ?? {};
        // The first unit's processes are running and configured, so they are kept for the direct calls.
        const before = release
          ? shared(step.deployed, planned?.workdir, () => release)
          : sharedPlain(oldReleaseOf(step));
        unshared.delete(before);
        const calls = (sound && recorder?.calls) || [];
        return {
          address: step.provider,
          before,
          after: sharedPlain(step.target, planned?.workdir),
          between: lazy(() => between(step)),
          settings: calls.filter(({ mode }) => mode === "provider"),
          calls: sound ? callsByAddress(calls, sound, step.provider) : new Map(),
          isIncomplete: !sound || !planned?.isToday,
        };
      });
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
