import type { Problem } from "./problems.js";
import { OPTION_KEYS, type TypeOptions } from "./type-options.js";
import type { Rule } from "./types.js";

/** Whether a rule names one type, not a pattern of them. */
export function isExact({ pattern }: Pick<Rule, "pattern">): boolean {
  return !pattern.includes("*");
}

/** A test for the names that a pattern matches. It never backtracks. */
export function matcherOf(pattern: string): (name: string) => boolean {
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop();
  if (tail === undefined) return (name) => name === pattern;
  return (name) => {
    if (!name.startsWith(head) || !name.endsWith(tail)) return false;
    let offset = head.length;
    for (const part of middle) {
      const found = name.indexOf(part, offset);
      if (found < 0) return false;
      offset = found + part.length;
    }
    return offset <= name.length - tail.length;
  };
}

/** An exact name beats any pattern, and a pattern beats one with fewer literal characters. */
function specificity(rule: Rule): number {
  return isExact(rule) ? Number.MAX_SAFE_INTEGER : rule.pattern.replaceAll("*", "").length;
}

/** The combined effect of the rules on one type. Each key comes from the most specific rule that sets it. */
interface Verdict {
  /** The rule that names the provider. */
  readonly assignment: Rule | undefined;
  readonly excluded: boolean;
  readonly options: TypeOptions;
}

const NO_VERDICT: Verdict = { assignment: undefined, excluded: false, options: {} };

/** Looks up the rules for one kind of type, such as resources. */
export interface RuleBook {
  /**
   * `holders` are the providers that offer the type. A rule with a `provider` applies only if that is one of
   * them.
   */
  verdict(name: string, holders: readonly string[]): Verdict;
  /** The rules that have applied to no name so far. */
  unused(): Rule[];
}

/** Indexes rules. Equally specific rules that disagree are added to `problems`, once for each pair. */
export function createRuleBook(rules: readonly Rule[], problems: Problem[]): RuleBook {
  const exact = new Map(rules.filter(isExact).map((rule) => [rule.pattern, rule]));
  const patterns = rules
    .filter((rule) => !isExact(rule))
    .sort((a, b) => specificity(b) - specificity(a))
    .map((rule) => ({ rule, matches: matcherOf(rule.pattern) }));
  const used = new Set<Rule>();
  // Thousands of names match the same few patterns, and so share one verdict.
  const verdicts = new Map<string, Verdict>([["", NO_VERDICT]]);
  const ties = new Set<string>();

  function decide(name: string, matching: readonly Rule[]): Verdict {
    function winner(key: string, read: (rule: Rule) => unknown): Rule | undefined {
      const [first, ...others] = matching.filter((rule) => read(rule) !== undefined);
      if (!first) return undefined;
      for (const other of others) {
        if (specificity(other) < specificity(first)) break;
        const pair = `"${first.pattern}" and "${other.pattern}"`;
        if (JSON.stringify(read(other)) === JSON.stringify(read(first)) || ties.has(pair)) continue;
        ties.add(pair);
        problems.push({
          at: [other.kind, other.pattern],
          message: `The rules ${pair} are equally specific and disagree on \`${key}\` for "${name}". Make one more specific, or add a rule for "${name}".`,
        });
      }
      return first;
    }

    const options: Record<string, unknown> = {};
    for (const key of OPTION_KEYS) {
      const rule = winner(key, (candidate) => candidate[key]);
      if (rule)
        options[key] =
          key === "schemaVersions"
            ? new Map(rule.schemaVersions?.map(({ stored, presented }) => [stored, presented]))
            : rule[key];
    }
    // A rule that names a type exactly, or gives it a provider, overrides a less specific exclusion.
    const asks = (rule: Rule): boolean => isExact(rule) || rule.provider !== undefined;
    const exclusion = winner("exclude", (rule) => rule.exclude ?? (asks(rule) ? false : undefined));
    const assignment = winner("provider", (rule) => rule.provider);
    return { assignment, excluded: exclusion?.exclude === true, options };
  }

  return {
    verdict(name, holders) {
      const concerns = (rule: Rule): boolean =>
        rule.provider === undefined || holders.includes(rule.provider);
      const own = exact.get(name);
      const matching = own && concerns(own) ? [own] : [];
      for (const { rule, matches } of patterns) if (matches(name) && concerns(rule)) matching.push(rule);
      const key = matching.map((rule) => rule.pattern).join(" ");
      let verdict = verdicts.get(key);
      if (!verdict) {
        for (const rule of matching) used.add(rule);
        verdict = decide(name, matching);
        verdicts.set(key, verdict);
      }
      return verdict;
    },
    unused: () => rules.filter((rule) => !used.has(rule)),
  };
}
