import { dynamicType, isWhollyKnown, type Path, type PathSet, toJson, type Value } from "../cty/index.js";
import type { Release, Route } from "../muxer/index.js";
import { createViewer } from "../objchange/index.js";
import { impliedType } from "../schema/index.js";
import { type StoredState, sameData, schemaOf, storedAttributes } from "../upgrade/index.js";
import { type Change, isEmpty } from "./changes.js";
import type { Decision, Finding } from "./decide.js";

/** A finding as people read it. Secrets are withheld. */
export interface ShownFinding extends Pick<Finding, "cause" | "effect"> {
  readonly attribute: string;
  readonly before: string;
  readonly after: string;
}

/** A decision, with everything that its message needs. It is plain JSON, and holds no secret. */
export interface Verdict extends Omit<Decision, "findings"> {
  /** The name under which the manifest serves the type. */
  readonly type: string;
  /** Absent if the state does not say. */
  readonly from?: Release | undefined;
  readonly to: Release;
  readonly findings: readonly ShownFinding[];
  /** The outputs that the upgrade alone changes. */
  readonly outputs: readonly ShownFinding[];
  /** The entries for the manifest's `renamed` that the values suggest. */
  readonly renamed?: Readonly<Record<string, string>> | undefined;
}

/** What a front knows of the resource, beside the decision. */
export interface Circumstances {
  readonly from: Release | undefined;
  /** The state as the earlier release left it. */
  readonly stored?: StoredState | undefined;
  readonly outputs?: readonly Change[] | undefined;
  /** The states and the configuration that the findings came from, and where any of them is secret. */
  readonly values: readonly Value[];
  readonly secrets: PathSet;
  /** A path as the user knows it. */
  name(path: Path): string;
}

/** Turns a decision into a verdict, which hides secrets and uses the names that the user knows. */
export function verdictOf(target: Route, decision: Decision, circumstances: Circumstances): Verdict {
  const { from, stored, outputs = [], values, secrets, name } = circumstances;
  const viewer = createViewer(schemaOf(target).block, values, secrets);
  const show = ({ path, before, after, cause, effect }: Finding): ShownFinding => ({
    attribute: name(viewer.visiblePart(path)),
    before: viewer.show(path, before),
    after: viewer.show(path, after),
    cause,
    effect,
  });
  const renamed =
    stored && decision.cause === "upgrade" ? likelyRenames(target, stored, decision.findings) : [];
  return {
    ...decision,
    type: target.name,
    from,
    to: target.owner.release,
    findings: decision.findings.map(show),
    outputs: outputs.map((change) => show({ ...change, cause: "upgrade", effect: "output" })),
    renamed: renamed.length > 0 ? Object.fromEntries(renamed) : undefined,
  };
}

/** Pairs each attribute that the release has dropped with a new one that is planned to get the same value. */
function likelyRenames(target: Route, stored: StoredState, findings: readonly Finding[]): [string, string][] {
  const type = impliedType(schemaOf(target).block);
  const before = storedAttributes(stored);
  const gone = [...before].filter(([name]) => !type.attributes.has(name));
  return findings.flatMap(({ path, after }): [string, string][] => {
    const [name] = path;
    if (path.length > 1 || typeof name !== "string" || before.has(name)) return [];
    if (isEmpty(after) || !isWhollyKnown(after)) return [];
    const json = toJson(type.attributes.get(name) ?? dynamicType, after);
    const [match, ...others] = gone.filter(([, value]) => sameData(value, json));
    return match && others.length === 0 ? [[match[0], name]] : [];
  });
}
