/** The two ways to write a report. Whatever comes from a user or a provider goes through `code` or `block`. */
export interface Markup {
  /** How many characters a report may have. */
  readonly limit: number;
  title(text: string): string;
  paragraph(text: string): string;
  heading(text: string): string;
  subheading(text: string): string;
  /** A line of a list. */
  item(depth: number, text: string): string;
  code(text: string): string;
  /** Lines that are shown as they are, within a list of this depth. */
  block(depth: number, text: string, language?: "diff"): string;
}

const indent = (text: string, width: number): string => text.replace(/^(?=.)/gm, " ".repeat(width));

export const TEXT: Markup = {
  limit: Number.POSITIVE_INFINITY,
  title: (text) => text,
  paragraph: (text) => text,
  heading: (text) => `\n${text}`,
  subheading: (text) => `\n  ${text}`,
  item: (depth, text) => indent(text, 2 + 2 * depth),
  code: (text) => text.replace(/\s*\n\s*/g, " "),
  block: (depth, text) => indent(text, 2 + 2 * depth),
};

/** More backticks than the text has in a row. */
function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export const MARKDOWN: Markup = {
  // A comment on a pull request holds 65,536 characters, and control characters are written out later.
  limit: 64_000,
  title: (text) => `## ${text}`,
  paragraph: (text) => `\n${text}`,
  heading: (text) => `\n### ${text}\n`,
  subheading: (text) => `\n#### ${text}\n`,
  item: (depth, text) => indent(`- ${text}`, 2 * Math.max(0, depth - 1)),
  code(text) {
    const [line, fence] = [text.replace(/\s*[\r\n]\s*/g, " "), fenceFor(text, 1)];
    return /^[` ]|[` ]$|^$/.test(line) ? `${fence} ${line} ${fence}` : fence + line + fence;
  },
  block: (depth, text, language) =>
    indent(
      `${fenceFor(text, 3)}${language ?? ""}\n${text.replace(/\r\n?/g, "\n")}\n${fenceFor(text, 3)}`,
      2 * Math.max(0, depth - 1),
    ),
};
