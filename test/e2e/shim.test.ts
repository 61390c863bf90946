import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { fromPlain, toPlain } from "../../src/cty/index.js";
import { decodeConfig } from "../../src/schema/index.js";
import { ABSENT, createBinaryProvider } from "../../src/shim/index.js";
import { COOKIE, parseHandshake } from "../../src/shim/process/handshake.js";
import { Provider } from "../../src/wire/generated/tfplugin.js";
import { connectGrpc } from "../../src/wire/index.js";
import { runCommand, tempFolder, tools } from "../support/index.js";
import { loadedMethod } from "../support/proto.js";

const opened = [];
function open(path, options = {}) {
  const executable = vi.fn(async () => path);
  const provider = createBinaryProvider({
    name: "guest",
    executable,
    cacheDir: tempFolder().dir,
    ...options,
  });
  opened.push(provider);
  return { ...provider, executable };
}
afterEach(async () => {
  await Promise.all(opened.splice(0).map((provider) => provider.close()));
  vi.unstubAllEnvs();
});

const configOf = ({ block }, data) => decodeConfig(block, fromPlain(data)).value;
async function create(provider, type, data) {
  const config = configOf((await provider.schema()).resources.get(type), data);
  const proposed = new Map(config);
  if (data.secret) proposed.set("secret", null);
  const planned = await provider.call("plan", { type, config, proposed, prior: ABSENT });
  return provider.call("apply", { type, config, planned, prior: null });
}
async function configured(name) {
  const provider = open(await tools.testProvider(name));
  const config = configOf((await provider.schema()).provider, { dir: tempFolder().dir });
  expect(await provider.call("validateProvider", { config })).toEqual({ diagnostics: [] });
  expect(await provider.call("configure", { config })).toEqual({ diagnostics: [] });
  return provider;
}
function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes("Z");
  } catch {
    return false;
  }
}

const programs = tempFolder();
const [scripted, host] = [programs.path("scripted.cjs"), programs.path("host.cjs")];
beforeAll(async () => {
  await build({
    entryPoints: ["test/fixtures/plugins/scripted.ts", "test/fixtures/plugins/host.ts"],
    outdir: programs.dir,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    banner: { js: "#!/usr/bin/env node" },
    logLevel: "error",
  });
  chmodSync(scripted, 0o755);
});

describe.each([
  ["sdk", 5],
  ["fw", 6],
])("%s, over protocol %i", (name) => {
  const type = `${name}_object`;

  test("carries write-only values, private bytes and identity through a life", async () => {
    const provider = await configured(name);
    const schema = await provider.schema();
    expect(schema.resources.get(type).block.attributes.get("secret")).toMatchObject({
      writeOnly: true,
      nested: undefined,
    });
    expect([...schema.identities.get(type).block.attributes.keys()]).toEqual(["name"]);
    expect(schema.providerMeta).toBeDefined();

    const config = configOf(schema.resources.get(type), { name: "a", secret: "12345" });
    expect((await provider.call("validateResource", { type, config })).diagnostics).toEqual([]);
    const refused = await provider.call("validateResource", { type, config, writeOnly: false });
    expect(refused.diagnostics).toMatchObject([{ severity: "error", path: ["secret"] }]);

    const created = await create(provider, type, { name: "a", secret: "12345" });
    expect(toPlain(created.state)).toMatchObject({ id: "a", secret: null, secret_length: 5 });
    expect(toPlain(created.identity)).toEqual({ name: "a" });
    expect(created.legacy).toBe(name === "sdk");
    expect(await provider.call("read", { ...created, type })).toMatchObject({
      state: created.state,
      diagnostics: [],
    });
    const { imported } = await provider.call("import", { type, id: "", identity: created.identity });
    expect(imported.map(({ state }) => state.get("id"))).toEqual(["a"]);

    const planned = { ...created, state: null };
    expect(
      (await provider.call("apply", { type, config: null, prior: created.state, planned })).diagnostics,
    ).toEqual([]);
    expect((await provider.call("read", { ...created, type })).state).toBeNull();
  });

  test("gives the state that comes with an error", async () => {
    const failed = await create(await configured(name), type, { name: "half", fail: "create" });
    expect(failed.diagnostics).toMatchObject([{ severity: "error" }]);
    expect(failed.state.get("id")).toBe("half");
  });
});

describe("the schema cache", () => {
  test.each(["3.9.0", "2.3.0"])(
    "spares random %s a process, and it still works without one",
    async (version) => {
      const path = await tools.provider("random", version);
      const options = { cacheDir: tempFolder().dir, hash: "h" };
      const cold = await open(path, options).schema();
      const warm = open(path, options);
      expect((await warm.schema()).resources.get("random_pet")).toEqual(cold.resources.get("random_pet"));
      expect(warm.executable).not.toHaveBeenCalled();
      expect((await create(warm, "random_pet", { length: 3 })).state.get("id")).toMatch(/^\w+-\w+-\w+$/);
    },
  );

  test("is rebuilt when cut short, and is not needed", async () => {
    const path = await tools.provider("random", "3.9.0");
    const cache = tempFolder();
    await open(path, { cacheDir: cache.dir }).schema();
    const entry = cache.path(join("schemas", readdirSync(cache.path("schemas"))[0]));
    const { size } = statSync(entry);
    truncateSync(entry, size - 100);
    expect((await open(path, { cacheDir: cache.dir }).schema()).resources.size).toBe(10);
    expect(statSync(entry).size).toBe(size);
    expect((await open(path, { cacheDir: cache.write("file", "") }).schema()).resources.size).toBe(10);
  });

  test("leaves out a script, whose hash says nothing of what it runs", async () => {
    const cache = tempFolder();
    await open(scripted, { cacheDir: cache.dir }).schema();
    expect(existsSync(cache.path("schemas"))).toBe(false);
  });
});

describe("a provider's process", () => {
  function start() {
    const journal = tempFolder().write("journal", "");
    vi.stubEnv("JOURNAL", journal);
    const provider = open(scripted);
    const step = (action, secret = null) => {
      const config = fromPlain({ action, secret });
      return provider.call("apply", {
        type: "x_step",
        config,
        prior: null,
        planned: { ...ABSENT, state: config },
      });
    };
    const result = async (action) => (await step(action)).state.get("secret");
    return { provider, step, result, calls: () => readFileSync(journal, "utf8").trim().split("\n") };
  }

  test("gets a short private folder and none of Pulumi's credentials, and leaves nothing", async () => {
    const long = tempFolder().path("x".repeat(150));
    mkdirSync(long);
    const { provider, result } = start();
    vi.stubEnv("TMPDIR", long).stubEnv("PULUMI_CONFIG_PASSPHRASE", "p").stubEnv("PULUMI_ACCESS_TOKEN", "t");
    const { pid, env } = JSON.parse(await result("describe"));
    expect(env).not.toHaveProperty("PULUMI_CONFIG_PASSPHRASE");
    expect(env).not.toHaveProperty("PULUMI_ACCESS_TOKEN");
    expect(statSync(env.PLUGIN_UNIX_SOCKET_DIR).mode & 0o777).toBe(0o700);
    await provider.close();
    expect([isRunning(pid), existsSync(env.PLUGIN_UNIX_SOCKET_DIR), readdirSync(long)]).toEqual([
      false,
      false,
      [],
    ]);
    await expect(result("describe")).rejects.toThrow("Provider guest has been shut down.");
  });

  test("keeps the temporary folder that it inherits, so the files that it leaves there outlive it", async () => {
    const temporary = execFileSync("mktemp", ["-d", "/tmp/t.XXXXXX"], { encoding: "utf8" }).trim();
    const { provider, result } = start();
    vi.stubEnv("TMPDIR", temporary);
    const { env } = JSON.parse(await result("describe"));
    const made = execFileSync("mktemp", { env, encoding: "utf8" }).trim();
    await provider.close();
    expect(readdirSync(temporary).map((name) => `${temporary}/${name}`)).toEqual([made]);
    execFileSync("rm", ["-r", temporary]);
  });

  test("that panics is quoted, then restarted and configured, and the call is not repeated", async () => {
    const { provider, step, result, calls } = start();
    await provider.call("configure", { config: fromPlain({ region: "north" }) });
    const { message } = await step("panic", "hunter2-hunter2").catch((error) => error);
    expect(message).toContain("Provider guest exited with status 2 during ApplyResourceChange for x_step");
    expect(message).toMatch(/printed:\n\npanic: cannot use \[secret\]\ngoroutine 1/);
    const [a, b] = await Promise.all([result("describe"), result("describe")]);
    expect(JSON.parse(a).pid).toBe(JSON.parse(b).pid);
    expect(calls()).toEqual([
      "configure north",
      "apply panic",
      "configure north",
      "apply describe",
      "apply describe",
    ]);
  });

  test("may flood its output, and answers a call that it was asked to stop", async () => {
    const { provider, result, calls } = start();
    expect(await result("flood")).toBe("heard");
    const waiting = result("wait");
    await expect.poll(calls, { timeout: 20_000 }).toContain("apply wait");
    await provider.stop();
    expect(await waiting).toBe("stopped");
  });

  test("has secrets removed from its diagnostics, and from what it logged before returning one", async () => {
    const { diagnostics } = await start().step("complain", 'with "quotes"');
    expect(diagnostics).toEqual([{ severity: "error", summary: 'Bad "[secret]" as [secret]' }]);
    const env = { TFMUX_LOG: "trace", XDG_CACHE_HOME: tempFolder().dir };
    const { stderr } = await runCommand(process.execPath, [host, scripted, "mint"], { env });
    expect(stderr).toContain("minted [secret] for you");
    expect(stderr).not.toContain("FRESH-TOKEN");
  });

  test("ends with its folder when its parent's whole group is killed or only the parent", async () => {
    for (const sign of [1, -1]) {
      const temporary = execFileSync("mktemp", ["-d", "/tmp/t.XXXXXX"], { encoding: "utf8" }).trim();
      const env = { ...process.env, TMPDIR: temporary, XDG_CACHE_HOME: tempFolder().dir };
      const parent = spawn(process.execPath, [host, await tools.provider("random", "3.9.0")], {
        env,
        detached: true,
      });
      await once(parent.stdout, "data");
      const children = execFileSync("pgrep", ["-P", String(parent.pid)], { encoding: "utf8" })
        .trim()
        .split("\n");
      expect([children.length, readdirSync(temporary).length]).toEqual([2, 1]);
      process.kill(sign * parent.pid, "SIGKILL");
      await expect
        .poll(() => [...children.filter(isRunning), ...readdirSync(temporary)], { timeout: 20_000 })
        .toEqual([]);
      execFileSync("rmdir", [temporary]);
    }
  });

  test.each([
    ["echo 'no such library' >&2; exit 3", /exited with status 3 before it was ready.*no such library/s],
    ["echo hello; exec sleep 100", /did not begin its output with a plugin handshake/],
    ["echo '1|4|unix|/nowhere|grpc'; exec sleep 100", /speaks plugin protocol 4/],
    [
      'echo "1|6|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc|"; exec sleep 100',
      /closed its connection during GetProviderSchema/,
    ],
  ])("that runs `%s` is explained", async (script, message) => {
    const path = tempFolder().write("provider", `#!/bin/sh\n${script}\n`);
    chmodSync(path, 0o755);
    await expect(open(path).schema()).rejects.toThrow(message);
  });

  test("that is missing or not executable is explained", async () => {
    await expect(open(programs.path("none")).schema()).rejects.toThrow(
      /Provider guest could not be read: ENOENT/,
    );
    await expect(open(programs.write("text", "x")).schema()).rejects.toThrow(
      /Provider guest could not be run.*EACCES/,
    );
  });
});

describe("a served provider", () => {
  test("says what it is when run by hand", async () => {
    const { ok, stderr } = await runCommand(scripted, [], { allowFailure: true });
    expect([ok, stderr]).toEqual([false, expect.stringContaining("This program is a provider")]);
  });

  test("outlives Ctrl-C, but not its engine", async () => {
    const env = { ...process.env, [COOKIE.name]: COOKIE.value };
    const engine = spawn("/bin/sh", ["-c", '"$0"; true', scripted], { env });
    const { address } = parseHandshake(String(await once(engine.stdout, "data")));
    const pid = Number(execFileSync("pgrep", ["-P", String(engine.pid)], { encoding: "utf8" }));
    process.kill(pid, "SIGINT");
    const client = connectGrpc(address);
    expect(await client.unary(loadedMethod(Provider.stopProvider), {})).toEqual({});
    client.close();
    engine.kill("SIGKILL");
    await expect.poll(() => isRunning(pid) || existsSync(address.path), { timeout: 20_000 }).toBe(false);
  });
});
