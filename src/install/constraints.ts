import type SemVer from "semver/classes/semver.js";
import compareBuild from "semver/functions/compare-build.js";
import parse from "semver/functions/parse.js";
import { TfmuxError } from "../base/index.js";

type Operator = "=" | "!=" | ">" | ">=" | "<" | "<=" | "~>";

interface Term {
  readonly operator: Operator;
  readonly bound: SemVer;
  /** How many of major, minor and patch were written, which decides how far `~>` reaches. */
  readonly precision: number;
}

/** Terms that a version must all meet. None allows every release. */
export type Constraints = readonly Term[];

const TERM = /^(=|!=|>=|<=|>|<|~>)?\s*(\d+(?:\.\d+){0,2})([-+][\w.+-]+)?$/;

/** Reads Terraform's syntax, such as `>= 1.2, != 1.4.0` or `~> 3.9`. It differs from npm's in meaning too. */
export function parseConstraints(text = ""): Constraints {
  if (text.trim() === "") return [];
  return text.split(",").map((part) => {
    const [, operator = "=", numbers = "", suffix = ""] = TERM.exec(part.trim()) ?? [];
    const written = numbers.split(".").map(Number);
    const bound = numbers && parse([...written, 0, 0].slice(0, 3).join(".") + suffix);
    if (!bound) {
      throw new TfmuxError(
        "install",
        `${JSON.stringify(text)} is not a version constraint. Write, for example, "3.9.0", "~> 3.9" or ">= 3.1, < 4", with no "v" before a number.`,
      );
    }
    return { operator: operator as Operator, bound, precision: written.length };
  });
}

/** Whether text is a complete version, such as `1.2.3` or `2.0.0-rc.1`. Such text is safe as a file name. */
export function isVersion(text: string): boolean {
  return /^\d\S*$/.test(text) && parse(text) !== null;
}

/** Whether a version meets the constraints. A pre-release does only if it is asked for exactly. */
export function allows(constraints: Constraints, text: string): boolean {
  const version = parse(text);
  if (!version) return false;
  if (version.prerelease.length > 0 && !constraints.some((term) => term.operator === "=")) return false;
  return constraints.every((term) => meets(version, term));
}

/** Versions from the newest to the oldest. */
export function newestFirst(versions: Iterable<string>): string[] {
  return [...new Set(versions)].filter(isVersion).sort((a, b) => compareBuild(b, a));
}

function meets(version: SemVer, { operator, bound, precision }: Term): boolean {
  const order = version.compare(bound);
  switch (operator) {
    case "=":
      return order === 0 && version.compareBuild(bound) === 0;
    case "!=":
      return order !== 0 || version.compareBuild(bound) !== 0;
    case ">":
      return order > 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0;
    case "<=":
      return order <= 0;
    case "~>":
      return order >= 0 && version.major === bound.major && (precision < 3 || version.minor === bound.minor);
  }
}

/** Whether a constraint, as users write it, admits a version. */
export function allowsVersion(constraint: string | undefined, version: string): boolean {
  return allows(parseConstraints(constraint), version);
}
