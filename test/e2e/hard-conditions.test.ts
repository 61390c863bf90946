import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { Env } from "../../src/testing/command.js";
import { addPackage, faultyManifest, type Package, startPlugin } from "../support/faults/plugin.js";
import { createRemote } from "../support/faults/remote.js";
import { createResource, failureOf, secret } from "../support/faults/resource.js";
import { tempFolder } from "../support/index.js";
import { LONG } from "../support/long.js";

const remote = createRemote(tempFolder().dir);
let binary: Package;
let module: Package;

beforeAll(async () => {
  const source = tempFolder().write(
    "thing.ts",
    `import { defineProvider, t } from "tfmux";
     export default defineProvider().resource("a_thing", { schema: { name: t.string(), value: t.string() }, create() {} });`,
  );
  binary = await addPackage(await faultyManifest(2, ["a"]), remote.env);
  module = await addPackage({ name: "acme", version: "1.0.0", providers: { a: { import: source } } }, {});
});

async function start(from: Package, env: Env = {}) {
  const plugin = await startPlugin(from, { ...remote.env, ...env });
  onTestFinished(plugin.kill);
  return plugin;
}

/** Takes a resource through its life, and holds that only compiled code is left in the temporary folder. */
async function expectLifecycle(from: Package, env: Env, temporary = tempFolder().dir) {
  const plugin = await start(from, { TMPDIR: temporary, ...env });
  const resource = createResource("a", "plain");
  await resource.up(plugin, { value: "one" });
  await resource.up(plugin, { value: "two" });
  await resource.refresh(plugin);
  expect(resource.output("value")).toBe("two");
  await resource.destroy(plugin);
  await plugin.shutDown();
  const left = readdirSync(temporary).filter((name) => !name.startsWith("tfmux-code-"));
  expect([remote.objects("plain"), left]).toEqual([[], []]);
}

test("a cache that cannot be written stops neither a binary nor a module", async () => {
  // Beneath a file, since modes do not bind root.
  const env = { XDG_CACHE_HOME: join(tempFolder().write("file", ""), "cache") };
  await expectLifecycle(binary, env);
  await expectLifecycle(module, env);
});

test("a cache that fills up part-way through a write stops nothing, and is whole afterwards", async () => {
  const cache = tempFolder().dir;
  // A full disk only fails the write; a limit on file size sends a signal too.
  const NODE_OPTIONS = "--import=data:text/javascript,process.on('SIGXFSZ',()=>{})";
  await expectLifecycle(binary, { XDG_CACHE_HOME: cache, FILE_BLOCKS: "32", NODE_OPTIONS });
  const files = () =>
    readdirSync(cache, { recursive: true, encoding: "utf8" }).filter((f) => f.includes("faulty"));
  expect(files()).toEqual([]);
  await expectLifecycle(binary, { XDG_CACHE_HOME: cache });
  expect(files()).toEqual([expect.stringMatching(/terraform-provider-faulty_v2\.0\.0$/)]);
});

test("a TMPDIR too long for a socket's path, with spaces and accents, works", async () => {
  const temporary = join(tempFolder().dir, "dossier très long ".repeat(10));
  mkdirSync(temporary);
  await expectLifecycle(binary, {}, temporary);
});

test.each([LONG ? 50 : 5])(
  "a secret attribute of %d MB is created, compared and deleted whole",
  async (size) => {
    const plugin = await start(binary);
    const resource = createResource("a", "large");
    const text = "0123456789".repeat(size * 100_000);
    const inputs = { labels: { large: secret(text) } };
    await resource.up(plugin, inputs);
    expect(Buffer.from(resource.entry?.outputs ?? []).includes(text)).toBe(true);
    expect(await resource.up(plugin, inputs)).toBe("same");
    await resource.destroy(plugin);
    expect(remote.objects("large")).toEqual([]);
  },
);

test("values past the limits are refused within a heap of 256 MB, and their objects are still saved", async () => {
  const plugin = await start(binary, { NODE_OPTIONS: "--max-old-space-size=256" });
  for (const [fault, reason] of [
    ["deep", /nested more than 512 deep/],
    ["wide", /4,?000,?000 values/],
  ] as const) {
    const resource = createResource("a", fault);
    remote.inject(fault, "create", fault);
    expect(await failureOf(resource.up(plugin, {}))).toMatch(reason);
    expect(remote.objects(fault)).toMatchObject([{ serial: resource.output("serial") }]);
    await resource.destroy(plugin);
  }
  const anything = Array.from({ length: 600 }).reduce((inner) => [inner], "core");
  expect(await failureOf(createResource("a", "input").up(plugin, { anything }))).toMatch(
    /more than 512 deep/,
  );
});
