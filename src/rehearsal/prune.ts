/** Drops the pins and retired routes that no given stack or root uses. */
import { TfmuxError } from "../base/index.js";
import type { Available } from "../inventory/manifest.js";
import { type Current, earlierReleases } from "../inventory/manifest.js";
import type { SiteOptions } from "../inventory/states.js";
import { readStatus, type Status } from "../inventory/status.js";
import { manifestData } from "../manifest/index.js";
import { forgetRetired, publishDefinition, retiredRoutes } from "../pulumi/package/index.js";
import { type Candidate, createMove } from "./pins/move.js";
import { type Adopted, type AdoptOptions, adopt } from "./write/adopt.js";

export interface Pruned {
  readonly unused: NonNullable<Status["unused"]>;
  readonly adopted?: Adopted | undefined;
}

export async function prune(
  options: SiteOptions & AdoptOptions & { readonly dryRun?: boolean },
): Promise<Pruned> {
  const { status, current, sites } = await readStatus(options);
  if (!status.unused) {
    const errors = status.sites.flatMap(({ name, error }) => (error ? `${name}: ${error}\n` : []));
    throw new TfmuxError("state", `${errors.join("")}Nothing was pruned, since that may still use anything.`);
  }
  const { unused } = status;
  if (options.dryRun || unused.pins.length + unused.retired.length === 0) return { unused };

  const candidate = withoutPins(current, new Set(unused.pins));
  const { file, manifest } = current;
  const { address } = ([...current.providers.values()][0] as Available).pin;
  const served = new Set(status.sites.flatMap(({ types }) => types.map(({ type }) => type)));
  async function before(): Promise<void> {
    const inUse = [...(await retiredRoutes(file, manifest.name)).keys()].filter(
      (name) => !unused.retired.includes(name),
    );
    // A release that goes with its last pin retires the types that only it had.
    await (
      await publishDefinition(candidate.loaded, { write: sites.some(({ kind }) => kind !== "root") })
    ).muxer.close();
    await forgetRetired(file, manifest.name, (name) => !inUse.includes(name) && !served.has(name));
  }
  return {
    unused,
    adopted: await adopt({ ...candidate, current, address, release: "", before }, sites, options),
  };
}

/** Each pin is lifted as an upgrade to the release in use would lift it. */
function withoutPins(current: Current, types: ReadonlySet<string>): Candidate {
  let result: Current = current;
  for (const [key, release] of current.providers) {
    const earlier = earlierReleases(current, key);
    const isNewest = ![...current.providers.keys()].some((other) => earlierReleases(current, other).has(key));
    if (!isNewest || earlier.size === 0) continue;
    const written = manifestData(result.text, result.file).providers[key] ?? {};
    const origin = { ...release.origin, ...("version" in written && { version: written.version }) };
    const move = createMove(
      result,
      key,
      { ...release, origin },
      (kind, pattern) => kind === "resources" && types.has(pattern),
    );
    result = { ...result, ...move.candidate([]) };
  }
  return result;
}
