/** The steps of an upgrade for a provider that tfmux serves already, by a pin or a build. */
import { basename } from "node:path";
import type { LockEntry } from "../../../install/index.js";
import { isNamed } from "../../../inventory/index.js";
import type { Context } from "../unit.js";
import { manifestOf, readPinned } from "./pinned.js";
import { asConstraint, resolveRelease, withPlatformsOf } from "./releases.js";
import { shortAddress } from "./requirements.js";
import type { RootStep } from "./root.js";

/** `served` is the package in the root's lock, and `others` are the addresses of the root's other providers. */
export async function pinnedSteps(
  context: Context,
  dir: string,
  served: LockEntry,
  deployed: LockEntry | undefined,
  others: readonly string[],
): Promise<RootStep[]> {
  const isAskedFor = context.wanted.some(({ name }) => isNamed(served.address, name));
  // A build may hold any provider, but one that is not asked for by its own name does not need its manifest here.
  const all = await Promise.resolve()
    .then(() => readPinned(manifestOf(dir, context.manifest)))
    .catch((error: unknown) => (isAskedFor ? Promise.reject(error) : []));
  const isOwn = (address: string): boolean => shortAddress(address) === shortAddress(served.address);
  const steps = all.map(async (pinned): Promise<RootStep[]> => {
    const { address, keys, releases } = pinned;
    const wanted = context.wanted.find(
      ({ name }) => keys.includes(name) || isNamed(isOwn(address) ? served.address : address, name),
    );
    if (!wanted || others.some((other) => shortAddress(other) === shortAddress(address))) return [];
    const release = await resolveRelease(context, address, asConstraint(wanted.version));
    const target =
      releases.find(({ version }) => version === release.version) ??
      (await withPlatformsOf(context, releases[0], release));
    const from = deployed?.version === served.version ? releases[0]?.version : deployed?.version;
    return [
      {
        name: basename(address),
        provider: served.address,
        from,
        to: target.version,
        wanted,
        deployed,
        target,
        pinned,
      },
    ];
  });
  return (await Promise.all(steps)).flat();
}
