import { readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { providerSource } from "../../../test/fixtures/naming/sources.js";
import { schemaOf, workspace } from "../../../test/fixtures/naming/workspace.js";
import { VERSION } from "../../base/index.js";

const awkward = { "x.js": readFileSync("test/fixtures/naming/awkward.js", "utf8") };
const providers = { x: { import: "./x.js", module: "x" } };
const keys = (record: object | undefined) => Object.keys(record ?? {}).sort();

test("awkward names become distinct tokens and properties", async () => {
  const { resources = {}, functions, types } = await schemaOf(await workspace(awkward).open({ providers }));
  expect(keys(resources).map((token) => token.split(":")[2])).toEqual(
    "ABc AbCV2 AcmeProvider Index Odd OddRule Thing ThreeDModel".split(" "),
  );
  expect(keys(functions)).toEqual([
    "acme:x/getOdd:getOdd",
    "acme:x/isOdd:isOdd",
    "acme:x/letters:letters",
    "acme:x/oddV2:oddV2",
    "acme:x/splitPair:splitPair",
  ]);
  const odd = resources["acme:x/odd:Odd"]?.inputProperties ?? {};
  expect(keys(odd)).toEqual(
    "acmeUrn anything once pair password port1 port1V2 pulumiInfo rule rules".split(" "),
  );
  const propertiesAt = (ref = "") => keys(types?.[ref.replace("#/types/", "")]?.properties);
  expect(propertiesAt(odd.rule?.items?.$ref)).toEqual(["match", "pulumiInfo"]);
  expect(propertiesAt(odd.rules?.items?.$ref)).toEqual(["other"]);
  expect(propertiesAt("acme:x/OddRuleMatch:OddRuleMatch")).toEqual(["host"]);
  expect(propertiesAt("acme:x/OddRuleMatchV2:OddRuleMatchV2")).toEqual(["path"]);
});

test("the schema carries texts, secrets, optional names and configuration, and the parameter", async () => {
  const pkg = await workspace(awkward).open({ providers });
  const { resources = {}, functions = {}, types = {}, provider, parameterization } = await schemaOf(pkg);
  const odd = resources["acme:x/odd:Odd"]?.properties;
  expect(odd?.acmeUrn?.description).toMatch(/ends \*\/ here.* \{\{&#37; ref .*\nand ends/);
  expect(odd?.pulumiInfo?.deprecationMessage).toMatch(/ends \*&#47; here.* and ends/);
  expect(resources["acme:x/aBc:ABc"]?.deprecationMessage).toContain("Matches");
  expect(Object.keys(odd ?? {}).filter((name) => odd?.[name]?.secret)).toEqual(["once", "password"]);

  const named = resources["acme:x/acmeProvider:AcmeProvider"];
  expect([named?.required, named?.requiredInputs]).toEqual([["name"], undefined]);
  expect(keys(provider?.inputProperties)).toEqual(["tfmuxAlias", "x"]);
  expect(types["acme:index/ProviderX:ProviderX"]).toEqual({
    type: "object",
    properties: { token: { type: "string", secret: true }, version: { type: "string" } },
  });

  const { multiArgumentInputs, inputs, outputs } = functions["acme:x/oddV2:oddV2"] ?? {};
  expect(multiArgumentInputs?.slice(0, 2)).toEqual(["separator", "firstPart"]);
  expect([inputs?.required, outputs]).toMatchObject([["separator", "firstPart"], { type: "string" }]);
  expect(keys(functions["acme:x/splitPair:splitPair"]?.outputs?.properties)).toEqual([
    "leftPart",
    "rightPart",
  ]);

  expect(parameterization).toEqual({
    baseProvider: { name: "tfmux", version: VERSION },
    parameter: Buffer.from(pkg.parameter).toString("base64"),
  });
  expect(JSON.parse(await pkg.schema({ standalone: true }))).not.toHaveProperty("parameterization");
});

test("only owners of more than 200 nested types share them, and only those of equal structure", async () => {
  const many = (count: number) =>
    Array.from({ length: count }, (_, n) => `b${n}: t.block("single", { v: t.string() })`).join();
  const secret = 'hidden: t.block("single", { v: t.string().sensitive() })';
  const space = workspace({
    "x.js": providerSource({ x_at: many(200), x_big: many(201), x_large: `${many(200)}, ${secret}` }),
  });
  const counts = async (shareTypes: boolean) => {
    const tokens = keys((await schemaOf(await space.open({ providers, shareTypes }))).types);
    return ["/At", "/Big", "/Large"].map((owner) => tokens.filter((token) => token.includes(owner)).length);
  };
  expect(await counts(true)).toEqual([200, 0, 2]);
  expect(await counts(false)).toEqual([200, 201, 201]);
});

test("the converter gets a provider's tokens and the names that it could not derive", async () => {
  const space = workspace({
    "x.js": providerSource({ x_a: 'rule: t.block("list", { ip: t.list(t.string()) }), urn: t.string()' }),
    "y.js": providerSource({ y_b: "" }),
  });
  const both = { ...providers, y: { import: "./y.js" } };
  await space.publish({ providers: both });
  const resources = { x_a: { token: "acme:m/b:B" }, x_twin: { type: "x_a" } };
  const pkg = await space.open({ providers: both, resources });
  expect(pkg.terraformProviders()).toEqual(["x", "y"]);
  expect(await pkg.terraformMapping("z")).toBeUndefined();
  const mapping = JSON.parse(String((await pkg.terraformMapping("x"))?.data));
  expect(mapping.resources).toEqual({
    x_a: {
      tok: "acme:m/b:B",
      fields: {
        rule: { name: "rules", element: { fields: { ip: { name: "ips" } } } },
        urn: { name: "acmeUrn" },
      },
    },
  });
});

describe("the cache", () => {
  async function cached() {
    const space = workspace({ "x.js": providerSource({ x_a: "" }) });
    const pkg = await space.open({ providers });
    const text = await pkg.schema();
    const entries = () => readdirSync(space.path("cache/tfmux/packages"));
    return { space, pkg, text, entries, file: `cache/tfmux/packages/${entries()[0]}` };
  }

  test("answers without describing any type again", async () => {
    const { pkg, text } = await cached();
    pkg.resources = () => expect.fail("generated again");
    expect(await pkg.schema()).toBe(text);
  });

  test("rebuilds an entry that is truncated, edited, empty or another package's", async () => {
    const { space, pkg, text, entries, file } = await cached();
    const whole = space.read(file);
    await (await space.open({ providers, version: "1.0.1" })).schema();
    const foreign = space.read(`cache/tfmux/packages/${entries().find((name) => !file.endsWith(name))}`);
    for (const damaged of [whole.slice(0, -9), whole.replace("acme:x/a:A", "acme:x/b:B"), "", foreign]) {
      space.write(file, damaged);
      expect(await pkg.schema()).toBe(text);
      expect(space.read(file)).toBe(whole);
    }
  });

  test("drops old entries", async () => {
    const { space, pkg, entries, file } = await cached();
    utimesSync(space.path(file), 0, 0);
    await pkg.schema({ standalone: true });
    expect(entries().map((name) => file.endsWith(name))).toEqual([false]);
  });

  test("is not needed", async () => {
    const { space, pkg, text } = await cached();
    rmSync(space.path("cache/tfmux/packages"), { recursive: true });
    space.write("cache/tfmux/packages", "a file where the folder should be");
    expect(await pkg.schema()).toBe(text);
  });
});
