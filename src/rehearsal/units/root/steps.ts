/** Works out which of a root's providers an upgrade moves, from which release and to which. */
import { basename } from "node:path";
import { allowsVersion, type LockEntry } from "../../../install/index.js";
import { isNamed } from "../../../inventory/index.js";
import { NO_CHANGES, textIn } from "../../changeset/change-set.js";
import { isPinPackage, lockedIn } from "./lock.js";
import { reread } from "./modules.js";
import type { OpenedRoot } from "./open.js";
import { isServedByTfmux } from "./pinned.js";
import { pinnedSteps } from "./pinned-steps.js";
import { asConstraint, resolveRelease, withPlatformsOf } from "./releases.js";
import { constraintOn, providersOf } from "./requirements.js";
import type { RootStep } from "./root.js";

/** A root's providers, as its files have them. */
export interface RootProviders {
  /** The addresses of the providers that its modules need. */
  readonly required: readonly string[];
  /** The releases in its lock now, and at the revision of `--since`. Without that flag, the two are the same. */
  readonly locked: readonly LockEntry[];
  readonly lockedBefore: readonly LockEntry[];
}

const releaseIn = (pins: readonly LockEntry[], address: string): LockEntry | undefined =>
  pins.find((pin) => pin.address === address);

export function providersOfRoot({ context, modules, lockFile, addressOf }: OpenedRoot): RootProviders {
  return {
    required: [...new Set(modules.flatMap(providersOf).map(addressOf))],
    locked: lockedIn(textIn(NO_CHANGES, lockFile), lockFile),
    lockedBefore: lockedIn(textIn(context.since?.changes ?? NO_CHANGES, lockFile), lockFile),
  };
}

/** A step for each provider that the command names or, with `--since`, whose release has changed since then. */
export async function stepsOf(
  { context, dir, dataDir, modules }: OpenedRoot,
  { required, locked, lockedBefore }: RootProviders,
): Promise<RootStep[]> {
  const modulesBefore = modules.map((module) => reread(module, context.since?.changes ?? NO_CHANGES));

  /** With no lock, the deployed release is only known if a constraint allows exactly one. */
  async function deployedOf(address: string): Promise<LockEntry | undefined> {
    const [before, now] = [constraintOn(modulesBefore, address), constraintOn(modules, address)];
    const pin = releaseIn(lockedBefore, address);
    // A lock that is not committed looks the same at every revision, even after `init` has raised it.
    const isRaised =
      pin &&
      pin.version === releaseIn(locked, address)?.version &&
      allowsVersion(now, pin.version) &&
      !allowsVersion(before, pin.version);
    if (pin && !isRaised) return pin;
    const exact = /(?:^|,)\s*=?\s*(\d[^,\s]*)/.exec(before)?.[1];
    return exact ? resolveRelease(context, address, exact) : undefined;
  }

  async function stepsFor(address: string): Promise<RootStep[]> {
    const present = releaseIn(locked, address);
    if (present && context.wanted.length > 0 && isServedByTfmux(dir, dataDir, present)) {
      const others = required.filter((other) => other !== address);
      const own = await pinnedSteps(context, dir, present, await deployedOf(address), others);
      if (own.length > 0 || !context.since) return own;
    }
    const wanted = context.wanted.find(({ name }) => isNamed(address, name));
    if (!wanted && !context.since) return [];
    const deployed = await deployedOf(address);
    const constraint = constraintOn(modules, address);
    if (!wanted && !present && !deployed && constraint === constraintOn(modulesBefore, address)) return [];

    const isUsable = present && (isPinPackage(present.version) || allowsVersion(constraint, present.version));
    const release =
      !wanted && isUsable
        ? present
        : await resolveRelease(context, address, wanted ? asConstraint(wanted.version) : constraint);
    const isNewProvider = !deployed && lockedBefore.length > 0 && !releaseIn(lockedBefore, address);
    if (!wanted && (release.version === deployed?.version || isNewProvider)) return [];
    const target =
      release.version === present?.version ? present : await withPlatformsOf(context, present, release);
    const name = basename(address);
    return [
      { name, provider: address, from: deployed?.version, to: target.version, wanted, deployed, target },
    ];
  }

  // The lock may also have a provider that only the state still needs.
  const addresses = new Set([...required, ...locked.map(({ address }) => address)]);
  return (await Promise.all([...addresses].map(stepsFor))).flat();
}

/** The releases that `init` would choose for the providers that a root needs, and that neither its lock nor a step has. */
export function unlockedReleases(
  { context, modules }: OpenedRoot,
  { required, locked }: RootProviders,
  steps: readonly RootStep[],
): Promise<LockEntry[]> {
  return Promise.all(
    required
      .filter((address) => !releaseIn(locked, address) && !steps.some(({ provider }) => provider === address))
      .map((address) => resolveRelease(context, address, constraintOn(modules, address))),
  );
}
