/** The sections of an upgrade's report that show edits, and what is left for a person. */
import { groupBy } from "../../base/group-by.js";
import type { EditReport, QuestionReport, Report } from "../../rehearsal/index.js";
import type { Markup } from "./markup.js";

/** A sentence in which backticks mark what has to go through `code`. */
const prose = ({ code }: Markup, text: string): string =>
  text
    .split("`")
    .map((part, index) => (index % 2 === 1 ? code(part) : part))
    .join("");

const placeOf = ({ code }: Markup, { resource, location }: EditReport | QuestionReport): string =>
  location ? `${code(resource)} (${code(`${location.file}:${location.line}`)})` : code(resource);

/** Without the indentation that all lines have. */
function diffBlock(markup: Markup, diff: readonly string[]): string[] {
  const margin = Math.min(...diff.map((line) => line.slice(1).search(/\S/)));
  const lines = diff.map((line) => `${line[0]} ${line.slice(1 + margin)}`);
  return diff.length > 0 ? [markup.block(2, lines.join("\n"), "diff")] : [];
}

/** The same edit in many places is shown once, with all its places. */
function describeEdits(markup: Markup, edits: readonly EditReport[]): string[][] {
  return groupBy(edits, ({ summary, evidence, diff }) => [JSON.stringify([summary, evidence, diff])]).map(
    ([, alike]) => {
      const { summary, evidence, diff } = alike[0] as EditReport;
      return [
        markup.item(1, `${alike.map((edit) => placeOf(markup, edit)).join(", ")}: ${prose(markup, summary)}`),
        ...diffBlock(markup, diff),
        markup.item(2, prose(markup, evidence)),
      ];
    },
  );
}

function describeQuestion(markup: Markup, question: QuestionReport): string[] {
  const { problem, obstacle, suggestion } = question;
  const head = markup.item(1, `${placeOf(markup, question)}: ${prose(markup, problem)}`);
  if (!suggestion) return [head, markup.item(2, prose(markup, obstacle))];
  return [
    head,
    markup.item(2, `UNPROVEN suggestion: ${prose(markup, `${suggestion.summary} ${obstacle}`)}`),
    ...diffBlock(markup, suggestion.diff),
  ];
}

/** Each section's title, with the lines of each of its entries. */
export function editSections(
  markup: Markup,
  { edits, deferredEdits, questions }: Report,
): [string, string[][]][] {
  return [
    ["For you to decide", questions.map((question) => describeQuestion(markup, question))],
    ["Edits", describeEdits(markup, edits)],
    ["Edits that the new release will need, and that are not made", describeEdits(markup, deferredEdits)],
  ];
}
