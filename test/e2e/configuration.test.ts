import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const root = join(import.meta.dirname, "../..");
const echo = join(root, "test/fixtures/providers/echo.ts");

describe("aliases and layers", () => {
  const [PASSWORD, PIN] = ["marker-password-51c2", "marker-pin-9e"];
  const later = { echo: { pool: { clusters: ["b"], limits: { memory: 2 } } } };
  const manifest = {
    name: "acme",
    version: "1.0.0",
    providers: {
      echo: {
        import: echo,
        policy: "Merge",
        config: {
          region: "base",
          zones: ["z"],
          labels: { team: "core" },
          login: { user: "build" },
          pool: { foo: [], clusters: ["a"], limits: { cpu: 1 } },
        },
      },
    },
    aliases: {
      replace: { config: later },
      merge: { policy: "Merge", config: later },
      append: { policy: "MergeObjectsAppendArrays", config: later },
      emptied: { config: { echo: { labels: {}, zones: [], region: null } } },
    },
  };
  const instances = {
    replace: { tfmuxAlias: "replace" },
    merge: { tfmuxAlias: "merge" },
    append: { tfmuxAlias: "append" },
    emptied: { tfmuxAlias: "emptied" },
    third: {
      tfmuxAlias: "append",
      echo: { region: "", zones: [], labels: { env: "prod" }, pool: { limits: { cpu: 8 } } },
    },
    secret: { echo: { login: { password: PASSWORD, pin: { "fn::secret": PIN } } } },
  };
  const programOf = (providers) => ({
    resources: Object.fromEntries([
      ["default", { type: "acme:echo:Config" }],
      ...Object.entries(providers).flatMap(([name, properties]) => [
        [`${name}Provider`, { type: "pulumi:providers:acme", properties }],
        [name, { type: "acme:echo:Config", options: { provider: `\${${name}Provider}` } }],
      ]),
    ]),
  });
  let project;
  let first;
  const seen = (name, result = first) => JSON.parse(result.state.resource(name).outputs.seen);

  beforeAll(async () => {
    project = await pulumiProject({ manifest, program: programOf(instances) });
    project.setConfig({ "acme:tfmuxAlias": "merge", "acme:echo": { region: "stack" } });
    first = await project.up({ env: { TFMUX_LOG: "trace" } });
  });

  test.each([
    ["replace", { foo: null, clusters: ["b"], limits: { memory: 2 } }],
    ["merge", { foo: [], clusters: ["b"], limits: { cpu: 1, memory: 2 } }],
    ["append", { foo: [], clusters: ["a", "b"], limits: { cpu: 1, memory: 2 } }],
  ])(
    "the instance with the alias %s gets its policy, and keeps the keys that it does not set",
    (name, pool) => {
      expect(seen(name).pool).toEqual([pool]);
      expect(seen(name)).toMatchObject({ region: "base", zones: ["z"] });
    },
  );

  test("the default provider takes its alias and its layer from the stack", () => {
    expect(seen("default")).toMatchObject({ region: "stack", pool: [{ foo: [], clusters: ["b"] }] });
  });

  test("the program's layer comes last, under the provider's policy", () => {
    expect(seen("third")).toMatchObject({
      labels: { team: "core", env: "prod" },
      pool: [{ clusters: ["a", "b"], limits: { cpu: 8, memory: 2 } }],
    });
  });

  test("an empty value is set, and an absent one is not", () => {
    const { labels, zones, region } = seen("emptied");
    expect({ labels, zones, region }).toEqual({ labels: {}, zones: [], region: "base" });
    expect(seen("third")).toMatchObject({ region: "", zones: [] });
  });

  test("secrets merge with the manifest's layer, reach the provider, and show nowhere", () => {
    expect(seen("secret").login).toEqual({ user: "build", password: PASSWORD.length, pin: PIN.length });
    for (const secret of [PASSWORD, PIN]) expect(first.output + project.checkpoint()).not.toContain(secret);
  });

  test("changing configuration or an alias, and adding a provider, replaces nothing", async () => {
    const random = { path: await tools.provider("random", "3.9.0") };
    const changed = {
      ...manifest.providers.echo,
      config: { ...manifest.providers.echo.config, zones: ["y"] },
    };
    await project.useManifest({ ...manifest, providers: { echo: changed, random } });
    const program = programOf({
      ...instances,
      replace: { tfmuxAlias: "append" },
      merge: { echo: { region: "moved" } },
    });
    // A new resource shows what an instance that already existed is now configured with.
    const added = (provider) => ({ type: "acme:echo:Config", options: { provider: `\${${provider}}` } });
    project.setProgram({
      resources: {
        ...program.resources,
        a: added("replaceProvider"),
        b: added("emptiedProvider"),
        c: added("appendProvider"),
      },
    });
    project.setConfig({ "acme:tfmuxAlias": "replace" });
    const second = await project.up();

    for (const name of ["default", ...Object.keys(instances)]) expect(second.ops[name], name).toBe("same");
    expect(Object.values(second.ops).filter((op) => /replace|delete/.test(op))).toEqual([]);
    expect(seen("a", second).pool[0].clusters).toEqual(["a", "b"]);
    expect(seen("c", second).zones).toEqual(["y"]);
  });

  test("a misspelt alias is refused", async () => {
    project.setConfig({ "acme:tfmuxAlias": "merg" });
    const { ok, output } = await project.preview({ allowFailure: true });
    expect(ok).toBe(false);
    expect(output).toMatch(/no provider alias of that name.*Did you mean "merge"\?/);
  });

  test("while a setting is unknown, the engine previews without the provider; the update then configures it", async () => {
    const { resources } = programOf({ early: {}, late: { echo: { region: "${early.id}" } } });
    const { default: _, ...explicit } = resources;
    const project = await pulumiProject({ manifest, program: { resources: explicit } });
    const preview = await project.preview();
    expect(preview.step("early").new.outputs).toHaveProperty("seen");
    expect(preview.step("late").new.outputs ?? {}).not.toHaveProperty("seen");
    const result = await project.up();
    expect(seen("late", result).region).toBe(result.state.resource("early").id);
  });
});

describe("package add refuses", () => {
  async function refusal(manifest) {
    const project = await pulumiProject();
    const { ok, output } = await project.useManifest(`name: acme\nversion: 1.0.0\n${manifest}`, {
      allowFailure: true,
    });
    expect(ok).toBe(false);
    return output;
  }

  test("a type that two providers offer with no rule, naming both", async () => {
    const [old, current] = await Promise.all([
      tools.provider("random", "3.1.0"),
      tools.provider("random", "3.9.0"),
    ]);
    expect(await refusal(`providers:\n  old: { path: ${old} }\n  new: { path: ${current} }`)).toMatch(
      /tfmux.yaml:4:3: The resources "random_id", .* are offered by "new" and "old", and no rule assigns them/,
    );
  });

  test("a sensitive attribute in the manifest, without repeating it", async () => {
    const tls = await tools.provider("tls", "4.3.0");
    const output = await refusal(
      `providers:\n  tls:\n    path: ${tls}\n    config: { proxy: { password: hunter2 } }`,
    );
    expect(output).toContain(
      'tfmux.yaml:6:24: In the configuration of "tls", `proxy[0].password`: this is sensitive',
    );
    expect(output).not.toContain("hunter2");
  });
});

test.runIf(LONG)(
  "a block that only one of two providers limits to one item is an error, until their keys differ",
  async () => {
    const unlimited = `import { defineProvider, t } from "tfmux";
    export default defineProvider({ config: { pool: t.block("list", { clusters: t.list(t.string()) }) }, configure: ({ config }) => config.pool.length })
      .resource("echo_count", { schema: { id: t.string().computed() }, create: ({ client }) => ({ id: String(client) }) });`;
    const project = await pulumiProject({ files: { "many.ts": unlimited } });
    const manifest = (many) => ({
      name: "acme",
      version: "1.0.0",
      providers: { one: { import: echo }, many: { import: "many.ts", ...many } },
    });
    const { output } = await project.useManifest(manifest({}), { allowFailure: true });
    expect(output).toContain('`pool` is a list of blocks in "many" and a block limited to one item in "one"');

    await project.useManifest(manifest({ configKey: "echo_next" }));
    project.setConfig({ "acme:echo": { pool: { clusters: ["a"] } }, "acme:echoNext": { pools: [{}, {}] } });
    project.setProgram({
      resources: { one: { type: "acme:echo:Config" }, many: { type: "acme:echo:Count" } },
    });
    const { state } = await project.up();
    expect(JSON.parse(state.resource("one").outputs.seen).pool).toMatchObject([{ clusters: ["a"] }]);
    expect(state.resource("many").id).toBe("2");
  },
);

test.runIf(LONG)("the provider-aliases example gives what its README says", async () => {
  const project = await pulumiProject();
  for (const name of ["Main.yaml", "fleet.ts", "tfmux.yaml", "README.md"])
    cpSync(join(root, "examples/provider-aliases", name), project.path(name));
  await project.useManifest(project.read("tfmux.yaml"));
  const promised = [...project.read("README.md").matchAll(/^\| `(\w+)` .*`(.*)` *\|$/gm)].map(
    ([, name, value]) => [name, value],
  );
  expect(promised).toHaveLength(3);
  expect((await project.up()).outputs).toEqual(Object.fromEntries(promised));
});
