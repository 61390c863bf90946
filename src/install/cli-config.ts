import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { messageOf, readText, TfmuxError } from "../base/index.js";
import { DEFAULT_HOST, formatAddress, normaliseHost, parseSourceAddress } from "./address.js";
import {
  childOf,
  childrenOf,
  countOf,
  type HclEntry,
  invalid,
  parseHcl,
  stringOf,
  stringsOf,
} from "./hcl.js";
import { configPaths } from "./platform.js";

/** One block of `provider_installation`. Patterns are full addresses in which any part may be `*`. */
export type InstallMethod = {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  readonly retries?: number | undefined;
} & (
  | { readonly kind: "direct" | "oci_mirror" }
  | { readonly kind: "filesystem_mirror"; readonly path: string }
  | { readonly kind: "network_mirror"; readonly url: string; readonly trustAllHashes: boolean }
);

/** The settings of OpenTofu's or Terraform's CLI configuration that bear on installing providers. */
export interface CliConfig {
  /** Undefined if there is no `provider_installation` block. */
  methods?: readonly InstallMethod[];
  /** Folders, by provider address. */
  readonly devOverrides: Map<string, string>;
  /** By host. */
  readonly tokens: Map<string, string>;
  /** The services of `host` blocks, which stand in for discovery. */
  readonly services: Map<string, ReadonlyMap<string, unknown>>;
  helper?: { readonly name: string; readonly args: readonly string[] };
  pluginCacheDir?: string;
  retries?: number | undefined;
  timeoutSeconds?: number | undefined;
}

/** Whether the CLI configuration is named by a relative path that leads nowhere, as it does after an engine's `-chdir`. */
export function isConfigOutOfReach(env: NodeJS.ProcessEnv): boolean {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  return Boolean(named && !isAbsolute(named) && !existsSync(named));
}

/** Finds and reads the user's configuration as OpenTofu does. */
export function loadCliConfig(env: NodeJS.ProcessEnv): CliConfig {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  // Carrying on without it would bypass the mirror that it was meant to enforce.
  if (named && !existsSync(named)) {
    throw new TfmuxError(
      "config",
      `The CLI configuration ${named} does not exist. Correct or unset TF_CLI_CONFIG_FILE. With -chdir, give it an absolute path, or run \`tfmux install\` first.`,
    );
  }
  return parseCliConfig(
    (named ? [named] : defaultFiles(env)).map((file) => ({ file, text: readText(file) })),
    startedByOpenTofu(),
  );
}

/**
 * Whether the parent process is OpenTofu. An engine does not tell its providers its name, and only Linux shows a
 * parent's name without starting a program.
 */
function startedByOpenTofu(): boolean {
  const name = `/proc/${process.ppid}/comm`;
  return existsSync(name) && readFileSync(name, "utf8").trim() === "tofu";
}

/**
 * The hosts that a pattern means when it names none: each engine's own registry. Unless the reader is known to be
 * OpenTofu, Terraform's counts too, since a pattern that failed to match would bypass a mirror.
 */
function impliedHosts(file: string, underOpenTofu: boolean): string[] {
  return underOpenTofu || /^\.?tofu\.?rc$/.test(basename(file))
    ? [DEFAULT_HOST]
    : [DEFAULT_HOST, "registry.terraform.io"];
}

function defaultFiles(env: NodeJS.ProcessEnv): string[] {
  const { files, dirs } = configPaths(env);
  const dir = dirs.find(existsSync);
  const extra = dir
    ? readdirSync(dir)
        .filter((name) => /\.tfrc(\.json)?$/.test(name))
        .sort()
        .map((name) => join(dir, name))
    : [];
  return [...files.filter(existsSync).slice(0, 1), ...extra];
}

/** Merges files in order. Settings that have nothing to do with installing are ignored. */
export function parseCliConfig(
  files: readonly { file: string; text: string }[],
  underOpenTofu = false,
): CliConfig {
  const config: CliConfig = { devOverrides: new Map(), tokens: new Map(), services: new Map() };
  const entries = files.flatMap(({ file, text }) =>
    parseHcl(text, file).entries.map((entry) => ({ file, entry })),
  );
  for (const { file, entry } of entries) {
    switch (entry.key) {
      case "provider_installation":
        if (config.methods) throw invalid(entry, "may appear only once in the CLI configuration");
        config.methods = childrenOf(entry).flatMap((block) =>
          readMethod(block, config.devOverrides, impliedHosts(file, underOpenTofu)),
        );
        break;
      case "credentials":
        for (const block of childrenOf(entry)) {
          const token = childOf(block, "token");
          if (token) config.tokens.set(hostOf(block), stringOf(token).trim());
        }
        break;
      case "credentials_helper":
        for (const block of childrenOf(entry))
          config.helper = { name: block.key, args: stringsOf(childOf(block, "args")) };
        break;
      case "host":
        for (const block of childrenOf(entry)) {
          const services = childOf(block, "services");
          config.services.set(
            hostOf(block),
            new Map(services && childrenOf(services).map(({ key, value }) => [key, value])),
          );
        }
        break;
      case "plugin_cache_dir":
        config.pluginCacheDir ??= stringOf(entry);
        break;
      case "registry_protocols":
        config.retries = countOf(childOf(entry, "retry_count"));
        config.timeoutSeconds = countOf(childOf(entry, "request_timeout_seconds"));
        break;
    }
  }
  return config;
}

/** Whether a method's `include` and `exclude` let it supply a provider. */
export function covers({ include, exclude }: InstallMethod, address: string): boolean {
  const parts = address.split("/");
  const matches = (pattern: string): boolean =>
    pattern.split("/").every((part, i) => part === "*" || part === parts[i]);
  return !exclude.some(matches) && (include.length === 0 || include.some(matches));
}

function readMethod(
  block: HclEntry,
  devOverrides: Map<string, string>,
  hosts: readonly string[],
): InstallMethod[] {
  if (block.key === "dev_overrides") {
    for (const entry of childrenOf(block)) devOverrides.set(addressOf(entry), resolve(stringOf(entry)));
    return [];
  }
  const required = (key: string): string => {
    const entry = childOf(block, key);
    if (!entry) throw invalid(block, `needs a ${key}`);
    return stringOf(entry);
  };
  const common = {
    include: patternsOf(childOf(block, "include"), hosts),
    exclude: patternsOf(childOf(block, "exclude"), hosts),
    retries: countOf(childOf(block, "download_retry_count")),
  };
  switch (block.key) {
    case "direct":
    case "oci_mirror":
      return [{ kind: block.key, ...common }];
    case "filesystem_mirror":
      return [{ kind: block.key, path: resolve(required("path")), ...common }];
    case "network_mirror": {
      const url = required("url");
      if (URL.parse(url)?.protocol !== "https:") throw invalid(block, "needs an https: url");
      return [
        {
          kind: block.key,
          url,
          trustAllHashes: childOf(block, "trust_all_hashes")?.value === true,
          ...common,
        },
      ];
    }
    default:
      throw invalid(
        block,
        "is not an installation method; use direct, filesystem_mirror, network_mirror or dev_overrides",
      );
  }
}

function patternsOf(entry: HclEntry | undefined, hosts: readonly string[]): string[] {
  if (!entry) return [];
  return stringsOf(entry).flatMap((pattern) => {
    const [type, namespace, host, ...extra] = pattern.toLowerCase().split("/").reverse();
    const parts = [host === undefined || host === "*" ? "*" : normaliseHost(host), namespace, type];
    if (extra.length > 0 || !parts.every((part) => part && /^(\*|[^*\s]+)$/.test(part))) {
      throw invalid(
        entry,
        `has the pattern ${JSON.stringify(pattern)}; write [HOST/]NAMESPACE/TYPE, with * for a whole part`,
      );
    }
    return host === undefined ? hosts.map((implied) => `${implied}/${namespace}/${type}`) : parts.join("/");
  });
}

function hostOf(block: HclEntry): string {
  const host = normaliseHost(block.key);
  if (!host) throw invalid(block, "is not a host name");
  return host;
}

/** The provider address that is an entry's key. */
export function addressOf(entry: HclEntry): string {
  try {
    return formatAddress(parseSourceAddress(entry.key));
  } catch (error) {
    throw new TfmuxError("config", `${entry.at}: ${messageOf(error)}`);
  }
}
