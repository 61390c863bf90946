/** `tfmux relax`. */
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { didYouMean, TfmuxError } from "../../base/index.js";
import { loadHcl } from "../../hcl/index.js";
import { allowsVersion, lockOf, readLock } from "../../install/index.js";
import { isNamed, openRoot } from "../../inventory/root.js";
import { allOrNothing } from "../../inventory/static/all-or-nothing.js";
import { readManifest } from "../../manifest/index.js";
import type { Module } from "../units/root/modules.js";
import { constraintOn, providersOf, shortAddress } from "../units/root/requirements.js";
import { liftedIn, modulesOf, overridesFor, writeOverrides } from "./overrides.js";

export interface RelaxOptions {
  readonly manifest: string;
  /** Types or addresses. By default, the manifest's providers; with no manifest, those that the lock cannot satisfy. */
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
    /** Those of the manifest's releases, or else the lock's, that it admits. */
    readonly releases: readonly string[];
  }[];
  /** The files that were, or with `check` would be, written and removed. */
  readonly written: readonly string[];
  readonly removed: readonly string[];
}

function named(modules: readonly Module[], name: string): string[] {
  const all = [...new Set(modules.flatMap(providersOf).map(shortAddress))];
  const found = all.filter((provider) => isNamed(provider, shortAddress(name)));
  if (found.length > 0) return found;
  const types = all.map((provider) => provider.slice(provider.indexOf("/") + 1));
  throw new TfmuxError(
    "usage",
    `No module of this root requires a provider "${name}".${didYouMean(name, types)}`,
  );
}

export async function relax(options: RelaxOptions): Promise<Relaxed> {
  await loadHcl();
  const root = openRoot(".", { mayBeNew: true });
  const modules = modulesOf(root);
  const file = resolve(options.manifest);
  const manifest = existsSync(file) ? (await readManifest(file, options.manifest)).manifest : undefined;
  const locked = readLock(lockOf(file));
  const own = (manifest?.providers ?? []).flatMap(({ key, origin }) => {
    const address = origin.kind === "source" ? origin.source : "address" in origin && origin.address;
    const version = locked.get(key)?.version ?? (origin.kind === "source" ? origin.version : undefined);
    return address ? { address, version, label: `${version} (${key})` } : [];
  });
  const plain = root.providers.filter(({ build }) => !build).map((pin) => ({ ...pin, label: pin.version }));
  const admits = (module: Module, { address, version = "" }: (typeof own)[number]): boolean =>
    allowsVersion(constraintOn([module], address), version);
  const stuck = plain.filter((pin) => modules.some((module) => !admits(module, pin)));
  const given = options.providers.flatMap((name) => named(modules, name));
  const defaults = [...(manifest ? own : stuck), ...root.providers.filter(({ build }) => build)];
  const chosen = given.length > 0 ? given : defaults.map(({ address }) => shortAddress(address));
  const before = liftedIn(modules);
  const lifted = options.undo
    ? before.filter((provider) => given.length > 0 && !given.includes(provider))
    : [...new Set([...before, ...chosen])];
  if (lifted.length === 0 && !options.undo && !options.check)
    throw new TfmuxError("usage", "Name the provider whose constraints to lift, as in `tfmux relax aws`.");

  const overrides = overridesFor(modules, lifted);
  const files = overrides.map((override) => override.file);
  if (!options.check) await allOrNothing(files, options.signal, () => writeOverrides(overrides));
  const shown = (isWritten: boolean): string[] =>
    overrides.filter(({ text }) => (text !== undefined) === isWritten).map((one) => relative(".", one.file));
  const constraints = modules.flatMap((module) =>
    lifted.flatMap((provider) => {
      const constraint = constraintOn([module], provider);
      const releases = (manifest ? own : plain)
        .filter((one) => isNamed(one.address, provider) && admits(module, one))
        .map(({ label }) => label);
      return constraint ? { module: module.address, provider, constraint, releases } : [];
    }),
  );
  return { command: root.command, constraints, written: shown(true), removed: shown(false) };
}
