import { writeFile } from "node:fs/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { tempFolder } from "../../test/support/index.js";
import { TfmuxError } from "../base/index.js";
import { manifestJsonSchema, parseManifest, readManifest } from "./index.js";

const FULL = `name: acme
version: 1.0.0
providers:
  new: { source: hashicorp/random, version: "~> 3.9", module: rnd, configKey: rnd, policy: Merge }
  old: { path: "./mes fournisseurs/été", address: hashicorp/random }
  notes: { import: ./notes.js }
  tls:
    source: hashicorp/tls
    config: { proxy: { from_env: true } }
resources:
  "random_*": { provider: new }
  random_string_v1: { provider: old, type: random_string }
  random_pet:
    token: "acme:names/pet:Pet"
    previousTokens: ["random:index/randomPet:RandomPet"]
    movedFrom: [random_animal]
    schemaVersions: { 3: 0 }
    replace: createFirst
    upgradeReplace: allow
    refreshBeforeUpdate: true
dataSources:
  tls_public_key: { exclude: true }
aliases:
  corp:
    policy: Merge
    config: { tls: { proxy: { username: build } } }
checks: warn
shareTypes: false
`;
const HEAD = "name: acme\nversion: 1.0.0\nproviders:\n  a: { path: a }\n";
const read = (text) => parseManifest(text, "m.yaml").manifest;
const configOf = (yaml) => read(`${HEAD}  b:\n    path: b\n    config: ${yaml}`).providers[1].config;

test("every key is read", () => {
  const address = (type) => `registry.opentofu.org/hashicorp/${type}`;
  expect(read(FULL)).toEqual({
    name: "acme",
    version: "1.0.0",
    providers: [
      {
        key: "new",
        origin: { kind: "source", source: address("random"), version: "~> 3.9" },
        module: "rnd",
        configKey: "rnd",
        policy: "Merge",
      },
      { key: "notes", origin: { kind: "import", path: "./notes.js" } },
      { key: "old", origin: { kind: "path", path: "./mes fournisseurs/été", address: address("random") } },
      {
        key: "tls",
        origin: { kind: "source", source: address("tls") },
        config: '{"proxy":{"from_env":true}}',
        aliases: [{ name: "corp", policy: "Merge", config: '{"proxy":{"username":"build"}}' }],
      },
    ],
    rules: [
      { kind: "resources", pattern: "random_*", provider: "new" },
      {
        kind: "resources",
        pattern: "random_pet",
        ...parse(FULL).resources.random_pet,
        schemaVersions: [{ stored: 3, presented: 0 }],
      },
      { kind: "resources", pattern: "random_string_v1", provider: "old", type: "random_string" },
      { kind: "dataSources", pattern: "tls_public_key", exclude: true },
    ],
    aliases: ["corp"],
    checks: "warn",
    shareTypes: false,
  });
  expect(read(`${HEAD}resources:\n`)).toMatchObject({ rules: [], checks: "error", shareTypes: true });
});

describe("a manifest as people save it", () => {
  test.each([
    ["a BOM and CRLF", `\ufeff${FULL.replaceAll("\n", "\r\n")}`],
    ["JSON with tabs", JSON.stringify(parse(FULL), null, "\t")],
    [
      "sorted keys",
      JSON.stringify(parse(FULL), (_, value) =>
        value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
      ),
    ],
    [
      "anchors",
      FULL.replace("policy: Merge }", "policy: &p Merge }").replace("policy: Merge\n", "policy: *p\n"),
    ],
    [
      "merge keys",
      FULL.replace('"random_*": {', '"random_*": &n {').replace(
        "{ provider: old,",
        "{ <<: *n, provider: old,",
      ),
    ],
  ])("with %s", (_, text) => {
    expect(text).not.toBe(FULL);
    expect(read(text)).toEqual(read(FULL));
  });

  test("keeps versions as they were written", () => {
    const manifest = read(
      "name: a\nversion: 1.10\nproviders: { a: { source: a/b, version: 3.10 }, b: { source: a/b, version: 3 } }",
    );
    expect([manifest.version, ...manifest.providers.map(({ origin }) => origin.version)]).toEqual([
      "1.10.0",
      "3.10",
      "3",
    ]);
  });

  test("keeps every digit and key of configuration", () => {
    expect(
      configOf(
        "{ account: 012345678901, big: 9007199254740993, n: 1.5, v: 1.10, day: 2024-01-01, on: no, __proto__: { a: 1 } }",
      ),
    ).toBe(
      '{"__proto__":{"a":1},"account":"012345678901","big":9007199254740993,"day":"2024-01-01","n":1.5,"on":"no","v":"1.10"}',
    );
  });
});

test.each([
  ["", "1:1: `name`: this key is required."],
  ["- a", "1:1: The manifest: expected a map of keys."],
  [`${HEAD}resource: {}`, '5:1: `resource`: there is no such key. Did you mean "resources"?'],
  [`${HEAD}  b: { sorce: a/b }`, '5:8: `providers.b.sorce`: there is no such key. Did you mean "source"?'],
  [
    `${HEAD}  b: { source: a/b, path: x }`,
    '5:3: The provider "b" needs exactly one of source, path, import and plugin, but has source and path.',
  ],
  [`${HEAD}  b: { source: a/b/c/d }`, '5:8: "a/b/c/d" is not a provider address'],
  [`${HEAD}  b: { source: a/b, version: ^1 }`, "5:21: "],
  [`${HEAD}  b: { path: x, version: 1 }`, "5:17: `version` goes with `source`"],
  [`${HEAD}  a: { path: b }`, '5:3: The key "a" is repeated'],
  [`${HEAD}  __proto__: 1`, "5:3: `providers.__proto__`"],
  [`${HEAD}  "b\\e[2J": { path: b }`, "5:3: `providers.b"],
  [`${HEAD}resources:\n  x_a: { provider: aa }`, '6:10: There is no provider "aa". Did you mean "a"?'],
  [`${HEAD}resources:\n  x_a:`, "6:3: `resources.x_a`: expected a map of keys."],
  [`${HEAD}resources:\n  x_*: { token: "acme:a/b:C" }`, "6:10: `token` needs the name of one type"],
  [`${HEAD}resources:\n  x_a: { token: "other:a/b:C" }`, "6:10: A token starts with the package's name"],
  [`${HEAD}resources:\n  x_a: { exclude: true, provider: a }`, "6:3: An excluded type"],
  [
    `${HEAD}resources:\n  x_a: { schemaVersions: { 3: -1 } }`,
    "6:28: `resources.x_a.schemaVersions.3`: expected a whole number",
  ],
  [
    `${HEAD}resources:\n  *: { provider: a }`,
    "6:6: This is not valid YAML: Unexpected flow-map-start token. A pattern that starts with * needs quotes",
  ],
  [
    `${HEAD}dataSources:\n  x_a: { replace: createFirst }`,
    "6:10: `dataSources.x_a.replace`: there is no such key.",
  ],
  [
    `${HEAD}aliases:\n  c: { policy: merge }`,
    '6:8: `aliases.c.policy`: expected one of Replace, Merge, MergeObjectsAppendArrays. Did you mean "Merge"?',
  ],
  [`${HEAD}aliases:\n  c: { config: { b: {} } }`, '6:18: There is no provider "b".'],
  [`${HEAD}checks: !env CHECKS`, "5:9: This is not valid YAML"],
  [`${HEAD}\tchecks: off`, "5:1: This is not valid YAML"],
  [`# Ours\n${HEAD}`.replaceAll("\n", "\r"), "1:1: The lines end with a carriage return alone"],
  [`\`\`\`yaml\n${HEAD}\`\`\`\n`, "1:1: This line opens a Markdown code block"],
  [HEAD.replace("version: ", "version:\u00a0"), "2:1: This line has a no-break space"],
  [`${HEAD}---\nname: b`, "5:1: A manifest is one YAML document"],
  [HEAD.replace("1.0.0", "latest"), '2:1: "latest" is not a version'],
  [HEAD.replace("acme", '"$(reboot)"'), "1:1: `name`: expected an ASCII letter"],
])("error %#", (text, message) => {
  expect(() => read(text)).toThrow(`m.yaml:${message}`);
});

describe("limits", () => {
  const bomb = (entry) =>
    Array.from(
      { length: 30 },
      (_, level) => `k${level}: &a${level} ${level ? entry(`*a${level - 1}`) : "{ x: 1 }"}`,
    ).join("\n");

  test.each([
    [bomb((alias) => `[${alias}, ${alias}, ${alias}]`), "aliases written out"],
    [bomb((alias) => `{ <<: [${alias}, ${alias}, ${alias}] }`), "aliases written out"],
    [`a: &a ${"x".repeat(100_000)}\nb: [${"*a, ".repeat(100)}]`, "aliases written out"],
    ["a: &a [*a]", "contains itself"],
    ["a: &a { <<: *a }", "contains itself"],
    [`a: ${"[".repeat(100)}${"]".repeat(100)}`, "nested more than 64 deep"],
    [`a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, /^m.yaml:1:/],
  ])("refuse case %#", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  test("admit one anchor used by thousands of rules", () => {
    const rules = Array.from(
      { length: 3000 },
      (_, index) => `  x_${index}: ${index ? "*a" : "&a { provider: a }"}`,
    );
    expect(read(`${HEAD}resources:\n${rules.join("\n")}`).rules).toHaveLength(3000);
  });

  test("a file that is missing, too large or not UTF-8 is refused by name", async () => {
    const file = (await tempFolder()).path("tfmux.yaml");
    await expect(readManifest(file)).rejects.toThrow(`${file}: there is no such file`);
    await writeFile(file, `${HEAD}#${"x".repeat(5_000_000)}`);
    await expect(readManifest(file)).rejects.toThrow("the most for a manifest");
    await writeFile(file, Buffer.from(FULL, "latin1"));
    await expect(readManifest(file)).rejects.toThrow("Save it as UTF-8");
  });
});

test("any damage gives a manifest or an error with a position", () => {
  const piece = fc.constantFrom(
    "",
    "*a",
    "&a ",
    "<<: ",
    "? ",
    "- ",
    "[",
    "}",
    ":",
    "\n",
    "null",
    "!!set ",
    "!!omap ",
    "!!binary ",
    "__proto__",
    "1e999",
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(FULL.length), fc.nat(12), piece), { maxLength: 3 }), (edits) => {
      try {
        read(
          edits.reduce(
            (text, [at, length, insert]) => text.slice(0, at) + insert + text.slice(at + length),
            FULL,
          ),
        );
      } catch (error) {
        if (!(error instanceof TfmuxError)) throw error;
        expect(error.message).toMatch(/^m.yaml:\d+:\d+: /);
      }
    }),
  );
});

test("the JSON Schema requires only what has no default, and describes every key", () => {
  const { required, properties, additionalProperties } = manifestJsonSchema();
  expect([required, additionalProperties]).toEqual([["name", "version", "providers"], false]);
  for (const key of Object.keys(parse(FULL))) expect(properties[key].description).toBeTruthy();
});

test("a file's hash that has only digits still names a release", () => {
  const { manifest } = parseManifest(
    `name: a\nversion: 1.0.0\nproviders:\n  a: { path: ./a, adoptedFrom: 123456789012 }\nresources:\n  a_b: { upgradeUpdate: 123456789012 }\n`,
    "tfmux.yaml",
  );
  expect([manifest.providers[0].adoptedFrom, manifest.rules[0].upgradeUpdate]).toEqual([
    "123456789012",
    "123456789012",
  ]);
});
