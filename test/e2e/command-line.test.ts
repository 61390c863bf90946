import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder, tfmux } from "../support/index.js";

const sections = new Map(
  readFileSync("docs/reference/cli.md", "utf8")
    .split(/^## /m)
    .flatMap((text) => {
      const command = /^`tfmux (.*)`/.exec(text)?.[1];
      return command ? [[command, text.replace(/```.*?```/gs, "")] as const] : [];
    }),
);
const flagsIn = (text: string, pattern: RegExp) =>
  [...new Set([...text.matchAll(pattern)].map((match) => match[1]))].sort();

test("docs/reference/cli.md has a section for each command", async () => {
  const [listed = ""] = (await tfmux(["--help"])).stdout.split("\nExamples:");
  const documented = [...sections.keys()].map((command) => command.split(" ")[0]);
  expect([...documented, "help"].sort()).toEqual(flagsIn(listed, /^ {2}([a-z][a-z-]*)/gm));
});

test.each([...sections])(
  "docs/reference/cli.md names the flags of `tfmux %s`, whose help has an example",
  async (command, text) => {
    const { stdout } = await tfmux([...command.split(" "), "--help"]);
    expect(flagsIn(text, /`(--[a-z-]+)/g)).toEqual(flagsIn(stdout, /^ {2}(?:-\w, )?(--(?!help)[a-z-]+)/gm));
    expect(stdout).toMatch(new RegExp(`^Examples?:\\n.*tfmux ${command}`, "ms"));
  },
);

test("a folder that cannot be written is reported without a stack trace", async () => {
  const env = { PULUMI_HOME: tempFolder().write("a-file", "") };
  const { code, stderr } = await tfmux(["plugin", "install"], { env, allowFailure: true });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: ENOTDIR: .*a-file\/plugins'\n$/)]);
});

test("a Node that is too old is told so", async () => {
  const pretend = tempFolder().write(
    "old.cjs",
    'Object.defineProperty(process.versions, "node", { value: "21.7.3" });',
  );
  const { code, stderr } = await tfmux(["--version"], {
    env: { NODE_OPTIONS: `--require ${pretend}` },
    allowFailure: true,
  });
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining("needs Node 20.20 or a later 20, or 22.9 or later"),
  ]);
});
