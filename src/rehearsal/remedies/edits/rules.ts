/**
 * The six rules that every edit passes through. An empty plan is not enough: deleting a bucket's `versioning` plans
 * empty too. The engine's own proof, which is the rest of rule 1, comes after these.
 */
import { isNumber, type Value } from "../../../cty/index.js";
import { dotted, fieldAt } from "./evidence/fields.js";
import { cited, shareAWord } from "./evidence/names.js";
import type { Problem, Trial } from "./evidence/trial.js";
import { gist, textsIn, valuesAt } from "./evidence/values.js";
import type { Proposal } from "./proposal.js";

/** What trying a proposal showed. */
export interface Screening {
  readonly trial: Trial;
  /** What the new release still objects to at the edit's place, or objects to because of it. */
  readonly problems: readonly Problem[];
  readonly removesDifference: boolean;
  /** Whether the same edit has passed for another declaration of the type. */
  readonly isBorrowed: boolean;
  /** Why its file may not be changed. */
  readonly fixed: string | undefined;
  /** Whether it could be written into the file, which then still parses. */
  readonly isWritable: boolean;
  readonly isSecret: (text: string) => boolean;
}

export interface Objection {
  readonly rule: 1 | 2 | 3 | 4 | 5 | 6;
  readonly reason: string;
}

type Rule = (proposal: Proposal, screening: Screening) => string | undefined | false;

const quoted = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(" or ");

/** 1. Every unit that uses the file proves it. */
const proven: Rule = (_, { trial, problems, isBorrowed, fixed }) => {
  const [problem] = problems;
  if (fixed) return fixed;
  if (problem)
    return problem.error
      ? `The new release answers ${cited(problem.error)}.`
      : `The new release would change \`${dotted(problem.path)}\`.`;
  return (
    trial.declaration.instances.length === 0 &&
    !isBorrowed &&
    "It has no instance in any unit, so nothing can prove an edit."
  );
};

/** Whether equal values are unlikely to be chance: several different ones, or one that is long. */
const areTelling = (values: readonly Value[]): boolean =>
  new Set(values.map(gist)).size > 1 ||
  values.some((value) => gist(value).length > (isNumber(value) ? 4 : 7));

/** 2. Something links the old place to the new. */
const linked: Rule = (proposal, { trial, removesDifference, isBorrowed }) => {
  const { link, path, rivals = [], matched = [], isConfirmed, isPlain, removal } = proposal;
  if (removal?.heir && removal.mayVary)
    return `\`${dotted(removal.heir)}\` may be its successor, but no instance has a value that could show it.`;
  if (!link || isBorrowed) return false;
  if (rivals.length > 0) return `${quoted(rivals)} could be meant as well.`;
  if (link.by !== "value")
    return (
      !isConfirmed &&
      !(isPlain && link.by !== "conflict") &&
      "No instance has a value that shows how it carries over."
    );
  const onlyValues = "Nothing links the two but equal values";
  if (fieldAt(trial.before, path)?.type.kind === "bool")
    return `${onlyValues}, and booleans are often equal by chance.`;
  if (fieldAt(trial.before, link.target)) return `${onlyValues}, and the old release has both.`;
  if (!removesDifference && !proposal.reference)
    return `${onlyValues}, and the plan is the same without the edit.`;
  const isByResult = trial.declaration.mode === "data" && !proposal.reference;
  return (
    !isByResult &&
    !areTelling(matched) &&
    !shareAWord(path, link.target) &&
    `${onlyValues}, which could be chance.`
  );
};

/** What looks like an ID, an account, an address or a region, whoever's it is. */
const IDENTIFIER =
  /\d{5}|[\da-f]{8}|[/:@]|\d+\.\d+\.\d+\.\d|(east|west|north|south|central)[a-z]*-?\d|^(east|west|north|south|central)[a-z]{2,}|[a-z](east|west)$/i;

/** 3. It keeps the user's expression. A literal stands only for a literal or an unset argument. */
const keepsExpression: Rule = ({ literal, path, target = path }, { trial, isSecret }) => {
  if (!literal) return false;
  const { instances, isPartlySeen } = trial.declaration;
  if (literal.standsFor === "expression") return "It would put a fixed value where an expression decides.";
  if (new Set(literal.values.map(gist)).size > 1) return "The instances need different values.";
  if (isPartlySeen) return "Not every instance could be tried.";
  const texts = textsIn(literal.values[0] ?? null);
  const isSensitive = fieldAt(trial.after, target)?.sensitive || fieldAt(trial.before, path)?.sensitive;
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

/** 4. An argument goes with no successor only if the old release plans the same create without it. */
const doesNothing: Rule = ({ removal }) =>
  removal &&
  !removal.changesNothing &&
  "It may have an effect under the old release, so it cannot simply go.";

/** 5. A reference keeps its value exactly, and that value is not empty. */
const keepsValue: Rule = ({ reference }, { isBorrowed }) => {
  if (reference?.values.some(([before, after]) => before !== after))
    return "The reference would have another value.";
  return (
    reference?.isEmpty &&
    !isBorrowed &&
    "The reference's value is empty in every instance, which proves nothing."
  );
};

/** 6. Only the bytes of the edit change. An edit is splices, so this asks only whether there are any. */
const isWritten: Rule = (_, { isWritable }) =>
  !isWritable && "The code is written in a way that tfmux cannot safely change.";

const RULES = [proven, linked, keepsExpression, doesNothing, keepsValue, isWritten];

export function objectionsTo(proposal: Proposal, screening: Screening): Objection[] {
  return RULES.flatMap((rule, index) => {
    const reason = rule(proposal, screening);
    return reason ? { rule: (index + 1) as Objection["rule"], reason } : [];
  });
}

/** An edit that fails only on its link or its literal is worth a person's look. */
export const isSuggestion = (objections: readonly Objection[]): boolean =>
  objections.length > 0 && objections.every(({ rule }) => rule === 2 || rule === 3);
