/** Which modules' constraints a pin's version needs lifted, and the version that needs the fewest. */
import { join } from "node:path";
import type { PinRecord } from "../../../assembly/index.js";
import { groupBy } from "../../../base/group-by.js";
import { TfmuxError } from "../../../base/index.js";
import { allowsVersion } from "../../../install/index.js";
import { pinVersions } from "../../../packaging/index.js";
import { type ChangeSet, merged, NO_CHANGES } from "../../changeset/change-set.js";
import { displayPath } from "../../units/find.js";
import { isPinPackage } from "../../units/root/lock.js";
import { type Module, OVERRIDE_FILE, reread } from "../../units/root/modules.js";
import { constraintOn, shortAddress } from "../../units/root/requirements.js";
import type { ScannedRoot } from "../../units/scanned-roots.js";
import { liftedIn, withOverride } from "./overrides.js";

/** A root, and the roots of its repository that are not changed with it. */
export interface Surrounded {
  readonly modules: readonly Module[];
  readonly isTerragrunt: boolean;
  others(): readonly ScannedRoot[];
}

/** A prerelease passes a constraint only beside one that names it, which the root's does. */
export function rulesOut(module: Module, address: string, version: string): boolean {
  const constraint = constraintOn([module], address);
  return constraint !== "" && !allowsVersion(`${constraint}, ${version}`, version);
}

const usersOf = (module: Module, others: Surrounded["others"]): ScannedRoot[] =>
  module.isDownloaded ? [] : others().filter(({ uses }) => uses(join(module.dir, OVERRIDE_FILE)));

const lockedBy = ({ locked }: ScannedRoot, provider: string): string | undefined =>
  locked.find(({ address }) => shortAddress(address) === provider)?.version;

/** Why a module's constraint on a provider may not be lifted. */
function objectionTo(
  module: Module,
  address: string,
  { isTerragrunt, others }: Surrounded,
): string | undefined {
  const provider = shortAddress(address);
  const asks = `${module.address} asks for ${provider} ${constraintOn([module], provider)}, which rules out the version that the root needs.`;
  if (module.isDownloaded && isTerragrunt)
    return `${asks} Terragrunt downloads it again, so tfmux cannot lift that. Raise the module's version.`;
  if (liftedIn(NO_CHANGES, module.dir).includes(provider)) return undefined;
  const plain = usersOf(module, others).filter((other) => !isPinPackage(lockedBy(other, provider) ?? ""));
  const names = plain.map(({ dir }) => displayPath(dir)).join(", ");
  return names
    ? `${asks} Lifting it would lift it for ${names} too. Upgrade them in the same run.`
    : undefined;
}

/** Fails unless a module's constraint may be lifted. */
export function checkLifting(module: Module, address: string, root: Surrounded): void {
  const objection = objectionTo(module, address, root);
  if (objection) throw new TfmuxError("config", objection);
}

/**
 * A version for a pin of these releases, newest first: the one that needs the fewest constraints lifted, where those
 * of downloaded modules count for less. `present` stays if it names the same content.
 */
export function chooseVersion(
  root: Surrounded,
  record: PinRecord,
  releases: readonly string[],
  present?: string,
): string {
  const { address, digest } = record;
  const called = root.modules.slice(1);
  const unserved = called.find(
    (module) => releases.length > 0 && releases.every((one) => rulesOut(module, address, one)),
  );
  if (unserved)
    throw new TfmuxError(
      "config",
      `${unserved.address} asks for ${shortAddress(address)} ${constraintOn([unserved], address)}, and the pin has only ${releases.join(" and ")}. Run \`tfmux upgrade\` with a release that it admits.`,
    );
  const pairs = (releases.length > 0 ? releases : ["0.0.0"]).map((release) => pinVersions(release, record));
  const versions = [...pairs.map(([above]) => above), ...pairs.map(([, below]) => below)];
  const choices = [...(present?.endsWith(`.h${digest}`) ? [present] : []), ...versions].map((version) => {
    const lifted = called.filter((module) => rulesOut(module, address, version));
    const objection = lifted.map((module) => objectionTo(module, address, root)).find(Boolean);
    const cost = lifted.reduce((sum, module) => sum + (module.isDownloaded ? 1 : called.length), 0);
    return { version, objection, cost: version === present ? -1 : cost };
  });
  const [best] = choices.filter(({ objection }) => !objection).sort((a, b) => a.cost - b.cost);
  if (best) return best.version;
  throw new TfmuxError("config", choices[0]?.objection ?? "");
}

/** A root's modules, and the providers whose overrides are to be put right in them. */
export interface Needing {
  readonly modules: readonly Module[];
  /** As `NAMESPACE/TYPE`. */
  readonly providers: readonly string[];
  needs(module: Module, provider: string): boolean;
}

/** What a root needs that locks these versions, by address. A plain release needs nothing lifted. */
export function needing(modules: readonly Module[], locked: Iterable<readonly [string, string]>): Needing {
  const versions = new Map([...locked].map(([address, version]) => [shortAddress(address), version]));
  return {
    modules,
    providers: [...versions.keys()],
    needs(module, provider) {
      const version = versions.get(provider) ?? "";
      return isPinPackage(version) && rulesOut(module, provider, version);
    },
  };
}

/** Gives each called module the override that these roots need, and keeps what any of the `others` does. */
export function relaxing(
  base: ChangeSet,
  roots: readonly Needing[],
  others: Surrounded["others"],
): ChangeSet {
  const calls = roots.flatMap((root) => root.modules.slice(1).map((module) => ({ module, root })));
  const changes = groupBy(calls, ({ module }) => [module.dir]).map(([dir, callers]) => {
    const module = reread(callers[0]?.module as Module, base);
    const needed = callers.flatMap(({ root }) =>
      root.providers.filter((provider) => root.needs(module, provider)),
    );
    const isNeededElsewhere = (provider: string): boolean =>
      !callers.some(({ root }) => root.providers.includes(provider)) ||
      usersOf(module, others).some((other) => {
        const version = lockedBy(other, provider);
        return version !== undefined && rulesOut(module, provider, version);
      });
    const lifted = [...liftedIn(base, dir).filter(isNeededElsewhere), ...needed];
    return withOverride(base, module, new Map(lifted.map((provider) => [provider, undefined])));
  });
  return merged(...changes);
}
