import { memoize } from "../base/index.js";
import type { InstallOptions } from "../install/index.js";
import {
  createMuxer,
  type Locate,
  type Member,
  type Muxer,
  matcherOf,
  type Rule,
  TOP_LEVEL,
} from "../muxer/index.js";
import { KINDS, prefixOf } from "../schema/index.js";
import type { Definition } from "./definition.js";
import { createEarlierOpener } from "./earlier.js";
import { createOpener, type Opened } from "./members.js";
import { filesRoot } from "./paths.js";

/** The options of `assemble`. */
export interface AssembleOptions extends InstallOptions {
  /** The folder of `Pulumi.yaml`, or of a stand-alone plugin. */
  readonly baseDir: string;
  /** Adds the manifest's line and column to errors. Present only if the manifest was just read. */
  readonly locate?: Locate | undefined;
  /** Under OpenTofu or Terraform, the type in the address that the build is installed under. */
  readonly servedAs?: string | undefined;
  /**
   * Set if the definition has only some of its manifest's providers. Rules for the others' types are then
   * ignored.
   */
  readonly isPart?: boolean | undefined;
}

/**
 * Opens a definition's providers and joins them in a muxer, which the caller must close. No provider is
 * started if its schema is cached.
 */
export async function assemble(definition: Definition, options: AssembleOptions): Promise<Muxer> {
  const { baseDir, locate, servedAs, offline, env, warn, signal } = options;
  const { providers, retired = [], rules, filter, aliases } = definition;
  const context = {
    baseDir,
    root: filesRoot(definition, baseDir),
    install: { offline, env, warn, signal },
    locate,
    entries: [...providers, ...retired],
  };
  const opener = createOpener({
    ...context,
    call: (opened, name, request) => muxer.call(memberOf(opened), name, request),
  });
  const earlier = createEarlierOpener(context, (member, name, request) => muxer.call(member, name, request));
  const memberOf = memoize((opened: Opened): Member => {
    const { entry, release, schema, provider } = opened;
    const { key, config, policy } = entry;
    const layers = {
      config,
      policy,
      aliases: entry.aliases,
      serves: entry.serves,
      without: entry.without,
      main: entry.main,
      adoptedFrom: entry.adoptedFrom,
    };
    return {
      key,
      release,
      schema,
      provider,
      layers,
      isPatch: opened.beneath !== undefined,
      isModule: entry.pin.kind === "import" && !opened.beneath,
      module: moduleOf(opened),
      configKey: configKeyOf(opened),
    };
  });

  function configKeyOf(opened: Opened): string {
    const { entry, beneath } = opened;
    if (entry.configKey !== undefined) return entry.configKey;
    if (beneath) return configKeyOf(beneath);
    const prefix = localNameOf(opened);
    // A build replaces a provider, and the user's `provider` block has that provider's settings at its top
    // level.
    const takesItsPlace = prefix === servedAs || current.every((other) => localNameOf(other) === prefix);
    if (servedAs !== undefined && takesItsPlace) return TOP_LEVEL;
    const module = entry.module ?? (prefix === definition.name ? TOP_LEVEL : prefix);
    return module
      .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
      .replace(/\W/g, "_")
      .toLowerCase();
  }

  let muxer: Muxer;
  const current: Opened[] = [];
  try {
    // Wait for all providers, so that none is still starting when they are closed after a failure.
    for (const result of await Promise.allSettled(providers.map(opener.open))) {
      if (result.status === "rejected") throw result.reason;
      current.push(result.value);
    }
    muxer = createMuxer({
      members: current.map(memberOf),
      retired: retired.map((entry) => ({
        key: entry.key,
        release: entry.release,
        configKey: entry.configKey,
        layers: entry,
        member: async () => memberOf(await opener.open(entry)),
      })),
      rules: options.isPart ? rules.filter((rule) => concerns(rule, current, rules)) : rules,
      filter,
      aliases,
      openRelease: earlier.open,
      hcl: servedAs !== undefined,
      locate,
    });
  } catch (error) {
    await opener.close();
    throw error;
  }
  return { ...muxer, close: async () => void (await Promise.all([opener.close(), earlier.close()])) };
}

/** Whether a rule matches something that these providers offer, or a clone of it. */
function concerns(rule: Rule, providers: readonly Opened[], rules: readonly Rule[]): boolean {
  const { kind, pattern, provider, type = pattern } = rule;
  const clones = rules.filter(
    (other) => other !== rule && other.kind === kind && other.type && other.provider,
  );
  const names = [
    ...providers.flatMap(({ schema }) => [...schema[kind].keys()]),
    ...clones.map((one) => one.pattern),
  ];
  return provider !== undefined || names.some(matcherOf(type));
}

/**
 * A provider's token module. A patch has that of the provider that it wraps, so that patching a type does not
 * change its token.
 */
function moduleOf({ entry, beneath }: Opened): string | undefined {
  return entry.module ?? (beneath && moduleOf(beneath));
}

/**
 * A provider's local name, such as `aws`: the prefix that its types share, or else the last part of its
 * address.
 */
const localNameOf = memoize(({ schema, release }: Opened): string => {
  const kind = KINDS.find((candidate) => candidate !== "functions" && schema[candidate].size > 0);
  const [prefix, ...others] = new Set(Array.from(kind ? schema[kind].keys() : [], prefixOf));
  if (prefix && others.length === 0) return prefix;
  return release.address.slice(release.address.lastIndexOf("/") + 1);
});
