import { chmodSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { builtCli, runCommand, tempFolder, terraformProject } from "../support/index.js";

const withBuiltLibrary = async (source: string) =>
  source.replaceAll(
    '"tfmux"',
    JSON.stringify(pathToFileURL(join(dirname(await builtCli()), "index.js")).href),
  );

const page = readFileSync(join(import.meta.dirname, "../../docs/reference/library.md"), "utf8");
const examples = [...page.matchAll(/```js\n(.*?)```/gs)].map(([, source = ""]) => source);

test("the examples of the library's page print what their comments say", async () => {
  expect(examples).toHaveLength(2);
  for (const source of examples) {
    const file = tempFolder().write("example.mjs", await withBuiltLibrary(source));
    const promised = [...source.matchAll(/^console\.log.* \/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
    expect((await runCommand(process.execPath, [file], { env: { FORCE_COLOR: "0" } })).stdout).toBe(
      promised.join(""),
    );
  }
});

test("a script that serves a TypeScript provider is a provider binary to OpenTofu", async () => {
  const source = `#!/usr/bin/env node
    import("tfmux").then(({ defineProvider, serveProvider, t }) =>
      serveProvider(defineProvider().resource("mine_word", {
        schema: { text: t.string().default("word"), length: t.number().recomputed() },
        create: ({ config }) => ({ length: config.text.length }),
        update: ({ config }) => ({ length: config.text.length }),
      }).create()));`;
  const path = tempFolder().write("terraform-provider-mine", await withBuiltLibrary(source));
  chmodSync(path, 0o755);
  const project = await terraformProject("tofu");
  await project.useProviders({ mine: { version: "1.0.0", path } });
  project.setConfig('resource "mine_word" "a" {}');
  expect((await project.apply()).state.attributes("mine_word.a")).toEqual({ text: "word", length: 4 });
  project.setConfig('resource "mine_word" "a" { text = "longer" }');
  const { actions, state } = await project.apply();
  expect([actions["mine_word.a"], state.attributes("mine_word.a").length]).toEqual(["update", 6]);
});
