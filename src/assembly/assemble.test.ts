import { cpSync, rmSync } from "node:fs";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { fromPlain, toPlain } from "../cty/index.js";
import { ABSENT } from "../shim/index.js";
import { findLockedFile, keepBinary } from "./files.js";
import {
  assemble,
  decodeParameter,
  definitionFromArgs,
  encodeParameter,
  filesToCarry,
  findBaseDir,
  loadDefinition,
  lockedMember,
} from "./index.js";

/** A provider whose one resource is read as the region that the provider was configured with. */
const moduleFor = (type) => `import { defineProvider, t } from "tfmux";
  export default defineProvider({ config: { region: t.string() }, configure: ({ config }) => config.region })
    .resource("${type}", { schema: { id: t.string().computed() }, create: () => ({ id: "" }), read: ({ client }) => ({ id: client }) });`;
const patchOf = (key) =>
  `import { patchProvider } from "tfmux"; export default patchProvider("${key}").resource("x_a", {});`;

let folder;
let cache;
const emptyCache = () => {
  cache = tempFolder();
  vi.stubEnv("XDG_CACHE_HOME", cache.dir);
};
beforeEach(() => {
  emptyCache();
  folder = tempFolder();
  folder.write("Pulumi.yaml", "name: test");
  for (const type of ["x_a", "x_b", "y_a"]) folder.write(`${type}.js`, moduleFor(type));
});

const load = (providers, more = {}) =>
  loadDefinition(folder.write("tfmux.yaml", { name: "acme", version: "1.0.0", providers, ...more }));
async function open(definition, options = {}) {
  const muxer = await assemble(decodeParameter(encodeParameter(definition)), {
    baseDir: folder.dir,
    ...options,
  });
  onTestFinished(() => muxer.close());
  return muxer;
}
const region = async (target) =>
  toPlain((await target.call("read", { ...ABSENT, state: fromPlain({ id: "" }) })).state).id;

describe("default configuration keys", () => {
  const [a, b, y] = ["x_a", "x_b", "y_a"].map((type) => ({ import: `${type}.js` }));

  test.each([
    ["the types' prefix", { a, y }, {}, undefined, ["x", "y"]],
    ["the top level for the package's name", { a, y }, { name: "y" }, undefined, ["x", "index"]],
    ["the module", { a: { ...a, module: "myCloud/v5" }, y }, {}, undefined, ["my_cloud_v5", "y"]],
    ["the top level for the type served", { a, y }, {}, "x", ["index", "y"]],
    [
      "the top level for releases of one provider",
      { a, b: { ...b, module: "next" } },
      {},
      "other",
      ["index", "index"],
    ],
    ["never in place of a given one", { a, b: { ...b, configKey: "next" } }, {}, "x", ["index", "next"]],
  ])("%s", async (_, providers, more, servedAs, keys) => {
    const { members } = await open((await load(providers, more)).definition, { servedAs });
    expect([...members.values()].map(({ configKey }) => configKey)).toEqual(keys);
  });
});

describe("a patch", () => {
  const resources = { x_a: { provider: "patch" } };

  test("calls the provider beneath as configured, keeps its names, and is a new release when either changes", async () => {
    folder.write("patch.js", patchOf("real"));
    const providers = {
      patch: { import: "patch.js" },
      real: { import: "x_a.js", module: "m", config: { region: "north" } },
    };
    const muxer = await open((await load(providers, { resources })).definition);
    muxer.configure(new Map());
    const { owner } = muxer.target("resources", "x_a");
    expect(await region(muxer.target("resources", "x_a"))).toBe("north");
    expect(owner).toMatchObject({ key: "patch", module: "m", configKey: "m" });

    folder.write("x_a.js", moduleFor("x_a").replace('id: ""', 'id: "new"'));
    const next = await open((await load(providers, { resources })).definition);
    expect(next.members.get("patch").release.fingerprint).not.toBe(owner.release.fingerprint);
  });

  test.each([
    ["reel", /tfmux.yaml:\d+:\d+: The provider "patch" patches "reel".*Did you mean "real"/],
    ["patch", "leads back to it"],
    ["real", "leads back to it"],
  ])("of %s, which is missing or a patch of it, is refused", async (key, message) => {
    folder.write("patch.js", patchOf(key));
    folder.write("real.js", patchOf("patch"));
    const loaded = await load({ patch: { import: "patch.js" }, real: { import: "real.js" } });
    await expect(assemble(loaded.definition, loaded)).rejects.toThrow(message);
  });
});

test("a retired provider is opened only on demand, and configured as it was, by a dropped alias too", async () => {
  const before = await load(
    { x: { import: "x_a.js" } },
    { aliases: { eu: { config: { x: { region: "eu" } } } } },
  );
  const retired = [lockedMember(before.definition, (await open(before.definition)).members.get("x"))];
  const definition = { ...(await load({ y: { import: "y_a.js" } })).definition, retired };
  rmSync(folder.path("x_a.js"));

  const muxer = await open(definition);
  expect(muxer.checkConfig(fromPlain({ tfmux_alias: "eu", x: {} }))).toEqual([]);
  muxer.configure(fromPlain({ tfmux_alias: "eu" }));
  expect(await region(muxer.direct(await muxer.retired[0].member(), "resources", "x_a"))).toBe("eu");

  emptyCache();
  await expect((await open(definition)).retired[0].member()).rejects.toThrow(
    "is missing, and the cache has no copy",
  );
});

describe("pinned files", () => {
  test("a binary outlives its file, but a damaged copy is never used", async () => {
    folder.write("bin", "release 1");
    const [{ pin }] = (await load({ x: { path: "bin" } })).definition.providers;
    const folders = { baseDir: folder.dir, root: folder.dir };
    const find = () => keepBinary(pin, folders).then(() => findLockedFile("x", pin, folders));
    await find();
    folder.write("bin", "release two");
    const copy = `tfmux/pinned/${pin.sha256}/bin`;
    expect([await find(), cache.read(copy)]).toEqual([cache.path(copy), "release 1"]);
    cache.write(copy, "damaged");
    await expect(find()).rejects.toThrow("has changed, and the cache has no copy");
    folder.write("bin", "release 1");
    expect([await find(), cache.read(copy)]).toEqual([folder.path("bin"), "release 1"]);
  });

  test("a plugin that carries them needs neither the sources nor the cache", async () => {
    const { definition, baseDir } = await load({ x: { import: "x_a.js" } });
    const plugin = tempFolder();
    for (const { name, from } of await filesToCarry(definition, baseDir)) cpSync(from, plugin.path(name));
    emptyCache();
    expect((await open(definition, { baseDir: plugin.dir })).target("resources", "x_a")).toBeDefined();
  });

  test("one that is missing is reported at its line", async () => {
    await expect(load({ x: { path: "nowhere" } })).rejects.toThrow(
      /tfmux.yaml:6:7: .*nowhere does not exist/,
    );
  });
});

describe("arguments", () => {
  test("paths are stored from the project's folder, wherever they were typed", async () => {
    folder.write("sub/tfmux.yaml", {
      name: "acme",
      version: "1.0.0",
      providers: { x: { import: "../x_a.js" } },
    });
    expect(findBaseDir(folder.path("sub"))).toBe(folder.dir);
    for (const [path, cwd] of [
      ["tfmux.yaml", "sub"],
      ["./sub/tfmux.yaml", "."],
      ["./sub/tfmux.yaml", "sub"],
    ]) {
      const { definition } = await definitionFromArgs([path], folder.path(cwd));
      expect(definition).toMatchObject({
        manifestFile: "sub/tfmux.yaml",
        providers: [{ pin: { path: "../x_a.js" } }],
      });
    }
  });

  test("a binary names its package, unless a flag does", async () => {
    folder.write("bin/terraform-provider-my-cloud_v1.2.3_x5", "binary");
    const args = ["./terraform-provider-my-cloud_v1.2.3_x5"];
    expect((await definitionFromArgs(args, folder.path("bin"))).definition).toMatchObject({
      name: "my-cloud",
      version: "0.0.0",
      providers: [{ module: "index", pin: { path: "bin/terraform-provider-my-cloud_v1.2.3_x5" } }],
    });
    const flags = ["--provider-name", "other", "--include=b,a", "--include", "c", "--exclude", "d"];
    expect((await definitionFromArgs([...args, ...flags], folder.path("bin"))).definition).toMatchObject({
      name: "other",
      filter: { include: ["a", "b", "c"], exclude: ["d"] },
    });
  });

  test.each([
    [[], "Name a manifest or a provider"],
    [["tfmux.yaml", "1.0.0"], "Too many arguments"],
    [["tfmux.yaml", "--include", "a"], "A manifest takes no flags"],
    [["./x_a.js"], "give --provider-name"],
    [["./x_a.js", "--provider-name", "a:b"], "cannot name a package"],
    [["./x_a.js", "--include", "a", "--exclude", "a"], 'Both --include and --exclude name "a"'],
    [["./x_a.js", "--nope"], /Unknown option '--nope'\.\nUsage/],
  ])("%j is refused", async (args, message) => {
    await expect(definitionFromArgs(args, folder.dir)).rejects.toThrow(message);
  });
});
