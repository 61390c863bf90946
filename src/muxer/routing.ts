import { didYouMean } from "../base/index.js";
import type { Kind } from "../schema/index.js";
import { prefixOf } from "../schema/index.js";
import { type Problem, quoteAll } from "./problems.js";
import { createRuleBook, isExact, matcherOf, type RuleBook } from "./rules.js";
import { type Filter, type Member, type Route, RULE_KINDS, type Rule, type RuleKind } from "./types.js";
import { createUnionMap, type UnionMap } from "./union-map.js";

/** The routing of one served name. It does not name the provider, since each provider has its own sub-map. */
export type Entry = Pick<Route, "upstream" | "rule" | "options"> & {
  /** Set for a clone that names its provider. An alias does not change who serves it. */
  readonly isFixed?: boolean | undefined;
};

export type Tables = Readonly<Record<Kind, UnionMap<Entry>>>;

const NOUNS: Record<RuleKind, string> = {
  resources: "resource",
  dataSources: "data source",
  functions: "function",
  ephemeralResources: "ephemeral resource",
  actions: "action",
};

const UNRULED = "only provider";
const NO_OPTIONS = {};

/** Decides which provider serves each type. Mistakes in the rules are added to `problems`. */
export function route(
  members: readonly Member[],
  rules: readonly Rule[],
  filter: Filter | undefined,
  problems: Problem[],
): Tables {
  const table = (kind: RuleKind): UnionMap<Entry> => routeKind(kind, members, rules, problems);
  const tables = {
    resources: table("resources"),
    dataSources: table("dataSources"),
    functions: table("functions"),
    ephemeralResources: table("ephemeralResources"),
    actions: table("actions"),
  };
  if (filter) applyFilter(tables, filter, problems);
  return {
    ...tables,
    listResources: followResources(members, problems.length === 0 ? tables.resources : undefined),
  };
}

function routeKind(
  kind: RuleKind,
  members: readonly Member[],
  all: readonly Rule[],
  problems: Problem[],
): UnionMap<Entry> {
  const subMaps = new Map<string, Map<string, Entry>>();
  for (const { key, schema } of members) {
    const subMap = new Map<string, Entry>();
    for (const upstream of schema[kind].keys())
      subMap.set(upstream, { upstream, rule: UNRULED, options: NO_OPTIONS });
    subMaps.set(key, subMap);
  }
  const map = createUnionMap(subMaps);
  const rules = all.filter((rule) => rule.kind === kind);
  const clones = rules.filter((rule) => rule.type !== undefined && rule.type !== rule.pattern);
  const book = createRuleBook(rules, problems);
  // Few manifests have rules for actions, so an action without one follows the patterns under `resources`.
  const fallback =
    kind === "actions" && members.length > 1
      ? createRuleBook(all.filter(assignsResources), problems)
      : undefined;
  const excluded: string[] = [];

  for (const name of rules.length > 0 || fallback ? map.keys() : []) {
    const holders = map.holdersOf(name);
    const verdict = book.verdict(name, holders);
    const assignment = verdict.assignment ?? fallback?.verdict(name, holders).assignment;
    const owner = assignment?.provider ?? (holders.length === 1 ? holders[0] : undefined);
    const rule = assignment?.pattern ?? UNRULED;
    if (owner !== undefined) map.set(name, { upstream: name, rule, options: verdict.options }, owner);
    if (verdict.excluded) excluded.push(name);
  }
  // Clones are added before exclusions apply, so that cloning a type and excluding the original renames it.
  addClones(map, clones, book, problems);
  for (const rule of book.unused()) if (!clones.includes(rule)) problems.push(matchesNothing(map, rule));
  for (const name of excluded) map.delete(name);
  problems.push(...conflictsOf(kind, map));
  return map;
}

function assignsResources(rule: Rule): boolean {
  return rule.kind === "resources" && rule.provider !== undefined && !isExact(rule);
}

/** Adds the clones. A clone may be made from another, so each is added after its original. */
function addClones(map: UnionMap<Entry>, rules: readonly Rule[], book: RuleBook, problems: Problem[]): void {
  const waiting = new Map(rules.map((rule) => [rule.pattern, rule]));
  const failed = new Set<string>();
  const conflicts = rules.length > 0 ? map.conflicts() : new Map<string, string[]>();

  function obstacle({ kind, pattern, provider, type = "" }: Rule): string | undefined {
    const holders = map.holdersOf(type);
    if (map.has(pattern)) {
      return `"${pattern}" cannot be a clone: it is already a ${NOUNS[kind]} of ${quoteAll(map.holdersOf(pattern))}. Choose another name.`;
    }
    if (provider === undefined ? holders.length === 0 : !holders.includes(provider)) {
      return notOffered(map, kind, type, provider);
    }
    if (provider !== undefined || !conflicts.has(type)) return undefined;
    return `"${pattern}" is a clone of "${type}", which ${quoteAll(holders)} offer. Give it a \`provider\`.`;
  }

  function add(rule: Rule): void {
    const { kind, pattern, provider, type = "" } = rule;
    const at = [kind, pattern, "type"];
    const message = failed.has(type) ? undefined : obstacle(rule);
    if (message) problems.push({ at, message });
    if (message || failed.has(type)) {
      failed.add(pattern);
      return;
    }
    const from = provider ?? map.ownerOf(type) ?? "";
    const { options } = book.verdict(pattern, [from]);
    map.clone(type, pattern, {
      from,
      change: ({ upstream, isFixed }) => ({
        upstream,
        rule: `clone of ${type}`,
        options,
        ...((isFixed || provider !== undefined) && { isFixed: true }),
      }),
    });
  }

  for (const start of rules) {
    const chain: Rule[] = [];
    for (let rule = waiting.get(start.pattern); rule; rule = waiting.get(rule.type ?? "")) {
      waiting.delete(rule.pattern);
      chain.push(rule);
    }
    const origin = chain.at(-1)?.type ?? "";
    if (!map.has(origin) && chain.some(({ pattern }) => pattern === origin)) {
      const names = quoteAll(chain.map(({ pattern }) => pattern));
      problems.push({
        at: [start.kind, start.pattern, "type"],
        message: `The clones ${names} lead in a circle. One must name a provider's type.`,
      });
      failed.add(origin);
    }
    for (const rule of chain.reverse()) add(rule);
  }
}

function namesOf(map: UnionMap<Entry>, provider: string | undefined): string[] {
  return [...map.keys()].filter((name) => provider === undefined || map.holdersOf(name).includes(provider));
}

function notOffered(
  map: UnionMap<Entry>,
  kind: RuleKind,
  name: string,
  provider: string | undefined,
): string {
  const holders = map.holdersOf(name);
  const subject = provider === undefined ? "No provider offers a" : `The provider "${provider}" offers no`;
  const hint =
    holders.length > 0 ? ` It is offered by ${quoteAll(holders)}.` : didYouMean(name, namesOf(map, provider));
  return `${subject} ${NOUNS[kind]} "${name}".${hint}`.replace(/ a (?=action|ephemeral)/, " an ");
}

function matchesNothing(map: UnionMap<Entry>, rule: Rule): Problem {
  const { kind, pattern, provider } = rule;
  const at = [kind, pattern];
  if (isExact(rule)) return { at, message: notOffered(map, kind, pattern, provider) };
  const matches = matcherOf(pattern);
  const others = new Set([...map.keys()].filter(matches).flatMap((name) => map.holdersOf(name)));
  const stems = new Set(
    namesOf(map, provider).flatMap((name) =>
      [...name.matchAll(/_/g)].map(({ index }) => `${name.slice(0, index)}_*`),
    ),
  );
  const hint = others.size > 0 ? ` It matches those of ${quoteAll(others)}.` : didYouMean(pattern, stems);
  const where = provider === undefined ? "" : ` of the provider "${provider}"`;
  return { at, message: `The rule "${pattern}" matches no ${NOUNS[kind]}${where}.${hint || " Remove it."}` };
}

/**
 * Reports the types that several providers offer and no rule assigns, with one problem for each group of
 * providers.
 */
function conflictsOf(kind: RuleKind, map: UnionMap<Entry>): Problem[] {
  const groups = new Map<string, { holders: string[]; names: string[] }>();
  for (const [name, holders] of map.conflicts()) {
    const group = groups.get(holders.join()) ?? { holders, names: [] };
    groups.set(holders.join(), group);
    group.names.push(name);
  }
  return [...groups.values()].map(({ holders, names }) => {
    const [first = ""] = names.sort();
    const prefix = `${prefixOf(first)}_`;
    const pattern =
      names.length === 1 ? first : `${names.every((name) => name.startsWith(prefix)) ? prefix : ""}*`;
    const [subject, object] =
      names.length === 1
        ? [`${NOUNS[kind]} "${first}" is`, "it"]
        : [`${NOUNS[kind]}s ${quoteAll(names)} are`, "them"];
    return {
      at: ["providers", holders.at(-1) ?? ""],
      message: `The ${subject} offered by ${quoteAll(holders)}, and no rule assigns ${object}. Under \`${kind}\`, add a rule such as "${pattern}": { provider: ${holders[0]} }`,
    };
  });
}

function applyFilter(
  tables: Omit<Tables, "listResources">,
  { include, exclude }: Filter,
  problems: Problem[],
): void {
  const maps = RULE_KINDS.map((kind) => tables[kind]);
  const offered = new Set(maps.flatMap((map) => [...map.keys()]));
  for (const name of [...include, ...exclude]) {
    if (offered.has(name)) continue;
    problems.push({
      at: [],
      message: `The provider offers nothing named "${name}".${didYouMean(name, offered)}`,
    });
  }
  const [included, excluded] = [new Set(include), new Set(exclude)];
  for (const name of offered) {
    if (excluded.has(name) || (included.size > 0 && !included.has(name)))
      for (const map of maps) map.delete(name);
  }
}

/** Routes list resources. Each goes to the provider that serves the resource of the same name. */
function followResources(
  members: readonly Member[],
  resources: UnionMap<Entry> | undefined,
): UnionMap<Entry> {
  const map = createUnionMap(new Map(members.map(({ key }) => [key, new Map<string, Entry>()])));
  const listers = new Map(members.map(({ key, schema }) => [key, schema.listResources]));
  if (!resources || members.every(({ schema }) => schema.listResources.size === 0)) return map;
  for (const [name, { upstream, isFixed }] of resources) {
    const owner = resources.ownerOf(name) ?? "";
    if (listers.get(owner)?.has(upstream))
      map.set(name, { upstream, rule: "follows its resource", options: NO_OPTIONS, isFixed }, owner);
  }
  return map;
}
