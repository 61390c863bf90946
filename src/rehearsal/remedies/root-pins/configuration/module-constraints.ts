/**
 * An engine picks one version that meets every module's constraint, so a pin's version may need some
 * constraints lifted. This file chooses the version that needs the fewest, and writes the override files that
 * lift them.
 */
import { join } from "node:path";
import type { PinRecord } from "../../../../assembly/index.js";
import { groupBy } from "../../../../base/group-by.js";
import { TfmuxError } from "../../../../base/index.js";
import { allowsVersion } from "../../../../install/index.js";
import { pinVersions } from "../../../../packaging/index.js";
import { type ChangeSet, merged, NO_CHANGES } from "../../../changeset/change-set.js";
import { displayPath } from "../../../units/find.js";
import { isPinPackage } from "../../../units/root/lock.js";
import { type Module, OVERRIDE_FILE, reread } from "../../../units/root/modules.js";
import { constraintOn, shortAddress } from "../../../units/root/requirements.js";
import type { ScannedRoot } from "../../../units/scanned-roots.js";
import { liftedIn, withOverride } from "./override-file.js";

/** A root's modules, and the other roots of its repository, which are not changed along with it. */
export interface RootAmongOthers {
  readonly modules: readonly Module[];
  readonly isTerragrunt: boolean;
  others(): readonly ScannedRoot[];
}

/**
 * Whether a module's constraint excludes this version. A prerelease meets a constraint only when another
 * constraint names it exactly. The root's does, so that term is added here.
 */
export function rulesOut(module: Module, address: string, version: string): boolean {
  const constraint = constraintOn([module], address);
  return constraint !== "" && !allowsVersion(`${constraint}, ${version}`, version);
}

const usersOf = (module: Module, others: RootAmongOthers["others"]): ScannedRoot[] =>
  module.isDownloaded ? [] : others().filter(({ uses }) => uses(join(module.dir, OVERRIDE_FILE)));

const lockedBy = ({ locked }: ScannedRoot, provider: string): string | undefined =>
  locked.find(({ address }) => shortAddress(address) === provider)?.version;

/** The reason why a module's constraint on a provider may not be lifted, or undefined if it may. */
function objectionTo(
  module: Module,
  address: string,
  { isTerragrunt, others }: RootAmongOthers,
): string | undefined {
  const provider = shortAddress(address);
  const asks = `${module.address} asks for ${provider} ${constraintOn([module], provider)}, which rules out the version that the root needs.`;
  if (module.isDownloaded && isTerragrunt)
    return `${asks} Terragrunt downloads the module again, so tfmux cannot lift that constraint. Raise the module's version.`;
  if (liftedIn(NO_CHANGES, module.dir).includes(provider)) return undefined;
  const plain = usersOf(module, others).filter((other) => !isPinPackage(lockedBy(other, provider) ?? ""));
  const names = plain.map(({ dir }) => displayPath(dir)).join(", ");
  return names
    ? `${asks} Lifting it would lift it for ${names} too. Upgrade them in the same run.`
    : undefined;
}

/** Throws if a module's constraint on a provider may not be lifted. */
export function checkLifting(module: Module, address: string, root: RootAmongOthers): void {
  const objection = objectionTo(module, address, root);
  if (objection) throw new TfmuxError("config", objection);
}

/**
 * Chooses the version for the package of a pin of `releases`, which are given newest first. It is the version
 * that needs the fewest constraints lifted, where a downloaded module counts for less than a local one, since
 * its override is not committed. The `present` version is kept if its digest is unchanged.
 */
export function chooseVersion(
  root: RootAmongOthers,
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

/** Which constraints one root needs lifted in its modules. */
export interface OverrideNeeds {
  readonly modules: readonly Module[];
  /** The providers whose overrides are brought up to date, as `NAMESPACE/TYPE`. */
  readonly providers: readonly string[];
  needs(module: Module, provider: string): boolean;
}

/**
 * The overrides that a root needs when it locks these versions, by address. Only a tfmux package needs any.
 */
export function overrideNeeds(
  modules: readonly Module[],
  locked: Iterable<readonly [string, string]>,
): OverrideNeeds {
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

/**
 * Gives each called module the override file that these roots need, and keeps each override that one of the
 * `others` needs.
 */
export function updateOverrides(
  base: ChangeSet,
  roots: readonly OverrideNeeds[],
  others: RootAmongOthers["others"],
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
