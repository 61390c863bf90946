import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mirrorProvider, pulumiProject } from "../support/index.js";

async function example(name: string) {
  const project = await pulumiProject();
  const filter = (path: string) => !path.endsWith("Pulumi.yaml");
  cpSync(join(import.meta.dirname, "../../examples", name), project.dir, { recursive: true, filter });
  return project;
}

test("the typescript-provider example creates, updates, repairs, imports and deletes files", async () => {
  const project = await example("typescript-provider");
  await project.useManifest(project.read("tfmux.yaml"));
  expect((await project.up()).outputs).toEqual({ bytes: 13, found: true });
  expect(project.read("notes/shopping.txt")).toBe("Tea and bread");

  const note = (properties: object, options = {}) => ({ type: "notes:Note", properties, options });
  project.write("notes/shopping.txt", "Edited");
  project.write("notes/old.txt", "Made by hand");
  project.setProgram({
    resources: {
      shopping: note({ title: "shopping", text: "Tea" }),
      old: note({ title: "old", text: "Made by hand" }, { import: "old" }),
    },
  });
  const changed = await project.up({ args: ["--refresh"] });
  expect(changed.ops).toEqual({ shopping: "update", old: "import" });
  expect(changed.state.resource("shopping").outputs).toMatchObject({ bytes: 3, __tfmux: expect.any(String) });
  expect(project.read("notes/shopping.txt")).toBe("Tea");

  // The stack is destroyed by the bundle that was pinned, although its source is gone.
  rmSync(project.path("notes.ts"));
  await project.destroy();
  expect(["shopping", "old"].filter((name) => existsSync(project.path(`notes/${name}.txt`)))).toEqual([]);
});

test("the tls-patch example keeps a certificate that tls 4.3.0 would reissue", async () => {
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
    /real write, as `upgradeUpdate: allow` permits.*privateKeyPem: \(sensitive\)/s,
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
