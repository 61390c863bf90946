/** Writes a generated case in either of HCL's syntaxes. */

/** An expression's text, nested blocks, or a dynamic block over a collection. */
export type Written = string | readonly Body[] | { readonly each: string; readonly content: Body };
export interface Body {
  readonly [name: string]: Written;
}

export interface TopBlock {
  readonly labels: readonly string[];
  readonly body: Body;
}

/** These take a bare reference, which JSON writes without `${}`. */
const BARE = new Set(["provider", "from", "to", "ignore_changes", "type"]);

function native(body: Body): string {
  const lines = Object.entries(body).map(([name, one]) => {
    if (typeof one === "string") return `${name} = ${one}\n`;
    if ("each" in one)
      return `dynamic "${name}" {\nfor_each = ${one.each}\ncontent {\n${native(one.content)}}\n}\n`;
    return one.map((inner) => `${name} {\n${native(inner)}}\n`).join("");
  });
  return lines.join("");
}

function jsonValue(name: string, text: string): unknown {
  if (BARE.has(name)) return text.startsWith("[") ? text.slice(1, -1).split(", ") : text;
  return /^(true|false|null|\d+|"[^"$]*")$/.test(text) ? JSON.parse(text) : `\${${text}}`;
}

function json(body: Body): object {
  const members = Object.entries(body).map(([name, one]) => {
    if (typeof one === "string") return [name, jsonValue(name, one)];
    if ("each" in one)
      return ["dynamic", { [name]: { for_each: jsonValue("", one.each), content: json(one.content) } }];
    return [name, one.length === 1 ? json(one[0] ?? {}) : one.map(json)];
  });
  return Object.fromEntries(members);
}

/** HCL's own syntax comes out unformatted, for `fmt` to lay out. */
export function render(blocks: readonly TopBlock[], isJson: boolean): string {
  if (!isJson)
    return blocks
      .map(
        ({ labels: [type, ...rest], body }) =>
          `${[type, ...rest.map((one) => `"${one}"`)].join(" ")} {\n${native(body)}}\n`,
      )
      .join("\n");
  const root: Record<string, object> = {};
  for (const { labels, body } of blocks) {
    let parent = root;
    for (const label of labels.slice(0, -1)) {
      parent[label] ??= {};
      parent = parent[label] as Record<string, object>;
    }
    parent[labels.at(-1) ?? ""] = json(body);
  }
  return `${JSON.stringify(root, null, 2)}\n`;
}
