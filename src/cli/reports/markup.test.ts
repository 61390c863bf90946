import { expect, test } from "vitest";
import { MARKDOWN } from "./markup.js";

test.each([
  ["<b>@all</b> | *x*", "`<b>@all</b> | *x*`"],
  ["a `b`\n\n# c", "``a `b` # c``"],
  ["`", "`` ` ``"],
])("in Markdown, %j stays text", (text, expected) => {
  expect(MARKDOWN.code(text)).toBe(expected);
});

test("a block cannot be ended from within", () => {
  expect(MARKDOWN.block(2, "```\r# c")).toBe("  ````\n  ```\n  # c\n  ````");
});
