import type { ChildProcess } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { readLock, readTerraformLock } from "../../src/install/index.js";
import type { Folder } from "../../src/testing/files.js";
import { type Registry, startRegistry, zip } from "../registry/index.js";
import { ELSEWHERE, HERE, toy } from "../registry/scene.js";
import { runCommand, tempFolder, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

let registry: Registry;
let binary: Buffer;

beforeAll(async () => {
  registry = await startRegistry();
  binary = readFileSync(await tools.provider("random", "3.9.0"));
  // The names sort differently by byte, by UTF-16 unit and by folder, and the folder has an entry of its own.
  const extras = { "docs/": "", "docs/a": "1", "docs-b": "2", Z: "3", "\u{1F600}": "4", "\uFF21": "5" };
  await registry.publish("hashicorp/random", "3.9.0", {
    [HERE]: await zip({ "terraform-provider-random_v3.9.0_x5": binary, ...extras }),
    [ELSEWHERE]: await zip({ "terraform-provider-random_v3.9.0_x5": "for another machine" }),
  });
});
afterAll(() => registry.close());

/** One folder and one CLI configuration for both programs, each asked for the same providers. */
function project(config: string, providers: Record<string, { source: string; version?: string }>) {
  const folder = tempFolder();
  const env = {
    TF_CLI_CONFIG_FILE: folder.write("cli.tfrc", registry.asDefault + config),
    XDG_CACHE_HOME: folder.path("cache"),
    SSL_CERT_FILE: registry.caFile,
  };
  folder.write("main.tf.json", { terraform: { required_providers: providers } });
  folder.write("tfmux.yaml", { name: "acme", version: "1.0.0", providers });
  return {
    ...folder,
    tofu: async (...args: string[]) => runCommand(await tools.tofu(), args, { cwd: folder.dir, env }),
    tfmux: (args: string[], more = {}) => tfmux(args, { cwd: folder.dir, env, ...more }),
  };
}

const RANDOM = { random: { source: "hashicorp/random", version: "~> 3.9" } };
const theirs = (folder: Folder) =>
  readTerraformLock(folder.path(".terraform.lock.hcl")).map(({ pin }) => pin);
const ours = (folder: Folder) => [...readLock({ lockFile: folder.path("tfmux.lock.json") }).values()];

test("from a private registry, OpenTofu and tfmux lock the same hashes", async () => {
  const p = project(`credentials "${registry.host}" { token = "private" }`, {
    random: { source: `${registry.host}/hashicorp/random` },
  });
  registry.hooks.intercept = ({ url, headers }, response) =>
    url?.startsWith("/v1/") && headers.authorization !== "Bearer private" && response.writeHead(401).end();
  try {
    expect((await p.tofu("init", "-no-color")).stdout).toMatch(
      /Installed .*random v3\.9\.0 \(signed, key ID/,
    );
    await p.tfmux(["install"]);
    expect(ours(p)[0]?.hashes).toHaveLength(3);
    expect(ours(p)).toEqual(theirs(p));

    await p.tofu("providers", "lock", `-platform=${HERE}`, `-platform=${ELSEWHERE}`);
    await p.tfmux(["install", "--platform", ELSEWHERE]);
    expect(ours(p)[0]?.hashes).toHaveLength(4);
    expect(ours(p)).toEqual(theirs(p));
  } finally {
    registry.hooks.intercept = undefined;
  }
});

test("from a network mirror too, and the installed provider runs", async () => {
  const p = project(registry.asMirror(), RANDOM);
  await p.tofu("init");
  await p.tfmux(["install"]);
  expect(ours(p)).toEqual(theirs(p));
  expect((await p.tfmux(["routes"])).stdout).toContain("random_password");
});

test("what `tofu providers mirror` writes serves as a folder and over HTTPS", async () => {
  const maker = project("", RANDOM);
  await maker.tofu("providers", "mirror", "mirror");
  const local = project(
    `provider_installation { filesystem_mirror { path = "${maker.path("mirror")}" } }`,
    RANDOM,
  );
  await local.tfmux(["install", "--offline"]);

  const dir = "mirror/registry.opentofu.org/hashicorp/random";
  for (const name of readdirSync(maker.path(dir))) {
    registry.documents.set(`/static/${dir}/${name}`, readFileSync(maker.path(`${dir}/${name}`)));
  }
  const remote = project(registry.asMirror().replace("/mirror/", "/static/mirror"), RANDOM);
  await remote.tfmux(["install"]);
  expect(ours(remote)).toMatchObject([{ version: "3.9.0" }]);
  expect(ours(remote)).toEqual(ours(local));
});

test("each constraint picks the version that OpenTofu picks", async () => {
  const constraints = [
    "~> 1",
    "~> 1.2",
    "~> 1.2.0",
    "1.2",
    "< 2",
    "> 1.0, != 2.0.0",
    "1.3.0-rc.1",
    ">= 2.0.0-beta",
    "<= 1.3.0-rc.1",
    "> 1.2, < 1.3",
  ];
  const providers: Parameters<typeof project>[1] = {};
  for (const version of ["1.0.0", "1.2.0", "1.2.5", "1.3.0-rc.1", "1.10.0", "2.0.0", "2.1.0-beta"]) {
    for (const [index, constraint] of constraints.entries()) {
      await registry.publish(`n${index}/toy`, version, { [HERE]: await toy(version) });
      providers[`n${index}`] = { source: `n${index}/toy`, version: constraint };
    }
  }
  const p = project("", providers);
  await p.tofu("init");
  await p.tfmux(["install"]);
  expect(ours(p)).toHaveLength(constraints.length);
  expect(ours(p)).toEqual(theirs(p));
});

test.runIf(LONG)(
  "of eight installs at once into an empty cache, one killed in mid-download, seven succeed",
  async () => {
    const p = project("", RANDOM);
    const children: ChildProcess[] = [];
    const builds = `cache/tfmux/providers/registry.opentofu.org/hashicorp/random/3.9.0/${HERE}`;
    const before = registry.downloads();
    registry.hooks.intercept = ({ url }, response) => {
      if (!url?.endsWith(".zip")) return false;
      registry.hooks.intercept = undefined;
      // The install that holds the cache's lock is the one that has a staging folder.
      const staging = readdirSync(p.path(builds)).find((name) => name.startsWith(".staging"));
      const victim = children.find(({ pid }) => staging?.includes(`-${pid}-`));
      response
        .writeHead(200, { "content-length": 1e6 })
        .write(Buffer.alloc(1e5), () => victim?.kill("SIGKILL"));
      return true;
    };
    const onSpawn = (child: ChildProcess) => children.push(child);
    const results = await Promise.all(
      Array.from({ length: 8 }, () => p.tfmux(["install"], { allowFailure: true, onSpawn })),
    );

    const waiting = /^warning: Waiting for another tfmux, which holds .*\.lock\.\n/;
    expect(results.some(({ stderr }) => waiting.test(stderr))).toBe(true);
    expect(results.map(({ code, stderr }) => `${code}${stderr.replace(waiting, "")}`).sort()).toEqual([
      ...Array(7).fill("0"),
      "null",
    ]);
    // Waiters take turns, so all seven do not download; two may, if both find the lock stale at the same moment.
    expect(registry.downloads() - before).toBeLessThan(5);
    const entries = readdirSync(p.path(builds));
    expect(entries).toHaveLength(1);
    expect(
      sha256(readFileSync(p.path(`${builds}/${entries[0]}/package/terraform-provider-random_v3.9.0_x5`))),
    ).toBe(sha256(binary));
    await p.tfmux(["install", "--frozen", "--offline"]);
  },
);
