/**
 * Which releases serve the data sources, as text that is stored with each resource. A data source has no state, so
 * this is how the gate later learns that one has moved to another release.
 */
import type { StaticPackage } from "../assembly/index.js";
import type { Rule } from "../muxer/index.js";
import type { StaticSchema } from "./plugin/schema.js";
import { createRoutes, entriesFor, type Routes } from "./routes.js";

/** The text is this, as JSON. */
interface SourcePins {
  /** The release that serves what no rule assigns, if the manifest names one. */
  readonly main?: string | undefined;
  /** The release of each rule's pattern. A rule for the SDK's own release has `null`. */
  readonly rules?: Readonly<Record<string, string | null>>;
}

/** The text is empty if the SDK's release serves every data source. */
export function sourcePinsOf(pkg: StaticPackage, sdk: string): string {
  const entries = entriesFor(pkg, sdk);
  const pinOf = ({ key }: { key: string }): string | undefined =>
    pkg.providers.find((one) => one.key === key)?.version;
  const rules = pkg.manifest.rules.flatMap(({ kind, pattern, provider }) => {
    const entry = kind === "dataSources" && entries.find(({ key }) => key === provider);
    return entry ? [[pattern, pinOf(entry) ?? null] as const] : [];
  });
  const pins: SourcePins = { main: pinOf(entries[0]), rules: Object.fromEntries(rules) };
  return pins.main || rules.some(([, pin]) => pin) ? JSON.stringify(pins) : "";
}

/** The routes of the data sources as they were for an SDK, when `sourcePinsOf` gave this text. */
export function formerRoutes(
  pkg: StaticPackage,
  sdk: string,
  text: string,
  schemaOf: (version: string) => Promise<StaticSchema>,
): Promise<Routes> {
  const { main = sdk, rules = {} }: SourcePins = JSON.parse(text || "{}");
  const origin = { kind: "plugin", name: pkg.name } as const;
  const pinned = [...new Set(Object.values(rules))].flatMap((version) => version ?? []);
  const providers = [
    { ...origin, key: "sdk" },
    ...pinned.map((version) => ({ ...origin, key: version, version })),
  ];
  const own = Object.entries(rules).map(
    ([pattern, version]): Rule => ({ kind: "dataSources", pattern, provider: version ?? "sdk" }),
  );
  return createRoutes({ ...pkg, providers, manifest: { ...pkg.manifest, rules: own } }, main, schemaOf, sdk);
}
