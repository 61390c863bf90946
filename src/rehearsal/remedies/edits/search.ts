/** Chooses the edits of one declaration: each kind proposes, direct calls screen, and the rules decide. */
import { membersAt } from "../../../hcl/index.js";
import { type Break, breaksOf, writtenPaths } from "./breaks.js";
import { dotted, fieldAt, type Names, startsWith } from "./evidence/fields.js";
import { conflicting, type Link, linksFrom, pathsNear } from "./evidence/links.js";
import { meansTheSame } from "./evidence/names.js";
import type { Change, Problem, Trial } from "./evidence/trial.js";
import { gistOfAll, valuesAt, without } from "./evidence/values.js";
import { conversions } from "./kinds/convert.js";
import { defaults } from "./kinds/default.js";
import { idle } from "./kinds/idle.js";
import { renames } from "./kinds/rename.js";
import { settings } from "./kinds/setting.js";
import { shapes } from "./kinds/shape.js";
import { successors } from "./kinds/successor.js";
import type { Judged, Ledger } from "./ledger.js";
import type { Broken, Proposal } from "./proposal.js";
import { isSuggestion } from "./rules.js";
import type { Use } from "./source/references.js";

const keyOf = ({ path, error }: Problem): string => `${dotted(path)} ${error ?? ""}`;

/** The links from an argument. With none, each place whose value may be equal stands in for one. */
async function linksOf(trial: Trial, path: Names): Promise<Link[]> {
  const { declaration, before, after } = trial;
  const { version } = declaration.unit.after;
  const links = await linksFrom(trial, path, "argument");
  if (links.length > 0) return links;
  if (fieldAt(after, path)?.settable)
    return [
      {
        by: "name",
        target: path,
        named: path,
        says: `${version} still has \`${dotted(path)}\`, and takes it in another form`,
      },
    ];
  const views =
    declaration.mode === "resource"
      ? await Promise.all(declaration.instances.map((one) => trial.view(one, [])))
      : undefined;
  const free = pathsNear(after, path).filter(
    (target) =>
      dotted(target) !== "id" &&
      fieldAt(after, target)?.settable &&
      membersAt(declaration.holder, target).length === 0,
  );
  const hasValue = (target: Names): boolean =>
    views?.some((view) => gistOfAll(valuesAt(view, target)) !== "") ?? false;
  const conflicts = await conflicting(
    trial,
    path,
    free.filter((target) => hasValue(target) || meansTheSame(path, target)),
  );
  const likely = free.filter(
    (target) =>
      (views ? hasValue(target) : !fieldAt(before, target)) &&
      !conflicts.some((one) => one.target === target),
  );
  const says = (target: Names): string =>
    views
      ? `only \`${dotted(target)}\` has its value under ${version}`
      : `only \`${dotted(target)}\` gives the same result under ${version}`;
  return [
    ...conflicts,
    ...likely.map((target): Link => ({ by: "value", target, named: target, says: says(target) })),
  ];
}

/** Of proposals that the new release accepts, the likeliest. The others that are as likely become its rivals. */
function likeliest(passing: readonly Proposal[], links: readonly Link[]): Proposal | undefined {
  const tests: ((one: Proposal) => unknown)[] = [
    (one) => one.isConfirmed,
    (one) => one.link?.by !== "value",
    // Names may choose among the members of a block that is linked, but not among mere equal values.
    (one) => one.isPlain && one.link?.by !== "value",
  ];
  const [first, ...tied] = tests.reduce(
    (left, test) => (left.some(test) ? left.filter(test) : left),
    passing,
  );
  const successors = links
    .filter(({ by }) => by === "upgrader" || by === "deprecation")
    .map(({ named }) => dotted(named));
  const others = [
    ...successors.filter((name) => name !== dotted(first?.link?.named ?? [])),
    ...tied.map((one) =>
      dotted(one.target ?? []) === dotted(first?.target ?? []) ? "another value" : dotted(one.target ?? []),
    ),
  ];
  return first && { ...first, rivals: [...new Set(others)] };
}

/** Records the declaration's edits, suggestions and open questions in the ledger. */
export async function editArguments(trial: Trial, uses: readonly Use[], ledger: Ledger): Promise<void> {
  const { declaration } = trial;
  const breaks = await breaksOf(trial);
  // What is broken and has no edit yet is left out, so that it hides nothing else.
  const trying = (...more: Change[]): Change[] => [
    ...breaks.flatMap(({ path, isShape }) => (isShape || handled.has(path) ? [] : without(path))),
    ...ledger.changes(),
    ...more,
  ];
  const handled = new Set<Names>();

  async function screen(proposal: Proposal, current: Break | undefined, isBorrowed = false): Promise<Judged> {
    const before = await trial.problems(trying());
    if (current) handled.add(current.path);
    const after = await trial.problems(trying(proposal.change));
    if (current) handled.delete(current.path);
    const [had, has] = [new Set(before.map(keyOf)), new Set(after.map(keyOf))];
    // A data source has no plan, so any new difference in its result counts.
    const isNew = (one: Problem): boolean =>
      !had.has(keyOf(one)) &&
      Boolean(one.error || (declaration.mode === "data" && !before.some(({ error }) => error)));
    const problems = after.filter(
      (one) => isNew(one) || startsWith(one.path, proposal.target ?? proposal.path),
    );
    const removesDifference = before.some((one) => !has.has(keyOf(one)));
    const isConfirmed =
      proposal.isConfirmed ||
      (declaration.mode === "data" &&
        after.length === 0 &&
        before.some((one) => !one.error && dotted(one.path) !== dotted(proposal.target ?? [])));
    return ledger.judge({ ...proposal, isConfirmed }, { problems, removesDifference, isBorrowed });
  }

  async function best(
    proposals: readonly Proposal[],
    current: Break,
    links: readonly Link[],
  ): Promise<Judged[]> {
    const screened: Judged[] = [];
    for (const proposal of proposals) screened.push(await screen(proposal, current));
    const passing = screened.filter(({ screening }) => screening.problems.length === 0);
    const chosen = likeliest(
      passing.map(({ proposal }) => proposal),
      links,
    );
    const { screening } = passing.find(({ proposal }) => proposal.change === chosen?.change) ?? {};
    return chosen && screening
      ? [ledger.judge(chosen, screening)]
      : screened.filter(({ proposal }) => proposal.link?.by !== "value");
  }

  async function* attempts(current: Break): AsyncGenerator<Judged> {
    const { path, reason } = current;
    const field = fieldAt(trial.before, path);
    if (!field) return;
    for (const loan of ledger.loans(path)) yield screen(loan, current, true);
    const links = current.isShape ? [] : await linksOf(trial, path);
    const broken: Broken = {
      trial,
      path,
      reason,
      field,
      links,
      uses,
      members: membersAt(declaration.holder, path),
      changes: ledger.changes(),
    };
    if (current.isShape) {
      // The provider receives the same values, so what it would change within them is not the edit's doing.
      const screened: Judged[] = [];
      for (const proposal of shapes(broken)) screened.push(await screen(proposal, current));
      yield* screened;
      for (const { proposal, screening } of screened)
        yield ledger.judge(proposal, {
          ...screening,
          problems: screening.problems.filter(({ error }) => error),
        });
      return;
    }
    for (const kinds of declaration.mode === "provider"
      ? [[settings]]
      : [[renames, conversions], [successors]]) {
      const proposals: Proposal[] = [];
      for (const link of links) for (const kind of kinds) proposals.push(...(await kind(broken, link)));
      const hasGrounds = ({ link, matched }: Proposal): boolean =>
        link?.by !== "value" ||
        (declaration.mode === "resource"
          ? Boolean(matched?.length)
          : declaration.mode === "data" || meansTheSame(path, link.target));
      const judged = await best(proposals.filter(hasGrounds), current, links);
      yield* judged;
      // Where the user's expression carries over, another value is no improvement.
      if (judged.some(({ proposal, screening }) => proposal.isConfirmed && screening.problems.length === 0))
        break;
    }
    for (const proposal of await idle(broken)) yield screen(proposal, current);
  }

  async function resolve(current: Break): Promise<Judged[] | undefined> {
    const failed: Judged[] = [];
    for await (const judged of attempts(current)) {
      if (judged.objections.length > 0) {
        failed.push(judged);
        continue;
      }
      handled.add(current.path);
      ledger.accept(judged);
      return undefined;
    }
    return failed;
  }

  /** A block that is gone may have left its arguments in the block around it. All of them have to find a place. */
  async function dissolve({ path, reason }: Break): Promise<boolean> {
    const inner = writtenPaths(trial.before, [declaration.holder]).filter(
      (one) => one.length === path.length + 1 && startsWith(one, path),
    );
    if (
      inner.length === 0 ||
      fieldAt(trial.after, path) ||
      membersAt(declaration.holder, path).some(({ form }) => form !== "block")
    )
      return false;
    const undo = ledger.mark();
    handled.add(path);
    for (const one of inner)
      if (await resolve({ path: one, reason })) {
        handled.delete(path);
        undo();
        return false;
      }
    if (!ledger.isWritten(path)) return true;
    undo();
    return false;
  }

  for (const current of breaks) {
    const failed = await resolve(current);
    if (!failed || (await dissolve(current))) continue;
    const [member] = membersAt(declaration.holder, current.path);
    ledger.leave(declaration.file, member?.start ?? declaration.block.start, current.reason, failed);
  }

  // Until every argument has its place, a difference may be the doing of one that has none.
  if (declaration.mode === "provider" || ledger.questions.length > 0) return;
  const ignored = uses
    .filter((use) => use.form === "ignored" && use.target === declaration)
    .map(({ whole }) => whole);
  const isOpen = (path: Names): boolean =>
    ![...ignored, ...breaks.flatMap((one) => (one.isShape ? [] : [one.path]))].some((other) =>
      startsWith(path, other),
    );
  const differing = (await trial.problems(trying())).filter(({ path, error }) => !error && isOpen(path));
  const isExplained = (path: Names): boolean =>
    ledger.targets().some((target) => dotted(target) === dotted(path));
  for (const { path } of differing.filter((one) => !isExplained(one.path)))
    for (const proposal of await defaults(trial, path, ledger.changes())) {
      const judged = await screen(proposal, undefined);
      // A data source that gives the same result needs no edit, whatever default it reports.
      if (declaration.mode === "data" && differing.length < 2) continue;
      if (judged.objections.length === 0) ledger.accept(judged);
      else if (isSuggestion(judged.objections) || judged.screening.fixed)
        ledger.leave(
          declaration.file,
          declaration.block.start,
          `${declaration.unit.after.version} would change \`${dotted(path)}\``,
          [judged],
        );
    }
  if (declaration.instances.length === 0)
    for (const loan of ledger.loans().filter(({ kind }) => kind === "default")) {
      const judged = await screen(loan, undefined, true);
      if (judged.objections.length === 0) ledger.accept(judged);
    }
}
