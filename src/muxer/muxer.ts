import { memoize, TfmuxError } from "../base/index.js";
import { bare, compareText, isUnknown, type ObjectValue, type Value, type ValueError } from "../cty/index.js";
import { decodeConfig, type Kind } from "../schema/index.js";
import type { Diagnostic, Request, SubProvider } from "../shim/index.js";
import { findAddedFunctions } from "./added-functions.js";
import { ALIAS_KEY, mergeConfigSchemas, TOP_LEVEL } from "./config-schema.js";
import { asConfig } from "./config-values.js";
import { type Connection, connect } from "./connection.js";
import { createReleaseFinder, type OpenRelease, presumedWriter } from "./earlier.js";
import { aliasFault, checkLayers, configOf, isPicked } from "./layers.js";
import { type Locate, type Problem, refuse } from "./problems.js";
import { respelled } from "./respell.js";
import { type Entry, route } from "./routing.js";
import { spellingsOf } from "./spellings.js";
import {
  type Filter,
  type Member,
  type Muxer,
  mayServe,
  type Retired,
  type Route,
  type Rule,
  type Target,
} from "./types.js";
import { validateBlocks } from "./validate.js";

/** The options of `createMuxer`. */
export interface MuxerOptions {
  readonly members: readonly Member[];
  readonly rules?: readonly Rule[] | undefined;
  readonly filter?: Filter | undefined;
  /** The names of the provider aliases. By default, those that the members' layers mention. */
  readonly aliases?: readonly string[] | undefined;
  readonly retired?: readonly Retired[] | undefined;
  readonly openRelease?: OpenRelease | undefined;
  /** Whether the program's layer comes from HCL, where a block that is not written arrives as an empty one. */
  readonly hcl?: boolean | undefined;
  /** Gives errors their position in the manifest. */
  readonly locate?: Locate | undefined;
}

/**
 * Joins providers into one, without starting any. Throws one error that lists every problem with the rules
 * and settings.
 */
export function createMuxer(options: MuxerOptions): Muxer {
  const { rules = [], filter, hcl = false, locate } = options;
  const sorted = options.members.toSorted((a, b) => compareText(a.key, b.key));
  const members = new Map(sorted.map((member) => [member.key, member]));
  const aliases = options.aliases ?? aliasNames(sorted);

  const problems: Problem[] = [];
  if (members.size < sorted.length)
    problems.push({ at: ["providers"], message: "Two providers have the same key." });
  const tables = route(sorted, rules, filter, problems);
  const configBlock = mergeConfigSchemas(sorted, { aliases, hcl }, problems);
  for (const member of sorted) checkLayers(member, sorted, problems);
  refuse(problems, locate);

  const providers = new Set<SubProvider>(sorted.map(({ provider }) => provider));
  const retired = (options.retired ?? []).map((entry) => ({
    ...entry,
    async member(): Promise<Member> {
      const member = await entry.member();
      providers.add(member.provider);
      return member;
    },
  }));
  const usable = [...new Set([...aliases, ...aliasNames(retired)])];

  let connectionOf = (member: Member): Connection => ({
    call: (name, request) => member.provider.call(name, request),
    isReady: async () => false,
  });
  const call: Muxer["call"] = (owner, name, request) => connectionOf(owner).call(name, request);

  function bind(kind: Kind, name: string, owner: Member, { upstream, rule, options }: Entry): Target {
    return respelled({
      upstream,
      rule,
      options,
      kind,
      name,
      owner,
      call: (callName, request) =>
        call(owner, callName, { ...request, type: upstream } as Request<typeof callName>),
    });
  }

  // The union map decides who owns a name. This cache only makes each lookup return the same object.
  const bound = new WeakMap<Entry, Target>();
  function target(kind: Kind, name: string): Target | undefined {
    const entry = tables[kind].get(name);
    const owner = entry && members.get(tables[kind].ownerOf(name) ?? "");
    if (!entry || !owner) return undefined;
    const found = bound.get(entry) ?? bind(kind, name, owner, entry);
    bound.set(entry, found);
    return found;
  }

  const releases = memoize((own: Target): readonly Target[] => {
    const { kind, name, owner, upstream } = own;
    if (kind === "functions" || (tables[kind].get(name)?.isFixed ?? !tables[kind].has(name))) return [own];
    // `schemaVersions` describes the owner's schema, so the other releases do not get it.
    const { schemaVersions: _, ...options } = own.options;
    const others = sorted.filter(
      (other) =>
        other !== owner &&
        other.schema[kind].has(upstream) &&
        (mayServe(other) || other.release.address === owner.release.address),
    );
    return [own, ...others.map((other) => bind(kind, name, other, { upstream, rule: "an alias", options }))];
  });

  const findRelease = createReleaseFinder(sorted, retired, options.openRelease);
  const onRelease = memoize((own: Target) =>
    memoize((owner: Member): Target => {
      const { schemaVersions: _, ...options } = own.options;
      return owner === own.owner
        ? own
        : bind(own.kind, own.name, owner, { upstream: own.upstream, rule: "stored state", options });
    }),
  );
  const direct: Muxer["direct"] = (owner, kind, upstream) =>
    owner.schema[kind].has(upstream)
      ? bind(kind, upstream, owner, { upstream, rule: "stored state", options: {} })
      : undefined;

  let alias: Value | undefined;
  function serving(own: Target): Target | undefined {
    const all = releases(own);
    if (alias === undefined) return undefined;
    if (isUnknown(alias) && all.slice(1).some(({ owner }) => mayServe(owner))) {
      const message = `The provider alias picks the release that serves ${own.name}, so it has to be known when planning. Give \`${ALIAS_KEY}\` a value that depends on no resource.`;
      throw new TfmuxError("config", message);
    }
    return all.find(({ owner }) => isPicked(owner, alias)) ?? own;
  }

  const misnamed = rules.flatMap(({ kind, pattern, renamed }) => {
    const served = renamed && target(kind, pattern);
    const faults = (served && spellingsOf(served)?.faults) ?? [];
    return faults.map((message) => ({ at: [kind, pattern, "renamed"], message }));
  });
  refuse(misnamed, locate);

  function checkConfig(program: ObjectValue): Diagnostic[] {
    const fault = aliasFault(program, usable);
    if (fault) return [{ severity: "error", summary: fault, path: [ALIAS_KEY] }];
    const isRetired = (key: string): boolean =>
      !configBlock.blocks.has(key) &&
      !configBlock.attributes.has(key) &&
      retired.some(({ configKey }) => configKey === key || configKey === TOP_LEVEL);
    const current = new Map([...program].filter(([key]) => !isRetired(key)));
    const own = decodeConfig(configBlock, asConfig(configBlock, current)).problems;
    if (own.length > 0) return own.map(({ path, reason }) => ({ severity: "error", summary: reason, path }));
    return sorted.flatMap((member) =>
      configOf(member, { members: sorted, program, hcl, partial: true }).problems.map((problem) =>
        diagnose(member, problem),
      ),
    );
  }

  /** Runs an action on every provider, and waits for all of them even if one fails. */
  async function each(action: (provider: SubProvider) => Promise<void>): Promise<void> {
    const results = await Promise.allSettled([...providers].map(action));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  return {
    members,
    retired,
    configBlock,
    call,
    target,
    releases,
    serving,
    checkConfig,
    async validateConfig(program) {
      const own = checkConfig(program);
      return own.length > 0 ? own : validateBlocks(tables.resources, { members: sorted, program, hcl });
    },
    targets: (kind) => [...tables[kind].keys()].sort().flatMap((name) => target(kind, name) ?? []),
    direct,
    async earlier(own, release, upstream) {
      const owner = await findRelease(release, own.owner);
      providers.add(owner.provider);
      const other = direct(owner, own.kind, upstream);
      return other && upstream === own.upstream ? onRelease(own)(owner) : other;
    },
    presumedWriter: memoize((own: Route) => presumedWriter(own, sorted)),
    clone(kind, name, newName, typeOptions) {
      const rule = `clone of ${name}`;
      tables[kind].clone(name, newName, {
        change: (entry) => ({ ...entry, rule, options: typeOptions }),
      });
      return target(kind, newName) as Target;
    },
    configure(program, terraformVersion, names) {
      alias = bare(program.get(ALIAS_KEY) ?? null);
      connectionOf = memoize((member: Member) =>
        connect(member, { members: sorted, program, hcl, aliases: usable, terraformVersion, names }),
      );
    },
    addedFunctions: () =>
      findAddedFunctions(sorted, tables, alias, (member) => connectionOf(member).isReady()),
    stop: () => each((provider) => provider.stop()),
    close: () => each((provider) => provider.close()),
  };
}

function aliasNames(members: readonly Pick<Member, "layers">[]): string[] {
  return [
    ...new Set(
      members.flatMap(({ layers }) => [
        ...(layers?.aliases ?? []).map(({ name }) => name),
        ...(layers?.serves ?? []),
      ]),
    ),
  ];
}

function diagnose({ key, configKey }: Member, { path, reason }: ValueError): Diagnostic {
  return {
    severity: "error",
    summary: `for the provider "${key}", ${reason}`,
    path: configKey === TOP_LEVEL ? path : [configKey, ...path],
  };
}
