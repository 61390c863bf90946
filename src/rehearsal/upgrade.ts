/** `tfmux upgrade`: rehearses each site, and chooses the pins that are safe for all. */
import { existsSync } from "node:fs";
import { assemble, loadStatic } from "../assembly/index.js";
import { groupBy } from "../base/group-by.js";
import { lazy, TfmuxError } from "../base/index.js";
import type { Available } from "../inventory/manifest.js";
import { chooseProvider, fetchRelease, manifestFor, openCurrent } from "../inventory/manifest.js";
import { addressesIn, openRoot } from "../inventory/root.js";
import { findSites, type Site, type UpgradeOptions } from "../inventory/states.js";
import { RULE_KINDS } from "../muxer/index.js";
import { openPackage, type PublishedPackage, publishDefinition } from "../pulumi/package/index.js";
import { type Effect, keyOf, type Rehearsed, type TypeName } from "./effect.js";
import { hintsFor } from "./hints.js";
import { byModule, isAhead } from "./modules/staying.js";
import { modulesOf } from "./modules/tree.js";
import type { TypePin } from "./pins/draft.js";
import { type Candidate, createMove, type Move } from "./pins/move.js";
import { rehearseRoot } from "./plan/root.js";
import { rehearseSaved } from "./plan/saved.js";
import { rehearseStack } from "./plan/stack.js";
import { buildReport, type Choice, type Report, rehearseEach } from "./report.js";
import { type Adopted, type AdoptOptions, adopt } from "./write/adopt.js";

/** A rehearsed upgrade. */
export interface Upgrade {
  readonly report: Report;
  /** Whether it is of roots that have no manifest. */
  readonly isPlain?: boolean;
  /** Writes what was rehearsed. Nothing, if there is nothing to write or a plain root needs no tfmux. */
  write(options: AdoptOptions): Promise<Adopted | undefined>;
}

export async function rehearseUpgrade(options: UpgradeOptions): Promise<Upgrade> {
  const [, name = "", version] = /^([^@]*)(?:@(.+))?$/s.exec(options.provider) ?? [];
  if (!name) throw new TfmuxError("usage", "Name a provider, and perhaps a version, as in aws@6.46.0.");
  const sites = await findSites(options);
  const isPlain = !existsSync(options.manifest) && sites[0]?.kind === "root";
  if (existsSync(options.manifest) ? await loadStatic(options.manifest) : !isPlain)
    return (await import("./static/upgrade.js")).rehearseStatic(name, version, sites, options);
  const current = await openCurrent(
    options,
    isPlain ? manifestFor(openRoot(sites[0]?.name ?? "."), name) : undefined,
  );
  const opened: PublishedPackage[] = [];
  try {
    const key = chooseProvider(current, name);
    const move = createMove(current, key, await fetchRelease(current, key, version, options));
    const packages = lazy(async () => {
      for (const loaded of [current.loaded, move.candidate([]).loaded])
        opened.push(await publishDefinition(loaded, { ...options, write: false }));
      return opened as [PublishedPackage, PublishedPackage];
    });

    const results = await rehearseEach(sites, options, (site, onProgress) =>
      rehearseSite(move, packages, site, options, onProgress),
    );
    const effects = results.flatMap((result) => result.effects);
    const pins = results.some(({ error }) => error) ? undefined : await choosePins(move, effects, options);
    const result =
      pins &&
      move.candidate(
        pins,
        results.some(({ modules }) => modules?.some(({ stays }) => stays)),
      );
    const choice: Choice = {
      pins: pins && new Map(pins.map((pin) => [keyOf(pin), pin.release.member.release.version])),
      alias: result?.alias,
      wasPinned: (type) => (move.stay(type)?.release.member.key ?? key) !== key,
    };
    const provider = {
      name: key,
      address: move.from.address,
      from: move.from.version,
      to: move.to.member.release.version,
    };
    const report = buildReport(provider, results, choice, await hintsFor(move, effects));
    return {
      report,
      isPlain,
      write: async (more) => result && adoptUpgrade(report, move, sites, result, more),
    };
  } finally {
    await Promise.all([current, ...opened].map(({ muxer }) => muxer.close()));
  }
}

async function rehearseSite(
  move: Move,
  packages: () => Promise<readonly [PublishedPackage, PublishedPackage]>,
  site: Site,
  { signal }: UpgradeOptions,
  onProgress: (share: number) => void,
): Promise<Rehearsed> {
  const { address } = move.from;
  const { loaded, manifest } = move.current;
  const state = await site.read();
  if (state.engine === "pulumi") {
    const [current, next] = await packages();
    const open = () => openPackage(next.parameter, next.baseDir);
    return rehearseStack({ current, open, address }, state, signal, onProgress);
  }
  if (site.kind === "root") {
    const root = openRoot(site.name);
    const addresses = addressesIn(root, manifest.name, address);
    checkRelease(
      move,
      root.providers.filter((pin) => addresses.includes(pin.address)),
      site,
    );
    const candidate = (held: readonly TypeName[]) =>
      move.candidate(held.flatMap((name) => move.stay(name) ?? [])).loaded;
    const modules = modulesOf(root);
    const { release } = move.to.member;
    const step = { address, from: move.from.version, to: release.version };
    const ahead = modules.some((module) => isAhead(module, step)) ? release.fingerprint : undefined;
    // A module that needs the new release can be planned only with that at hand, while all else stays where it is.
    const current = ahead && move.current.isMadeUp ? move.candidate(everything(move)).loaded : loaded;
    const rehearsed = await rehearseRoot(
      { current, candidate, address },
      { ...root, addresses, ahead },
      state,
      signal,
    );
    return byModule(rehearsed, modules, step, state);
  }
  const servedAs = address.slice(address.lastIndexOf("/") + 1);
  const before = await assemble(loaded.definition, { ...loaded, servedAs });
  try {
    const after = await assemble(move.candidate([]).loaded.definition, { ...loaded, servedAs });
    return await rehearseSaved([before, after], address, state, signal, onProgress).finally(after.close);
  } finally {
    await before.close();
  }
}

function everything({ current, key }: Move): TypePin[] {
  const release = current.providers.get(key) as Available;
  const kinds = RULE_KINDS.filter((kind) => release.member.schema[kind].size > 0);
  return kinds.map((kind) => ({ kind, type: "*", release }));
}

/** A root on the plain provider is compared with the release that it has, or not at all. */
function checkRelease(
  { from, current: { providers } }: Move,
  locked: readonly { version: string; build: string | undefined }[],
  { name }: Site,
): void {
  const versions = [...providers.values()].map(({ member }) => member.release.version);
  const other = locked.find(({ build, version }) => !build && !versions.includes(version));
  if (!other) return;
  throw new TfmuxError(
    "usage",
    `${name} is on release ${other.version}, and this upgrade starts from ${from.version}. Give that root a command of its own.`,
  );
}

/** One for each type that is held back. Nothing, if holding types back is not enough. */
async function choosePins(
  move: Move,
  effects: readonly Effect[],
  options: UpgradeOptions,
): Promise<TypePin[] | undefined> {
  const pins: TypePin[] = [];
  for (const [, ofType] of groupBy(effects, (effect) => [keyOf(effect)])) {
    const held = ofType.find(({ holds }) => holds);
    if (!held) continue;
    const pin = move.stay(held);
    if (!pin) return undefined;
    // The stacks may be behind the manifest. If all are on one release, that is the one to stay on.
    const { from } = held;
    const isBehind =
      from?.version === from?.fingerprint &&
      from?.fingerprint !== pin.release.member.release.fingerprint &&
      ofType.every(
        (other) => other.from?.fingerprint === from?.fingerprint && other.from?.address === move.from.address,
      );
    const stays =
      from &&
      isBehind &&
      move.to.pin.kind === "source" &&
      pin.release.member.release.fingerprint === move.to.member.release.fingerprint;
    pins.push(
      stays ? { ...pin, release: await fetchRelease(move.current, move.key, from.version, options) } : pin,
    );
  }
  return pins;
}

async function adoptUpgrade(
  report: Report,
  move: Move,
  sites: readonly Site[],
  result: Candidate,
  options: AdoptOptions,
): Promise<Adopted | undefined> {
  const { current, from, to } = move;
  if (current.isMadeUp && report.moves === "all") return undefined;
  const isSame = result.text === current.text && from.fingerprint === to.member.release.fingerprint;
  if (isSame && !current.isMadeUp) return undefined;
  return adopt(
    { ...result, current, address: from.address, release: to.member.release.version },
    sites,
    options,
  );
}
