/** Splits a module's HCL into its attributes and blocks. It understands only enough of an expression to find its end. */

export interface Statement {
  /** Up to a block's brace, or all of an attribute's first line; without comments. */
  readonly head: string;
  /** What lies within the braces, after as many line breaks as came before it. */
  readonly body?: string | undefined;
}

const TOKEN = /(#|\/\/)[^\n]*|\/\*.*?(?:\*\/|$)|<<-?([\w-]+)\r?\n|[^#/<"{}()[\]\n]+|./sy;
const IN_QUOTES = /\\.|\$\$\{|%%\{|[$%]\{|[^\\$%"]+|./sy;

export function statementsOf(text: string): Statement[] {
  const found: Statement[] = [];
  /** What is open: a bracket, or the quote of a template. */
  const open: string[] = [];
  let [head, start, offset] = ["", -1, 0];
  const end = (body?: string): void => {
    if (head.trim()) found.push({ head: head.trim(), body });
    [head, start] = ["", -1];
  };

  while (offset < text.length) {
    const isQuoted = open.at(-1) === '"';
    const pattern = isQuoted ? IN_QUOTES : TOKEN;
    pattern.lastIndex = offset;
    const [token = "", comment, marker] = pattern.exec(text) ?? [];
    offset += token.length;
    if (!isQuoted && (comment || token.startsWith("/*"))) continue;
    if (marker) {
      const closer = new RegExp(`^[ \\t]*${marker}[ \\t]*\\r?$`, "gm");
      closer.lastIndex = offset;
      offset = closer.exec(text) ? closer.lastIndex : text.length;
    } else if (token === '"') isQuoted ? open.pop() : open.push(token);
    else if (isQuoted ? /^[$%]\{$/.test(token) : /^[{([]$/.test(token)) {
      if (open.length === 0 && token === "{" && !/^[^"]*=/.test(head)) start = offset;
      open.push(token);
    } else if (!isQuoted && /^[})\]]$/.test(token)) open.pop();

    if (start < 0 && open.length === 0 && token === "\n") end();
    else if (start < 0) head += token;
    else if (open.length === 0)
      end(text.slice(0, start).replace(/[^\n]+/g, "") + text.slice(start, offset - 1));
  }
  end();
  return found;
}
