/** The edits' part of the report, as plain JSON with no secret in it. */
import type { HclFile } from "../../../hcl/index.js";
import { redact } from "../../../secrets/index.js";
import type { Location } from "../../plans/plan.js";
import { displayPath } from "../../units/find.js";
import type { EditReport } from "./candidate.js";
import { type Edits, editsInEffect, renamesInEffect } from "./chosen.js";
import { fieldAt } from "./evidence/fields.js";
import { isSuggestion } from "./rules.js";
import type { CheckedEdit, Question } from "./search/block-edits.js";
import { applyEdits, diffAlone, fileOf } from "./source/apply.js";

/** What a person has to decide. */
export interface QuestionReport {
  readonly resource: string;
  readonly location: Location | undefined;
  readonly problem: string;
  /** Why tfmux made no edit. */
  readonly obstacle: string;
  /** An edit that is not proven. */
  readonly suggestion: EditReport | undefined;
}

export interface EditsReport {
  readonly edits: readonly EditReport[];
  /** Edits that the new release needs and that are not made: those of a Pulumi program, and those whose type or unit stays on the old release. */
  readonly deferredEdits: readonly EditReport[];
  readonly questions: readonly QuestionReport[];
}

const sentence = (clause: string): string =>
  `${clause.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())}.`;

function placeOf({ path, text }: HclFile, at: number): Location {
  let line = 1;
  for (let next = text.indexOf("\n"); next >= 0 && next < at; next = text.indexOf("\n", next + 1)) line++;
  return { file: displayPath(path), line };
}

export function describeEdit(
  edit: CheckedEdit,
  diff: readonly string[],
  isSecret: Edits["isSecret"],
): EditReport {
  const { kind, summary, evidence, write } = edit.candidate;
  const at = typeof write === "function" ? edit.declaration.block.start : (write.splices?.[0]?.start ?? 0);
  const { literal, path, target = path } = edit.candidate;
  const isSensitive = Boolean(literal && fieldAt(edit.screening.probe.after, target)?.sensitive);
  // The user's own code may have a secret as a literal.
  const hidden = (line: string): string =>
    redact(
      line.replace(/"((?:[^"\\]|\\.)*)"|\b\d+\b/g, (token, text = token) =>
        isSensitive || isSecret(text.replace(/\\(["\\])/g, "$1")) ? "(sensitive)" : token,
      ),
    );
  return {
    kind,
    resource: edit.declaration.address,
    location: placeOf(fileOf(edit), at),
    summary,
    evidence: redact(sentence(evidence)),
    diff: diff.map(hidden),
  };
}

function describeQuestion(
  { declaration, file, at, reason, nearest }: Question,
  isSecret: Edits["isSecret"],
): QuestionReport {
  const objections = nearest?.objections ?? [];
  const isOffered = nearest && isSuggestion(objections);
  const obstacle = (isOffered ? objections : objections.filter(({ rule }) => rule !== 2 && rule !== 3))[0]
    ?.reason;
  return {
    resource: declaration.address,
    location: placeOf(file, at),
    problem: redact(sentence(reason)),
    obstacle: redact(obstacle ?? "Nothing in the new release shows what takes its place."),
    suggestion: isOffered ? describeEdit(nearest, diffAlone(nearest), isSecret) : undefined,
  };
}

const inOrder = <T extends { readonly location: Location | undefined }>(all: readonly T[]): T[] =>
  all.toSorted(
    ({ location: a }, { location: b }) =>
      (a?.file ?? "").localeCompare(b?.file ?? "") || (a?.line ?? 0) - (b?.line ?? 0),
  );

export function reportEdits(all: Edits, decisions: Parameters<typeof editsInEffect>[1]): EditsReport {
  const made = new Set(editsInEffect(all, decisions));
  const { diffs } = applyEdits(all.edits);
  const those = (isMade: boolean): EditReport[] =>
    inOrder(
      all.edits
        .filter((edit) => made.has(edit) === isMade)
        .map((edit) => describeEdit(edit, diffs.get(edit) ?? [], all.isSecret)),
    );
  const renames = new Set(renamesInEffect(all, decisions));
  const written = (report: EditReport): EditReport => ({
    ...report,
    summary: `${report.summary} The manifest gains \`renamed\`, so the program may keep the old name.`,
  });
  return {
    edits: [...those(true), ...[...renames].map(({ report }) => written(report))],
    deferredEdits: [...those(false), ...all.programs.flatMap((one) => (renames.has(one) ? [] : one.report))],
    questions: inOrder(all.questions.map((one) => describeQuestion(one, all.isSecret))),
  };
}
