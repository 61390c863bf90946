import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { TfmuxError } from "../base/index.js";
import { covers, loadCliConfig, parseCliConfig } from "./cli-config.js";
import { type HclValue, parseHcl } from "./hcl.js";

const parse = (text: string) => parseCliConfig([{ file: "rc", text }]);

const FULL = `
# a comment
disable_checkpoint = true // another
plugin_cache_dir   = "$HOME/.terraform.d/plugin-cache"
/* and
   another */
credentials "App.Example.com:443" { token = "s3cret-token" }
credentials_helper "vault" { args = ["--fast",] }
host "example.com" {
  services = { "providers.v1" = "https://example.com/p/", "login.v1" = { ports = [10000, 10010] } }
}
note = <<-EOT
  not } parsed "
  EOT
provider_installation {
  dev_overrides {
    "acme/toy" = "/dev/toy"
  }
  filesystem_mirror {
    path    = "/mirror"
    include = ["Example.com/*/*", "hashicorp/*"]
    exclude = ["hashicorp/aws"]
  }
  oci_mirror { repository_template = "example.com/\${namespace}/\${lower("X")}" }
  network_mirror { url = "https://example.com/m/" download_retry_count = 0 }
  direct {}
}
`;

test("reads every setting that bears on installing", () => {
  const config = parse(FULL);
  expect(config).toMatchObject({
    pluginCacheDir: "$HOME/.terraform.d/plugin-cache",
    tokens: new Map([["app.example.com", "s3cret-token"]]),
    helper: { name: "vault", args: ["--fast"] },
    devOverrides: new Map([["registry.opentofu.org/acme/toy", "/dev/toy"]]),
    methods: [
      { path: "/mirror" },
      { kind: "oci_mirror" },
      { url: "https://example.com/m/", retries: 0 },
      { kind: "direct" },
    ],
  });
  expect(config.services.get("example.com")?.get("providers.v1")).toBe("https://example.com/p/");
  const addresses = [
    "example.com/a/b",
    "registry.opentofu.org/hashicorp/tls",
    "registry.opentofu.org/hashicorp/aws",
    "other.com/hashicorp/tls",
  ];
  expect(
    config.methods?.slice(0, 1).flatMap((method) => addresses.filter((address) => covers(method, address))),
  ).toEqual(addresses.slice(0, 2));
});

describe("finding the files", () => {
  const credentials = (token: string) => `credentials "example.com" { token = "${token}" }`;

  test("prefers .tofurc, adds what `tofu login` wrote, and reads only a named file", () => {
    const home = tempFolder();
    const tokens = (env = {}) => [...loadCliConfig({ HOME: home.dir, ...env }).tokens.values()];
    const legacy = home.write(".terraformrc", credentials("legacy"));
    expect(tokens()).toEqual(["legacy"]);
    home.write(".tofurc", credentials("tofu"));
    home.write(".terraform.d/credentials.tfrc.json", { credentials: { "other.com": { token: "login" } } });
    expect(tokens()).toEqual(["tofu", "login"]);
    expect(tokens({ TF_CLI_CONFIG_FILE: legacy })).toEqual(["legacy"]);
    expect(() => tokens({ TF_CLI_CONFIG_FILE: home.path("absent") })).toThrow(/absent does not exist/);
  });

  test("reads a file that was saved on Windows", () => {
    const file = tempFolder().write("rc", `\uFEFF${FULL.replaceAll("\n", "\r\n")}`);
    expect(loadCliConfig({ TF_CLI_CONFIG_FILE: file }).methods).toEqual(parse(FULL).methods);
  });
});

test.each([
  ['credentials "a.com" {\n token = s3cret\n}', "rc:2: expected a value; text needs double quotes."],
  ['credentials "a.com" {\n token = "s3cret\n}', "rc:2: this string has no closing quote."],
  ['credentials "a.com" { token = ["s3cret"] }', "rc:1: token must be a string."],
  ['a = "C:\\mirror"', 'rc:1: unknown escape; write a backslash as "\\\\".'],
  ["provider_installation {\n direct {}\n", 'rc:3: expected a name or "}".'],
  ["provider_installation {}\nprovider_installation {}", "rc:2: provider_installation may appear only once"],
  ["provider_installation { mirror {} }", "rc:1: mirror is not an installation method"],
  ["provider_installation { filesystem_mirror {} }", "rc:1: filesystem_mirror needs a path."],
  ['provider_installation { network_mirror { url = "http://a/" } }', "needs an https: url"],
  ['provider_installation { direct { exclude = ["hashi*/aws"] } }', 'exclude has the pattern "hashi*/aws"'],
  [`a = ${"[".repeat(100_000)}`, "nested too deeply"],
])("explains a mistake without quoting a value (%#)", (text, message) => {
  expect(() => parse(text)).toThrow(message);
  expect(() => parse(text)).not.toThrow(/s3cret/);
});

describe("fuzzing", () => {
  const pieces = FULL.split(/(\s+|[{}[\]=,"])/).filter(Boolean);
  const noise = fc.oneof(
    fc.constantFrom(...pieces),
    fc.constantFrom("\\", "\\u", "/*", "<<X\n", "${", ":", "null", "__proto__"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );

  test("a mangled file is read or refused with its line, and nothing else happens", () => {
    const edit = fc.record({
      at: fc.nat(pieces.length),
      drop: fc.nat(4),
      add: fc.array(noise, { maxLength: 3 }),
    });
    fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
        const text = edits
          .reduce((all, { at, drop, add }) => all.toSpliced(at, drop, ...add), pieces)
          .join("");
        try {
          expect(parse(text).tokens).toBeInstanceOf(Map);
        } catch (error) {
          expect(error).toBeInstanceOf(TfmuxError);
          expect((error as Error).message).toMatch(/^rc:\d+: /);
        }
      }),
      { numRuns: 10 * (fc.readConfigureGlobal().numRuns ?? 100) },
    );
  });

  test("any JSON object reads as JSON.parse reads it", () => {
    const plain = (value: HclValue): unknown => {
      if (typeof value !== "object" || value === null) return value;
      if (Array.isArray(value)) return value.map(plain);
      return Object.fromEntries(
        (value as Extract<HclValue, { entries: readonly unknown[] }>).entries.map((entry) => [
          entry.key,
          plain(entry.value),
        ]),
      );
    };
    fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: "binary", maxDepth: 5 })), (json) => {
        const text = JSON.stringify(json, null, 1);
        expect(JSON.stringify(plain(parseHcl(text, "rc")), null, 1)).toBe(text);
      }),
      { examples: [[{ a: '${"', b: ["${", "}"], c: "${\\}" }]] },
    );
  });
});

test.each([
  [".terraformrc", false, true],
  ["cli.tfrc", false, true],
  ["cli.tfrc", true, false],
  ["/home/me/.tofurc", false, false],
  ["tofu.rc", false, false],
])(
  "in %s (under OpenTofu: %s), a pattern with no host covers Terraform's registry: %s",
  (file, underOpenTofu, covered) => {
    const text = 'provider_installation {\n direct { exclude = ["hashicorp/*"] }\n}';
    const direct = (host: string) =>
      parseCliConfig([{ file, text }], underOpenTofu).methods?.some((method) =>
        covers(method, `${host}/hashicorp/tls`),
      );
    expect(["registry.terraform.io", "registry.opentofu.org", "example.com"].map(direct)).toEqual([
      !covered,
      false,
      true,
    ]);
  },
);
