/** Rewrites version constraints in the style that they have, so that they admit other releases. */
import semver from "semver";
import { groupBy } from "../../../base/group-by.js";
import type { Splice } from "../../../hcl/index.js";
import { allowsVersion, hclString } from "../../../install/index.js";
import { type ChangeSet, spliced } from "../../changeset/change-set.js";
import type { Constraint } from "./requirements.js";

const TERM = /^(\s*)(=|!=|>=|<=|>|<|~>|)(\s*)(\d+(?:\.\d+){0,2})(\S*)(\s*)$/;

const numbersOf = (version: string): number[] =>
  version
    .replace(/[-+].*/, "")
    .split(".")
    .map(Number);

/**
 * The new bound for a term that rules the version out. It has as many parts as the old bound, so `~> 5.0` becomes `~>
 * 6.0`.
 */
function boundFor(operator: string, bound: string, version: string): string {
  const [old, [major = 0, minor = 0, patch = 0]] = [numbersOf(bound), numbersOf(version)];
  const isWholeMajor = old.slice(1).every((number) => number === 0);
  const alike = (...numbers: number[]): string => numbers.slice(0, old.length).join(".");
  if (operator === "<") return isWholeMajor ? alike(major + 1, 0, 0) : alike(major, minor + 1, 0);
  if (operator === "~>" && old.length < 3) return alike(major, isWholeMajor ? 0 : minor);
  if (operator === "~>") return alike(major, minor, old[2] === 0 ? 0 : patch);
  return version;
}

/** Rewrites a constraint so that it allows a version. Terms that allow it already stay as they are. */
export function constraintAllowing(constraint: string, version: string): string {
  if (allowsVersion(constraint, version)) return constraint;
  if (semver.prerelease(version)) return version;
  const terms = constraint.split(",").flatMap((term) => {
    const [, before, operator = "", space, bound = "", , after] = TERM.exec(term) ?? [];
    if (allowsVersion(term, version)) return term;
    if (operator === "!=") return [];
    return `${before}${operator === ">" ? ">=" : operator}${space}${boundFor(operator, bound, version)}${after}`;
  });
  return terms.join(",").trim() || `>= ${version}`;
}

/**
 * Rewrites a constraint so that it allows all of these versions. If its own style cannot do that, it becomes a range.
 */
export function constraintAllowingAll(constraint: string, versions: readonly string[]): string {
  const sorted = semver.sort([...versions]);
  const [oldest = "", newest = ""] = [sorted[0], sorted.at(-1)];
  const rewritten = constraintAllowing(constraint, newest);
  if (versions.every((version) => allowsVersion(rewritten, version))) return rewritten;
  const lower = constraint.split(",").flatMap((term) => {
    const [, , operator = "", , bound] = TERM.exec(term) ?? [];
    return ["~>", ">="].includes(operator) && allowsVersion(`>= ${bound}`, oldest) ? `>= ${bound}` : [];
  });
  const isExact = !/[<>]/.test(constraint);
  return `${lower[0] ?? `>= ${oldest}`}, ${isExact ? `<= ${newest}` : `< ${semver.major(newest) + 1}.0`}`;
}

/**
 * The changes that give these constraints new texts. The constraints must have been read from the files as they are in
 * `base`.
 */
export function withConstraints(base: ChangeSet, texts: Iterable<readonly [Constraint, string]>): ChangeSet {
  // A constraint appears once for each call of its module, and must be replaced only once.
  const splices = new Map<string, Splice & { path: string }>();
  for (const [{ file, attribute, text: old }, text] of texts) {
    const { start, end } = attribute.value;
    if (text !== old)
      splices.set(`${file.path}:${start}`, { path: file.path, start, end, text: hclString(text) });
  }
  const byFile = groupBy([...splices.values()], ({ path }) => [path]);
  return new Map(byFile.map(([path, own]) => [path, spliced(base, path, own)]));
}

const ORDER = [">", ">=", "", "~>", "<=", "<", "!="];

/**
 * Spells constraints as the engine does in its lock file. The engine refuses a lock that spells them in any other way.
 */
export function normalised(constraints: string): string {
  const terms = constraints.split(",").flatMap((term) => {
    const [, , written, , bound, suffix = ""] = TERM.exec(term) ?? [];
    if (!bound) return [];
    const [operator, numbers] = [written === "=" ? "" : (written ?? ""), numbersOf(bound)];
    const padded = [...numbers, 0, 0].slice(0, 3);
    const isShort = operator === "~>" && numbers.length < 3;
    const text = `${operator} ${padded.slice(0, isShort ? 2 : 3).join(".")}${suffix}`.trim();
    return { text, version: padded.join(".") + suffix, rank: ORDER.indexOf(operator) + (isShort ? 0.5 : 0) };
  });
  const sorted = terms.sort((a, b) => semver.compareBuild(a.version, b.version) || a.rank - b.rank);
  return [...new Set(sorted.map(({ text }) => text))].join(", ");
}
