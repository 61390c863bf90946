/** Finds an edit for each argument of a declaration that the new release does not accept. */
import { membersAt } from "../../../../hcl/index.js";
import type { BrokenArgument, Candidate } from "../candidate.js";
import { dotted, fieldAt, startsWith } from "../evidence/fields.js";
import type { Link } from "../evidence/links.js";
import { meansTheSame, shareAWord } from "../evidence/names.js";
import { possibleTargets } from "../evidence/targets.js";
import { conversions } from "../kinds/convert.js";
import { idle } from "../kinds/idle.js";
import { renames } from "../kinds/rename.js";
import { settings } from "../kinds/setting.js";
import { shapes } from "../kinds/shape.js";
import { successors } from "../kinds/successor.js";
import type { Reference } from "../source/references.js";
import type { CheckedEdit } from "./block-edits.js";
import { type Incompatibility, writtenPaths } from "./incompatible.js";
import { type Search, screen } from "./screen.js";

/** Of the candidates that the new release accepts, the best supported. Any that tie with it become its alternatives. */
function likeliest(passing: readonly CheckedEdit[], links: readonly Link[]): CheckedEdit | undefined {
  const preferences: ((one: Candidate) => unknown)[] = [
    (one) => one.isConfirmed,
    (one) => one.link?.by !== "value",
    // Names may choose among the arguments of a block that is linked, but not among values that are merely equal.
    (one) => one.namesAgree && one.link?.by !== "value",
  ];
  const [first, ...tied] = preferences.reduce((left, prefers) => {
    const preferred = left.filter(({ candidate }) => prefers(candidate));
    return preferred.length > 0 ? preferred : left;
  }, passing);
  if (!first) return undefined;
  const { link, target = [] } = first.candidate;
  const otherSuccessors = links
    .filter(({ by }) => by === "upgrader" || by === "deprecation")
    .map(({ named }) => dotted(named))
    .filter((name) => name !== dotted(link?.named ?? []));
  const tiedTargets = new Set(tied.map(({ candidate }) => dotted(candidate.target ?? [])));
  const hasRivalValue = tiedTargets.delete(dotted(target));
  const alternatives = [...new Set([...otherSuccessors, ...tiedTargets])];
  return { ...first, candidate: { ...first.candidate, alternatives, hasRivalValue } };
}

async function screenAll(search: Search, candidates: readonly Candidate[]): Promise<CheckedEdit[]> {
  const screened: CheckedEdit[] = [];
  for (const candidate of candidates) screened.push(await screen(search, candidate));
  return screened;
}

/**
 * Whether a candidate is worth trying, or suggesting. With no real link, that takes equal values, and for a setting or a
 * boolean a like name: any `false` equals half of a resource's other booleans.
 */
function hasSupport({ probe, path, field }: BrokenArgument, { link, matched = [] }: Candidate): boolean {
  const { mode } = probe.declaration;
  if (link?.by !== "value" || mode === "data") return true;
  if (mode === "provider") return meansTheSame(path, link.target);
  return matched.length > 0 && (field.type.kind !== "bool" || shareAWord(path, link.target));
}

/** The kinds of edit that move an argument along a link. A later group is tried only if an earlier one confirms nothing. */
const MOVES = [[renames, conversions], [successors]];

/** The candidates for a broken argument with the rules' verdicts, the most preferred first. */
async function* candidatesFor(
  search: Search,
  broken: BrokenArgument,
  isShape: boolean,
): AsyncGenerator<CheckedEdit> {
  const { probe, block } = search;
  for (const candidate of search.borrowable)
    if (candidate.kind !== "default" && dotted(candidate.path) === dotted(broken.path))
      yield screen(search, candidate, true);
  if (isShape) {
    const screened = await screenAll(search, shapes(broken));
    yield* screened;
    // The provider receives the same values as before, so a change that it plans within them is not the edit's doing.
    for (const { candidate, screening } of screened)
      yield block.check(candidate, {
        ...screening,
        problems: screening.problems.filter(({ error }) => error),
      });
    return;
  }
  for (const kinds of probe.declaration.mode === "provider" ? [[settings]] : MOVES) {
    const candidates: Candidate[] = [];
    for (const link of broken.links) for (const kind of kinds) candidates.push(...(await kind(broken, link)));
    const screened = await screenAll(
      search,
      candidates.filter((one) => hasSupport(broken, one)),
    );
    const best = likeliest(
      screened.filter(({ screening }) => screening.problems.length === 0),
      broken.links,
    );
    if (best) yield block.check(best.candidate, best.screening);
    else yield* screened.filter(({ candidate }) => candidate.link?.by !== "value");
    if (best?.candidate.isConfirmed) break;
  }
  yield screen(search, await idle(broken));
}

/** Records an edit or a question for each incompatibility. `references` are those in the declaration's file. */
export async function editArguments(
  search: Search,
  incompatibilities: readonly Incompatibility[],
  references: readonly Reference[],
): Promise<void> {
  const { probe, block, unresolved } = search;
  const { file, holder } = probe.declaration;

  /** Accepts the first candidate that passes the rules. If none does, it returns all that failed. */
  async function resolve({
    path,
    reason,
    isShape = false,
  }: Incompatibility): Promise<CheckedEdit[] | undefined> {
    const field = fieldAt(probe.before, path);
    if (!field) return [];
    const links = isShape ? [] : await possibleTargets(probe, path);
    const members = membersAt(holder, path);
    const broken = { probe, path, reason, field, links, references, members, changes: block.changes() };
    const failed: CheckedEdit[] = [];
    for await (const checked of candidatesFor(search, broken, isShape)) {
      if (block.accept(checked)) return undefined;
      failed.push(checked);
    }
    return failed;
  }

  /** When a nested block is gone, its arguments may have moved out of it. That counts only if every one of them has an edit. */
  async function resolveEachArgument({ path, reason }: Incompatibility): Promise<boolean> {
    const inner = writtenPaths(probe.before, [holder]).filter(
      (one) => one.length === path.length + 1 && startsWith(one, path),
    );
    const isStatic = membersAt(holder, path).every(({ form }) => form === "block");
    if (inner.length === 0 || fieldAt(probe.after, path) || !isStatic) return false;
    const undo = block.savepoint();
    unresolved.delete(path);
    let isResolved = true;
    for (const one of inner) isResolved &&= !(await resolve({ path: one, reason }));
    if (isResolved && !block.isWritten(path)) return true;
    undo();
    unresolved.add(path);
    return false;
  }

  for (const incompatibility of incompatibilities) {
    const { path, reason } = incompatibility;
    const failed = await resolve(incompatibility);
    if (!failed || (await resolveEachArgument(incompatibility))) unresolved.delete(path);
    else block.ask(file, (membersAt(holder, path)[0] ?? probe.declaration.block).start, reason, failed);
  }
}
