import { rmSync } from "node:fs";
import { beforeAll, describe, expect, it } from "vitest";
import { createFolder } from "../../src/testing/files.js";
import {
  type CaseResource,
  type CaseStep,
  type CrossResult,
  formatMismatch,
  type Mismatch,
} from "../../src/testing/index.js";
import { tempFolder } from "../support/index.js";
import { LONG } from "../support/long.js";
import { frameworkStories } from "./cases/framework.js";
import { generate } from "./cases/generated.js";
import { rawSchemas, rawStories } from "./cases/raw.js";
import { CURRENT, releasedResources } from "./cases/released.js";
import { sdkStories } from "./cases/sdk.js";
import { NEEDED } from "./needed.js";
import { startRestServer } from "./rest-server.js";
import { comparisons, cross, released, testProvider } from "./support.js";

// An engine command costs the same for one resource as for many, so all cases share one configuration.
const stories = [...frameworkStories, ...sdkStories, ...rawStories].map((story, index) => ({
  ...story,
  name: `story${index}`,
}));
const seed = Number(process.env.TFMUX_FUZZ_SEED ?? 1);
const generated = generate(Math.ceil(Number(process.env.TFMUX_FUZZ_RUNS ?? (LONG ? 200 : 50)) / 10), seed);

// Each provider is one more process in every command. upgrades.test.ts always runs released providers.
const RELEASED = LONG ? CURRENT : {};

function round(index: number): CaseStep {
  const resources: Record<string, CaseResource> = LONG ? { ...releasedResources(index) } : {};
  for (const name of ["source0", "source1"].slice(0, index + 1)) {
    resources[name] = { type: "fw_attributes", config: { name } };
  }
  const lives = [
    ...stories,
    ...generated.map((life) => ({ ...life, name: life.type, ignoreChanges: undefined })),
  ];
  for (const { name, type, configs, ignoreChanges } of lives) {
    const config = configs[Math.min(index, configs.length - 1)];
    if (config) resources[name] = { type, config: { ...config, name }, ignoreChanges };
  }
  return { do: "apply", resources };
}

function drift(dir: string) {
  const folder = createFolder(dir);
  if (LONG) rmSync(folder.path("out/secret.txt"));
  for (const { name, drift } of stories) {
    const file = `remote/${name}.json`;
    if (drift === null) rmSync(folder.path(file));
    else if (drift) folder.write(file, { ...JSON.parse(folder.read(file)), ...drift });
  }
}

const steps: CaseStep[] = [
  round(0),
  round(1),
  { do: "outside", change: drift },
  { do: "refresh" },
  round(2),
  { do: "destroy" },
];
const LATER_ROUNDS = [1, 4];

describe.each(comparisons("pulumi"))("against $reference, through $subjects", (comparison) => {
  let result: CrossResult;
  const report = (concerns: (mismatch: Mismatch) => boolean) =>
    result.mismatches.filter(concerns).map(formatMismatch).join("\n");

  beforeAll(async () => {
    const server = await startRestServer();
    const { restapi, ...others } = await released(RELEASED);
    const schemas = {
      ...rawSchemas,
      ...Object.fromEntries(generated.map(({ type, schema }) => [type, schema])),
    };
    const providers = {
      ...others,
      ...(restapi && { restapi: { ...restapi, config: { uri: server.uri, write_returns_object: true } } }),
      fw: { ...(await testProvider("fw")), config: { token: "provider-secret", labels: { team_name: "a" } } },
      sdk: { ...(await testProvider("sdk")), config: { proxy: [{ url: "unused" }] } },
      raw: await testProvider("raw"),
    };
    const env = { RAW_PROVIDER_SCHEMAS: tempFolder().write("schemas.json", schemas) };
    result = await cross({ providers, steps, env }, comparison).finally(server.close);
    // A side that stopped early would leave the cases below with nothing to fail on.
    expect(report(({ what }) => what === "outcome")).toBe("");
  });

  it.each(stories)("$type: $title", ({ name, actions }) => {
    const expected = actions.split(" ");
    const chosen = LATER_ROUNDS.map((step) => result.steps[step].actions[name] ?? "-");
    expect(chosen.slice(0, expected.length)).toEqual(expected);
    expect(report(({ of, call }) => of === name || JSON.stringify(call ?? "").includes(`"${name}\\"`))).toBe(
      "",
    );
  });

  it.each(generated)(`seed ${seed}: $type`, ({ type, schema, configs }) => {
    expect(result.steps[0].actions[type]).toBe("create");
    expect(
      report(({ of }) => of === type),
      JSON.stringify({ schema, configs }),
    ).toBe("");
  });

  it.runIf(LONG).each(Object.keys(CURRENT))("the %s provider", (provider) => {
    const own = (type = "") => type.startsWith(`${provider}_`);
    expect(result.steps[1].calls.some(({ kind, type }) => kind === "apply" && own(type))).toBe(true);
    expect(report(({ of }) => own(of) || own(releasedResources(0)[of]?.type))).toBe("");
  });

  it("differs in nothing else", () => {
    expect(result.report).toBe("");
    if (LONG && comparison.reference === "tofu")
      expect(result.accepted).toEqual(expect.arrayContaining(NEEDED.lifecycle));
  });
});
