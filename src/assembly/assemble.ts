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
import { pinRoot } from "./paths.js";

/** Where and how a definition is served. */
export interface AssembleOptions extends InstallOptions {
  /** The folder of `Pulumi.yaml`, or of a stand-alone plugin. */
  readonly baseDir: string;
  /** Gives errors their position in the manifest, if it was just read. */
  readonly locate?: Locate | undefined;
  /** Under OpenTofu or Terraform, the type in the address that the build is installed under. */
  readonly servedAs?: string | undefined;
  /** The definition has only some of its manifest's providers, so a rule that matches nothing concerns the others. */
  readonly isPart?: boolean | undefined;
}

/**
 * Makes a muxer from a definition, for either server or the CLI. When schemas are cached it starts no provider.
 * The caller closes the result.
 */
export async function assemble(definition: Definition, options: AssembleOptions): Promise<Muxer> {
  const { baseDir, locate, servedAs, offline, env, warn, signal } = options;
  const { providers, retired = [], rules, filter, aliases } = definition;
  const around = {
    baseDir,
    root: pinRoot(definition, baseDir),
    install: { offline, env, warn, signal },
    locate,
    entries: [...providers, ...retired],
  };
  const opener = createOpener({
    ...around,
    call: (opened, name, request) => muxer.call(memberOf(opened), name, request),
  });
  const earlier = createEarlierOpener(around, (member, name, request) => muxer.call(member, name, request));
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
    // The user's existing `provider` block belongs to the provider whose place the build takes.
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
    // Every provider is waited for, so that none is still starting when a failure closes them.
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

/** A patch keeps the module of what it wraps, so that routing a type to it renames nothing. */
function moduleOf({ entry, beneath }: Opened): string | undefined {
  return entry.module ?? (beneath && moduleOf(beneath));
}

/** The first word of a provider's types. Where they have none in common, the type in its address. */
const localNameOf = memoize(({ schema, release }: Opened): string => {
  const kind = KINDS.find((candidate) => candidate !== "functions" && schema[candidate].size > 0);
  const [prefix, ...others] = new Set(Array.from(kind ? schema[kind].keys() : [], prefixOf));
  if (prefix && others.length === 0) return prefix;
  return release.address.slice(release.address.lastIndexOf("/") + 1);
});
