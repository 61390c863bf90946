import { expect, onTestFinished, test } from "vitest";
import { startRegistry } from "../registry/index.js";
import { builtCli, runCommand, sharedEnv, tempFolder, tfmux } from "../support/index.js";

test("under `ulimit -v` the command runs, and a download says what it needs", async () => {
  const folder = tempFolder();
  folder.write("tfmux.yaml", { name: "acme", version: "1.0.0", providers: { toy: { source: "acme/toy" } } });
  const registry = await startRegistry();
  onTestFinished(() => registry.close());
  const mirror = registry.asMirror();
  const env = {
    ...sharedEnv(),
    TF_CLI_CONFIG_FILE: folder.write("cli.tfrc", mirror),
    SSL_CERT_FILE: registry.caFile,
  };
  const limited = async (command, more = {}) =>
    runCommand(
      "sh",
      ["-c", 'ulimit -v 8000000 && exec "$@"', "sh", process.execPath, await builtCli(), command],
      { cwd: folder.dir, env: { ...env, ...more }, allowFailure: true },
    );
  expect(await limited("--version")).toMatchObject({ ok: true, stderr: "" });
  expect((await limited("install")).stderr).toContain("NODE_OPTIONS=--disable-wasm-trap-handler");
  expect((await limited("install", { NODE_OPTIONS: "--disable-wasm-trap-handler" })).stderr).toContain(
    "There is no provider",
  );
});

test("`check` refuses a definition's faults, at the manifest's line", async () => {
  const folder = tempFolder();
  folder.write("tfmux.yaml", "name: acme\nversion: 1.0.0\nproviders:\n  acme: { import: ./acme.js }\n");
  folder.write(
    "acme.js",
    `import { defineProvider, t } from "tfmux";
    export default defineProvider().resource("acme_a", { schema: { count: t.number() }, upgrade: { 0: Object }, create() {} });`,
  );
  const { stderr } = await tfmux(["check"], { cwd: folder.dir, allowFailure: true });
  expect(stderr).toMatch(/tfmux.yaml:4:\d+.*field "count".*upgrade\[0\], which never runs/s);
});
