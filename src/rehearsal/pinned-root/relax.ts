/** `tfmux relax`: writes the override files that lift the version constraints of a root's modules. */
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { didYouMean, TfmuxError } from "../../base/index.js";
import { lockOf, readLock } from "../../install/index.js";
import { isNamed } from "../../inventory/index.js";
import { readManifest } from "../../manifest/index.js";
import { NO_CHANGES, textIn } from "../changeset/change-set.js";
import {
  checkLifting,
  rulesOut,
  updateOverrides,
} from "../remedies/root-pins/configuration/module-constraints.js";
import { liftedIn } from "../remedies/root-pins/configuration/override-file.js";
import { displayPath } from "../units/find.js";
import { ENGINE_LOCK, isPinPackage, lockedIn } from "../units/root/lock.js";
import type { Module } from "../units/root/modules.js";
import { constraintOn, providersOf, shortAddress } from "../units/root/requirements.js";
import { openRoot } from "./open.js";

export interface RelaxOptions {
  readonly manifest: string;
  /**
   * Provider types or addresses. By default, the manifest's providers; with no manifest, those whose locked release a
   * module rules out.
   */
  readonly providers: readonly string[];
  readonly check?: boolean | undefined;
  readonly undo?: boolean | undefined;
  readonly signal: AbortSignal;
}

export interface Relaxed {
  readonly command: string;
  readonly constraints: readonly {
    readonly module: string;
    readonly provider: string;
    readonly constraint: string;
    /**
     * The releases that the constraint allows, among those in the manifest or, with no manifest, in the engine's lock.
     */
    readonly releases: readonly string[];
  }[];
  /** The files that were, or with `check` would be, written and removed. */
  readonly written: readonly string[];
  readonly removed: readonly string[];
}

function named(modules: readonly Module[], name: string): string[] {
  const all = [...new Set(modules.flatMap(providersOf).map(shortAddress))];
  const found = all.filter((provider) => isNamed(provider, name.split("/").slice(-2).join("/")));
  if (found.length > 0) return found;
  const types = all.map((provider) => provider.slice(provider.indexOf("/") + 1));
  throw new TfmuxError(
    "usage",
    `No module of this root requires a provider "${name}".${didYouMean(name, types)}`,
  );
}

/** The locked releases of a manifest's providers. Undefined if the manifest does not exist. */
async function releasesIn(
  name: string,
): Promise<{ provider: string; version: string; label: string }[] | undefined> {
  const file = resolve(name);
  if (!existsSync(file)) return undefined;
  const locked = readLock(lockOf(file));
  return (await readManifest(file, name)).manifest.providers.flatMap(({ key, origin }) => {
    const address = origin.kind === "source" ? origin.source : "address" in origin && origin.address;
    const version = locked.get(key)?.version ?? "";
    return address ? { provider: shortAddress(address), version, label: `${version} (${key})` } : [];
  });
}

export async function relax(options: RelaxOptions): Promise<Relaxed> {
  const root = await openRoot(realpathSync("."), false, options.signal);
  if (!root.modules[0]?.files.length)
    throw new TfmuxError(
      "usage",
      "This folder is no root module. Run this in one; a Terragrunt unit does not need it.",
    );
  const called = root.modules.slice(1);
  const lockFile = join(root.dir, ENGINE_LOCK);
  const locked = lockedIn(textIn(NO_CHANGES, lockFile), lockFile).map(({ address, version }) => ({
    provider: shortAddress(address),
    version,
    label: version,
  }));
  const own = await releasesIn(options.manifest);
  const stuck = locked.filter(({ provider, version }) =>
    called.some((module) => rulesOut(module, provider, version)),
  );
  const given = options.providers.flatMap((name) => named(called, name));
  const before = called.flatMap(({ dir }) => liftedIn(NO_CHANGES, dir));
  const defaults = [...(own ?? stuck), ...locked.filter(({ version }) => isPinPackage(version))];
  const providers = [
    ...new Set(given.length > 0 ? given : [...before, ...defaults.map(({ provider }) => provider)]),
  ];
  if (providers.length === 0 && !options.undo && !options.check)
    throw new TfmuxError("usage", "Name the provider whose constraints to lift, as in `tfmux relax aws`.");

  /**
   * Whether a module's constraint has to be lifted. If the root requires one exact version, only a constraint that
   * rules it out is lifted. Otherwise every constraint is.
   */
  function needs(module: Module, provider: string): boolean {
    const exact = /^=?\s*(\d[^,\s]*)$/.exec(constraintOn(root.modules.slice(0, 1), provider))?.[1];
    const version = locked.find((one) => one.provider === provider && isPinPackage(one.version))?.version;
    const wanted = exact && (isPinPackage(exact) || !version) ? exact : version;
    const isNeeded = wanted ? rulesOut(module, provider, wanted) : constraintOn([module], provider) !== "";
    if (isNeeded && !options.undo) checkLifting(module, provider, root);
    return isNeeded && !options.undo;
  }
  const changes = updateOverrides(NO_CHANGES, [{ modules: root.modules, providers, needs }], root.others);
  if (!options.check) await root.write(changes);

  const shown = (isWritten: boolean): string[] =>
    [...changes].flatMap(([path, file]) => ((file !== null) === isWritten ? displayPath(path) : []));
  const constraints = called.flatMap((module) =>
    (options.undo ? [] : providers).flatMap((provider) => {
      const constraint = constraintOn([module], provider);
      const releases = (own ?? locked)
        .filter((one) => one.provider === provider && one.version && !rulesOut(module, provider, one.version))
        .map(({ label }) => label);
      return constraint ? { module: module.address, provider, constraint, releases } : [];
    }),
  );
  return { command: root.engine.name, constraints, written: shown(true), removed: shown(false) };
}
