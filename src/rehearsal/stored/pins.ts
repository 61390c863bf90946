import { Document, isCollection, visit } from "yaml";
import { type Member, matcherOf, RULE_KINDS } from "../../muxer/index.js";
import { firstFree, sharedPrefix } from "../../naming/index.js";
import type { Package } from "../../pulumi/package/index.js";
import type { Trial } from "./trial.js";

/** Manifest entries, by section and then by key. */
export type Pins = Record<string, Record<string, object>>;

/** The entries that, merged into the manifest, keep each blocked type on the release that wrote its state. */
export function pinsFor({ muxer, definition }: Package, trials: readonly Trial[]): Pins {
  const sections = new Map(["providers", ...RULE_KINDS].map((name) => [name, new Map<string, object>()]));
  const members = [...muxer.members.values()];
  const added = new Map<string, string>();

  for (const { outcome, subject, found } of trials) {
    const { target } = subject;
    const present = members.find(
      ({ release }) =>
        release.fingerprint === found?.release?.fingerprint && release.address === found.release.address,
    );
    if (
      outcome !== "blocked" ||
      !found?.type ||
      (target && present === target.owner && found.type === target.upstream)
    )
      continue;

    const prefix = sharedPrefix([found.type]) ?? found.type;
    const origin = JSON.stringify([prefix, found.release?.fingerprint, found.writer]);
    let key = present?.key ?? added.get(origin);
    if (key === undefined) {
      const taken = (name: string): boolean => muxer.members.has(name) || [...added.values()].includes(name);
      key = firstFree(`${prefix}_old`, taken, "");
      added.set(origin, key);
      sections.get("providers")?.set(key, found.writer);
      keepOthers(
        target?.owner ?? members.find(({ schema }) => sharedPrefix(schema.resources.keys()) === prefix),
        prefix,
      );
    }
    const name = target?.upstream === found.type ? target.name : found.type;
    sections.get("resources")?.set(name, { provider: key, ...(name !== found.type && { type: found.type }) });
  }

  /** Two releases offer the same names, so whatever is not pinned now needs a rule too. */
  function keepOthers(owner: Member | undefined, prefix: string): void {
    for (const kind of RULE_KINDS) {
      const hasRule = definition.rules.some(
        (rule) => rule.kind === kind && rule.provider === owner?.key && rule.pattern.includes("*"),
      );
      if (!owner || hasRule || owner.schema[kind].size === 0) continue;
      const pattern = [...owner.schema[kind].keys()].every((name) => name.startsWith(`${prefix}_`))
        ? `${prefix}_*`
        : "*";
      // A pattern that names a provider would bring back what a wider rule excludes.
      const isExcluded = definition.rules.some(
        (rule) => rule.kind === kind && rule.exclude && matcherOf(rule.pattern)(pattern),
      );
      const served = [...muxer.targets(kind)].filter(
        (target) => target.owner === owner && target.name === target.upstream,
      );
      for (const name of isExcluded ? served.map((target) => target.name) : [pattern])
        if (!sections.get(kind)?.has(name)) sections.get(kind)?.set(name, { provider: owner.key });
    }
  }

  const used = [...sections].filter(([, entries]) => entries.size > 0);
  return Object.fromEntries(used.map(([name, entries]) => [name, Object.fromEntries(entries)]));
}

/** The entries as manifest lines, one to a line. */
export function formatPins(pins: Pins): string {
  const document = new Document(pins);
  visit(document, {
    Map(_, node, path) {
      node.flow = path.filter(isCollection).length === 2;
    },
  });
  return document.toString({ lineWidth: 0 }).trimEnd();
}
