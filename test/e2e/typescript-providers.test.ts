import { spawn } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { builtCli, mirrorProvider, pulumiProject, sharedEnv, terraformProject } from "../support/index.js";
import { LONG } from "../support/long.js";

async function example(name: string) {
  const project = await pulumiProject();
  const filter = (path: string) => !path.endsWith("Pulumi.yaml");
  cpSync(join(import.meta.dirname, "../../examples", name), project.dir, { recursive: true, filter });
  return project;
}

const BUGGY = `
import { defineProvider, t } from "tfmux";
export default defineProvider({ config: { api_token: t.string().required() } })
  .resource("acme_tag", {
    schema: { id: t.string().recomputed(), name: t.string(), labels_all: t.map(t.string()).computed() },
    plan: ({ config }) => ({ labels_all: { name: config.name } }),
    create: ({ config }) => ({ id: config.name }),
    update: ({ config }) => ({ id: config.name }),
    delete() {
      throw new Error("the delete has a bug", { cause: new Error("its cause") });
    },
  })
  .resource("acme_user", { schema: { tag_id: t.string() }, create() {}, update() {} });`;

test("under Pulumi, an author sees the program's names, planned values, a changed ID, stacks, and why a fix did not run", async () => {
  const manifest = { name: "acme", version: "1.0.0", providers: { acme: { import: "./acme.js" } } };
  const program = (name) => ({
    resources: {
      tag: { type: "acme:Tag", properties: { name } },
      user: { type: "acme:User", properties: { tagId: "${tag.id}" } },
    },
  });
  const project = await pulumiProject({ files: { "acme.js": BUGGY }, manifest, program: program("a") });
  const refused = (await project.up({ allowFailure: true })).errors.join();
  expect([refused.includes("apiToken"), refused.includes("api_token")]).toEqual([true, false]);
  project.setConfig({ "acme:apiToken": "token" });
  await project.up();

  project.setProgram(program("b"));
  const renamed = await project.up({ args: ["--diff"] });
  expect(renamed.output).toContain('~ labelsAll.name: "a" => "b"');
  expect(renamed.output).not.toMatch(/- labelsAll/);
  expect(renamed.warnings.join()).toContain("Run `pulumi up` again");
  const { state } = await project.up();
  expect([state.resource("tag").id, state.resource("user").outputs.tagId]).toEqual(["b", "b"]);

  project.write("acme.js", BUGGY.replace(/throw .*/, ""));
  await project.useManifest(manifest);
  project.setProgram({ resources: {} });
  const stale = await project.up({ allowFailure: true, env: { TFMUX_LOG: "debug" } });
  expect(stale.errors.join()).toMatch(/the delete has a bug: its cause.*earlier copy.*TFMUX_RELOAD=1/s);
  expect(stale.output).toMatch(/at .*acme\.js:10:13.*Caused by: Error: its cause/s);
  expect((await project.up({ env: { TFMUX_RELOAD: "1" } })).ops.tag).toBe("delete");
});

/** Starts `tfmux debug`, and gives the variable that it prints and what it has written so far. */
async function debugging(cwd, engine) {
  const child = spawn(process.execPath, [await builtCli(), "debug", "--for", engine, "--inspect", "0"], {
    cwd,
    env: { ...process.env, ...sharedEnv() },
  });
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  await vi.waitUntil(() => /export .*'\n/.test(output), 60_000);
  const [, name, value] = /export (\w+)='(.*)'/.exec(output);
  expect(output).toContain("Debugger listening on ws://127.0.0.1:");
  return { env: { [name]: value }, output: () => output };
}

test("Pulumi attaches to `tfmux debug`, more than once", async () => {
  const project = await pulumiProject({
    files: { "acme.js": BUGGY },
    manifest: { name: "acme", version: "1.0.0", providers: { acme: { import: "./acme.js" } } },
    program: { resources: { tag: { type: "acme:Tag", properties: { name: "a" } } } },
  });
  project.setConfig({ "acme:apiToken": "token" });
  const { env, output } = await debugging(project.dir, "pulumi");
  expect((await project.up({ env })).ops).toEqual({ tag: "create" });
  expect((await project.destroy({ env, allowFailure: true })).ok).toBe(false);
  expect(output()).toContain("acme.js:10:13");
});

test("OpenTofu attaches to `tfmux debug` with no build, and runs each edit", async () => {
  const project = await terraformProject("tofu");
  project.write("acme.js", BUGGY);
  project.write("tfmux.yaml", {
    name: "acme",
    version: "1.0.0",
    providers: { acme: { import: "./acme.js" } },
  });
  project.setConfig({
    terraform: { required_providers: { acme: { source: "tfmux.local/local/acme" } } },
    provider: { acme: { api_token: "token" } },
    resource: { acme_tag: { a: { name: "a" } } },
  });
  const { env, output } = await debugging(project.dir, "opentofu");
  await project.apply({ env });
  expect((await project.destroy({ env, allowFailure: true })).errors.join()).toContain("bug: its cause");
  expect(output()).toContain("acme.js:10:13");
  project.write("acme.js", BUGGY.replace(/throw .*/, ""));
  expect((await project.destroy({ env })).state.instances).toEqual({});
});

test.runIf(LONG)("the tls-patch example keeps a certificate that tls 4.3.0 would reissue", async () => {
  await Promise.all(["3.1.0", "4.3.0"].map((version) => mirrorProvider("tls", version)));
  const project = await example("tls-patch");
  await project.useManifest(project.read("before.yaml"));
  const { certPem } = (await project.up()).state.resource("authority").outputs;
  expect(certPem).toContain("BEGIN CERTIFICATE");

  project.setProgram(project.read("Main.yaml").replace(/.*tls 3 only\n/, ""));
  const unpatched = project.read("after.yaml").split("\n").slice(0, -4).join("\n");
  project.write("tfmux.yaml", unpatched);
  await project.tfmux(["install", "--upgrade", "tls"]);
  await project.useManifest(unpatched);
  expect((await project.preview({ allowFailure: true })).errors.join()).toMatch(
    /would replace[\s\S]*country/,
  );

  await project.useManifest(project.read("after.yaml"));
  const upgraded = await project.up();
  expect(upgraded.state.resource("authority").outputs.certPem).toBe(certPem);
  expect(upgraded.warnings.join()).toMatch(
    /real write, as the manifest permits.*privateKeyPem: \(sensitive\)/s,
  );

  await project.useManifest(unpatched.replace("2.0.0", "2.1.0"));
  expect((await project.up({ args: ["--refresh"] })).state.resource("authority").outputs.certPem).toBe(
    certPem,
  );
});

test("a module that prints, throws and leaks errors fails only its own resources", async () => {
  const module = `
    import { defineProvider, t } from "tfmux";
    console.log("printed while loading");
    const later = () => new Promise((resolve) => setTimeout(resolve, 20));
    export default defineProvider().resource("acme_job", {
      schema: { id: t.string().computed(), how: t.string() },
      async create({ config, save }) {
        process.stdout.write("printed while creating");
        save({ id: config.how });
        if (config.how === "throws") throw new Error("thrown \\x1b[2J<{%fg 1%}>");
        if (config.how === "callback") await new Promise(() => setTimeout(() => { throw new Error("in a callback"); }));
        if (config.how === "floating") { Promise.reject(new Error("floating")); await later(); }
      },
    });`;
  const kinds = ["fine", "throws", "callback", "floating"];
  const project = await pulumiProject({
    files: { "jobs.js": module },
    manifest: { name: "acme", version: "1.0.0", providers: { jobs: { import: "./jobs.js" } } },
    program: {
      resources: Object.fromEntries(kinds.map((how) => [how, { type: "acme:Job", properties: { how } }])),
    },
  });
  const { state, warnings, output } = await project.up({ allowFailure: true, args: ["--continue-on-error"] });
  expect(kinds.map((how) => [state.resource(how).id, state.resource(how).initErrors?.join()])).toEqual([
    ["fine", undefined],
    ["throws", expect.stringContaining("thrown")],
    ["callback", expect.stringContaining("in a callback")],
    ["floating", undefined],
  ]);
  // Neither a terminal's escape nor the engine's colour tag is obeyed.
  expect(output).toContain("thrown \\u001b[2J<{ %fg 1%}>");
  expect(warnings).toEqual([expect.stringContaining('Provider "jobs" left an error unhandled: floating')]);
});
