/** What only the real engine can show of the gate. Its rules are tested in gate.test.ts, under src/pulumi/calls and src/opentofu. */
import { expect, test } from "vitest";
import { attachedPulumi } from "../../soak/upgrades/attached-pulumi.js";
import { realOpenTofu } from "../../soak/upgrades/real-opentofu.js";
import { deployed, linkTo, QUIET, STOPPED } from "../state/story.js";
import { mirrorProvider, pulumiProject, rootEnv, terraformProject, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

test("one preview reports every stop, and `--replace` leaves an object with a fixed name and a new ID", async () => {
  const traits = { since: { changedForcingDefault: 1, changedId: 1 }, fixedName: true };
  const story = await deployed(attachedPulumi, traits, { p: {}, q: {}, r: {} });
  const preview = await story.run("preview");
  expect(preview).toMatchObject(STOPPED);
  for (const name of ["p", "q", "r"])
    expect(preview.output).toContain(`pulumi up --replace 'urn:pulumi:test::test::sim:index/a:A::${name}'`);

  // The others' stops end this run before its deletes, which the next one sends to the old package.
  for (const name of ["q", "r"]) story.resources[name].note = linkTo("p", "host");
  expect(await story.up({ replace: "p" })).toMatchObject({ ok: false, writes: ["create p"] });
  Object.assign(story.resources, { q: { class: "a" }, r: { class: "a" } });
  expect(await story.up({ replace: "q" })).toMatchObject({ ok: true, writes: ["create q"] });
  expect(Object.keys(story.objects()).sort()).toEqual(["p", "q", "r"]);
});

test.runIf(LONG)("an object that the new release cannot find can be made again, or forgotten", async () => {
  const story = await deployed(attachedPulumi, { since: { cannotFind: 1 } }, { p: {}, q: {} });
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining("pulumi state delete"),
  });
  story.engine.remote((data) => Object.assign(data, { objects: {} }));
  await story.engine.forget("q");
  delete story.resources.q;
  expect(await story.up({ replace: "p" })).toMatchObject({ ok: true, writes: ["create p"] });
});

test("under OpenTofu, a forcing default is ignored by `ignore_changes = all`, and stays stopped through an import", async () => {
  const story = await deployed(
    realOpenTofu,
    { since: { unreadDefault: 1, bump: 1 }, guardForces: true, sdk: "legacy" },
    { p: { size: "s1" } },
  );
  expect(await story.run("import")).toMatchObject(QUIET);
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining('guard: null => "on"'),
  });
  story.resources.p.ignore = "all";
  expect(await story.up()).toMatchObject(QUIET);
});

test("under OpenTofu, a renamed value outlasts an import and -refresh=false, or is put back", async () => {
  for (const setup of [{ earlier: "listed", startsPlain: true, adoptedFrom: "1.0.0" }, {}]) {
    const story = await deployed(realOpenTofu, { since: { rename: 1 } }, { p: { zone: "z1" } }, setup);
    story.resources.p = {};
    expect(await story.run("import")).toMatchObject(QUIET);
    story.settings = ["upgradeOutputs"];
    if (setup.earlier) expect(await story.up({ refresh: false })).toMatchObject(QUIET);
    Object.assign(story, { release: 0, settings: [], resources: { p: { zone: "z1" } } });
    expect(await story.up()).toMatchObject(QUIET);
  }
});

test("the stop for a deposed object that is gone names it, and its advice keeps the live one", async () => {
  const resources = { p: { zone: "z1", createsFirst: true } };
  const story = await deployed(realOpenTofu, { since: {} }, resources, { earlier: "missing" });
  story.release = 0;
  story.resources.p.zone = "z2";
  const failure = { call: "delete", name: "p" };
  expect(await story.up({ failure })).toMatchObject({ ok: false, writes: ["create p"] });
  story.engine.remote(({ objects }) => delete objects["p-1"]);

  story.release = 1;
  const stopped = await story.up();
  expect(stopped).toMatchObject({ ...STOPPED, output: expect.stringContaining('ID is "p-1"') });
  expect(stopped.output).toContain("upgradeReplace: 2.0.0, upgradeUpdate: 2.0.0, upgradeOutputs: 2.0.0");
  story.settings = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"];
  expect(await story.up()).toMatchObject(QUIET);
  story.settings = [];
  expect((await story.run("destroy")).writes).toEqual(["delete p"]);
  expect(story.objects()).toEqual({});
});

test("a refresh keeps a secret out of the resource that reads it back, although that one is refreshed first", async () => {
  const secret = "hunter2-7319-back";
  const provider = `import { existsSync, readFileSync, writeFileSync } from "node:fs";
    import { defineProvider, t } from "tfmux";
    const entries = () => (existsSync("entries") ? readFileSync("entries", "utf8") : "");
    export default defineProvider({})
      .resource("x_store", { schema: { entries: t.string().computed() }, create: () => ({ entries: "" }), read: () => ({ entries: entries() }) })
      .resource("x_entry", { schema: { text: t.string() }, create: ({ config }) => void writeFileSync("entries", config.text) });`;
  const entry = { type: "x:index:Entry", properties: { text: { "fn::secret": secret } } };
  const project = await pulumiProject({
    files: { "x.js": provider },
    manifest: { name: "x", version: "1.0.0", providers: { x: { import: "./x.js" } } },
    program: {
      resources: {
        store: { type: "x:index:Store" },
        entry: { ...entry, options: { dependsOn: ["${store}"] } },
      },
    },
  });
  await project.up();
  const { state } = await project.refresh();
  expect(state.resource("store").outputs.entries).toBe(secret);
  expect(project.checkpoint()).not.toContain(secret);
});

test.runIf(LONG)(
  "the plain provider's state is judged by a release that is fetched, and a dropped output is refused",
  async () => {
    await Promise.all(["2.3.0", "3.1.0"].map((version) => mirrorProvider("random", version)));
    const project = await terraformProject("tofu");
    // The build fetches from the mirror that stands for the registry.
    rootEnv(project);
    const config = (length, output) =>
      `resource "random_id" "a" { byte_length = ${length} }\noutput "o" { value = random_id.a.${output} }`;
    project.setConfig(config(4, "hex"));
    await project.useProviders({
      random: { version: "2.3.0", path: await tools.provider("random", "2.3.0") },
    });
    await project.apply();

    let builds = 0;
    async function serve(providers, more = {}) {
      const version = `9.0.${++builds}`;
      project.write("tfmux.yaml", { name: "random", version, providers, ...more });
      await tfmux(
        [
          "build",
          "--for",
          "opentofu",
          "--out",
          project.mirror,
          "--address",
          "registry.terraform.io/hashicorp/random",
        ],
        { cwd: project.dir },
      );
      await project.useProviders({ random: { version } });
    }
    const errors = async () => (await project.plan({ allowFailure: true })).errors.join();
    const random = { source: "hashicorp/random", version: "3.1.0" };
    project.setConfig(config(8, "hex"));
    await serve({ random });
    expect(await errors()).toContain("adoptedFrom: VERSION");
    await serve({ random: { ...random, adoptedFrom: "2.3.0" } });
    expect((await project.plan()).actions).toEqual({ "random_id.a": "replace" });

    const both = { random, old: { ...random, version: "2.3.0" } };
    const resources = { "*": { provider: "random" } };
    project.setConfig(config(4, "b64"));
    await serve(both, { resources });
    expect(await errors()).toMatch(/Unsupported attribute.*b64/s);
    await serve(both, { resources, aliases: { v2: { provider: "old" } } });
    expect(await errors()).toMatch(/changes outputs.*b64:/s);
  },
);
