import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { mirrorProvider, pulumiProject, runCommand } from "../support/index.js";
import { LONG } from "../support/long.js";

const example = (file: string) =>
  readFileSync(new URL(`../../examples/demo/${file}`, import.meta.url), "utf8");

it("shows the README's upgrade, and one password on both releases, the second time with its hash", async () => {
  const { stdout } = await runCommand("npm", ["run", "demo"]);
  const [, promised] = /```console\n.*\n([^`]*)\n```/.exec(readFileSync("README.md", "utf8"));
  expect(stdout.replace(/^ {4}/gm, "")).toContain(promised);
  expect(stdout).toContain("No changes.");
  const shown = (property: string) =>
    [...stdout.matchAll(new RegExp(`password.${property} += (.*)`, "g"))].map((m) => m[1]);
  const [before, after] = shown("result");
  expect(before).toMatch(/^\w{20}$/);
  expect(after).toBe(before);
  expect(shown("bcryptHash")).toEqual(["(this release has none)", expect.stringMatching(/^\$2a\$/)]);
  expect(stdout).toMatch(/password +update: .*3\.1\.0 to 3\.9\.0/);
  expect(stdout).toContain("No longer pinned: random_password.");
  // The manifest is shown before the upgrade and after it, and only the first has the pin.
  expect([stdout.match(/name: demo/g).length, stdout.match(/provider: old/g).length]).toEqual([2, 1]);
  expect(stdout).toContain("Deleted key, password, pet.");
});

// The engine refreshes with the new parameter if the version is the same, and with the old one if it is not.
it.runIf(LONG).each(["1.0.0", "1.1.0"])(
  "keeps the password through `up --refresh`, from package version 1.0.0 to %s",
  async (version) => {
    await mirrorProvider("random", "3.1.0");
    await mirrorProvider("random", "3.9.0");
    await mirrorProvider("tls", "4.3.0");
    const project = await pulumiProject({ manifest: example("tfmux.yaml"), program: example("Main.yaml") });
    const before = await project.up();

    await project.useManifest(
      example("tfmux.yaml")
        .replace("provider: old", "provider: new")
        .replace("version: 1.0.0", `version: ${version}`),
    );
    const after = await project.up({ args: ["--refresh"] });
    expect(after.outputs).toEqual(before.outputs);
    expect(after.state.resource("password").outputs.bcryptHash).toMatch(/^\$2a\$/);
    expect(
      after.steps.filter(({ op, type }) => /replace|delete/.test(op) && type.startsWith("demo:")),
    ).toEqual([]);
    expect(project.checkpoint()).not.toContain(before.outputs.password);
  },
);
