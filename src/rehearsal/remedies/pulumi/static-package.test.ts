import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { packageOf, schemaOf, toProperty } from "../../../../test/support/static-front.js";
import { createRoutes } from "../../../static/index.js";
import { createFolder } from "../../../testing/files.js";
import { NO_CHANGES, textIn } from "../../changeset/change-set.js";
import { UNDECIDED } from "../remedy.js";
import { proposeStaticPackage } from "./static-package.js";

const [A, B] = ["p:index:A", "p:index:B"];
const TYPES = { types: { [A]: {}, [B]: {} } };
const typeOf = (type) => ({ kind: "resources", type, provider: "p" });

/** The proposal for a stack with one resource of A, on the way from 1.0.0 to 2.0.0. */
async function propose({
  releases = [TYPES, TYPES],
  inputs = {},
  settings = {},
  entries,
  rules,
  decision,
  move,
  isPartial,
  isProject = true,
}) {
  const folder = createFolder(mkdtempSync(join(tmpdir(), "static-")));
  onTestFinished(() => rmSync(folder.dir, { recursive: true }));
  if (isProject) folder.write("Pulumi.yaml", "name: a\n");
  const providers = Object.fromEntries(
    Object.entries({ sdk: {}, ...entries }).map(([key, entry]) => [key, { plugin: "p", ...entry }]),
  );
  const text = JSON.stringify({ name: "p", version: "1.0.0", providers, resources: rules });
  const file = rules ? folder.write("tfmux.yaml", text) : folder.path("tfmux.yaml");
  const [pkg, old, next] = [packageOf(entries, { resources: rules }), ...releases.map(schemaOf)];
  const resource = {
    token: A,
    open: () => ({ inputs: toProperty(inputs) }),
    provider: { config: () => toProperty(settings) },
  };
  const own = {
    ...{
      name: "p",
      file,
      text,
      pkg,
      sdks: ["1.0.0"],
      from: "1.0.0",
      to: "2.0.0",
      hasSdk: true,
      resources: [resource],
    },
    routes: await createRoutes(pkg, "1.0.0", async () => old),
    schemas: new Map([
      ["1.0.0", old],
      ["2.0.0", next],
    ]),
    stateOnly: new Set(),
    deployedOf: () => "1.0.0",
    mayBeInline: async () => false,
    ...move,
  };
  const proposal = await proposeStaticPackage(
    { dir: folder.dir, isPartial },
    own,
    { ...UNDECIDED, ...decision },
    NO_CHANGES,
  );
  const launchers = parse(textIn(proposal.changes, folder.path("Pulumi.yaml")) ?? "")?.plugins?.providers;
  return {
    ...proposal,
    manifest: parse(textIn(proposal.changes, file) ?? ""),
    launched: launchers?.map(({ version }) => version),
  };
}

const HELD = { decision: { held: [typeOf(A)] } };

test("a clean upgrade attaches only for stacks that were not rehearsed", async () => {
  expect((await propose({})).changes.size).toBe(0);
  expect((await propose({ isPartial: true })).launched).toEqual(["2.0.0", "1.0.0", undefined]);
});

test("an update of the state alone attaches, and allows no write", async () => {
  const decision = { accepted: [{ ...typeOf(A), key: "upgradeUpdate" }] };
  const { manifest, launched } = await propose({ decision, move: { stateOnly: new Set([A]) } });
  expect([manifest.resources, launched.length]).toEqual([undefined, 3]);
  expect((await propose({ decision })).manifest.resources).toEqual({ [A]: { upgradeUpdate: "2.0.0" } });
});

test("pins by name become pins by token, and one that other stacks may need stays", async () => {
  const releases = [1, 2].map(() => ({ types: { [A]: { name: "p_a" }, [B]: { name: "p_b" } } }));
  const given = {
    releases,
    entries: { old: { version: "1.0.0" } },
    rules: { p_a: { provider: "old" }, p_b: { provider: "old" } },
  };
  expect((await propose({ ...given, ...HELD })).manifest.resources).toEqual({ [A]: { provider: "old" } });
  expect((await propose({ ...given, isPartial: true })).manifest.resources).toEqual({
    p_b: { provider: "old" },
  });
  expect(Object.keys((await propose(given)).manifest.providers)).toEqual(["sdk"]);
});

test("a pin for the older of two SDKs leaves the newer alone, and so does the lifting of pins", async () => {
  const other = {
    entries: { late: { version: "2.5.0", sdk: ">2.0.0" } },
    rules: { [B]: { provider: "late" } },
  };
  const { manifest } = await propose({ ...HELD, ...other, move: { sdks: ["3.0.0", "1.0.0"] } });
  expect([manifest.providers.p_1, manifest.resources[B]]).toEqual([
    { plugin: "p", version: "1.0.0", sdk: "<3.0.0" },
    { provider: "late" },
  ]);
});

test.each([
  ["https://plugins.test", "https://plugins.test"],
  ["https://me:key@plugins.test", undefined],
])("the stack's server %s is noted as %s", async (server, noted) => {
  expect((await propose({ ...HELD, move: { server } })).manifest.providers.sdk.pluginDownloadURL).toBe(noted);
});

test("a type that the new SDK lacks keeps it from moving, and one that it renames is an edit", async () => {
  const old = { types: { [A]: { name: "p_a" } } };
  await expect(propose({ releases: [old, {}], ...HELD })).rejects.toThrow(
    /SDK cannot move to p 2.0.0 yet.*has no p:index:A/s,
  );
  expect((await propose({ releases: [old, { types: { [B]: { name: "p_a" } } }] })).programEdits).toEqual([
    expect.stringContaining(`${A} is ${B}`),
  ]);
});

test("a value that may be the old SDK's default is named, unless no SDK sent it", async () => {
  const releases = ["silver", "gold"].map((value) => ({
    types: { [A]: { inputs: { tier: { default: value } } } },
    settings: { tier: { default: value } },
  }));
  await expect(propose({ releases, inputs: { tier: "silver" } })).rejects.toThrow(
    'p:index:A has tier: "silver"',
  );
  await expect(propose({ releases, settings: { tier: "silver" } })).rejects.toThrow(
    'pulumi:providers:p has tier: "silver"',
  );
  for (const given of [
    { inputs: { tier: "tin" } },
    { inputs: { tier: "silver", __defaults: ["tier"] } },
    { inputs: { tier: "silver" }, move: { hasSdk: false } },
  ])
    expect((await propose({ releases, ...given })).changes.size).toBe(0);
});

test("no pin is promised to an inline program without its `workDir`", async () => {
  await expect(propose({ ...HELD, isProject: false })).rejects.toThrow(/no Pulumi.yaml here.*`workDir`/);
  expect((await propose({ ...HELD, move: { mayBeInline: async () => true } })).todo.at(-1)).toContain(
    "`workDir`",
  );
});
