/** The manual, as a reader follows it. */
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parseManifest } from "../../src/manifest/index.js";
import {
  builtCli,
  mirrorProvider,
  pulumiProject,
  rootEnv,
  runCommand,
  sharedEnv,
  tempFolder,
  terraformProject,
  tfmux,
} from "../support/index.js";

const read = (file) => readFileSync(file, "utf8");
const filesIn = (dir, pattern) =>
  readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((name) => pattern.test(name))
    .map((name) => join(dir, name));
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...["docs", "examples"].flatMap((dir) => filesIn(dir, /\.md$/)),
];
const blocksOf = (text) =>
  [...text.matchAll(/^ *```(\w+)\n(.*?)^ *```/gms)].map(([, language, text]) => ({ language, text }));

beforeAll(() => Promise.all([mirrorProvider("tls", "3.1.0"), mirrorProvider("tls", "4.3.0")]));

/**
 * Follows a page's numbered steps: writes each block that starts with a file's name, runs each command, and compares
 * what the page shows of its output. A line with only `...` stands for any lines.
 */
async function follow(page, folder, given) {
  const bin = tempFolder();
  chmodSync(bin.write("tfmux", `#!/bin/sh\nexec '${process.execPath}' '${await builtCli()}' "$@"\n`), 0o755);
  const env = { ...sharedEnv(), ...given, PATH: [bin.dir, given.PATH].join(delimiter) };
  const shell = (script, allowFailure) =>
    runCommand("sh", ["-ec", script], { cwd: folder.dir, env, allowFailure });
  const steps = read(page)
    .split(/^## /m)
    .filter((section) => /^\d\. /.test(section));
  expect(steps).not.toEqual([]);
  for (const { language, text } of steps.flatMap(blocksOf)) {
    const [first, ...rest] = text.split("\n");
    if (language === "sh") await shell(text, false);
    else if (language !== "console") folder.write(first.slice("# ".length), rest.join("\n"));
    else {
      const { stdout, stderr } = await shell(first.slice("$ ".length), true);
      const parts = rest.join("\n").split(/^ *\.\.\.\n/m);
      const pattern = parts.map((part) => part.replace(/[^\w\s]/g, "\\$&")).join("(.*\n)+");
      expect.soft(stdout, stderr).toMatch(new RegExp(`^${pattern}$`));
    }
  }
}

test("the start with OpenTofu", async () => {
  const project = await terraformProject("tofu");
  const [root, env] = [tempFolder(), rootEnv(project)];
  // This stands for the registry, and so has to name the folder that the engine would otherwise find by itself.
  const plugins = dirname(root.write("terraform.d/plugins/.keep", ""));
  project.write("cli.tfrc", project.read("cli.tfrc").replace(project.mirror, plugins));
  await follow("docs/upgrade/tutorial.md", root, env);
});

test("the start with Pulumi", async () => {
  const { env } = await pulumiProject({ home: "empty" });
  const folder = tempFolder();
  await follow("docs/pulumi/start.md", folder, { ...env, PULUMI_STACK: undefined });
  expect(folder.read("tfmux.yaml")).toContain("tls_self_signed_cert");
});

test("every command on any page exists, with its flags", async () => {
  const lines = PAGES.map(read)
    .flatMap(blocksOf)
    .filter(({ language }) => language === "sh" || language === "console")
    .flatMap(({ text }) => [...text.replaceAll("\\\n", "").matchAll(/(?:^ *|\$ |[|&] )tfmux ([^#|&\n]+)/gm)]);
  const inline = PAGES.flatMap((page) => [...read(page).matchAll(/`tfmux ([a-z][^`]*)`/g)]);
  const flags = new Map();
  for (const [, line] of [...lines, ...inline]) {
    const command = /^(plugin |history )?\S+/.exec(line.replace(/\s+/g, " "))[0];
    flags.set(command, [...(flags.get(command) ?? []), ...(line.match(/--[a-z-]+/g) ?? [])]);
  }
  expect(flags.size).toBeGreaterThan(15);
  for (const [command, used] of flags) {
    const { stdout } = await tfmux([...command.split(" "), "--help"]);
    expect(stdout).toContain(`Usage: tfmux ${command}`);
    expect(stdout.match(/--[a-z-]+/g)).toEqual(expect.arrayContaining(used));
  }
});

test("every example's manifest is valid", () => {
  for (const file of filesIn("examples", /tfmux\.yaml$/))
    expect(() => parseManifest(read(file), file)).not.toThrow();
});

test("every link between pages leads somewhere", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the page of errors quotes messages that exist", () => {
  const source = filesIn("src", /(?<!\.test)\.ts$/)
    .map(read)
    .join("\n");
  const quoted = [...read("docs/reference/errors.md").matchAll(/^\| "(.*?)" \|/gm)].map(([, text]) => text);
  expect([quoted.length > 10, quoted.filter((text) => !source.includes(text))]).toEqual([true, []]);
});
