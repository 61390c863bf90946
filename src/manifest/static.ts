import validSemver from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import { type ManifestPath, RULE_KINDS } from "../muxer/index.js";
import type { Written } from "./schema.js";

/**
 * tfmux only forwards a static package's calls, so most manifest keys have no meaning there. These are the
 * ones that do.
 */
const PLUGIN_KEYS = ["sdk", "renamed", "pluginDownloadURL"] as const;
const PROVIDER_KEYS = ["plugin", "version", "config", ...PLUGIN_KEYS];
const RULE_KEYS = ["provider", "upgradeReplace", "upgradeUpdate", "upgradeOutputs"];

/** Refuses keys that are only for static packages in any other manifest, and the reverse. */
export function checkStatic(written: Written, report: (at: ManifestPath, message: string) => void): void {
  const providers = Object.entries(written.providers);
  const rules = RULE_KINDS.flatMap((kind) =>
    Object.entries<object>(written[kind] ?? {}).map(([pattern, rule]) => ({
      at: [kind, pattern],
      kind,
      pattern,
      rule,
    })),
  );
  if (providers.every(([, { plugin }]) => plugin === undefined)) {
    for (const [key, provider] of providers)
      for (const name of PLUGIN_KEYS.filter((one) => provider[one] !== undefined))
        report(["providers", key, name], `\`${name}\` goes with \`plugin\`. Remove it.`);
    for (const { at, pattern } of rules)
      if (pattern.includes(":"))
        report(
          at,
          "Only a rule for a `plugin` can name a token. Write the Terraform name, in which * stands for any text.",
        );
    return;
  }
  const refuseOthers = (at: ManifestPath, entry: object, keys: readonly string[]): void => {
    for (const key of Object.keys(entry).filter((one) => !keys.includes(one)))
      report(
        [...at, key],
        `\`${key}\` has no meaning for a static package, whose own plugin does that work. Remove it.`,
      );
  };
  for (const [key, provider] of providers) {
    const at = ["providers", key];
    if (provider.plugin !== written.name) {
      report(
        at,
        `A manifest with a \`plugin\` has only releases of the package that it is named for, ${written.name}. Give "${key}" a manifest of its own.`,
      );
      continue;
    }
    refuseOthers(at, provider, PROVIDER_KEYS);
    if (provider.version !== undefined && !validSemver(String(provider.version)))
      report([...at, "version"], "A `plugin` takes one release, such as 6.80.0.");
    if (provider.sdk !== undefined && validRange(String(provider.sdk)) === null)
      report([...at, "sdk"], '`sdk` takes a range of releases, such as "<7.0.0".');
    for (const name of provider.version === undefined ? (["config", "renamed", "sdk"] as const) : [])
      if (provider[name] != null)
        report(
          [...at, name],
          `The SDK's release serves the program as it is. \`${name}\` goes with a \`version\`.`,
        );
  }
  for (const { at, kind, rule } of rules)
    refuseOthers(at, rule, kind === "resources" || kind === "dataSources" ? RULE_KEYS : []);
  refuseOthers([], written.aliases ? { aliases: true } : {}, []);
}
