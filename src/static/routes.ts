/** Which release serves each type, by the manifest's rules and the union map. */
import type { StaticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import {
  isExact,
  type Member,
  matcherOf,
  type Problem,
  type Release,
  type Route,
  type Rule,
  route,
} from "../muxer/index.js";
import type { SubProvider } from "../shim/index.js";
import { newestFirst } from "./process.js";
import type { StaticKind, StaticSchema } from "./schema.js";

export interface StaticMember extends Member {
  readonly schema: StaticSchema;
}

export interface StaticRoute extends Route {
  readonly kind: StaticKind;
  readonly owner: StaticMember;
}

export interface Routes {
  readonly members: readonly StaticMember[];
  /** What is wrong with the rules. A stack's older SDK lacks types that they name, so a run goes on regardless. */
  readonly problems: readonly Problem[];
  /** Nothing for a token that no release knows. */
  of(kind: StaticKind, token: string): StaticRoute | undefined;
  all(): StaticRoute[];
}

const KINDS = ["resources", "dataSources"] as const;

export const releaseOf = (name: string, version: string): Release => ({
  address: name,
  version,
  fingerprint: version,
});

/** A plugin is called as bytes, so all that this offers is its schema. */
export function schemaOnly(schema: StaticSchema): SubProvider {
  return {
    schema: async () => schema,
    call: () => Promise.reject(new TfmuxError("usage", "A static plugin takes no Terraform calls.")),
    stop: async () => {},
    close: async () => {},
  };
}

/** Rules that name tokens, as rules that name types. Those that spell more out come later, and so win. */
function byName(rules: readonly Rule[], members: readonly StaticMember[]): Rule[] {
  const named = new Map<string, Rule>();
  const literal = ({ pattern }: Rule): number =>
    isExact({ pattern }) ? Number.MAX_SAFE_INTEGER : pattern.length;
  const isToken = ({ pattern }: Rule): boolean => pattern.includes(":");
  for (const rule of [
    ...rules.filter(isToken).sort((a, b) => literal(a) - literal(b)),
    ...rules.filter((one) => !isToken(one)),
  ]) {
    const kind = rule.kind as StaticKind;
    const offered = members.filter(({ key }) => isExact(rule) || (rule.provider ?? key) === key);
    const matches = matcherOf(rule.pattern);
    const names = offered.flatMap(({ schema }) =>
      isToken(rule)
        ? [...schema[kind].keys()].filter((name) => matches(schema.tokenOf(kind, name) ?? ""))
        : [],
    );
    for (const pattern of names.length > 0 ? names : [rule.pattern])
      named.set(`${kind} ${pattern}`, { ...named.get(`${kind} ${pattern}`), ...rule, pattern });
  }
  return [...named.values()];
}

/** `sdk` is the release that the program's SDK asks for, and so the one whose tokens it uses. */
export async function createRoutes(
  { name, providers, manifest }: StaticPackage,
  sdk: string,
  schemaOf: (version: string) => Promise<StaticSchema>,
): Promise<Routes> {
  const members = await Promise.all(
    providers.map(async ({ key, version = sdk }): Promise<StaticMember> => {
      const schema = await schemaOf(version);
      return { key, schema, release: releaseOf(name, version), provider: schemaOnly(schema), configKey: key };
    }),
  );
  // What no rule assigns goes to the SDK's release, or else to the newest.
  const [newest] = newestFirst(providers.flatMap(({ version }) => version ?? []));
  const provider = (
    providers.find(({ version }) => !version) ?? providers.find(({ version }) => version === newest)
  )?.key;
  const rules = byName(manifest.rules, members);
  for (const kind of KINDS) {
    const wide = rules.find((rule) => rule.kind === kind && rule.pattern === "*");
    if (members.some(({ key, schema }) => key === provider && schema[kind].size > 0) && !wide?.provider)
      rules.splice(wide ? rules.indexOf(wide) : 0, wide ? 1 : 0, { ...wide, kind, pattern: "*", provider });
  }
  const problems: Problem[] = [];
  const tables = route(members, rules, undefined, problems);
  const schemas = [await schemaOf(sdk), ...members.map(({ schema }) => schema)];

  function named(kind: StaticKind, type: string | undefined): StaticRoute | undefined {
    const entry = type === undefined ? undefined : tables[kind].get(type);
    const owner = entry && members.find(({ key }) => key === tables[kind].ownerOf(entry.upstream));
    return entry && owner && { ...entry, kind, name: entry.upstream, owner };
  }
  return {
    members,
    problems,
    of: (kind, token) => named(kind, schemas.map((schema) => schema.nameOf(token)).find(Boolean)),
    all: () =>
      KINDS.flatMap((kind) => [...tables[kind].keys()].sort().flatMap((type) => named(kind, type) ?? [])),
  };
}
