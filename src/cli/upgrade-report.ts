import { groupBy } from "../base/group-by.js";
import type { Adopted, ModuleReport, Report, ResourceReport, TypeReport } from "../rehearsal/index.js";
import { describeAdopted, describeAlias } from "./build-report.js";
import type { Markup } from "./markup.js";

/** What the command did about the report. */
export interface Done {
  readonly dryRun: boolean;
  /** Whether the roots have no manifest. */
  readonly isPlain: boolean;
  readonly adopted: Adopted | undefined;
}

const CAUSES: Record<ResourceReport["outcome"], string> = {
  replace: "would be replaced",
  update: "would be updated in place",
  removed: "the new release does not have the type",
  invalid: "the new release refuses the configuration",
  blocked: "the state cannot be upgraded",
  output: "an output changes that something depends on",
  undetermined: "could not be determined",
  stateOnly: "only the state is upgraded",
  same: "no change",
};
const KINDS: Partial<Record<TypeReport["kind"], string>> = {
  dataSources: "data source ",
  ephemeralResources: "ephemeral resource ",
  functions: "function ",
  actions: "action ",
};

/** The rest are in `--json`. A comment on a pull request holds 65,536 characters. */
const MOST = 10;

const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
const shortName = (name: string): string =>
  name.startsWith("urn:") ? name.split("::").slice(3).join("::") : name;
const isNotable = ({ outcome }: ResourceReport): boolean => outcome !== "same" && outcome !== "stateOnly";

export function describeUpgrade(markup: Markup, report: Report, done: Done): string {
  const { code, item, block, heading, subheading } = markup;
  const { provider, sites, types, modules, moves } = report;
  const listed = (names: readonly string[]): string =>
    names.slice(0, MOST).map(code).join(", ") +
    (names.length > MOST ? ` and ${names.length - MOST} more` : "");
  const within = (site: string, name: string): string =>
    (sites.length > 1 ? `${site}: ` : "") + shortName(name);

  /** The type under which each reason was first given. Missing credentials are every type's. */
  const given = new Map<string, string>();

  function describeType({
    kind,
    type,
    pinnedTo,
    resources,
    deprecations,
    suggestions,
  }: TypeReport): string[] {
    const name = kind === "provider" ? "The provider as a whole" : `${KINDS[kind] ?? ""}${code(type)}`;
    const causes = groupBy(resources.filter(isNotable), ({ outcome, reason, changes = [] }) => [
      JSON.stringify([outcome, reason, changes.map(({ attribute }) => attribute)]),
    ]);
    return [
      subheading(pinnedTo ? `${name} stays on ${code(pinnedTo)}` : name),
      ...causes.slice(0, MOST).flatMap(([, alike]) => describeCause(name, alike)),
      ...(causes.length > MOST ? [item(1, `and ${causes.length - MOST} more causes`)] : []),
      ...deprecations.flatMap(({ attribute, text }) => [
        item(1, `The provider says${attribute && ` of ${code(attribute)}`}:`),
        block(2, text),
      ]),
      ...suggestions.flatMap((line) => [
        item(
          1,
          `If it was only renamed, put this under ${code("resources")} in the manifest, and run this again:`,
        ),
        block(2, line),
      ]),
    ];
  }

  function describeCause(type: string, alike: readonly ResourceReport[]): string[] {
    const [{ outcome, reason }] = alike as [ResourceReport];
    const earlier = reason && given.get(reason);
    if (reason && !earlier) given.set(reason, type);
    const names = (group: readonly ResourceReport[]): string[] =>
      group.map(({ site, resource, location }) =>
        location ? `${resource} (${location.file}:${location.line})` : within(site, resource),
      );
    const values = groupBy(alike, ({ changes = [] }) => [JSON.stringify(changes)]);
    const dependents = alike.flatMap(({ site, dependents = [] }) =>
      dependents.map((name) => within(site, name)),
    );
    return [
      item(1, `${CAUSES[outcome]}: ${listed(names(alike))}`),
      ...(reason ? [earlier && earlier !== type ? item(2, `as for ${earlier}`) : block(2, reason)] : []),
      ...values.slice(0, 3).flatMap(([, group]) =>
        (group[0]?.changes ?? []).slice(0, MOST).map(({ attribute, before, after }) => {
          const whose = values.length > 1 ? ` in ${listed(names(group))}` : "";
          return item(2, `${code(attribute)}: ${code(before)} => ${code(after)}${whose}`);
        }),
      ),
      ...(dependents.length > 0 ? [item(2, `dependents: ${listed([...new Set(dependents)])}`)] : []),
    ];
  }

  function describeModule({ site, module, constraint, stays, held, resources }: ModuleReport): string[] {
    const name = code(within(site, module));
    if (!stays)
      return [item(1, held.length > 0 ? `${name} moves, except for ${listed(held)}` : `${name} moves`)];
    const obstacles =
      held.length > 0 ? `Moving it is held back by ${listed(held)}` : "It could move with no write";
    return [
      item(1, `${name} stays on ${code(provider.from)}, since it asks for ${code(constraint)}. ${obstacles}`),
      ...resources.slice(0, MOST).map(({ resource, outcome, location }) => {
        const where = location ? `${resource} (${location.file}:${location.line})` : resource;
        return item(2, `${code(where)}: ${CAUSES[outcome]}`);
      }),
    ];
  }

  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [heading(title), ...lines] : [];
  const total = (some: readonly TypeReport[]): number =>
    some.reduce((sum, { resources }) => sum + resources.length, 0);
  const [held, free] = [types.filter((type) => type.held), types.filter((type) => !type.held)];
  const clean = free.filter(({ resources }) => !resources.some(isNotable));
  const lifted = free.filter((type) => type.lifted).map(({ type }) => type);
  const failed = sites.filter(({ error }) => error);
  const pending = sites.flatMap(({ name, pending }) =>
    pending.map(({ resource, action }) => `${within(name, resource)} (${action})`),
  );
  const back = { type: held.length, module: modules.filter(({ stays }) => stays).length };
  const verdict = {
    all: "everything moves",
    some: `${Object.entries(back)
      .flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []))
      .join(" and ")} ${back.type + back.module === 1 ? "is" : "are"} held back`,
    nothing: "nothing can move yet",
  }[moves];
  const from = provider.from === provider.to ? "" : ` from ${code(provider.from)}`;
  return [
    markup.title(`Upgrade of ${code(provider.name)}${from} to ${code(provider.to)}: ${verdict}`),
    `Rehearsed on ${listed(sites.map(({ kind, name }) => `${kind} ${name === "." ? "./" : name}`))}`,
    ...section(
      "Could not be rehearsed",
      failed.flatMap(({ name, error = "" }) => [item(1, code(name)), block(2, error)]),
    ),
    ...section("By module", moves === "nothing" ? [] : modules.flatMap(describeModule)),
    ...section("Held back", held.flatMap(describeType)),
    ...section("Allowed by the manifest", free.filter((type) => !clean.includes(type)).flatMap(describeType)),
    ...section(moves === "nothing" ? "Would move with no write" : "Moves with no write", [
      ...(clean.length > 0
        ? [item(1, `${count(total(clean), "resource")} of ${listed(clean.map(({ type }) => type))}`)]
        : []),
      ...(lifted.length > 0 ? [item(1, `no longer pinned: ${listed(lifted)}`)] : []),
    ]),
    ...section(
      "Already pending, with or without the upgrade",
      pending.length > 0 ? [item(1, listed(pending))] : [],
    ),
    "",
    ...(sites.some(({ kind }) => kind === "stack")
      ? ["Not judged: what a program reads through data sources, which a stack does not record.\n"]
      : []),
    ...closing(markup, report, done),
  ].join("\n");
}

function closing(
  { code, block }: Markup,
  { moves, provider, modules, alias }: Report,
  { adopted, dryRun, isPlain }: Done,
): string[] {
  if (adopted)
    return [
      block(-1, describeAdopted(adopted, alias ? describeAlias(provider.address, alias, modules) : "")),
    ];
  if (isPlain && moves === "all")
    return [
      `Nothing was changed, and tfmux is not needed: require ${code(provider.to)} in the configuration, and run ${code("init -upgrade")}.`,
    ];
  if (moves === "nothing") return ["Nothing was changed. Remove the cause, and run this again."];
  if (!dryRun) return ["Nothing had to be changed."];
  return [
    `Nothing was changed. Run this without ${code("--dry-run")} to ${moves === "all" ? "upgrade" : "move the rest, and pin these"}.`,
  ];
}
