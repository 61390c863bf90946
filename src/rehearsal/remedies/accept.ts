import type { Entry, ManifestData } from "../../manifest/index.js";
import { type Acceptance, type Decision, GATE_KEYS } from "./remedy.js";

/** A manifest whose gate passes what was accepted, for the step to that release and no later one. */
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
  return accepted.reduce((result, one): ManifestData => {
    const [version, rule] = [versionOf(one), result[one.kind]?.[one.type]];
    if (!version || rule?.[one.key] === "allow") return result;
    return { ...result, [one.kind]: { ...result[one.kind], [one.type]: { ...rule, [one.key]: version } } };
  }, data);
}
