/** What only the engine's preview of the real program shows. The provider's log of writes judges each verdict. */
import { expect, test } from "vitest";
import { commit, estateProject, takeWrites } from "../support/estate.js";
import { LONG } from "../support/long.js";
import { useTypeScript } from "../support/typescript-program.js";

const of = (type, name, properties = {}, options = {}) => ({
  type: `estate:${type}`,
  properties: { name, ...properties },
  options,
});
const short = (name) => name?.replace(/^urn:.*::/, "").replace(/ \(call.*/, "");
const findings = ({ types }) =>
  Object.fromEntries(
    types.map(({ type, resources, dependents }) => [
      type,
      [...resources, ...dependents].map((one) => `${short(one.resource)} ${one.outcome}`),
    ]),
  );

test("a YAML program: data sources, functions, nested outputs and options all count, and the pins apply with no write", async () => {
  const project = await estateProject({
    variables: {
      found: { "fn::invoke": { function: "estate:getMoving", arguments: { name: "x" }, return: "ref" } },
    },
    resources: {
      calm: of("Upgraded", "calm"),
      lookup: of("Plain", "lookup", { key: "${found}" }),
      grown: of("Grown", "grown"),
      password: of("Plain", "password", { key: { "fn::toJSON": "${grown.endpoints}" } }),
      eager: of("Guarded", "eager", {}, { replaceOnChanges: ["*"] }),
      lost: of("Lost", "lost"),
      strict: of("Strict", "strict", { size: { "fn::secret": "MARK-size" } }),
    },
  });
  await project.up();
  takeWrites(project.remote);
  const { code, report, output } = await project.upgrade([
    "estate@2",
    "--no-edit",
    "--allow=estate_guarded",
    "--allow-replace=lost",
  ]);
  expect([code, findings(report)]).toEqual([
    2,
    {
      estate_lost: ["lost gone"],
      estate_guarded: ["eager replace"],
      estate_strict: ["strict invalid"],
      estate_grown: ["grown output", "password replace"],
      estate_moving: ["estate:index/getMoving:getMoving output", "lookup replace"],
    },
  ]);
  expect(output).not.toContain("MARK");
  expect([(await project.up()).ops.calm, takeWrites(project.remote)]).toEqual(["update", []]);
});

test("an edit that only the new release takes is judged, in the account that the provider's variables map to", async () => {
  const program = (properties) => ({
    resources: {
      prod: {
        type: "pulumi:providers:estate",
        options: { envVarMappings: { PROD_ACCOUNT: "ESTATE_ACCOUNT" } },
      },
      strict: of("Strict", "strict", properties, { provider: "${prod}" }),
    },
  });
  const project = await estateProject(program({}));
  project.env.PROD_ACCOUNT = "prod";
  await project.up();
  expect(takeWrites(project.remote)).toEqual(["create prod/strict {}"]);
  await commit(project);
  project.setProgram(program({ modern: null }));
  const { code, report } = await project.upgrade(["estate@2"]);
  expect([code, report.types]).toEqual([0, []]);
  await project.up();
  expect(takeWrites(project.remote)).toEqual([]);
});

test("a TypeScript program: a finding has its line, and what was allowed passes the gate and nothing else", async () => {
  const program = `import * as estate from "./sdk";
const source = new estate.Respelled("source", { name: "source" });
new estate.Plain("loud", { name: "loud", note: source.ref.apply((ref) => ref.toUpperCase()) });
new estate.Guarded("guarded", { name: "guarded" });
`;
  const project = await estateProject({ resources: {} });
  await useTypeScript(project, program);
  await project.up();
  takeWrites(project.remote);

  const stored = await project.upgrade([
    "estate@2",
    "--dry-run",
    "--no-pin",
    "--state",
    project.write("stack.json", await project.exportStack()),
  ]);
  expect([stored.code, findings(stored.report), stored.report.units[0].notes]).toEqual([
    2,
    { estate_guarded: ["guarded update"], estate_respelled: ["source output"] },
    [expect.stringContaining("Only the stack's stored inputs were proven")],
  ]);

  const { code, report } = await project.upgrade(["estate@2", "--no-edit", "--allow=estate_guarded"]);
  expect([code, findings(report), report.allowed]).toMatchObject([
    2,
    { estate_respelled: ["source output", "loud update"] },
    [
      {
        outcome: "update",
        location: { file: "index.js" },
        changes: [{ attribute: "guarded", after: "true" }],
      },
    ],
  ]);
  expect(project.read("tfmux.yaml")).toContain("estate_guarded: { upgradeUpdate: 2.0.0 }");
  // The upgrade has made a new SDK.
  await useTypeScript(project, program);
  await project.up();
  expect(takeWrites(project.remote)).toEqual(['update main/guarded {"guarded":true}']);
});

test.runIf(LONG)(
  "a patched type that is held back stays with its patch, and the other types move",
  async () => {
    const project = await estateProject({
      resources: { tiered: of("Tiered", "tiered"), calm: of("Upgraded", "calm") },
    });
    project.write(
      "patch.js",
      'import { patchProvider } from "tfmux";\nexport default patchProvider("estate").resource("estate_tiered", { read() {} });\n',
    );
    await project.useManifest(
      `${project.read("tfmux.yaml")}  patch: { import: ./patch.js }\nresources:\n  estate_tiered: { provider: patch }\n`,
    );
    await project.up();
    takeWrites(project.remote);
    const { code, report } = await project.upgrade(["estate@2", "--no-edit"]);
    expect([code, report.verdict, findings(report)]).toEqual([
      2,
      "pinned",
      { estate_tiered: ["tiered replace"] },
    ]);
    expect([(await project.up()).ops, takeWrites(project.remote)]).toEqual([
      { tiered: "same", calm: "update" },
      [],
    ]);
  },
);
