/** The six rules. An empty plan does not show that an edit is right, so every candidate has to pass all of them. */
import type { Candidate } from "./candidate.js";
import { areTelling, comparable } from "./evidence/compare.js";
import { dotted, fieldAt } from "./evidence/fields.js";
import { quoteMessage, shareAWord } from "./evidence/names.js";
import type { Probe, Problem } from "./evidence/probe.js";
import { textsIn, valuesAt } from "./evidence/values.js";

/** What trying a candidate showed. */
export interface Screening {
  readonly probe: Probe;
  /** The problems that remain at the edit's target, and those that the edit causes. */
  readonly problems: readonly Problem[];
  /** Whether some problem is gone with the edit. */
  readonly removesDifference: boolean;
  /** Whether the same edit has passed for another declaration of the type. */
  readonly isBorrowed: boolean;
  /** Why its file may not be changed. */
  readonly readOnlyReason: string | undefined;
  /** Whether it could be written into the file, which then still parses. */
  readonly isWritable: boolean;
  readonly isSecret: (text: string) => boolean;
}

export interface Objection {
  readonly rule: 1 | 2 | 3 | 4 | 5 | 6;
  readonly reason: string;
}

/** Returns its objection as a sentence, if it has one. */
type Rule = (candidate: Candidate, screening: Screening) => string | undefined | false;

const quoted = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(" or ");

/** 1. Every unit that uses the file proves it. */
const proven: Rule = ({ removal }, { probe, problems, isBorrowed, readOnlyReason }) => {
  const [problem] = problems;
  if (readOnlyReason) return readOnlyReason;
  if (problem)
    return problem.error
      ? `The new release answers ${quoteMessage(problem.error)}.`
      : `The new release would change \`${dotted(problem.path)}\`.`;
  return (
    probe.declaration.instances.length === 0 &&
    !isBorrowed &&
    !removal?.isNeverSet &&
    "It has no instance in any unit, so nothing can prove an edit."
  );
};

/** 2. Something links the old argument or attribute to the new one, and shows how its values carry over. */
const linked: Rule = (candidate, { probe, removesDifference, isBorrowed }) => {
  const { link, path, alternatives = [], matched = [], isConfirmed, namesAgree, removal } = candidate;
  if (removal?.possibleSuccessor && removal.mayVary)
    return `\`${dotted(removal.possibleSuccessor)}\` may be its successor, but no instance has a value that could show it.`;
  if (!link || isBorrowed) return false;
  if (alternatives.length > 0) return `${quoted(alternatives)} could be meant as well.`;
  if (candidate.hasRivalValue)
    return "Nothing shows which of several values it should get, as with a boolean and its negation.";
  if (link.by !== "value")
    return (
      !isConfirmed &&
      !(namesAgree && link.by !== "conflict") &&
      "No instance has a value that shows how it carries over."
    );
  const onlyValues = "Nothing links the two but equal values";
  if (fieldAt(probe.before, path)?.type.kind === "bool")
    return `${onlyValues}, and booleans are often equal by chance.`;
  if (fieldAt(probe.before, link.target)) return `${onlyValues}, and the old release has both.`;
  if (!removesDifference && !candidate.referenceValues)
    return `${onlyValues}, and the plan is the same without the edit.`;
  const isByResult = probe.declaration.mode === "data" && !candidate.referenceValues;
  return (
    !isByResult &&
    !areTelling(matched) &&
    !shareAWord(path, link.target) &&
    `${onlyValues}, which could be chance.`
  );
};

/** Text that looks like an ID, an account number, an address or a region of any cloud. */
const IDENTIFIER =
  /\d{5}|[\da-f]{8}|[/:@]|\d+\.\d+\.\d+\.\d|(east|west|north|south|central)[a-z]*-?\d|^(east|west|north|south|central)[a-z]{2,}|[a-z](east|west)$/i;

/** 3. It keeps the user's expression. A literal stands only for a literal or an unset argument. */
const keepsExpression: Rule = ({ literal, path, target = path }, { probe, isSecret }) => {
  if (!literal) return false;
  const { instances, hasUnseenInstances } = probe.declaration;
  if (literal.standsFor === "expression") return "It would put a fixed value where an expression decides.";
  if (new Set(literal.values.map(comparable)).size > 1) return "The instances need different values.";
  if (hasUnseenInstances) return "Not every instance could be tried.";
  const texts = textsIn(literal.values[0] ?? null);
  const isSensitive = fieldAt(probe.after, target)?.sensitive || fieldAt(probe.before, path)?.sensitive;
  if (isSensitive || texts.some(isSecret)) return "The value is sensitive.";
  const particular = instances.flatMap(({ settings, prior }) => [
    ...textsIn(settings),
    ...valuesAt(prior.state, ["id"]).flatMap(textsIn),
  ]);
  const isParticular = (text: string): boolean =>
    IDENTIFIER.test(text) || particular.some((other) => other.length > 3 && text.includes(other));
  if (texts.some(isParticular)) return "The value looks like an ID, an account or a region.";
  return (
    !literal.isConstant && "The value may depend on other arguments, or have been chosen by the service."
  );
};

/** 4. An argument is removed with no successor only if the old release plans the same create without it. */
const doesNothing: Rule = ({ removal }) =>
  removal &&
  !removal.changesNothing &&
  "It may have an effect under the old release, so it cannot simply be removed.";

/** 5. A reference keeps its value exactly, and that value is not empty. */
const keepsValue: Rule = ({ referenceValues }, { isBorrowed }) => {
  const [changed] = referenceValues?.changed ?? [];
  if (changed)
    return `The reference would change its value, since the new release reads \`${dotted(changed)}\` differently.`;
  return (
    referenceValues?.isEmpty &&
    !isBorrowed &&
    "The reference's value is empty in every instance, which proves nothing."
  );
};

/** 6. Only the bytes of the edit change. Every edit is written as splices, so the question is only whether it could be written. */
const isWritten: Rule = (_, { isWritable }) =>
  !isWritable && "The code is written in a way that tfmux cannot safely change.";

const RULES = [proven, linked, keepsExpression, doesNothing, keepsValue, isWritten];

export function objectionsTo(candidate: Candidate, screening: Screening): Objection[] {
  return RULES.flatMap((rule, index) => {
    const reason = rule(candidate, screening);
    return reason ? { rule: (index + 1) as Objection["rule"], reason } : [];
  });
}

/** A candidate that fails only on its link or its literal may well be right, so it is shown as an unproven suggestion. */
export const isSuggestion = (objections: readonly Objection[]): boolean =>
  objections.length > 0 && objections.every(({ rule }) => rule === 2 || rule === 3);
