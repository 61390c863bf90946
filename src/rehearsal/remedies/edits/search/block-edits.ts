/** The edits and open questions of one declaration. Every edit enters through here, and so through the rules. */
import { type HclFile, membersAt } from "../../../../hcl/index.js";
import type { Candidate } from "../candidate.js";
import type { FieldPath } from "../evidence/fields.js";
import type { ConfigChange, Probe } from "../evidence/probe.js";
import { isSuggestion, type Objection, objectionsTo, type Screening } from "../rules.js";
import { applyWriter, declarationText, fileOf, withBody } from "../source/apply.js";
import type { Declaration } from "../source/declarations.js";

/** A candidate with the rules' verdict. It is an edit if it has no objections. */
export interface CheckedEdit {
  readonly declaration: Declaration;
  readonly candidate: Candidate;
  readonly screening: Screening;
  readonly objections: readonly Objection[];
}

/** A problem that no edit fixes, and that a person has to decide about. */
export interface Question {
  readonly declaration: Declaration;
  readonly file: HclFile;
  /** The offset in the file. */
  readonly at: number;
  /** What is wrong, as a clause. */
  readonly reason: string;
  /** The candidate that came nearest to passing the rules. */
  readonly nearest: CheckedEdit | undefined;
}

export interface BlockEdits {
  readonly edits: readonly CheckedEdit[];
  readonly questions: readonly Question[];
  /** What the edits so far do to the configuration that the provider receives. */
  changes(): ConfigChange[];
  /** Applies the rules. What `shown` leaves out was not tried, or showed nothing. */
  check(
    candidate: Candidate,
    shown?: Partial<Pick<Screening, "problems" | "removesDifference" | "isBorrowed">>,
  ): CheckedEdit;
  /** Keeps the edit if no rule objects to it, and says whether it did. */
  accept(checked: CheckedEdit): boolean;
  /** Records a question. `failed` are the candidates that were tried for it. */
  ask(file: HclFile, at: number, reason: string, failed: readonly CheckedEdit[]): void;
  /** Whether the declaration still has an argument or block, after the edits so far. */
  isWritten(path: FieldPath): boolean;
  /** Returns a function that takes back the edits that are accepted after this call. */
  savepoint(): () => void;
}

export function createBlockEdits(probe: Probe, isSecret: Screening["isSecret"]): BlockEdits {
  const { declaration } = probe;
  const edits: CheckedEdit[] = [];
  const questions: Question[] = [];
  let text = declarationText(declaration);

  return {
    edits,
    questions,
    changes: () => edits.map(({ candidate }) => candidate.change),
    check(candidate, { problems = [], removesDifference = false, isBorrowed = false } = {}) {
      const { write } = candidate;
      const file = fileOf({ declaration, candidate });
      const isWritable =
        !file.hasError &&
        Boolean(typeof write === "function" ? applyWriter(file, text, write) : write.splices);
      const { readOnlyReason } = file;
      const screening = {
        probe,
        problems,
        removesDifference,
        isBorrowed,
        readOnlyReason,
        isWritable,
        isSecret,
      };
      return { declaration, candidate, screening, objections: objectionsTo(candidate, screening) };
    },
    accept(checked) {
      const { write } = checked.candidate;
      if (checked.objections.length > 0) return false;
      if (typeof write === "function") text = applyWriter(declaration.file, text, write)?.text ?? text;
      edits.push(checked);
      return true;
    },
    ask(file, at, reason, failed) {
      const nearest =
        failed.find(({ objections }) => isSuggestion(objections)) ??
        failed.find(({ screening }) => screening.problems.length === 0) ??
        failed[0];
      questions.push({ declaration, file, at, reason, nearest });
    },
    isWritten: (path) => withBody(declaration.file, text, (_, body) => membersAt(body, path).length) !== 0,
    savepoint() {
      const [count, saved] = [edits.length, text];
      return () => {
        [edits.length, text] = [count, saved];
      };
    },
  };
}
