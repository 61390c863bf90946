import type { Release } from "../muxer/index.js";
import { describeRelease } from "../upgrade/index.js";
import type { ShownFinding, Verdict } from "./verdict.js";

/** The ways out of a stop that differ by engine. Each is one item in the list under "Ways out:". */
export interface WaysOut {
  /** For a replacement that is wanted after all. */
  readonly replace: readonly string[];
  /** For an object that really is gone. */
  readonly gone: readonly string[];
  /** For when the earlier release could not be asked. */
  readonly doubt?: readonly string[];
  /** For outputs that change. */
  readonly outputs?: readonly string[];
}

/** The summary of the diagnostic with which the gate stops OpenTofu or Terraform. */
export const STOP_SUMMARY = "Stopped by tfmux";

const MOST_FINDINGS = 12;
const CANNOT_FIND = "is stopped: the new release cannot find this";

/** Whether a message, as an engine relays it, is the stop for an object that the new release cannot find. */
export const isStopForMissing = (message: string): boolean =>
  message.replace(/\s+/g, " ").includes(CANNOT_FIND);

const nameOf = (earlier: Release | undefined): string =>
  earlier?.version ? describeRelease(earlier) : "the earlier release";

/** Such as `from hashicorp/aws 5.100.0 to 6.46.0`. */
export function describeUpgrade(from: Release | undefined, to: Release): string {
  const earlier = from?.version ? describeRelease(from) : "an earlier release";
  return `from ${earlier} to ${from?.version && from.address === to.address ? to.version : describeRelease(to)}`;
}

/** A line for each attribute. */
export function describeFindings(findings: readonly ShownFinding[]): string[] {
  const lines = findings
    .slice(0, MOST_FINDINGS)
    .map(({ attribute, before, after }) => `  * ${attribute}: ${before} => ${after}`);
  const more = findings.length - lines.length;
  return more > 0 ? [...lines, `  * and ${more} more`] : lines;
}

/** The message of a stop: its cause, and every way out. */
export function describeStop(verdict: Verdict, engine: WaysOut): string {
  const { type, from, to, obstacle, reason = "", outcome, key, renamed, doubt, sources = [] } = verdict;
  // State that cannot be upgraded comes with its own causes and ways out.
  if (obstacle === "blocked") return reason;

  const upgrade = `The upgrade ${describeUpgrade(from, to)}`;
  const rule = (setting: string, section = "resources", name = type): string =>
    `under \`${section}\` in the manifest, \`${name}: { ${setting} }\``;
  const old = nameOf(from);
  const pin = `keep the type on ${old}, with the program as it was: ${rule("provider: KEY")}, where KEY is a provider of that release`;
  const tell = (cause: readonly string[], ways: readonly string[]): string =>
    [...cause, "Nothing was changed. Ways out:", ...ways.map((way) => `  - ${way}`)].join("\n");

  if (obstacle === "gone") {
    const cause = `${upgrade} ${CANNOT_FIND} ${type}. ${reason || "It may be gone, or the release may look for it differently."}`;
    return tell([cause], [`${pin}; a refresh then tells`, ...engine.gone]);
  }
  if (obstacle === "failed") {
    const cause = `${upgrade} is stopped, because its effect on this ${type} could not be determined: ${reason}`;
    return tell([cause], ["remove the cause, and run again", pin]);
  }

  const findings = describeFindings(verdict.findings.filter(({ cause }) => cause === "upgrade"));
  const accept = `accept the change: ${rule(`${key}: ${to.version}`)}`;
  const replace = outcome === "replace" ? engine.replace : [];
  if (doubt !== undefined) {
    const askable = [
      from
        ? `add ${old} to the manifest's \`providers\`, so that it can be asked; rules such as \`"*": { provider: KEY }\` keep the types where they are`
        : `name the release that wrote the state: on the provider in the manifest, \`adoptedFrom: VERSION\` (\`adoptedFrom: ${to.version}\` if there was no upgrade)`,
    ].filter(() => /does not (have|say)/.test(doubt));
    const effect = key === "upgradeOutputs" ? "changes outputs of" : `would ${outcome}`;
    const cause = `${upgrade} is stopped: the new release ${effect} this ${type}, and only the earlier one can tell whether the upgrade is the cause. ${doubt}`;
    return tell([cause, ...findings], [...askable, ...(engine.doubt ?? []), pin, accept, ...replace]);
  }
  if (key === "upgradeOutputs") {
    const cause = `${upgrade} changes outputs of this ${type}, and dependents cannot be given the old values:`;
    return tell([cause, ...findings], [...(engine.outputs ?? []), pin, accept]);
  }
  if (sources.length > 0) {
    const steps = sources.map((source) => ({ ...source, ...(source.upgrade ?? { from, to }) }));
    const causes = steps.map((one) => {
      const effect = one.doubt
        ? `may change the results of ${one.type}, which could not be read on the earlier release. ${one.doubt}`
        : `changes the results of ${one.type} (${one.attributes.join(", ")}).`;
      return `The upgrade ${describeUpgrade(one.from, one.to)} ${effect}`;
    });
    const ways = steps.flatMap((one) => {
      const section = one.isLookup ? "resources" : "dataSources";
      return [
        `keep ${one.type} on ${nameOf(one.from)}: ${rule("provider: KEY", section, one.type)}, where KEY is a provider of that release`,
        `accept its new results: ${rule(`upgradeOutputs: ${one.to.version}`, section, one.type)}`,
      ];
    });
    const consequence = `That may be why this run would ${outcome} this ${type}:`;
    return tell([...causes, consequence, ...findings], [...ways, accept]);
  }
  const pairs = Object.entries(renamed ?? {}).map(([was, is]) => `${was}: ${is}`);
  return tell(
    [`${upgrade} would ${outcome} this ${type}, and no edit of the program explains that:`, ...findings],
    [
      pairs.length > 0
        ? `if the attribute was only renamed, say so: ${rule(`renamed: { ${pairs.join(", ")} }`)}`
        : "where an attribute can be set, give it its present value in the program",
      pin,
      accept,
      ...replace,
    ],
  );
}
