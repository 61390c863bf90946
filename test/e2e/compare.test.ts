import { beforeAll, expect, test } from "vitest";
import { mirrorProvider, tempFolder, tfmux, tools } from "../support/index.js";

const RANDOM = ["hashicorp/random@2.3.0", "hashicorp/random@3.9.0"];
const compare = (...args: string[]) =>
  tfmux(["compare", ...args], { cwd: tempFolder().dir, allowFailure: true });

function stack(...types: string[]) {
  const entry = (type: string) => ({ urn: `urn:pulumi:s::p::${type}::r`, type, custom: true, id: "i" });
  const resources = types.flatMap((type) => {
    const provider = entry(`pulumi:providers:${type.split(":")[0]}`);
    return [provider, { ...entry(type), provider: `${provider.urn}::i` }];
  });
  return tempFolder().write("stack.json", { version: 3, deployment: { resources } });
}

beforeAll(async () => {
  await mirrorProvider("random", "2.3.0");
  await mirrorProvider("random", "3.9.0");
});

test("two releases: breaking changes first", async () => {
  const { code, stdout } = await compare(...RANDOM);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^From \S+random 2\.3\.0\nto {3}\S+random 3\.9\.0\n\nBreaking\n/);
  expect(stdout).toContain("  resource random_id\n    b64: removed [no version bump]\n");
  expect(stdout).toMatch(/Worth checking[\s\S]*resource random_password\n {4}schema version 0 becomes 3/);
  expect(stdout).not.toContain("random_bytes");
  expect((await compare(...RANDOM, "--all")).stdout).toContain("  resource random_bytes\n    added\n");
});

test("two binaries, as JSON", async () => {
  const { stdout } = await compare(
    await tools.testProvider("fw", 1),
    await tools.testProvider("fw", 2),
    "--json",
  );
  expect(JSON.parse(stdout).findings).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        severity: "breaking",
        type: "fw_disk",
        change: "removed",
        path: ["size"],
        noVersionBump: false,
      }),
      expect.objectContaining({ severity: "notice", type: "fw_disk", change: "version-raised" }),
    ]),
  );
});

test("a .tfstate narrows it", async () => {
  const provider = 'provider["registry.opentofu.org/hashicorp/random"]';
  const resources = [
    { mode: "managed", type: "random_string", name: "a", provider, instances: [{ attributes: {} }] },
  ];
  const file = tempFolder().write("a.tfstate", { version: 4, lineage: "l", resources });
  const report = JSON.parse((await compare(...RANDOM, "--state", file, "--json")).stdout);
  expect(report.types).toEqual(["random_string"]);
  expect(new Set(report.findings.map(({ type }) => type))).toEqual(new Set(["random_string"]));
});

test("a stack narrows it by its tokens, and one that matches no type is named", async () => {
  const file = stack(
    "random:index/id:Id",
    "acme:random/pet:Pet",
    "random:index/odd:Odd",
    "tls:index/privateKey:PrivateKey",
  );
  const { stdout, stderr } = await compare(...RANDOM, "--state", file, "--json");
  expect(JSON.parse(stdout).types).toEqual(["random_id", "random_pet"]);
  expect(stderr).toContain("random:index/odd:Odd");
  expect(stderr).not.toContain("tls");
});

test.each([
  ["a source without a version", () => ["hashicorp/random", RANDOM[1]], "give its version too"],
  ["a file that is no provider", () => [RANDOM[0], tempFolder().write("notes.txt", "text")], "notes.txt"],
  ["a manifest", () => ["tfmux.yaml", RANDOM[1]], "is not a provider"],
  ["a release that does not exist", () => [RANDOM[0], "hashicorp/random@9.9.9"], "9.9.9"],
  [
    "a state of another provider",
    () => [...RANDOM, "--state", stack("tls:index/privateKey:PrivateKey")],
    "no resource of the old release's types",
  ],
])("%s is an error", async (_, args, message) => {
  const { code, stdout, stderr } = await compare(...args());
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain(message);
});
