import parseSemver from "semver/functions/parse.js";
import { didYouMean, TfmuxError } from "../base/index.js";
import { compareText, fromPlain, type Json, stringifyJson } from "../cty/index.js";
import { formatAddress, parseConstraints, parseSourceAddress } from "../install/index.js";
import {
  isExact,
  type ManifestPath,
  type Problem,
  quoteAll,
  RULE_KINDS,
  type Rule,
  type RuleKind,
} from "../muxer/index.js";
import type { Written, WrittenProvider, WrittenRule } from "./schema.js";
import { checkStatic } from "./static.js";
import type { Manifest, Origin, ProviderEntry } from "./types.js";

/** Keys that only make sense for one type. */
const FOR_ONE_TYPE = ["type", "token", "previousTokens", "movedFrom", "renamed"] as const;

/** Keys that can name a release. */
const UPGRADE_KEYS = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"] as const;

function sorted<T>(record: Record<string, T> | null | undefined): [string, T][] {
  return Object.entries(record ?? {}).sort(([a], [b]) => compareText(a, b));
}

const configText = (config: unknown): string => stringifyJson(fromPlain(config) as Json);

/**
 * Converts a manifest to its normal form, and makes the checks that the zod schema cannot. Faults are added
 * to `problems`.
 */
export function normalise(written: Written, problems: Problem[]): Manifest {
  const providerKeys = Object.keys(written.providers);
  const report = (at: ManifestPath, message: string): void => void problems.push({ at, message });

  function parsed<T>(at: ManifestPath, parse: () => T): T | undefined {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof TfmuxError)) throw error;
      report(at, error.message);
      return undefined;
    }
  }

  function requireProvider(at: ManifestPath, key: string): void {
    if (providerKeys.includes(key)) return;
    report(
      at,
      `There is no provider "${key}".${didYouMean(key, providerKeys) || ` The manifest has ${quoteAll(providerKeys)}.`}`,
    );
  }

  function originOf(key: string, provider: WrittenProvider): Origin {
    const at = ["providers", key];
    const given = (["source", "path", "import", "plugin"] as const).filter(
      (name) => provider[name] !== undefined,
    );
    if (given.length !== 1) {
      report(
        at,
        `The provider "${key}" needs exactly one of source, path, import and plugin, but has ${given.join(" and ") || "none"}.`,
      );
    }
    if (provider.plugin !== undefined) {
      const { version, sdk, renamed, pluginDownloadURL } = provider;
      const release = version?.toString().replace(/^v/, "");
      return { kind: "plugin", version: release, sdk: sdk?.toString(), renamed, pluginDownloadURL };
    }
    const address = (name: "source" | "address"): string | undefined => {
      const text = provider[name];
      return text === undefined
        ? undefined
        : parsed([...at, name], () => formatAddress(parseSourceAddress(text)));
    };
    if (provider.source === undefined) {
      if (provider.version !== undefined)
        report(
          [...at, "version"],
          "`version` goes with `source`. A file is identified by its content; remove it.",
        );
      const path = (provider.path ?? provider.import ?? "").replaceAll("\\", "/");
      return { kind: provider.import === undefined ? "path" : "import", path, address: address("address") };
    }
    if (provider.address !== undefined)
      report(
        [...at, "address"],
        "`address` goes with `path` or `import`. A `source` is its own address; remove it.",
      );
    const version = provider.version?.toString();
    if (version !== undefined) parsed([...at, "version"], () => parseConstraints(version));
    return { kind: "source", source: address("source") ?? "", version };
  }

  function entryOf(key: string, provider: WrittenProvider): ProviderEntry {
    const aliases = sorted(written.aliases).flatMap(([name, { policy, config }]) =>
      config && Object.hasOwn(config, key) ? [{ name, policy, config: configText(config[key]) }] : [],
    );
    const serves = sorted(written.aliases).flatMap(([name, alias]) => (alias.provider === key ? [name] : []));
    return {
      key,
      origin: originOf(key, provider),
      module: provider.module,
      configKey: provider.configKey,
      config: provider.config ? configText(provider.config) : undefined,
      policy: provider.policy,
      without: provider.without,
      adoptedFrom: provider.adoptedFrom?.toString(),
      main: provider.main || undefined,
      aliases: aliases.length > 0 ? aliases : undefined,
      serves: serves.length > 0 ? serves : undefined,
    };
  }

  function ruleOf(kind: RuleKind, pattern: string, rule: WrittenRule): Rule {
    const at = [kind, pattern];
    if (rule.provider !== undefined) requireProvider([...at, "provider"], rule.provider);
    const others = Object.keys(rule).filter((name) => name !== "exclude");
    if (rule.exclude && others.length > 0) {
      report(
        at,
        `An excluded type is not served by any provider, so \`${others[0]}\` has no meaning beside \`exclude\`. Remove one.`,
      );
    }
    for (const name of isExact({ pattern }) ? [] : FOR_ONE_TYPE) {
      if (rule[name] !== undefined)
        report([...at, name], `\`${name}\` needs the name of one type, and "${pattern}" is a pattern.`);
    }
    if (rule.token !== undefined && !rule.token.startsWith(`${written.name}:`)) {
      report(
        [...at, "token"],
        `A token starts with the package's name, "${written.name}:". One from another package belongs in \`previousTokens\`.`,
      );
    }
    const schemaVersions =
      rule.schemaVersions &&
      Object.entries(rule.schemaVersions).map(([stored, presented]) => ({
        stored: Number(stored),
        presented,
      }));
    // YAML reads a file's hash as a number if it has only digits.
    const releases = UPGRADE_KEYS.map((key) => [key, rule[key]?.toString()]);
    return { kind, pattern, ...rule, ...Object.fromEntries(releases), schemaVersions };
  }

  function versionOf(text: string): string {
    const full = /^v?\d+$/.test(text) ? `${text}.0.0` : /^v?\d+\.\d+$/.test(text) ? `${text}.0` : text;
    const version = parseSemver(full);
    if (!version)
      report(
        ["version"],
        `${JSON.stringify(text)} is not a version. Write MAJOR.MINOR.PATCH, such as 1.0.0.`,
      );
    return [version?.version, version?.build.join(".")].filter(Boolean).join("+");
  }

  checkStatic(written, report);
  if (written.name === "pulumi")
    report(["name"], 'Pulumi keeps the name "pulumi" for itself. Choose another.');
  for (const [name, { config, provider }] of sorted(written.aliases)) {
    if (provider !== undefined) requireProvider(["aliases", name, "provider"], provider);
    for (const [key] of sorted(config)) requireProvider(["aliases", name, "config", key], key);
  }
  return {
    name: written.name,
    version: versionOf(String(written.version)),
    providers: sorted(written.providers).map(([key, provider]) => entryOf(key, provider)),
    rules: RULE_KINDS.flatMap((kind) =>
      sorted<WrittenRule>(written[kind]).map(([pattern, rule]) => ruleOf(kind, pattern, rule)),
    ),
    aliases: sorted(written.aliases).map(([name]) => name),
    pluginDownloadURL: written.pluginDownloadURL,
    checks: written.checks,
    shareTypes: written.shareTypes,
  };
}
