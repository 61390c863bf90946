/** The lock and the history, as a team meets them. */
import { beforeAll, expect, test } from "vitest";
import { builtCli, mirrorProvider, runCommand, sharedEnv, tempFolder, tfmux } from "../support/index.js";

const release = (name, version) => ({ source: `hashicorp/${name}`, version });

beforeAll(async () => {
  for (const [name, version] of [
    ["random", "2.3.0"],
    ["random", "3.1.0"],
    ["random", "3.9.0"],
    ["tls", "3.1.0"],
    ["tls", "4.3.0"],
  ])
    await mirrorProvider(name, version);
});

function team() {
  const folder = tempFolder();
  const run = (...args) => tfmux(args, { cwd: folder.dir, allowFailure: true });
  const git = (...args) =>
    runCommand("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: folder.dir,
      allowFailure: true,
    });
  const write = ({ random = "2.3.0", tls = "3.1.0", ...resources }) =>
    folder.write("tfmux.yaml", {
      name: "acme",
      version: "1.0.0",
      providers: { random: release("random", random), tls: release("tls", tls) },
      resources,
    });
  async function publish(branch, settings) {
    await git("checkout", "-B", branch, ...(branch === "base" ? [] : ["base"]));
    write(settings);
    await run("install", "--upgrade");
    await run("build", "--for", "pulumi", "--out", "plugin");
    await git("add", "tfmux.lock.json", "tfmux.history.json");
    await git("commit", "-m", branch);
  }
  return { folder, run, git, write, publish };
}
const token = (name) => ({ token: `acme:names/${name.toLowerCase()}:${name}` });

test("branches that change different things merge cleanly, and `install` merges those that conflict", async () => {
  const { folder, run, git, write, publish } = team();
  await git("init");
  await publish("base", {});
  await publish("tls", { tls: "4.3.0", tls_cert_request: token("Request") });
  await publish("random", { random: "3.1.0", random_id: token("Id") });
  expect((await git("merge", "tls")).code).toBe(0);

  await publish("a", { tls: "4.3.0", random: "3.1.0", random_pet: token("Cat") });
  await publish("c", { random_pet: token("Dog") });
  const lock = JSON.parse(folder.read("tfmux.lock.json"));
  lock.providers.tls.hashes.push(`zh:${"f".repeat(64)}`);
  folder.write("tfmux.lock.json", lock);
  await git("commit", "-am", "Another platform");
  expect((await git("-c", "merge.conflictStyle=diff3", "merge", "a")).stdout).toMatch(
    /CONFLICT.*history.*CONFLICT.*lock/s,
  );
  write({ tls: "4.3.0", random: "3.1.0", random_pet: token("Dog") });
  expect((await run("check")).stderr).toMatch(/merge conflict.*run `tfmux install`/);

  expect(await run("install")).toMatchObject({ code: 0, stdout: expect.stringContaining("4.3.0") });
  await run("build", "--for", "pulumi", "--out", "plugin");
  expect((await run("check")).code).toBe(0);
  const { aliases, properties } = JSON.parse((await run("schema")).stdout).resources["acme:names/dog:Dog"];
  expect(aliases.map(({ type }) => type).sort()).toEqual(["acme:names/cat:Cat", "acme:random/pet:Pet"]);
  expect(properties).toHaveProperty("petId");
});

test("two manifests in one folder each keep their pins", async () => {
  const { folder, run, write } = team();
  write({});
  folder.write("other.yaml", {
    name: "other",
    version: "1.0.0",
    providers: { random: release("random", "3.9.0") },
  });
  await run("install");
  await run("install", "-m", "other.yaml");
  const lock = folder.read("tfmux.lock.json");
  for (const name of ["tfmux.yaml", "other.yaml"])
    expect((await run("install", "--frozen", "-m", name)).code).toBe(0);
  await run("install");
  expect(folder.read("tfmux.lock.json")).toBe(lock);
});

test("a full disk is one line", async () => {
  const { folder, write } = team();
  write({});
  const command = ["-c", '"$0" "$1" routes >/dev/full', process.execPath, await builtCli()];
  const { code, stderr } = await runCommand("sh", command, {
    cwd: folder.dir,
    env: sharedEnv(),
    allowFailure: true,
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*ENOSPC.*\n$/)]);
});

test.each(["[", "- ", "- a\n", "a: b\n"])(
  "a manifest of 4 MB of %j is refused within a small heap",
  async (unit) => {
    const folder = tempFolder();
    folder.write("tfmux.yaml", unit.repeat(4_000_000 / unit.length));
    const { stderr } = await tfmux(["check"], {
      cwd: folder.dir,
      env: { NODE_OPTIONS: "--max-old-space-size=128" },
      allowFailure: true,
    });
    expect(stderr).toMatch(/^error: tfmux.yaml:\d+:1: (This is nested|The manifest has over)/);
  },
);
