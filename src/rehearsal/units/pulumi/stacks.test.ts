import { expect, test } from "vitest";
import { chooseStacks } from "./stacks.js";

const STACKS = [
  { name: "me/p/prod" },
  { name: "acme/p/prod", current: true },
  { name: "acme/p/dev" },
  { name: "acme/p/new", resourceCount: 0 },
];

/** The engine names a stack's organisation only if it is asked to. */
async function run(_, args) {
  const isFull = args.includes("--fully-qualify-stack-names");
  const listed = STACKS.map((one) => ({ ...one, name: isFull ? one.name : one.name.split("/")[2] }));
  return { ok: true, stdout: Buffer.from(JSON.stringify(listed)) };
}

test.each([
  ["selected", ["acme/p/prod"], ["me/p/prod", "acme/p/dev"]],
  [["dev", "me/prod"], ["acme/p/dev", "me/p/prod"], ["acme/p/prod"]],
  [["prod"], ["prod"], ["me/p/prod", "acme/p/prod", "acme/p/dev"]],
])("the stacks %j are %j, and leave out %j", async (stacks, ...expected) => {
  const { chosen, others } = await chooseStacks(
    { name: ".", dir: ".", settings: { stacks, states: [], env: {} } },
    { scratch: { run } },
  );
  expect([chosen, others].map((all) => all.map(({ stack }) => stack))).toEqual(expected);
});
