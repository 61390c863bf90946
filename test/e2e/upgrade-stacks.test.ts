/** `tfmux upgrade`, `status` and `history prune` on Pulumi stacks, in the order in which a team would run them. */
import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { commit } from "../support/estate.js";
import { mirrorProvider, pulumiProject, tempFolder } from "../support/index.js";
import { LONG } from "../support/long.js";

const MANIFEST = `# Our certificates.
name: tls
version: 1.0.0
providers:
  tls: { source: hashicorp/tls, version: 3.1.0 } # ask before you touch this
resources:
  tls_cert_request: { exclude: true }
`;
const key = { type: "tls:PrivateKey", properties: { algorithm: "ECDSA" } };
const ca = {
  type: "tls:SelfSignedCert",
  properties: {
    keyAlgorithm: "ECDSA",
    privateKeyPem: "${key.privateKeyPem}",
    subjects: [{ commonName: "ca.test" }],
    validityPeriodHours: 1000,
    allowedUses: ["cert_signing"],
  },
};

let project, made;
const run = (...args) => project.tfmux(args, { allowFailure: true });
const files = () =>
  ["tfmux.yaml", "tfmux.lock.json", "tfmux.history.json", "Pulumi.yaml", "sdks/tls/tls-1.0.0.yaml"].map(
    project.read,
  );

beforeAll(async () => {
  await Promise.all([mirrorProvider("tls", "3.1.0"), mirrorProvider("tls", "4.3.0")]);
  project = await pulumiProject({ manifest: MANIFEST, program: { resources: { key, ca } } });
  made = await project.up();
  project.write(".state/.pulumi/stacks/test/empty.json", {
    version: 3,
    checkpoint: { stack: "organization/test/empty" },
  });
});

test("a dry run names what is held back, and leaves no trace and no secret", async () => {
  const [before, temporary] = [[files(), project.checkpoint()], tempFolder().dir];
  const { code, stdout, output } = await project.tfmux(
    ["upgrade", "tls@4.3.0", "--all-stacks", "--dry-run"],
    {
      allowFailure: true,
      env: { TMPDIR: temporary },
    },
  );
  expect(stdout).toMatch(/^Upgrade of tls from 3\.1\.0 to 4\.3\.0: 1 type is held back\n/);
  expect(stdout).toMatch(
    /tls_self_signed_cert stays on 3\.1\.0\n.*keyAlgorithm.*2 resources: test\n.*Not rehearsed\n +empty/s,
  );
  expect(output).not.toContain(made.state.resource("key").outputs.privateKeyPem.split("\n")[1]);
  expect([code, [files(), project.checkpoint()], readdirSync(temporary)]).toEqual([2, before, []]);
});

test.runIf(LONG)("a stack that fails hides no other, and nothing is written", async () => {
  const before = files();
  const { code, stdout } = await run(
    "upgrade",
    "tls@4.3.0",
    "--stack",
    "missing",
    "--stack",
    "test",
    "--markdown",
  );
  expect(stdout).toMatch(
    /### Could not be rehearsed\n\n- `missing`.*### Held back\n+#### `tls_self_signed_cert`/s,
  );
  expect([code, files()]).toEqual([1, before]);
});

test("examples/ci: --since finds what the Renovate rule has raised", async () => {
  const example = (name) => readFileSync(`examples/ci/${name}`, "utf8");
  const pattern = new RegExp(JSON.parse(example("renovate.json")).customManagers[0].matchStrings[0], "g");
  const others = `  tls_3: { source: hashicorp/tls, version: 3.0.0 }
  aws:\n    source: "registry.terraform.io/hashicorp/aws"\n    version: "5.100.0"\n`;
  expect([...(MANIFEST + others).matchAll(pattern)].map(({ groups }) => Object.values(groups))).toEqual([
    ["hashicorp/tls", "3.1.0"],
    ["hashicorp/aws", "5.100.0"],
  ]);

  await commit(project);
  project.write(
    "tfmux.yaml",
    MANIFEST.replace(pattern, (found) => found.replace("3.1.0", "4.3.0")),
  );
  const { code, stdout } = await run("upgrade", "--since=HEAD", "--dry-run", "--no-pin");
  expect([code, stdout]).toEqual([
    2,
    expect.stringMatching(/^Upgrade of tls from 3\.1\.0 to 4\.3\.0: 1 unit is held back/),
  ]);
  project.write("tfmux.yaml", MANIFEST);
});

test("if the SDK cannot be made, every file is put back", async () => {
  const [before, exported] = [files(), project.write("stack.json", await project.exportStack())];
  const { code, stderr } = await project.tfmux(["upgrade", "tls@4.3.0", "--state", exported], {
    allowFailure: true,
    env: { PULUMI_HOME: tempFolder().dir },
  });
  expect([code, stderr, files()]).toEqual([
    1,
    expect.stringMatching(/package add.*Nothing was changed/s),
    before,
  ]);
});

test("it pins that type, keeps comments and exclusions, and the next up writes nothing", async () => {
  expect((await run("upgrade", "hashicorp/tls@4.3.0")).code).toBe(2);
  expect(project.read("tfmux.yaml")).toMatchInlineSnapshot(`
    "# Our certificates.
    name: tls
    version: 1.0.0
    providers:
      tls: { source: hashicorp/tls, version: 4.3.0 } # ask before you touch this
      tls_3: { source: hashicorp/tls, version: 3.1.0 }
    resources:
      tls_cert_request: { exclude: true }
      tls_self_signed_cert: { provider: tls_3 }
      "*": { provider: tls }
    dataSources:
      "*": { provider: tls }
    "
  `);
  expect((await run("check")).code).toBe(0);
  expect((await run("status")).stdout).toMatch(/tls_private_key +1 +3\.1\.0 +4\.3\.0 +pending/);

  const { ops, state } = await project.up();
  expect(ops).toEqual({ key: "update", ca: "same" });
  expect(state.resource("ca").outputs.certPem).toBe(made.state.resource("ca").outputs.certPem);
  const status = JSON.parse((await run("status", "--json")).stdout);
  expect(status.sites[0].types.map(({ writtenBy, standing }) => [writtenBy, standing])).toEqual([
    ["4.3.0", "settled"],
    ["3.1.0", "settled"],
  ]);
  expect(status.unused).toEqual({ pins: [], retired: [] });
});

test("check fails while the SDK is behind a route", async () => {
  const text = project.read("tfmux.yaml");
  project.write(
    "tfmux.yaml",
    text.replace("{ provider: tls_3 }", "{ provider: tls_3, replace: createFirst }"),
  );
  expect((await run("check")).stderr).toContain("The SDK in sdks/tls is behind the manifest");
  project.write("tfmux.yaml", text);
});

test("once nothing needs the pin, a second run lifts it and drops the old release", async () => {
  project.setProgram({ resources: { key } });
  await project.up();
  const pinned = files();
  expect((await run("status", "--all-stacks")).stdout).toContain("Unused pins: tls_self_signed_cert");
  const lifted = await run("upgrade", "tls@4.3.0");
  expect([lifted.code, lifted.stdout]).toEqual([
    0,
    expect.stringContaining("No longer pinned: tls_self_signed_cert."),
  ]);
  expect(project.read("tfmux.yaml")).toBe(MANIFEST.replace("3.1.0", "4.3.0"));
  expect(project.read("tfmux.lock.json")).not.toContain("3.1.0");

  // Pruning does the same, and forgets a type that is no longer served.
  const excluded = pinned[0].replace(
    "resources:\n",
    "resources:\n  tls_locally_signed_cert: { exclude: true }\n",
  );
  await project.useManifest(excluded);
  expect(project.read("tfmux.history.json")).toContain('"retired"');
  const { stdout } = await run("history", "prune", "--all-stacks");
  expect(stdout).toMatch(
    /Dropped pins: tls_self_signed_cert\nDropped retired routes: tls_locally_signed_cert/,
  );
  expect(files().join()).not.toMatch(/"retired"|3\.1\.0/);
  expect((await project.preview()).ops).toEqual({ key: "same" });
});
