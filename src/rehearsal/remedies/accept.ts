import type { Entry, ManifestData } from "../../manifest/index.js";
import { type Acceptance, type Decision, GATE_KEYS } from "./remedy.js";

/**
 * Adds the manifest keys that let the accepted changes pass the gate, for the upgrade to that one release and no later
 * one.
 */
export function withAccepted(
  data: ManifestData,
  accepted: Decision["accepted"],
  versionOf: (type: Acceptance) => string | undefined,
): ManifestData {
  if (accepted === "all") {
    const open = Object.fromEntries(GATE_KEYS.map((key) => [key, "allow"]));
    const rules = Object.entries({ "*": {}, ...data.resources }).map(([pattern, rule]: [string, Entry]) => [
      pattern,
      rule.exclude === true ? rule : { ...rule, ...open },
    ]);
    return { ...data, resources: Object.fromEntries(rules) };
  }
  const sections = new Map(accepted.map(({ kind }) => [kind, { ...data[kind] }]));
  for (const one of accepted) {
    const [version, rules = {}] = [versionOf(one), sections.get(one.kind)];
    if (version && rules[one.type]?.[one.key] !== "allow")
      rules[one.type] = { ...rules[one.type], [one.key]: version };
  }
  return { ...data, ...Object.fromEntries(sections) };
}
