/**
 * A block may have no instances, or none whose values show where an argument went. It can then borrow an edit that was
 * proven for another block of the same type.
 */
import { membersAt, textAt } from "../../../../hcl/index.js";
import type { Candidate } from "../candidate.js";
import type { Declaration } from "../source/declarations.js";
import { isAllLiteral } from "../source/literal.js";
import type { CheckedEdit } from "./block-edits.js";

/** Whether the argument of an edit must have the same value in this declaration as in the one that proved the edit. */
function hasSameValue(declaration: Declaration, { declaration: lender, candidate }: CheckedEdit): boolean {
  const written = ({ file, holder }: Declaration): string =>
    membersAt(holder, candidate.path)
      .map((one) => textAt(file, one).replace(/\s+/g, " "))
      .join();
  // The same expression may have another value in another module, or under another `each` or `count`.
  const isSameScope =
    declaration.modules.every((module) => lender.modules.includes(module)) &&
    !/\b(each|count)\./.test(written(lender)) &&
    declaration.instances.length === 0;
  return (
    written(lender) === written(declaration) &&
    (isSameScope || isAllLiteral(declaration.file, membersAt(declaration.holder, candidate.path)))
  );
}

/** Of the edits of arguments that were proven for other blocks, those that would hold for this one. Removals come last. */
export function borrowable(declaration: Declaration, proven: readonly CheckedEdit[]): Candidate[] {
  const fitting = proven.filter((edit) => {
    const { kind, needsSameText } = edit.candidate;
    if (kind === "reference" || kind === "type") return false;
    // A block that has instances can show by itself whether these two kinds are right.
    if ((kind === "idle" || kind === "shape") && declaration.instances.length > 0) return false;
    return !needsSameText || hasSameValue(declaration, edit);
  });
  return [...new Map(fitting.map(({ candidate }) => [candidate.summary, candidate])).values()].sort(
    (a, b) => Number(a.kind === "idle") - Number(b.kind === "idle"),
  );
}
