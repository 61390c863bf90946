/** `tfmux upgrade` for a static package. The SDK is the user's to move; tfmux pins what may not follow it. */
import { existsSync } from "node:fs";
import { type StaticPackage, staticPackage } from "../../assembly/index.js";
import { groupBy } from "../../base/group-by.js";
import { TfmuxError } from "../../base/index.js";
import { allowsVersion } from "../../install/index.js";
import type { Site, UpgradeOptions } from "../../inventory/states.js";
import { writeAttached } from "../../inventory/static/attach.js";
import { plainManifest, readText, releaseIn, withReleases } from "../../inventory/static/open.js";
import {
  type Entry,
  editManifest,
  type ManifestData,
  manifestData,
  parseManifest,
} from "../../manifest/index.js";
import { isExact } from "../../muxer/index.js";
import { camelCase, firstFree } from "../../naming/index.js";
import { fetchPlugin, installedReleases, newestFirst } from "../../static/index.js";
import { type Effect, keyOf } from "../effect.js";
import type { Hints } from "../hints.js";
import { buildReport, type Report, rehearseEach } from "../report.js";
import type { Adopted } from "../write/adopt.js";
import { rehearseStaticStack } from "./plan.js";

async function chooseRelease(name: string, wanted: string | undefined): Promise<string> {
  if (wanted && /^\d+\.\d+\.\d+\S*$/.test(wanted)) return wanted;
  if (!wanted) await fetchPlugin(name);
  const version = installedReleases(name).find((one) => allowsVersion(wanted, one));
  if (version) return version;
  throw new TfmuxError(
    "not-found",
    `No installed release of the plugin ${name} meets "${wanted}". Name one exactly, as in ${name}@7.1.0.`,
  );
}

/** The manifest in which exactly these types are pinned, each to its release. Rules with patterns stay as they are. */
function withPins(
  data: ManifestData,
  { name, providers }: StaticPackage,
  to: string,
  pins: ReadonlyMap<string, string>,
): ManifestData {
  const entries = new Map(Object.entries(data.providers));
  const [newest] = newestFirst(providers.flatMap(({ version }) => version ?? []));
  const main =
    providers.find(({ version }) => !version) ?? providers.find(({ version }) => version === newest);
  if (main?.version) entries.set(main.key, { ...entries.get(main.key), version: to });
  const rules = new Map<string, Entry>();
  for (const [pattern, rule] of Object.entries(data.resources ?? {})) {
    const { provider: _, ...rest } = rule;
    if (!isExact({ pattern })) rules.set(pattern, rule);
    else if (Object.keys(rest).length > 0) rules.set(pattern, rest);
  }
  for (const [type, version] of pins) {
    const label = `${name}_${version.split(".")[0] === to.split(".")[0] ? version.replace(/\W/g, "_") : version.split(".")[0]}`;
    const key =
      [...entries].find(([, entry]) => entry.version === version)?.[0] ??
      firstFree(label, (one) => entries.has(one), "_");
    entries.set(key, { plugin: name, version, ...entries.get(key) });
    rules.set(type, { provider: key, ...rules.get(type) });
  }
  const named = [...rules.values(), ...Object.values(data.dataSources ?? {})].map(({ provider }) => provider);
  // A release's own `config` is still needed to refresh and delete what it last checked.
  const kept = [...entries].filter(
    ([key, { config, renamed }]) => key === main?.key || named.includes(key) || config || renamed,
  );
  const { resources: _, ...rest } = data;
  return {
    ...rest,
    providers: Object.fromEntries(kept),
    ...(rules.size > 0 && { resources: Object.fromEntries(rules) }),
  };
}

/** The release's own words on the properties that held a type back. */
async function hintsFor(pkg: StaticPackage, effects: readonly Effect[]): Promise<Map<string, Hints>> {
  return withReleases(pkg, async ({ schema }) => {
    const hints = new Map<string, Hints>();
    for (const effect of effects) {
      const { block } =
        (effect.holds &&
          effect.from &&
          (await schema(effect.from.version)).resources.get(
            (await schema(effect.from.version)).nameOf(effect.type) ?? "",
          )) ||
        {};
      const words = new Set(
        [effect.reason, ...(effect.changes ?? []).map(({ attribute }) => attribute)].join(" ").split(/\W+/),
      );
      const deprecations = [...(block?.attributes ?? [])].flatMap(
        ([attribute, { deprecationMessage: text }]) =>
          text && words.has(camelCase(attribute)) ? { attribute, text } : [],
      );
      if (deprecations.length > 0) hints.set(keyOf(effect), { deprecations, suggestions: [] });
    }
    return hints;
  });
}

export async function rehearseStatic(
  name: string,
  wanted: string | undefined,
  sites: readonly Site[],
  options: UpgradeOptions,
): Promise<{ report: Report; write(): Promise<Adopted | undefined> }> {
  const { manifest: file, signal } = options;
  const text = existsSync(file) ? await readText(file) : plainManifest(name);
  const pkg = staticPackage(parseManifest(text, file));
  if (name !== pkg.name && !pkg.providers.some(({ key }) => key === name))
    throw new TfmuxError(
      "usage",
      `${file} is for ${pkg.name}. Give ${name} a manifest of its own, with --manifest.`,
    );
  const inUse = new Set<string>();
  let to: string | undefined;
  const candidate = (version: string, pins: ReadonlyMap<string, string>) => {
    const edited = editManifest(text, file, withPins(manifestData(text, file), pkg, version, pins));
    return { text: edited, pkg: staticPackage(parseManifest(edited, file)) };
  };

  const results = await rehearseEach(sites, options, async (site) => {
    const state = await site.read();
    const own =
      state.engine === "pulumi" ? state.resources.filter(({ provider }) => provider.name === pkg.name) : [];
    if (state.engine !== "pulumi" || own.length === 0) return { effects: [], pending: [] };
    if (own.some(({ provider }) => provider.base))
      throw new TfmuxError(
        "usage",
        `${pkg.name} is not a static package here. Give its manifest with --manifest, or write one with \`tfmux init --from-state\`.`,
      );
    for (const resource of own) inUse.add(releaseIn(resource) ?? "").add(resource.provider.version ?? "");
    to ??= await chooseRelease(pkg.name, wanted);
    return rehearseStaticStack(candidate(to, new Map()).pkg, to, state, signal);
  });
  const failure = results.find(({ error }) => error)?.error;
  if (!to)
    throw new TfmuxError(
      "usage",
      failure ??
        `Nothing that was given has a resource of the package ${pkg.name}, and there is no provider of that name in a manifest.`,
    );

  const effects = results.flatMap((result) => result.effects);
  // One pin has to suit every stack, and only the newest release can read the state of all.
  const held = groupBy(effects, (effect) => [effect.type]).filter(([, all]) =>
    all.some(({ holds }) => holds),
  );
  const pins = new Map(
    held.map(([type, all]) => [
      type,
      newestFirst(all.flatMap(({ from, kind }) => (kind !== "provider" && from?.version) || []))[0] ?? "",
    ]),
  );
  const canMove = !failure && [...pins.values()].every((version) => version && version !== to);
  const releases = newestFirst([...inUse].filter(Boolean));
  const provider = {
    name: pkg.name,
    address: pkg.name,
    from: releases.find((version) => version !== to) ?? to,
    to,
  };
  const wasPinned = new Set(
    pkg.manifest.rules
      .filter(({ provider: key }) => pkg.providers.some((one) => one.key === key && one.version))
      .map(({ pattern }) => pattern),
  );
  const choice = {
    pins: canMove
      ? new Map([...pins].map(([type, version]) => [keyOf({ kind: "resources", type }), version]))
      : undefined,
    wasPinned: ({ type }: { type: string }) => wasPinned.has(type),
  };
  return {
    report: buildReport(provider, results, choice, await hintsFor(pkg, effects)),
    async write() {
      if (!canMove) return undefined;
      const next = candidate(provider.to, pins);
      return {
        files: await writeAttached(next.pkg, next.text, [provider.to, ...releases], options),
        builds: [],
        sdk: `${pkg.name} ${provider.to}`,
      };
    },
  };
}
