/** What has been decided about one declaration. Nothing enters it as an edit but through the rules. */
import { type HclFile, holderOf, membersAt, parseHcl, textAt } from "../../../hcl/index.js";
import { dotted, type Names } from "./evidence/fields.js";
import type { Change, Trial } from "./evidence/trial.js";
import type { Proposal } from "./proposal.js";
import { isSuggestion, type Objection, objectionsTo, type Screening } from "./rules.js";
import { fileOf, pieceText, rewritten } from "./source/apply.js";
import type { Declaration } from "./source/declarations.js";
import { isAllLiteral } from "./source/move.js";

export interface Judged {
  readonly declaration: Declaration;
  readonly proposal: Proposal;
  readonly screening: Screening;
  readonly objections: readonly Objection[];
}

/** Something that no edit fixes. */
export interface Question {
  readonly declaration: Declaration;
  readonly file: HclFile;
  readonly at: number;
  /** As a clause. */
  readonly reason: string;
  /** The edit that came nearest. */
  readonly nearest: Judged | undefined;
}

export interface Ledger {
  readonly edits: readonly Judged[];
  readonly questions: readonly Question[];
  changes(): Change[];
  /** The places that edits and suggestions have claimed. */
  targets(): Names[];
  /** The edits that have passed for other declarations of the type, and that would hold here. */
  loans(path?: Names): Proposal[];
  judge(proposal: Proposal, shown: Pick<Screening, "problems" | "removesDifference" | "isBorrowed">): Judged;
  accept(judged: Judged): void;
  leave(file: HclFile, at: number, reason: string, failed: readonly Judged[]): void;
  /** Whether the path is still written, after the edits so far. */
  isWritten(path: Names): boolean;
  /** Returns a function that takes back the edits accepted after now. */
  mark(): () => void;
}

/** `lent` are the edits that have passed for other declarations of the same type. */
export function createLedger(trial: Trial, lent: readonly Judged[], isSecret: Screening["isSecret"]): Ledger {
  const { declaration } = trial;
  const edits: Judged[] = [];
  const questions: Question[] = [];
  let piece = pieceText(declaration);

  function isWrittenAlike({ declaration: other, proposal: { path } }: Judged): boolean {
    const written = ({ file, holder }: Declaration): string =>
      membersAt(holder, path)
        .map((one) => textAt(file, one).replace(/\s+/g, " "))
        .join();
    // The same text may have another value in another module, or under another `each`.
    const isSameScope =
      other.module === declaration.module &&
      !/\b(each|count)\./.test(written(other)) &&
      declaration.instances.length === 0;
    return (
      written(other) === written(declaration) &&
      (isSameScope || isAllLiteral(declaration.file, membersAt(declaration.holder, path)))
    );
  }

  return {
    edits,
    questions,
    changes: () => edits.map(({ proposal }) => proposal.change),
    targets: () =>
      [...edits, ...questions.flatMap(({ nearest }) => nearest ?? [])].flatMap(
        ({ proposal: { kind, target } }) => (target && kind !== "shape" ? [target] : []),
      ),
    loans(path) {
      const fitting = lent.filter((one) => {
        const { kind, path: from, needsSameText } = one.proposal;
        const isHere = path ? dotted(from) === dotted(path) && kind !== "default" : true;
        const needsOwnProof = (kind === "idle" || kind === "shape") && declaration.instances.length > 0;
        return (
          isHere &&
          kind !== "reference" &&
          kind !== "type" &&
          !needsOwnProof &&
          (!needsSameText || isWrittenAlike(one))
        );
      });
      // A successor is preferred to a removal.
      return [...new Map(fitting.map(({ proposal }) => [`${proposal.summary}`, proposal])).values()].sort(
        (a, b) => Number(a.kind === "idle") - Number(b.kind === "idle"),
      );
    },
    judge(proposal, shown) {
      const { write } = proposal;
      const file = fileOf({ declaration, proposal });
      const isWritable =
        !file.hasError &&
        Boolean(typeof write === "function" ? rewritten(file, piece, write) : write.splices);
      const screening = { ...shown, trial, isSecret, isWritable, fixed: file.fixed };
      return { declaration, proposal, screening, objections: objectionsTo(proposal, screening) };
    },
    accept(judged) {
      const { write } = judged.proposal;
      if (judged.objections.length > 0) throw new Error("An edit that breaks a rule cannot be accepted.");
      if (typeof write === "function") piece = rewritten(declaration.file, piece, write)?.text ?? piece;
      edits.push(judged);
    },
    leave(file, at, reason, failed) {
      const nearest =
        failed.find(({ objections }) => isSuggestion(objections)) ??
        failed.find(({ screening }) => screening.problems.length === 0) ??
        failed[0];
      questions.push({ declaration, file, at, reason, nearest });
    },
    isWritten(path) {
      const file = parseHcl(piece, declaration.file.path);
      return (
        membersAt(holderOf(file, (file.isJson ? file : file.body.blocks()[0])?.body ?? file.body), path)
          .length > 0
      );
    },
    mark() {
      const [count, text] = [edits.length, piece];
      return () => {
        [edits.length, piece] = [count, text];
      };
    },
  };
}
