/** The simulated provider as a static package: its versions and tokens, and the manifest that some routes stand for. */
import { type Routes, releasesOf } from "./engine.js";
import { REPAIRED, TYPES } from "./releases.js";

export const versionOf = (release: number): string => `${release + 1}.0.0`;

export const tokenOf = (type = ""): string => `sim:index/${type.at(-1)}:${type.at(-1)?.toUpperCase()}`;

export const SOURCE_TOKEN = "sim:index/getImage:getImage";

/** The SDK of a program whose types are on different releases. It has the properties of all. */
export const WIDE_SDK = REPAIRED + 1;

/** While both types are on one release the SDK is that release's, and otherwise both are pinned. */
export function sdkOf(routes: Routes): number {
  const [only, other] = releasesOf(routes);
  return other === undefined ? (only ?? 0) : WIDE_SDK;
}

/** The data source goes with `sim_a`. */
export function manifestOf(routes: Routes): object {
  const pinned = sdkOf(routes) === WIDE_SDK ? releasesOf(routes) : [];
  const providers = pinned.map((release) => [`r${release}`, { plugin: "sim", version: versionOf(release) }]);
  const ruleOf = ({ release, settings }: Routes["sim_a"], isAllowed: (key: string) => boolean): object => ({
    provider: pinned.length > 0 ? `r${release}` : "sdk",
    ...Object.fromEntries(settings.filter(isAllowed).map((key) => [key, "allow"])),
  });
  const rules = TYPES.map((type) => [tokenOf(type), ruleOf(routes[type], (key) => key !== "renamed")]);
  return {
    name: "sim",
    version: "1.0.0",
    providers: { sdk: { plugin: "sim" }, ...Object.fromEntries(providers) },
    resources: Object.fromEntries(rules),
    dataSources: { [SOURCE_TOKEN]: ruleOf(routes.sim_a, (key) => key === "upgradeOutputs") },
  };
}
