import { expect, test } from "vitest";
import { tempFolder } from "../support/index.js";
import { cross } from "./support.js";

const note = (config) => ({ note: { type: "notes_note", config } });
const notes = { import: "test/fixtures/providers/notes/notes.ts" };

test("a correct TypeScript provider, under a patch that the case's manifest adds, gives an empty report", async () => {
  const patch = tempFolder().write(
    "patch.js",
    'import { patchProvider } from "tfmux"; export default patchProvider("notes").resource("notes_note", {});',
  );
  const { report, steps } = await cross(
    {
      providers: { notes },
      manifest: { providers: { patch: { import: patch } }, resources: { notes_note: { provider: "patch" } } },
      steps: [
        { do: "apply", resources: note({ title: "a", text: "one" }) },
        { do: "apply", resources: note({ title: "a", text: "two" }) },
        { do: "destroy" },
      ],
    },
    { reference: "tofu" },
  );
  expect([report, steps.map(({ actions }) => actions.note)]).toEqual(["", ["create", "update", "delete"]]);
});
