import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { BigNumber, fromPlain, toPlain, unknown } from "../cty/index.js";
import { rememberSecrets } from "../secrets/index.js";
import { ABSENT } from "../shim/index.js";
import { bundleModule, cachedBundle, loadBundle } from "./index.js";

const root = mkdtempSync(join(tmpdir(), "tfmux-authoring-"));
beforeAll(() => void vi.stubEnv("XDG_CACHE_HOME", join(root, "cache")));
afterEach(() => vi.restoreAllMocks());
afterAll(() => rmSync(root, { recursive: true }));

/** Writes files to a new folder that has no tfmux to resolve, and returns the path of the first. */
function write(files: Record<string, string>) {
  const folder = mkdtempSync(join(root, "é module "));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, Object.keys(files)[0] ?? "");
}

const load = async (source: string) =>
  (await loadBundle((await bundleModule(write({ "main.ts": source }))).path, "mine")).create();

const raw = (call: string) => `
  import { defineProvider, t } from "tfmux";
  const real = defineProvider().resource("x_a", { schema: { size: t.number() }, create() {} }).create();
  export default { schema: real.schema, call: ${call} };`;

test("a TypeScript module with a CommonJS dependency and top-level await shares this copy's classes", async () => {
  const entry = write({
    "main.ts": `
      import { BigNumber, defineProvider, t, Unknown } from "tfmux";
      import separator from "dependency";
      const prefix: string = await Promise.resolve("saw");
      export default defineProvider().resource("x_a", {
        schema: { big: t.bigNumber(), later: t.string(), saw: t.string().computed() },
        plan: ({ config }) => ({ saw: [prefix, config.big instanceof BigNumber, config.later instanceof Unknown].join(separator) }),
        create: () => ({ saw: "" }),
      });`,
    "node_modules/dependency/index.js": 'module.exports = require("node:path").posix.sep;',
  });
  const provider = (await loadBundle((await bundleModule(entry)).path, "mine")).create();
  const config = fromPlain({ big: new BigNumber("9007199254740993"), later: unknown, saw: null });
  const { state } = await provider.call("plan", { type: "x_a", config, prior: ABSENT, proposed: config });
  expect(toPlain(state)).toMatchObject({ saw: "saw/true/true" });
});

test("the same sources give the same hash in any folder, and a changed import gives another", async () => {
  const files = { "main.js": 'export { default } from "./lib/a.js";', "lib/a.js": "export default 1;" };
  const first = await bundleModule(write(files));
  expect(await bundleModule(write(files))).toEqual(first);
  expect(await bundleModule(write({ ...files, "lib/a.js": "\uFEFFexport default 1;\r\n" }))).toEqual(first);
  expect((await bundleModule(write({ ...files, "lib/a.js": "export default 2;" }))).sha256).not.toBe(
    first.sha256,
  );
  expect(readFileSync(first.path, "utf8")).not.toContain(root);
});

test("a damaged bundle is not taken from the cache, and bundling repairs it", async () => {
  const entry = write({ "main.js": "export default 3;" });
  const { path, sha256 } = await bundleModule(entry);
  writeFileSync(path, "export default");
  expect(await cachedBundle(sha256)).toBeUndefined();
  await bundleModule(entry);
  expect(await cachedBundle(sha256)).toBe(path);
});

test("what a module prints goes to stderr, without secrets", async () => {
  rememberSecrets(["hunter2-hunter2"]);
  const [out, err] = [process.stdout, process.stderr].map((s) => vi.spyOn(s, "write").mockReturnValue(true));
  await load(
    `console.log("key %s", "hunter2-hunter2"); process.stdout.write("direct"); ${raw("() => ({})")}`,
  );
  expect(out).not.toHaveBeenCalled();
  expect(err?.mock.calls.join("")).toMatch(/^key \S+\ndirect$/);
  expect(err?.mock.calls.join("")).not.toContain("hunter2");
});

test.each([
  ["a syntax error", "\nconst = 1;", /Cannot bundle .*\n {2}main\.ts:2:7: Expected identifier/],
  ["a missing import", 'import "./gone.js";', /main\.ts:1:8: Could not resolve "\.\/gone\.js"/],
  ["a misspelt export", 'import { definProvider } from "tfmux"; definProvider();', /No matching export/],
  ["a throw on load", 'throw new Error("no licence");', /Provider "mine" failed to load: no licence/],
  ["no default export", "export const a = 1;", /exports no provider.*export default defineProvider/],
])("%s is refused with its cause", async (_name, source, message) => {
  await expect(load(source)).rejects.toThrow(message);
});

test("sensitive values and private data are scrubbed from a module's messages", async () => {
  const provider = await load(`
    import { defineProvider, t } from "tfmux";
    export default defineProvider().resource("x_a", {
      schema: { given: t.string().sensitive(), made: t.string().computed().sensitive() },
      create({ config, save, setPrivateData }) {
        save({ made: "made-up-key" });
        setPrivateData({ lease: "private-lease" });
        throw new Error([config.given, "made-up-key", "private-lease", "open"].join());
      },
    });`);
  const config = fromPlain({ given: "given-password", made: null });
  const planned = { ...ABSENT, state: config };
  const { diagnostics } = await provider.call("apply", { type: "x_a", config, prior: null, planned });
  expect(diagnostics).toEqual([{ severity: "error", summary: "[secret],[secret],[secret],open" }]);
});

test("a raw provider's answer is completed and conformed", async () => {
  const provider = await load(raw('() => ({ state: { size: "5" } })'));
  expect(await provider.call("read", { type: "x_a", ...ABSENT })).toEqual({
    ...ABSENT,
    state: new Map([["size", 5]]),
    diagnostics: [],
  });
});

test.each([
  ["() => ({ state: { size: [] } })", "size: expected number, found a list"],
  ['() => { throw "up"; }', "up"],
  ["() => undefined", "it gave no answer"],
])("a raw provider that answers %s is named with the call", async (call, reason) => {
  const provider = await load(raw(call));
  await expect(provider.call("read", { type: "x_a", ...ABSENT })).rejects.toThrow(
    `Provider "mine" failed in read of x_a: ${reason}`,
  );
});
