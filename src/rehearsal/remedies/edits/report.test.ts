import { expect, test } from "vitest";
import { edit, release, t, x } from "../../../../test/fixtures/edits.js";
import { editSections } from "../../../cli/reports/edits.js";
import { MARKDOWN } from "../../../cli/reports/markup.js";
import { editedFiles, NO_EDITS } from "./chosen.js";
import { reportEdits } from "./report.js";

const secret = t.string().sensitive();
const upgrade = ({ id, key }) => ({ id, token: key });
const renamed = [release({ key: secret }), release({ token: secret }, { upgrade })];
const [dev, prod] = [{ name: "dev" }, { name: "prod" }];
const chosen = async (releases, source) => ({
  ...NO_EDITS,
  ...(await edit(releases, source)),
  users: new Map([["main.tf", [dev, prod]]]),
});
const markdown = (report) =>
  editSections(MARKDOWN, report)
    .flatMap(([, entries]) => entries.flat())
    .join("\n");

test("an edit is shown with its place, its diff and its evidence, and no secret", async () => {
  expect(markdown(reportEdits(await chosen(renamed, x('key = "abc"')), new Map()))).toBe(
    [
      "- `a_b.x` (`main.tf:1`): `key` becomes `token`.",
      "  ```diff\n  - key = (sensitive)\n  + token = (sensitive)\n  ```",
      "  - 3.0.0 moves a stored `key` to `token` when it upgrades the state.",
    ].join("\n"),
  );
});

test("a suggestion hides a value that only the new release has, and calls sensitive", async () => {
  const releases = [
    release({ on: t.bool().deprecated("Use `token`. <b>") }),
    release({ token: secret }, { read: () => ({ token: "hunter-two" }) }),
  ];
  const shown = markdown(reportEdits(await chosen(releases, x("on = true")), new Map()));
  expect(shown).toMatch(
    /UNPROVEN suggestion: .*The value is sensitive\.\n.*\n.*\n +\+ token = \(sensitive\)/,
  );
  expect(shown).not.toContain("hunter-two");
});

test.each([
  [
    "pins the type",
    { held: [{ provider: "example.com/a/a", kind: "resources", type: "a_b" }], isLeft: false },
    0,
  ],
  ["is held back", { held: [], isLeft: true }, 0],
  [
    "pins another type",
    { held: [{ provider: "example.com/a/a", kind: "dataSources", type: "a_b" }], isLeft: false },
    1,
  ],
])("if a root that shares the file %s", async (_, decision, made) => {
  const [edits, decisions] = [await chosen(renamed, x('key = "abc"')), new Map([[prod, decision]])];
  const report = reportEdits(edits, decisions);
  expect([editedFiles(edits, decisions).size, report.edits.length, report.deferredEdits.length]).toEqual([
    made,
    made,
    1 - made,
  ]);
});
