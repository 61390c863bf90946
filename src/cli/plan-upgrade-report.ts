import { groupBy } from "../base/group-by.js";
import { formatPins, type Pins, type Trial } from "../rehearsal/index.js";
import { schemaOf } from "../upgrade/index.js";
import { paint, print, printJson, printTable } from "./shared.js";

/** All that `plan-upgrade` found. */
export interface Report {
  readonly trials: readonly Trial[];
  /** How many resources each provider has that the manifest does not concern. */
  readonly others: ReadonlyMap<string, number>;
  readonly pins: Pins;
}

/** The outcomes with their colours, in the order in which they deserve attention. */
const COLOURS = {
  blocked: "red",
  coerced: "yellow",
  moved: "cyan",
  upgraded: "cyan",
  unchanged: "green",
} as const;
const OUTCOMES = Object.keys(COLOURS) as Trial["outcome"][];

const NAMES_SHOWN = 5;

const LIMITS =
  "Only stored state was tried. Whether a provider then plans an update or a replacement depends on a refresh,\n" +
  "which needs credentials: `tfmux upgrade --dry-run` finds out.";

function countsOf(trials: readonly Trial[]): [Trial["outcome"], number][] {
  return OUTCOMES.map((outcome) => [outcome, trials.filter((trial) => trial.outcome === outcome).length]);
}

/** The report with one entry for each resource. */
export function printReportJson({ trials, others, pins }: Report): void {
  printJson({
    summary: Object.fromEntries(countsOf(trials)),
    resources: trials.map(({ subject: { resource, type, target }, found, ...result }) => ({
      resource,
      type,
      from: found && { type: found.type, schemaVersion: found.version },
      to: target && {
        provider: target.owner.key,
        type: target.upstream,
        schemaVersion: schemaOf(target).version,
      },
      ...result,
    })),
    otherProviders: Object.fromEntries(others),
    pins,
  });
}

function details({ subject: { target }, found, coerced, removed }: Trial): string {
  const version = target && schemaOf(target).version;
  const moved = target && found?.type !== undefined && found.type !== target.upstream;
  return [
    moved && `${found.type} to ${target.upstream}`,
    !moved &&
      found?.version !== undefined &&
      target &&
      found.version !== version &&
      `schema ${found.version} to ${version}`,
    coerced.length > 0 && `reshapes ${coerced.join(", ")}`,
    removed.length > 0 && `no longer has ${removed.join(", ")}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function names(trials: readonly Trial[]): string {
  const shown = trials.slice(0, NAMES_SHOWN).map(({ subject }) => subject.name);
  return `${shown.join(", ")}${trials.length > shown.length ? ` and ${trials.length - shown.length} more` : ""}`;
}

function printMessages(title: string, groups: [string, Trial[]][]): void {
  if (groups.length > 0) print("\n", paint("bold", title));
  for (const [message, trials] of groups) print(`  ${names(trials)}\n${message.replace(/^/gm, "    ")}`);
}

/** The report for people: a row for each type and outcome, then what needs attention. */
export function printReport({ trials, others, pins }: Report): void {
  const ordered = OUTCOMES.flatMap((outcome) => trials.filter((trial) => trial.outcome === outcome));
  const rows = groupBy(ordered, (trial) => [`${trial.outcome} ${trial.subject.type} ${details(trial)}`]);
  printTable(
    ["OUTCOME", "TYPE", "COUNT", "DETAILS"],
    rows.flatMap(([, group]) =>
      group
        .slice(0, 1)
        .map((trial) => [
          paint(COLOURS[trial.outcome], trial.outcome),
          trial.subject.type,
          String(group.length),
          details(trial),
        ]),
    ),
  );

  printMessages(
    "Blocked",
    groupBy(trials, ({ reason }) => (reason ? [reason] : [])),
  );
  printMessages(
    "Warnings",
    groupBy(trials, ({ warnings }) => warnings),
  );
  const unfilled = groupBy(trials, ({ subject, needsRefresh }) =>
    needsRefresh.length > 0 ? [`${subject.type}: ${needsRefresh.join(", ")}`] : [],
  );
  if (unfilled.length > 0) print("\n", paint("bold", "Not known without a refresh"));
  for (const [line] of unfilled) print(`  ${line}`);
  if (Object.keys(pins).length > 0) {
    print("\n", paint("bold", "To keep the blocked types on their release, merge this into the manifest"));
    print(formatPins(pins));
  }

  const counts = countsOf(trials).filter(([, count]) => count > 0);
  print(
    `\n${counts.map(([outcome, count]) => `${count} ${outcome}`).join(", ") || "No resources"}. Nothing was changed.`,
  );
  if (others.size > 0) print(`Not in this manifest: ${describeOthers(others)}.`);
  print(LIMITS);
}

/** Providers with their numbers of resources. */
export function describeOthers(others: ReadonlyMap<string, number>): string {
  return [...others].map(([name, count]) => `${name} (${count})`).join(", ");
}
