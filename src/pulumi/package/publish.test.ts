import { existsSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { providerSource } from "../../../test/fixtures/naming/sources.js";
import { schemaOf, workspace } from "../../../test/fixtures/naming/workspace.js";

const HISTORY = "tfmux.history.json";
const files = { "x.js": providerSource({ x_a: "" }), "y.js": providerSource({ y_a: "", y_b: "" }) };
const x = { import: "./x.js" };
const providers = { x, y: { import: "./y.js" } };
const [A, B, C] = ["acme:y/a:A", "acme:m/b:B", "acme:m/c:C"];
const renamed = (token: string) => ({ providers, resources: { y_a: { token } } });

test("each earlier token is a deprecated clone in its owner's map, and aliases point only backwards", async () => {
  const space = workspace(files);
  await space.publish({ providers });
  await space.publish(renamed(B));
  const pkg = await space.open({
    providers,
    resources: { y_a: { token: C, replace: "createFirst" }, y_a_legacy: { type: "y_b" } },
  });
  const routes = [A, B, C].map((token) => pkg.resource(token)?.target);
  expect(routes.map((target) => target?.name)).toEqual(["y_a_legacy2", "y_a_legacy3", "y_a"]);
  for (const target of routes) {
    expect(target).toMatchObject({
      owner: { key: "y" },
      upstream: "y_a",
      options: { replace: "createFirst" },
    });
    expect(pkg.muxer.target("resources", target?.name ?? "")).toBe(target);
  }
  const { resources = {} } = await schemaOf(pkg);
  const specs = [A, B, C].map((token) => resources[token]);
  expect(specs.map((spec) => spec?.aliases?.map(({ type }) => type))).toEqual([undefined, [A], [A, B]]);
  expect(specs.map((spec) => spec?.deprecationMessage?.includes(C))).toEqual([true, true, undefined]);
});

test("a cached result is used only for the same manifest, schemas and history", async () => {
  const space = workspace(files);
  const aliasesOf = async (manifest, token) => (await space.open(manifest)).resource(token)?.aliases;
  await space.publish({ providers });
  // The first run writes the history, the second finds it up to date and fills the cache, and the third reads that.
  for (let run = 0; run < 3; run++) expect(await aliasesOf(renamed(B), B)).toEqual([A]);
  for (let run = 0; run < 3; run++) expect(await aliasesOf(renamed(C), C)).toEqual([A, B]);
  space.write(HISTORY, readFileSync(space.path(HISTORY), "utf8").replace(A, "acme:m/z:Z"));
  expect(await aliasesOf(renamed(C), C)).toEqual(["acme:m/z:Z", B]);
});

test("a renamed data source answers to both tokens until the next major", async () => {
  const space = workspace({ "x.js": readFileSync("test/fixtures/naming/awkward.js", "utf8") });
  const [before, after] = ["acme:x/getOdd:getOdd", "acme:m/getEven:getEven"];
  await space.publish({ providers: { x } });
  const manifest = { providers: { x }, dataSources: { x_odd: { token: after } } };
  const pkg = await space.open(manifest);
  expect(pkg.invoke(before)?.target).toMatchObject({ name: "x_odd_legacy", upstream: "x_odd" });
  expect(pkg.invoke(after)?.target.name).toBe("x_odd");
  expect((await schemaOf(pkg)).functions?.[before]?.deprecationMessage).toContain(after);
  expect((await space.open({ ...manifest, version: "2.0.0" })).invoke(before)).toBeUndefined();
});

describe("a resource's properties", () => {
  const list = "t.list(t.string())";
  const TOKEN = "acme:x/a:A";
  const release = (schema) => providerSource({ x_a: schema });
  const SETTABLE_ID = "id: t.string().optional().computed()";
  const namesOf = (mapping) =>
    Object.fromEntries([...mapping.shape.fields].map(([name, { property }]) => [name, property]));
  const sdkOf = async (pkg) => Object.keys((await schemaOf(pkg)).resources[TOKEN].properties).sort();

  test.each([
    ["`id` can no longer be set", SETTABLE_ID, "", { id: "aId" }, ["aId"]],
    [
      "a new attribute has the name of `id`",
      SETTABLE_ID,
      `${SETTABLE_ID}, a_id: t.string()`,
      { id: "aId", a_id: "aIdV2" },
      ["aId", "aIdV2"],
    ],
    [
      "a list gains a sibling with its plural",
      `zone: ${list}`,
      `zone: ${list}, zones: ${list}`,
      { zone: "zones", zones: "zonesV2" },
      ["zones", "zonesV2"],
    ],
    [
      "a list loses that sibling",
      `zone: ${list}, zones: ${list}`,
      `zone: ${list}`,
      { zone: "zone" },
      ["zone", "zones"],
    ],
  ])("keep their names until the next major version when %s", async (_, before, after, names, sdk) => {
    const space = workspace({ "x.js": release(before) });
    await space.publish({ providers: { x } });
    space.write("x.js", release(after));
    await space.publish({ providers: { x } });
    const pkg = await space.open({ providers: { x } });
    expect(namesOf(pkg.resource(TOKEN).mapping)).toMatchObject(names);
    expect(await sdkOf(pkg)).toEqual(sdk);
    const next = await space.open({ providers: { x }, version: "2.0.0" });
    expect(namesOf(next.resource(TOKEN).mapping)).not.toMatchObject(names);
  });

  test("are the SDK's on a release that an alias picks", async () => {
    const space = workspace({
      "x.js": release(`zone: ${list}`),
      "old.js": release(`${SETTABLE_ID}, zone: ${list}, zones: ${list}, gone: t.string()`),
    });
    const pkg = await space.open({
      providers: { x, old: { import: "./old.js" } },
      resources: { "*": { provider: "x" } },
      aliases: { legacy: { provider: "old" } },
    });
    expect(await sdkOf(pkg)).toEqual(["gone", "zones", "zonesV2"]);
    await pkg.muxer.configure(new Map([["tfmux_alias", "legacy"]]));
    const { target, mapping } = pkg.resource(TOKEN);
    expect(target.owner.key).toBe("old");
    expect(namesOf(mapping)).toEqual({ id: "id", zone: "zones", zones: "zonesV2", gone: "gone" });
  });
});

describe("a token that is not served", () => {
  const routeOf = async (pkg: Awaited<ReturnType<ReturnType<typeof workspace>["open"]>>, token: string) => {
    expect(pkg.resource(token)).toBeUndefined();
    const target = (await pkg.retiredResource(token, undefined))?.target;
    return target && `${target.owner.key} ${target.upstream}`;
  };

  test("goes to its successor after a major version", async () => {
    const space = workspace(files);
    await space.publish({ providers });
    expect(await routeOf(await space.open({ ...renamed(B), version: "2.0.0" }), A)).toBe("y y_a");
  });

  test("goes to the release that last served it, also when its file is gone", async () => {
    const space = workspace(files);
    await space.publish({ providers });
    space.write("y.js", providerSource({ y_b: "" }));
    expect(await routeOf(await space.open({ providers }), A)).toBe("y y_a");
    rmSync(space.path("y.js"));
    const pkg = await space.open({ providers: { x } });
    expect([await routeOf(pkg, A), await routeOf(pkg, "acme:y/b:B")]).toEqual(["y y_a", "y y_b"]);
    expect(await routeOf(pkg, "acme:y/c:C")).toBeUndefined();
  });

  test("goes by its record when there is no history", async () => {
    const pkg = await workspace(files).open({ providers, resources: { y_a: { exclude: true } } });
    const address = pkg.muxer.members.get("y")?.release.address ?? "";
    const recorded = { address, fingerprint: "an earlier release", type: "y_a" };
    expect((await pkg.retiredResource(A, recorded))?.target).toMatchObject({
      owner: { key: "y" },
      upstream: "y_a",
    });
    expect(await pkg.retiredResource(A, { ...recorded, address: "other/other/y" })).toBeUndefined();
  });
});

describe("the history file", () => {
  test("is stable, and untouched by a check", async () => {
    const space = workspace(files);
    expect((await space.publish({ providers }, { write: false })).unrecorded).toEqual([]);
    expect(existsSync(space.path(HISTORY))).toBe(false);
    await space.publish({ providers });
    const first = await space.publish(renamed(B));
    const text = space.read(HISTORY);
    expect((await space.publish(renamed(C), { write: false })).unrecorded).toEqual([
      `resources.y_a now has the token ${C}`,
    ]);
    const again = await space.publish(renamed(B));
    expect([again.unrecorded, again.parameter, space.read(HISTORY)]).toEqual([[], first.parameter, text]);
  });

  test("is read and left alone when saved with a byte order mark and CRLF", async () => {
    const space = workspace(files);
    await space.publish({ providers });
    const { parameter } = await space.publish(renamed(B));
    const saved = `\uFEFF${space.read(HISTORY).replaceAll("\n", "\r\n")}`;
    space.write(HISTORY, saved);
    expect((await space.publish(renamed(B))).parameter).toEqual(parameter);
    expect(space.read(HISTORY)).toBe(saved);
  });

  test("keeps two manifests of one folder apart, and follows a package that is renamed", async () => {
    const space = workspace(files);
    await space.publish({ providers });
    const other = await space.publish({ providers, name: "other" }, { file: "other.yaml" });
    expect(other.resource("other:y/a:A")?.aliases).toEqual([]);
    expect((await space.publish({ providers, name: "next" })).resource("next:y/a:A")?.aliases).toEqual([A]);
    expect(Object.keys(JSON.parse(space.read(HISTORY)).packages)).toEqual(["next", "other"]);
  });

  test.each([
    ["{", /Cannot read .*tfmux.history.json: .*Restore it from version control/s],
    ["", /Cannot read/],
    ['{"format":1,"packages":{"acme":{"manifest":"tfmux.yaml"}}}', /at packages.acme.major/],
    ['{"format":3}', /format 3, from a newer tfmux/],
  ])("is refused, and kept, when it holds %j", async (text, message) => {
    const space = workspace({ ...files, [HISTORY]: text });
    await expect(space.publish({ providers })).rejects.toThrow(message);
    expect(space.read(HISTORY)).toBe(text);
  });

  test("of format 1 still gives its aliases, pins and retired routes", async () => {
    const space = workspace({
      "y.js": providerSource({ y_a: 'rule: t.block("list", { port: t.number() })' }),
      [HISTORY]: readFileSync("test/fixtures/formats/history-v1.json", "utf8"),
    });
    const pkg = await space.open({ ...renamed(C), providers: { y: providers.y }, version: "2.1.0" });
    expect(pkg.resource(C)?.aliases).toEqual([A, B]);
    expect([pkg.resource(A), pkg.resource(B)?.successor]).toEqual([undefined, C]);
    expect(pkg.resource(C)?.mapping.shape.properties.get("rule")?.shape.kind).toBe("flattened");
    expect(pkg.muxer.retired.map(({ key }) => key)).toEqual(["x"]);
    // Its bundle is in no cache here, so reaching for it shows that the route was read.
    await expect(pkg.retiredResource("acme:x/a:A", undefined)).rejects.toThrow(/x\.js/);
  });

  test("of format 2 still gives its kept outputs and names", async () => {
    const space = workspace({
      "y.js": providerSource({ y_a: "" }),
      [HISTORY]: readFileSync("test/fixtures/formats/history-v2.json", "utf8"),
    });
    const { resources } = await schemaOf(await space.open({ providers: { y: providers.y } }));
    expect(Object.keys(resources[A].properties).sort()).toEqual(["aId", "gone"]);
  });
});
