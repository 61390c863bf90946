/** Decides which release serves each token of a static package, by the manifest's rules. */
import satisfies from "semver/functions/satisfies.js";
import type { StaticPackage } from "../assembly/index.js";
import { didYouMean, TfmuxError } from "../base/index.js";
import {
  isExact,
  type Member,
  matcherOf,
  OPTION_KEYS,
  type Problem,
  type Release,
  type Route,
  type Rule,
  type TypeOptions,
} from "../muxer/index.js";
import type { SubProvider } from "../shim/index.js";
import { newestFirst } from "./plugin/install.js";
import type { StaticKind, StaticSchema } from "./plugin/schema.js";

export interface StaticMember extends Member {
  readonly schema: StaticSchema;
}

/**
 * A route whose `name` is the token that the program uses, and whose `upstream` is the owner's Terraform
 * name, if it has one.
 */
export interface StaticRoute extends Route {
  readonly kind: StaticKind;
  readonly owner: StaticMember;
  /** The owner's token for the type. It differs from `name` only if the owner lacks the program's token. */
  readonly token: string;
  /**
   * Set if a rule pins a Terraform name that means this type in the SDK's release, but another type in the
   * pinned one.
   */
  readonly ambiguity?: { readonly release: string; readonly message: string } | undefined;
}

export interface Routes {
  readonly members: readonly StaticMember[];
  /**
   * What is wrong with the rules. These do not stop a run, since a stack on an older SDK may lack types that
   * the rules name.
   */
  problems(): Problem[];
  /** The route of a token, or undefined if no release in the manifest can serve it. */
  of(kind: StaticKind, token: string): StaticRoute | undefined;
  all(): StaticRoute[];
}

type Entry = StaticPackage["providers"][number] & { readonly version: string };

/** The `rule` of a route that no rule assigns. */
export const NO_RULE = "default";

const KINDS = ["resources", "dataSources"] as const;

export const releaseOf = (name: string, version: string): Release => ({
  address: name,
  version,
  fingerprint: version,
});

/** The token of the provider itself, which a rule can name to allow the provider's replacement. */
export const providerToken = (name: string): string => `pulumi:providers:${name}`;

/**
 * A provider that offers only its schema, for code that expects a muxer's member. A static plugin takes no
 * Terraform calls.
 */
export function schemaOnly(schema: StaticSchema): SubProvider {
  return {
    schema: async () => schema,
    call: () => Promise.reject(new TfmuxError("usage", "A static plugin takes no Terraform calls.")),
    stop: async () => {},
    close: async () => {},
  };
}

/**
 * The manifest's providers that apply to an SDK. The first serves every type that no rule assigns: it is the
 * entry without a version, which follows the SDK, or else the newest one.
 */
export function entriesFor({ providers }: StaticPackage, sdk: string): [Entry, ...Entry[]] {
  const own = providers.filter((one) => !one.sdk || satisfies(sdk, one.sdk, { includePrerelease: true }));
  const [newest] = newestFirst(own.flatMap(({ version }) => version ?? []));
  const main = own.find(({ version }) => !version) ??
    own.find(({ version }) => version === newest) ?? { key: "sdk" };
  const resolved = (entry: (typeof own)[number]): Entry => ({ ...entry, version: entry.version ?? sdk });
  return [resolved(main), ...own.filter((one) => one !== main).map(resolved)];
}

/**
 * The releases that may be sent a Create or an Update for a program with this SDK, starting with the SDK's
 * own.
 */
export function servingReleases(pkg: StaticPackage, sdk: string): string[] {
  const named = new Set(pkg.manifest.rules.map(({ provider }) => provider));
  const serving = entriesFor(pkg, sdk).filter(({ key }, index) => index === 0 || named.has(key));
  return [...new Set([sdk, ...serving.map(({ version }) => version)])];
}

const isToken = ({ pattern }: Rule): boolean => pattern.includes(":");

/**
 * Ranks rules. An exact rule beats a pattern, then a token beats a Terraform name, and then the pattern with
 * more literal characters wins.
 */
function specificity(rule: Rule): number {
  const tier = (isExact(rule) ? 2 : 0) + (isToken(rule) ? 1 : 0);
  return tier * 1e6 + (isExact(rule) ? 0 : rule.pattern.replaceAll("*", "").length);
}

/** Takes each option from the first of these rules that sets it. */
function optionsOf(rules: readonly Rule[]): TypeOptions {
  const set = OPTION_KEYS.map((key) => [key, rules.find((rule) => rule[key] !== undefined)?.[key]] as const);
  return Object.fromEntries(set.filter(([, value]) => value !== undefined));
}

/** What the manifest allows an upgrade to do to the provider itself. */
export function providerOptions({ name, manifest }: StaticPackage): TypeOptions {
  const own = manifest.rules.filter(
    ({ kind, pattern }) => kind === "resources" && matcherOf(pattern)(providerToken(name)),
  );
  return optionsOf(own.sort((a, b) => specificity(b) - specificity(a)));
}

/**
 * `sdk` is the release that serves the types without a pin. `program` is the release whose tokens the program
 * uses. The two differ only while an upgrade is rehearsed.
 */
export async function createRoutes(
  pkg: StaticPackage,
  sdk: string,
  schemaOf: (version: string) => Promise<StaticSchema>,
  program = sdk,
): Promise<Routes> {
  const members = await Promise.all(
    entriesFor(pkg, sdk).map(async ({ key, version }): Promise<StaticMember> => {
      const schema = await schemaOf(version);
      return {
        key,
        schema,
        release: releaseOf(pkg.name, version),
        provider: schemaOnly(schema),
        configKey: key,
      };
    }),
  );
  const own = await schemaOf(program);
  const schemas = [own, ...members.map(({ schema }) => schema)];
  const rules = pkg.manifest.rules
    .map((rule) => ({
      rule,
      matches: matcherOf(rule.pattern),
      member: members.find(({ key }) => key === rule.provider),
    }))
    .filter(({ rule, member }) => member || !rule.provider)
    .sort((a, b) => specificity(b.rule) - specificity(a.rule));
  const [used, ties] = [new Set<Rule>(), new Map<string, Problem>()];

  function decide(kind: StaticKind, token: string): StaticRoute | undefined {
    const name = schemas.map((schema) => schema.nameOf(token)).find(Boolean) ?? "";
    const tokenIn = ({ schema }: StaticMember): string | undefined =>
      schema.nameOf(token) ? token : schema.tokenOf(kind, name);
    /**
     * Whether a rule matches the token. A Terraform name is shorthand for the token that it has in the
     * member's release.
     */
    function applies({ rule, matches }: (typeof rules)[number], member: StaticMember): boolean {
      const served = rule.kind === kind && tokenIn(member);
      if (!served) return false;
      return isToken(rule) ? matches(token) || matches(served) : matches(member.schema.nameOf(served) ?? "");
    }
    const assignment = rules.find((one) => one.member && applies(one, one.member));
    const owner = assignment?.member ?? members.find(tokenIn);
    const served = owner && tokenIn(owner);
    if (!owner || !served) return undefined;

    const matching = rules.filter((one) => applies(one, one.member ?? owner)).map(({ rule }) => rule);
    for (const rule of matching) used.add(rule);
    for (const key of ["provider", ...OPTION_KEYS] as const) {
      const [first, ...others] = matching.filter((rule) => rule[key] !== undefined);
      const rival =
        first && others.find((rule) => specificity(rule) === specificity(first) && rule[key] !== first[key]);
      if (!first || !rival) continue;
      const pair = `"${first.pattern}" and "${rival.pattern}"`;
      const message = `The rules ${pair} are equally specific and disagree on \`${key}\` for "${token}". Make one more specific.`;
      ties.set(pair, { at: [kind, rival.pattern], message });
    }

    const isSettled = assignment && isExact(assignment.rule) && isToken(assignment.rule);
    const pin = rules.find(
      ({ rule, member }) =>
        rule.kind === kind && rule.pattern === name && member !== owner && member && tokenIn(member),
    );
    const meant = pin?.member?.schema.tokenOf(kind, name);
    const ambiguity = pin?.member &&
      !isSettled && {
        release: pin.member.release.version,
        message:
          `The manifest pins ${name}, which is ${token} in ${pkg.name} ${program}, but ${meant ?? "no type"} in ${pin.member.release.version}. ` +
          `Under \`${kind}\`, write the token that is meant in place of that name, as in \`"${token}": { provider: ${pin.member.key} }\`.`,
      };
    return {
      kind,
      name: token,
      token: served,
      owner,
      upstream: owner.schema.nameOf(served) ?? served,
      rule: assignment?.rule.pattern ?? NO_RULE,
      options: optionsOf(matching),
      ambiguity: ambiguity || undefined,
    };
  }

  const decided = {
    resources: new Map<string, StaticRoute | undefined>(),
    dataSources: new Map<string, StaticRoute | undefined>(),
  };
  function of(kind: StaticKind, token: string): StaticRoute | undefined {
    if (!decided[kind].has(token)) decided[kind].set(token, decide(kind, token));
    return decided[kind].get(token);
  }
  const tokensOf = (kind: StaticKind): string[] =>
    [...new Set(schemas.flatMap((schema) => schema.tokens(kind)))].sort();
  const all = (): StaticRoute[] =>
    KINDS.flatMap((kind) => tokensOf(kind).flatMap((token) => of(kind, token) ?? []));

  function matchesNothing({ rule, member }: (typeof rules)[number]): Problem {
    const kind = rule.kind as StaticKind;
    const offered = (member ? [member.schema] : schemas).flatMap((schema) =>
      isToken(rule) ? schema.tokens(kind) : [...schema[kind].keys()],
    );
    const where = member ? ` of ${pkg.name} ${member.release.version}` : "";
    return {
      at: [kind, rule.pattern],
      message: `The rule "${rule.pattern}" matches no type${where}.${didYouMean(rule.pattern, offered) || " Write a token that `tfmux routes` lists, or remove the rule."}`,
    };
  }

  return {
    members,
    of,
    all,
    problems() {
      all();
      const unused = rules.filter(({ rule }) => !used.has(rule) && rule.pattern !== providerToken(pkg.name));
      return [...unused.map(matchesNothing), ...ties.values()];
    },
  };
}
