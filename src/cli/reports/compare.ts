import { groupBy } from "../../base/group-by.js";
import { type Finding, SEVERITIES, type Severity } from "../../compare/index.js";
import { type Painted, paint, print } from "../output.js";
import { count } from "./count.js";

/** What `compare` found, and how much of it to show. */
export interface Comparison {
  readonly from: string;
  readonly to: string;
  readonly findings: readonly Finding[];
  /** The types that it was narrowed to. */
  readonly only: ReadonlySet<string> | undefined;
  readonly all: boolean | undefined;
}

const HEADINGS: Record<Severity, Painted> = {
  breaking: paint("red", "Breaking"),
  notice: paint("yellow", "Worth checking"),
  addition: paint("green", "Added"),
};

const LABELS: Record<Finding["kind"], string> = {
  provider: "configuration of the",
  resources: "resource",
  dataSources: "data source",
  ephemeralResources: "ephemeral resource",
  listResources: "list resource",
  actions: "action",
  functions: "function",
};

/** Recursive schemas repeat one field at hundreds of paths. Beyond this many, they share a line. */
const MAX_REPEATS = 3;

/** Prints findings by severity, then by type. */
export function printComparison({ from, to, findings, only, all }: Comparison): void {
  const scope = only ? `\nfor  ${count(only.size, "resource type")} in the state` : "";
  print(`From ${from}\nto   ${to}${scope}`);
  const bySeverity = new Map(groupBy(findings, ({ severity }) => [severity]));
  for (const severity of SEVERITIES) {
    const section = bySeverity.get(severity);
    if (!section || (severity === "addition" && !all)) continue;
    print();
    print(HEADINGS[severity]);
    for (const [title, own] of groupBy(section, ({ kind, type }) => [`${LABELS[kind]} ${type}`])) {
      print("  ", paint("bold", title));
      for (const [, same] of groupBy(own, ({ path, message }) => [`${path.slice(-2)} ${message}`])) {
        if (same.length > MAX_REPEATS) printFinding(same);
        else for (const finding of same) printFinding([finding]);
      }
    }
  }

  const [breaking = 0, notices = 0, additions = 0] = SEVERITIES.map(
    (severity) => bySeverity.get(severity)?.length,
  );
  print();
  print(
    `${count(breaking, "breaking change")}, ${notices} worth checking, ${count(additions, "addition")}`,
    additions > 0 && !all ? " (--all lists them)." : ".",
  );
  if (findings.some(({ noVersionBump }) => noVersionBump)) {
    print(
      "[no version bump]: no upgrader handles this change. `tfmux upgrade --dry-run` tries your resources against it.",
    );
  }
}

function printFinding([first, ...repeats]: readonly Finding[]): void {
  if (!first) return;
  const { path, message, renamedTo, noVersionBump, deprecation } = first;
  print(
    `    ${path.length > 0 ? `${path.join(".")}: ` : ""}${message}`,
    renamedTo ? `; probably renamed to ${renamedTo}` : "",
    repeats.length > 0 ? ` (and at ${count(repeats.length, "more path")})` : "",
    noVersionBump ? paint("yellow", " [no version bump]") : "",
  );
  if (deprecation) print(paint("dim", `      > ${deprecation.replace(/\s+/g, " ").trim()}`));
  else if (deprecation === "" && first.change !== "deprecated") print(paint("dim", "      > deprecated"));
}
