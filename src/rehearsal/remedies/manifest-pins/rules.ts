import type { Entry, Section } from "../../../manifest/index.js";
import {
  isExact,
  type Member,
  matcherOf,
  type Problem,
  RULE_KINDS,
  type Rule,
  type RuleKind,
  route,
} from "../../../muxer/index.js";
import { sharedPrefix } from "../../../naming/index.js";

/** An editable copy of a manifest's routing rules, by kind and then by pattern. */
export type Rules = Record<RuleKind, Map<string, Entry>>;

/** Copies the rules out of a manifest's data. */
export function rulesOf(data: { readonly [K in RuleKind]?: Section | null | undefined }): Rules {
  const sections = RULE_KINDS.map((kind) => [kind, new Map(Object.entries(data[kind] ?? {}))]);
  return Object.fromEntries(sections) as Rules;
}

/** How the muxer routes the names of one kind under some rules. */
interface Routing {
  /** For each served name, its provider and options, serialised so that two routings can be compared. */
  readonly served: ReadonlyMap<string, string>;
  /** The served names that several providers offer and no rule assigns. */
  readonly conflicts: ReadonlySet<string>;
  /** The patterns of the rules that the muxer refuses. */
  readonly faulty: readonly string[];
}

/** Runs the muxer's own routing, so that this file needs no second implementation of how rules combine. */
function routing(members: readonly Member[], rules: Rules, kind: RuleKind): Routing {
  const all = RULE_KINDS.flatMap((each) =>
    [...rules[each]].map(
      ([pattern, entry]): Rule => ({ ...entry, schemaVersions: undefined, kind: each, pattern }),
    ),
  );
  const problems: Problem[] = [];
  const table = route(members, all, undefined, problems)[kind];
  const conflicts = new Set(table.conflicts().keys());
  const describe = (name: string): string =>
    conflicts.has(name) ? "" : JSON.stringify([table.ownerOf(name), table.get(name)?.options]);
  return {
    served: new Map([...table.keys()].map((name) => [name, describe(name)])),
    conflicts,
    faulty: problems.filter(({ at }) => at[0] === kind).map(({ at }) => String(at[1])),
  };
}

/**
 * Sets a rule, or removes it if `entry` is undefined, and returns true. Leaves the rules alone and returns
 * false if that would change how any name is served, other than by resolving a conflict.
 */
function tryRule(
  members: readonly Member[],
  rules: Rules,
  [kind, pattern]: readonly [RuleKind, string],
  entry: Entry | undefined,
): boolean {
  const changed = new Map(rules[kind]);
  if (entry) changed.set(pattern, entry);
  else changed.delete(pattern);
  const before = routing(members, rules, kind);
  const after = routing(members, { ...rules, [kind]: changed }, kind);
  const isHarmless =
    after.faulty.length <= before.faulty.length &&
    after.served.size === before.served.size &&
    [...before.served].every(([name, how]) =>
      before.conflicts.has(name) ? after.served.has(name) : after.served.get(name) === how,
    );
  if (isHarmless) rules[kind] = changed;
  return isHarmless;
}

/**
 * Removes the rules that match nothing that the providers offer, since a manifest with such a rule is
 * refused.
 */
export function dropIdleRules(members: readonly Member[], rules: Rules): void {
  for (const kind of RULE_KINDS) {
    const offered = members.flatMap(({ key, schema }) =>
      [...schema[kind].keys()].map((name) => ({ key, name })),
    );
    for (const pattern of routing(members, rules, kind).faulty) {
      const { provider, type = pattern } = rules[kind].get(pattern) ?? {};
      const matches = matcherOf(String(type));
      if (!offered.some(({ key, name }) => matches(name) && (provider ?? key) === key))
        rules[kind].delete(pattern);
    }
  }
}

/**
 * Routes to `owner` every name that both it and another release offer, with as few rules as possible. A rule
 * that names a provider also includes the types that it matches, so a wide pattern could undo an exclusion.
 * Narrower patterns are used in that case.
 */
export function assignShared(members: readonly Member[], rules: Rules, owner: Member): void {
  for (const kind of RULE_KINDS) {
    const unassigned = (): string[] =>
      [...routing(members, rules, kind).conflicts].filter((name) => owner.schema[kind].has(name));
    const assigned = (pattern: string): Entry => {
      const { exclude: _, ...rest } = rules[kind].get(pattern) ?? {};
      return { provider: owner.key, ...rest };
    };
    let names = unassigned();
    const prefix = kind === "functions" ? undefined : sharedPrefix(names);
    const own = [...rules[kind].keys()].filter((pattern) => !isExact({ pattern }));
    for (const pattern of ["*", ...(prefix ? [`${prefix}_*`] : []), ...own]) {
      const { provider, exclude } = rules[kind].get(pattern) ?? {};
      if (provider !== undefined || exclude === true || !names.some(matcherOf(pattern))) continue;
      if (tryRule(members, rules, [kind, pattern], assigned(pattern))) names = unassigned();
    }
    for (const name of names) rules[kind].set(name, assigned(name));
  }
}

/** Removes a rule, or else only its `provider` key, provided that every name is still served as before. */
export function simplifyRule(
  members: readonly Member[],
  rules: Rules,
  kind: RuleKind,
  pattern: string,
): void {
  const { provider, ...rest } = rules[kind].get(pattern) ?? {};
  if (provider === undefined) return;
  const isBare = Object.keys(rest).length === 0;
  const asking = isExact({ pattern }) ? [] : [{ ...rest, exclude: false }];
  for (const entry of [...(isBare ? [undefined] : []), rest, ...asking])
    if (tryRule(members, rules, [kind, pattern], entry)) return;
}
