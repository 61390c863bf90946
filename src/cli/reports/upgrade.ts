/** The report of `tfmux upgrade`, for a terminal or a pull request: the verdict, what to do next, and then why. */

import { groupBy } from "../../base/group-by.js";
import type { Report, ResourceReport, TypeReport } from "../../rehearsal/index.js";
import { count } from "./count.js";
import { editSections } from "./edits.js";
import type { Markup } from "./markup.js";

/** How the command was run. */
export interface Invocation {
  readonly dryRun: boolean;
  /** Its arguments, from `upgrade` on. */
  readonly argv: readonly string[];
}

const OUTCOMES: Record<ResourceReport["outcome"], string> = {
  gone: "is not found by the new release, and would be lost from the state",
  delete: "would be deleted",
  forget: "would be dropped from the state",
  replace: "would be replaced",
  update: "would be updated in place",
  create: "would be created",
  invalid: "cannot be planned",
  output: "would have another value",
  undetermined: "was left out of the plan",
};
const KINDS: Partial<Record<TypeReport["kind"], string>> = {
  dataSources: "data source ",
  ephemeralResources: "ephemeral resource ",
  functions: "function ",
  actions: "action ",
};

/** How many items of a list are shown. The rest are in `--json`. */
const MOST = 10;
const LONGEST_MESSAGE = 2000;

const shortName = (name: string): string =>
  name === "." ? "./" : name.startsWith("urn:") ? name.split("::").slice(3).join("::") : name;
const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The command again, without `--dry-run`. A variable's value may be a secret, so it is left for the user to fill in. */
function commandLine(argv: readonly string[], more: readonly string[] = []): string {
  const words = argv
    .map((word, index) =>
      argv[index - 1] === "--var"
        ? word.replace(/=.*/s, "=VALUE")
        : word.replace(/^(--var=[^=]*)=.*/s, "$1=VALUE"),
    )
    .filter((word) => !["--dry-run", "--markdown"].includes(word));
  return ["tfmux", ...words, ...more].map(quoted).join(" ");
}

/** Returns the `--allow` flags that accept every finding, or undefined if no flag accepts one of them. */
function flagsToAccept({ types }: Report): string[] | undefined {
  const all = types.flatMap(({ outcome, resources, dependents }) => [
    ...(outcome === "output" && dependents.length > 0 ? [] : resources),
    ...dependents,
  ]);
  const canBeAllowed = ({ outcome }: ResourceReport): boolean =>
    ["replace", "update", "create", "output"].includes(outcome);
  const flags = new Map(
    all
      .toReversed()
      .map(({ resource = "", outcome }) => [
        resource.startsWith("urn:") ? shortName(resource) : resource,
        outcome === "replace" ? "--allow-replace" : "--allow",
      ]),
  );
  return all.length > 0 && all.every(canBeAllowed) && flags.size <= MOST
    ? [...flags].reverse().flatMap(([name, flag]) => [flag, name])
    : undefined;
}

function verdictOf({ verdict, units, types }: Report): string {
  const those = (result: string): number => units.filter((unit) => unit.result === result).length;
  const are = (amount: number, noun: string): string =>
    `${count(amount, noun)} ${amount === 1 ? "is" : "are"}`;
  const pinned = types.filter(({ pinnedTo }) => pinnedTo).length;
  const held = [
    ...(those("held") > 0 ? [`${are(those("held"), "unit")} held back`] : []),
    ...(pinned > 0 ? [`${are(pinned, "type")} held back`] : []),
  ];
  if (verdict === "error") return `${count(those("error"), "unit")} could not be rehearsed`;
  if (verdict === "safe") return units.length > 0 ? "proven safe" : "nothing was raised";
  return verdict === "edited" ? "proven safe, with edits" : held.join(", and ") || "pinned";
}

/** A pin has one zip for each platform. This lists their folder in their place. */
const withZipsAsFolder = (files: readonly string[]): string[] => [
  ...new Set(files.map((file) => file.replace(/[^/]*\.zip$/, ""))),
];

function nextSteps(
  { code }: Markup,
  report: Report,
  { dryRun, argv }: Invocation,
  listed: (names: readonly string[]) => string,
): string[] {
  const { verdict, files, todo, deploy, programEdits } = report;
  const accepting = flagsToAccept(report);
  const accept = accepting ? [`To accept these changes instead: ${code(commandLine(argv, accepting))}`] : [];
  if (verdict === "error") return ["Nothing was changed. Remove the cause below, and run this again."];
  if (files.length + todo.length === 0)
    return verdict === "held"
      ? ["Nothing was changed. Remove the causes below, and run this again.", ...accept]
      : ["Nothing has to be changed.", ...accept];
  if (dryRun) {
    const purpose = {
      safe: "upgrade",
      edited: "make the edits and upgrade",
      pinned: "upgrade the rest, and pin these",
      held: "upgrade the other units",
    };
    return [
      `Nothing was changed. To ${purpose[verdict]}: ${code(commandLine(argv))}`,
      ...programEdits,
      ...accept,
    ];
  }
  return [
    ...(files.length > 0 ? [`Wrote ${listed(withZipsAsFolder(files))}.`] : []),
    ...todo,
    ...programEdits,
    `Commit that, and run ${deploy.map(code).join(" or ")}.`,
    ...accept,
  ];
}

export function describeUpgrade(markup: Markup, report: Report, invocation: Invocation): string {
  const { code, item, heading, subheading } = markup;
  const { providers, units, types, allowed, deprecations, notRehearsed } = report;
  const block = (depth: number, text: string): string =>
    markup.block(depth, text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}...` : text);
  const listed = (names: readonly string[]): string =>
    names.slice(0, MOST).map(code).join(", ") +
    (names.length > MOST ? ` and ${names.length - MOST} more` : "");
  const some = <T>(depth: number, all: readonly T[], describe: (one: T) => string[]): string[] => [
    ...all.slice(0, MOST).flatMap(describe),
    ...(all.length > MOST ? [item(depth, `and ${all.length - MOST} more`)] : []),
  ];

  /** A resource of a module that several units share is given once, with those units. */
  function describeAll(depth: number, resources: readonly ResourceReport[]): string[] {
    const alike = groupBy(resources, ({ unit: _, ...rest }) => [
      JSON.stringify({ ...rest, resource: shortName(rest.resource ?? "") }),
    ]);
    const given = new Set<string>();
    return some(depth, alike, ([, group]) => {
      const { resource, location, outcome, changes, reason } = group[0] as ResourceReport;
      const place = location ? ` (${code(`${location.file}:${location.line}`)})` : "";
      const where = units.length > 1 ? ` in ${listed(group.map(({ unit }) => unit))}` : "";
      const said =
        reason === undefined
          ? []
          : [given.has(reason) ? item(depth + 1, "for the same reason") : block(depth + 1, reason)];
      if (reason) given.add(reason);
      return [
        item(
          depth,
          `${resource ? code(shortName(resource)) : "The configuration"}${place}${where} ${OUTCOMES[outcome]}`,
        ),
        ...said,
        ...some(depth + 1, changes, ({ attribute, before, after, forces }) => [
          item(
            depth + 1,
            `${attribute && `${code(attribute)}: `}${code(before)} => ${code(after)}${forces ? " (forces replacement)" : ""}`,
          ),
        ]),
      ];
    });
  }

  function describeType({ kind, type, pinnedTo, resources, dependents }: TypeReport): string[] {
    const name = type === undefined ? "Not caused by one type" : `${KINDS[kind] ?? ""}${code(type)}`;
    return [
      subheading(pinnedTo ? `${name} stays on ${code(pinnedTo)}` : name),
      ...describeAll(1, resources),
      ...(dependents.length > 0 ? [item(1, "What depends on it:"), ...describeAll(2, dependents)] : []),
    ];
  }

  function describeUnits([result, alike]: [string, Report["units"][number][]]): string[] {
    const total = count(
      alike.reduce((sum, { resources }) => sum + resources, 0),
      "resource",
    );
    const said = {
      proven: `Proven on the new release, ${total}`,
      pinned: `Proven with the pins, ${total}`,
      held: "Held back, and left as it is",
    }[result];
    return [item(1, `${said}: ${listed(alike.map(({ name }) => shortName(name)))}`)];
  }

  const [failed = [], planned = []] = [true, false].map((wanted) =>
    units.filter(({ result }) => (result === "error") === wanted),
  );
  const pending = planned.flatMap(({ name, pending: own }) =>
    own.map(
      ({ resource, action }) => `${units.length > 1 ? `${name}: ` : ""}${shortName(resource)} (${action})`,
    ),
  );
  const steps = providers.map(({ name, from, to }) => {
    const earlier = from.filter((one) => one !== to);
    return `${code(name)}${earlier.length > 0 ? ` from ${earlier.map(code).join(" and ")}` : ""} to ${code(to)}`;
  });
  const sections: [string, string[][]][] = [
    [
      "Could not be rehearsed",
      groupBy(failed, ({ error = "" }) => [error]).map(([error, alike]) => [
        item(1, listed(alike.map(({ name }) => name))),
        block(2, error),
      ]),
    ],
    ["Held back", types.map(describeType)],
    ...editSections(markup, report),
    ["Allowed", allowed.length > 0 ? [describeAll(1, allowed)] : []],
    [
      "Rehearsed",
      [
        ...groupBy(planned, ({ result }) => [result]).map(describeUnits),
        ...groupBy(planned, ({ notes }) => notes).map(([note, alike]) => [
          item(1, `About ${listed(alike.map(({ name }) => name))}:`),
          block(2, note),
        ]),
        ...(pending.length > 0
          ? [[item(1, `Already pending, with or without the upgrade: ${listed(pending)}`)]]
          : []),
      ],
    ],
    [
      "Deprecated by the new release",
      deprecations.map(({ message, places }) => [
        item(1, listed(places.map(shortName)) || "The provider says:"),
        block(2, message),
      ]),
    ],
    [
      "Not rehearsed",
      groupBy(notRehearsed, ({ reason }) => [reason]).map(([reason, alike]) => [
        item(1, listed(alike.map(({ name }) => name))),
        block(2, reason),
      ]),
    ],
  ];
  const head = [
    markup.title(
      `Upgrade${steps.length > 0 ? ` of ${steps.slice(0, MOST).join(", ")}` : ""}: ${verdictOf(report)}`,
    ),
    ...nextSteps(markup, report, invocation, listed).map(markup.paragraph),
    ...(report.laterReleases
      ? [
          markup.paragraph(
            `Nothing is held back on ${listed(report.laterReleases)}. Consider upgrading to that instead.`,
          ),
        ]
      : []),
  ].join("\n");
  const parts = sections.flatMap(([title, entries]) =>
    entries.map((lines, index) => [...(index === 0 ? [heading(title)] : []), ...lines].join("\n")),
  );
  return fitted(head, parts, markup.limit);
}

/** Joins as many parts as fit in `limit`, in their order, and says how many were left out. */
function fitted(head: string, parts: readonly string[], limit: number): string {
  const notice = (amount: number): string =>
    `\nThe report is cut here. Run this with --json for the other ${count(amount, "item")}.`;
  let room = limit - head.length - notice(parts.length).length - 2;
  const kept = parts.filter((part) => {
    room -= part.length + 1;
    return room >= 0;
  });
  return [head, ...kept, ...(kept.length < parts.length ? [notice(parts.length - kept.length)] : [])].join(
    "\n",
  );
}
