/**
 * Moves one provider of a root's manifest to a new release, and pins the types and module calls that cannot
 * follow.
 */
import type { LockedCode } from "../../../assembly/index.js";
import { TfmuxError } from "../../../base/index.js";
import type { LockEntry } from "../../../install/index.js";
import type { ProviderRelease } from "../../../inventory/manifest.js";
import { shortSource } from "../../../inventory/state/origin.js";
import type { Entry, ManifestData } from "../../../manifest/index.js";
import { type Member, RULE_KINDS } from "../../../muxer/index.js";
import { firstFree } from "../../../naming/index.js";
import type { ChangeSet } from "../../changeset/change-set.js";
import type { TypeName } from "../../plans/plan.js";
import { constraintAllowing } from "../../units/root/constraints.js";
import { type Module, reread } from "../../units/root/modules.js";
import { type Constraint, constraintOn, shortAddress } from "../../units/root/requirements.js";
import type { Root, RootStep } from "../../units/root/root.js";
import type { Context } from "../../units/unit.js";
import { withAccepted } from "../accept.js";
import { draftManifest } from "../manifest-pins/draft.js";
import { type Decision, GATE_KEYS } from "../remedy.js";
import {
  type AliasScope,
  aliasedCalls,
  aliasesInUse,
  canAlias,
  withAliases,
} from "./configuration/module-aliases.js";
import { openPart, putPart, takePart } from "./manifest/provider-part.js";
import { withSettings } from "./manifest/provider-settings.js";
import { keysFor, providerTypeIn, type RootManifest, releasesIn } from "./manifest/root-manifest.js";
import { needsUpgrader } from "./state.js";
import { type Staying, whatStays } from "./what-stays.js";

export interface ProviderMove {
  readonly context: Context;
  readonly root: Root;
  readonly step: RootStep;
  readonly decision: Decision;
  /** The changes that the upgrade has made so far. */
  readonly base: ChangeSet;
  readonly isOwn: AliasScope["isOwn"];
  canRaise(constraint: Constraint): boolean;
}

export interface MoveResult {
  readonly manifest: RootManifest;
  /** The edits to provider blocks and `providers` arguments. */
  readonly changes: ChangeSet;
  readonly staying: Staying;
  /** False if the plain provider can take over. The provider is then removed from the manifest. */
  readonly isPinned: boolean;
  /** The constraint that the root had, raised to admit the new release. */
  readonly constraint: string | undefined;
  readonly notes: readonly string[];
}

const sourcePin = ({ address, version, hashes }: LockEntry): LockedCode => ({
  kind: "source",
  address,
  version,
  hashes,
});

/**
 * Adds a provider that the root uses directly to its manifest, at the deployed release and with the root's
 * constraint.
 */
export function withDeployedProvider(
  manifest: RootManifest,
  modules: readonly Module[],
  deployed: LockEntry,
): RootManifest {
  const { data, pins } = manifest;
  const key = firstFree(providerTypeIn(deployed.address), (name) => pins.has(name), "_");
  const version = constraintOn(modules.slice(0, 1), deployed.address);
  const entry = { source: shortSource(deployed.address), ...(version && { version }) };
  return {
    ...manifest,
    data: { ...data, providers: { ...data.providers, [key]: entry } },
    pins: new Map(pins).set(key, sourcePin(deployed)),
  };
}

/**
 * Sets `adoptedFrom`, unless it is set already. State that the plain provider wrote does not name its
 * release, so the manifest names the oldest release that it has had.
 */
function withAdoption(data: ManifestData, key: string, oldest: string): ManifestData {
  const own = data.providers[key] as Entry;
  const entries = Object.entries(data.providers).map(([name, entry]) => {
    const { adoptedFrom, ...rest } = entry;
    if (name === key) return [name, { ...entry, adoptedFrom: adoptedFrom ?? oldest }];
    // The entry of a newly pinned release is a copy of the entry that moved, and must not inherit its
    // `adoptedFrom`.
    return [name, entry.source === own.source && adoptedFrom === own.adoptedFrom ? rest : entry];
  });
  return { ...data, providers: Object.fromEntries(entries) };
}

/**
 * Whether one provider's part of a manifest serves exactly what its one release would serve without tfmux.
 */
function isPlain({ providers, ...data }: ManifestData): boolean {
  const isIdle = (entry: Entry, keys: readonly string[]): boolean =>
    Object.keys(entry).every((name) => keys.includes(name));
  const [only = {}, other] = Object.values(providers);
  const rules = RULE_KINDS.flatMap((kind) => Object.values(data[kind] ?? {}));
  const aliases = Object.values(data.aliases ?? {});
  return (
    !other &&
    isIdle(only, ["source", "version", "main", "without", "adoptedFrom"]) &&
    rules.every((rule) => isIdle(rule, ["provider", ...GATE_KEYS])) &&
    aliases.every(
      ({ provider, config }) =>
        ![provider, ...Object.keys(config ?? {})].some((key) => Object.hasOwn(providers, String(key))),
    )
  );
}

/**
 * Moves the provider of `moving.step`. `pinned` lists every address that the manifest serves, including this
 * provider's.
 */
export async function moveProvider(
  moving: ProviderMove,
  manifest: RootManifest,
  pinned: readonly string[],
): Promise<MoveResult> {
  const { context, root, step, base } = moving;
  const { provider: address, target } = step;
  // A build may be served under an address of its own. A module's constraint on that address says nothing
  // about the releases inside the build.
  const isUpstream = shortAddress(target.address) === shortAddress(address);
  const [newest, ...older] = releasesIn(manifest, target.address);
  if (!newest)
    throw new TfmuxError(
      "manifest",
      `The manifest of ${root.name} has no release of ${address} from a registry.`,
    );
  const [key] = newest;
  const present = await openPart(context, root.dir, address, manifest, keysFor(manifest, address, pinned));
  const providers = new Map(
    [...present.members].map(([name, member]): [string, ProviderRelease] => {
      const pin = manifest.pins.get(name) as LockedCode;
      const origin =
        pin.kind === "source" ? { source: manifest.data.providers[name]?.source, version: pin.version } : {};
      return [name, { member, pin, origin }];
    }),
  );
  const keyAt = (version: string | undefined) => [newest, ...older].find(([, own]) => own === version)?.[0];
  const versionOf = (name: unknown) => [newest, ...older].find(([own]) => own === name)?.[1];

  const { source, version: written } = manifest.data.providers[key] as Entry;
  const raised = constraintAllowing(String(written ?? ""), target.version);
  const constraint = raised || undefined;
  const origin = { source, ...(constraint && { version: constraint }) };
  // A release that is already locked keeps its hashes, which may cover more platforms than the new ones do.
  const pin = manifest.pins.get(keyAt(target.version) ?? "") ?? sourcePin(target);
  const alone = {
    data: { name: "next", version: "1.0.0", providers: { [key]: origin } },
    pins: new Map([[key, pin]]),
  };
  const member = (await openPart(context, root.dir, address, alone, [key])).members.get(key) as Member;

  const modules = root.modules.map((module) => reread(module, base));
  const calls: AliasScope = { modules, provider: shortAddress(address), isOwn: moving.isOwn };
  const aliases = new Map(Object.entries(manifest.data.aliases ?? {}));
  const byRelease = [...aliases].flatMap(([name, alias]) =>
    isUpstream && versionOf(alias.provider) && !alias.config ? name : [],
  );
  const aliased = aliasedCalls(calls, byRelease);
  const releaseOf = ({ kind, type }: TypeName) => versionOf(present.target(kind, type)?.owner.key);
  const staying = whatStays({
    ...stayInputsOf(
      moving,
      [newest, ...older].map(([, version]) => version),
    ),
    modules: isUpstream ? modules : [],
    aliased: new Map(
      [...aliased].map(([call, name]) => [call, versionOf(aliases.get(name)?.provider) ?? ""]),
    ),
    releaseOf,
    canAlias: (call) => canAlias(calls, call),
  });

  // First take the aliases away from the calls that no longer stay. That shows which aliases the manifest
  // still needs.
  const keeping = new Map([...aliased].filter(([call]) => staying.aliased.has(call)));
  const fewer = withAliases(base, calls, byRelease, keeping);
  const used = aliasesInUse({ ...calls, modules: modules.map((module) => reread(module, fewer)) });
  const unused = byRelease.filter((name) => used && !used.has(name));
  const isUnsettled =
    unused.length > 0 && (await root.states()).some((state) => needsUpgrader(state, address));
  for (const name of isUnsettled ? [] : unused) aliases.delete(name);

  const before = takePart(manifest.data, [...present.members.values()]);
  const [, added] = [...staying.aliased].find(([call]) => !aliased.has(call)) ?? [];
  const pins = staying.types.flatMap((type) => {
    const release = releaseOf(type) !== target.version && providers.get(keyAt(releaseOf(type)) ?? "");
    return release ? { ...type, release } : [];
  });
  const draft = draftManifest(
    {
      data: { ...before, ...(before.aliases && { aliases: Object.fromEntries(aliases) }) },
      providers,
      key,
      to: { member, pin, origin },
      earlier: new Set(older.map(([name]) => name)),
      mayLift: () => true,
    },
    pins,
    providers.get(keyAt(added) ?? ""),
  );
  const wanted = new Map(
    [...staying.aliased.keys()].map((call) => [call, aliased.get(call) ?? draft.alias ?? ""]),
  );
  const changes = withAliases(base, calls, byRelease, wanted);

  const isPinned = !isUpstream || !isPlain(draft.data);
  const members = [...draft.providers].map(([name, one]) => ({ ...one.member, key: name }));
  const settled = await withSettings(draft.data, members, {
    modules,
    root,
    address,
    key,
    isNew: newest[1] !== target.version,
  });
  const { accepted } = moving.decision;
  const own =
    accepted === "all"
      ? accepted
      : accepted.filter(
          (type) =>
            type.provider === address && (present.members.size === older.length + 1 || releaseOf(type)),
        );
  const [, oldest] = older.at(-1) ?? newest;
  const after = isPinned
    ? withAccepted(withAdoption(settled.data, key, oldest), own, () => step.to)
    : withoutProviders(draft.data);
  const others = [...manifest.pins].filter(([name]) => !providers.has(name));
  const kept = isPinned ? [...draft.providers].map(([name, one]) => [name, one.pin] as const) : [];
  const data = putPart(manifest.data, before, after, members);
  const settling = `Some of its state is still in the form that the earlier release of ${step.name} wrote, and the plain provider would not upgrade it. Apply once, so that tfmux does, and then run this again to lift the pin.`;
  return {
    manifest: { ...manifest, data, pins: new Map([...others, ...kept]) },
    changes,
    staying,
    isPinned,
    constraint,
    notes: [...(isUnsettled ? [settling] : []), ...(isPinned ? settled.notes : [])],
  };
}

function withoutProviders(data: ManifestData): ManifestData {
  return {
    ...data,
    providers: {},
    ...Object.fromEntries(RULE_KINDS.flatMap((kind) => (data[kind] ? [[kind, {}]] : []))),
  };
}

/** The arguments of `whatStays` that can be given without reading a provider's schema. */
export function stayInputsOf({ step, decision, canRaise }: ProviderMove, releases: readonly string[]) {
  return {
    address: step.provider,
    to: step.to,
    earlier: releases.filter((version) => version !== step.to),
    held: decision.held.filter(({ provider }) => provider === step.provider),
    canRaise,
  };
}
