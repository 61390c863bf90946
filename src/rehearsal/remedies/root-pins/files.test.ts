/** What a pin does to a root's and its modules' own files, and that lifting it gives them back. No engine runs. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { tempFolder } from "../../../../test/support/index.js";
import { loadHcl } from "../../../hcl/index.js";
import { manifestData } from "../../../manifest/index.js";
import { merged, NO_CHANGES, textIn, withoutUnchanged } from "../../changeset/change-set.js";
import { readModules, reread } from "../../units/root/modules.js";
import { constraintOn, constraintsOf } from "../../units/root/requirements.js";
import { rootsUnder } from "../../units/scanned-roots.js";
import { aliasedCalls, canAlias, withAliases } from "./configuration/module-aliases.js";
import { chooseVersion, overrideNeeds, updateOverrides } from "./configuration/module-constraints.js";
import { withOverride } from "./configuration/override-file.js";
import { requireVersions } from "./configuration/required-providers.js";
import { copyRaisedConstraints, editRightsOf } from "./configuration/shared-constraints.js";
import { withGitExceptions } from "./gitignore.js";
import { putPart } from "./manifest/provider-part.js";
import { manifestFiles } from "./manifest/root-manifest.js";
import { needsUpgrader } from "./state.js";
import { whatStays } from "./what-stays.js";

beforeAll(loadHcl);

const [AWS, ADDRESS, PIN] = ["hashicorp/aws", "registry.opentofu.org/hashicorp/aws", "6.1.1-tfmux.h0a"];
const required = (entry) => `terraform {\n  required_providers {\n    ${entry}\n  }\n}\n`;
const asking = (version) => required(`aws = { source = "hashicorp/aws", version = "${version}" }`);
const calling = (...names) =>
  names.map((name) => `module "${name}" {\n  source = "./${name}"\n}\n`).join("\n");

function root(files, at = ".") {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  const { modules } = readModules(folder.path(at), { isTofu: true });
  return { ...folder, modules, text: (changes, name) => textIn(changes, folder.path(name)) };
}

describe("required_providers", () => {
  const pinAndLift = (files, constraint, isOwn = () => true) => {
    const { dir, modules, text } = root(files);
    const own = { dir, module: modules[0], isOwn };
    const pinned = requireVersions(NO_CHANGES, own, new Map([[AWS, PIN]]), new Map());
    const lifted = merged(pinned, requireVersions(pinned, own, new Map(), new Map([[AWS, constraint]])));
    return { pinned, text, left: [...withoutUnchanged(lifted).keys()], module: reread(modules[0], pinned) };
  };

  test.each([
    ["on one line", { "v.tf": asking("~> 6.0") }, "~> 6.0"],
    [
      "with a byte order mark and CRLF",
      { "v.tf": `\ufeff${asking("~> 6.0").replaceAll("\n", "\r\n")}` },
      "~> 6.0",
    ],
    ["that is a bare constraint", { "v.tf": required('aws = "6.1.0"') }, "6.1.0"],
    [
      "under another name",
      { "v.tf": required('cloud = { source = "HashiCorp/AWS", version = ">= 5" }') },
      ">= 5",
    ],
    ["with no version", { "v.tf": required('aws = {\n      source = "hashicorp/aws"\n    }') }, undefined],
    ["with no version, on one line", { "v.tf": required('aws = { source = "hashicorp/aws" }') }, undefined],
    ["in JSON", { "v.tf.json": { terraform: { required_providers: { aws: { source: AWS } } } } }, undefined],
  ])("an entry %s gets the pin's version, and then its own bytes back", (_, files, constraint) => {
    const { pinned, module, left } = pinAndLift(files, constraint);
    expect([pinned.size, constraintOn([module], AWS), module.files[0].hasError, left]).toEqual([
      1,
      PIN,
      false,
      [],
    ]);
  });

  test.each([
    ["no entry", { "v.tf": 'resource "aws_vpc" "a" {}\n' }, true],
    ["a file that others share", { "v.tf": asking("~> 5.0") }, false],
    [
      "a version in a provider block",
      { "v.tf": `${asking("~> 5.0")}provider "aws" {\n  version = "< 6"\n}\n` },
      true,
    ],
  ])("a root with %s gets an override file, which goes again", (_, files, isOwn) => {
    const { pinned, text, left } = pinAndLift(files, undefined, () => isOwn);
    expect([pinned.size, text(pinned, "tfmux_override.tf"), left]).toEqual([
      1,
      expect.stringContaining(PIN),
      [],
    ]);
  });
});

describe("aliases", () => {
  const PROVIDER =
    'provider "aws" {\n  region = var.region # ours\n\n  assume_role {\n    role_arn = "a"\n  }\n}\n';
  const WEST = 'provider "aws" {\n  alias  = "west"\n  region = "us-west-2"\n}\n';
  const call = (more) => `module "a" {\n  source = "./a"\n${more}}\n`;
  function aliased(main, module = "") {
    const { modules, text } = root({ "main.tf": main, "a/main.tf": module });
    const calls = { modules, provider: AWS, isOwn: () => true };
    const given = withAliases(NO_CHANGES, calls, ["v5"], new Map([["a", "v5"]]));
    const found = aliasedCalls({ ...calls, modules: modules.map((one) => reread(one, given)) }, ["v5"]);
    expect([...found]).toEqual([["a", "v5"]]);
    expect(withAliases(given, calls, ["v5"], found).size).toBe(0);
    return [text(given, "main.tf"), text(withAliases(given, calls, ["v5"], new Map()), "main.tf")];
  }

  test("a call gets a copy of the provider block", () => {
    expect(aliased(`${PROVIDER}\n${call("  size   = 1\n")}`)[0]).toMatchInlineSnapshot(`
      "provider "aws" {
        region = var.region # ours

        assume_role {
          role_arn = "a"
        }
      }

      provider "aws" {
        # Added by tfmux, for modules on the earlier release. Keep its settings the same as those of aws.
        alias       = "v5"
        tfmux_alias = "v5"

        region = var.region # ours

        assume_role {
          role_arn = "a"
        }
      }

      module "a" {
        source    = "./a"
        providers = { aws = aws.v5 }
        size      = 1
      }
      "
    `);
  });

  test.each([
    ["the default configuration", `${PROVIDER}\n${call("")}`, "providers = { aws = aws.v5 }"],
    ["no provider block", call(""), "providers = { aws = aws.v5 }"],
    ["CRLF", `${PROVIDER}\n${call("")}`.replaceAll("\n", "\r\n"), "providers = { aws = aws.v5 }\r\n"],
    [
      "an aliased configuration",
      `${WEST}\n${call("\n  providers = { aws = aws.west }\n")}`,
      "{ aws = aws.west_v5 }",
    ],
    [
      "two configurations and another provider",
      `${PROVIDER}\n${WEST}\n${call("\n  providers = {\n    aws.dr = aws.west\n    tls    = tls\n  }\n")}`,
      "aws.dr = aws.west_v5\n    tls    = tls\n    aws    = aws.v5\n",
    ],
    ["a quoted reference", `${WEST}\n${call('  providers = { aws = "aws.west" }\n')}`, '"aws.west_v5" }'],
    [
      "a reference in parentheses",
      `${WEST}\n${call("  providers = { aws = (aws.west) }\n")}`,
      "(aws.west_v5)",
    ],
    ["an alias of that name already", `${WEST.replace("west", "v5")}\n${call("")}`, "aws = aws.tfmux_v5"],
  ])("with %s, taking the alias away gives the same bytes", (_, main, expected) => {
    expect(aliased(main)).toEqual([expect.stringContaining(expected), main]);
  });

  test("the module's own name for the provider is used", () => {
    expect(aliased(call(""), required(`cloud = { source = "${AWS}" }`))[0]).toContain("{ cloud = aws.v5 }");
  });

  test("a block that a resource uses stays", () => {
    const main =
      'provider "aws" {\n  alias = "v5"\n  tfmux_alias = "v5"\n}\nresource "aws_vpc" "a" { provider = aws.v5 }\n';
    const calls = { modules: root({ "main.tf": main }).modules, provider: AWS, isOwn: () => true };
    expect(withAliases(NO_CHANGES, calls, ["v5"], new Map()).size).toBe(0);
  });

  test("a module that configures the provider itself can have no alias", () => {
    const { modules } = root({ "main.tf": call(""), "a/main.tf": PROVIDER });
    expect(canAlias({ modules, provider: AWS, isOwn: () => true }, "a")).toBe(false);
  });
});

describe("what stays", () => {
  const using = (...types) => types.map((type) => `resource "aws_${type}" "a" {}\n`).join("");
  const OLD = asking("< 6") + using("eip", "vpc");
  test.each([
    ["nothing, if a constraint can be raised", { old: OLD }, {}, [[], [], []]],
    [
      "a module with types of its own, by those",
      { old: OLD },
      { fixed: true },
      [["old"], [], ["eip", "vpc"]],
    ],
    [
      "a module that shares a type, by alias",
      { old: OLD, b: using("vpc") },
      { fixed: true },
      [["old"], ["old"], []],
    ],
    [
      "that, by types if it can have no alias",
      { old: OLD, b: using("vpc") },
      { fixed: true, canAlias: () => false },
      [["old"], [], ["eip", "vpc"]],
    ],
    [
      "a module whose own type is held",
      { old: OLD, b: using("vpc") },
      { held: ["eip"] },
      [["old"], ["old"], []],
    ],
    [
      "a held type that others have too",
      { old: OLD, b: using("eip", "vpc") },
      { held: ["eip"] },
      [["old"], ["old"], ["eip"]],
    ],
    [
      "only the type, where nothing constrains",
      { a: using("eip", "vpc") },
      { held: ["eip"] },
      [[], [], ["eip"]],
    ],
    [
      "a module whose held type a newer one needs",
      { a: using("eip"), b: asking(">= 6") + using("eip") },
      { held: ["eip"] },
      [["a"], ["a"], []],
    ],
    [
      "nothing, once an aliased module admits the release",
      { a: using("eip") },
      { aliased: new Map([["a", "5.0.0"]]) },
      [[], [], []],
    ],
    [
      "that module, if its type is held",
      { a: using("eip") },
      { aliased: new Map([["a", "5.0.0"]]), held: ["eip"] },
      [["a"], ["a"], []],
    ],
  ])("%s", (_, called, { fixed, held = [], ...more }, expected) => {
    const files = Object.entries(called).map(([name, text]) => [`${name}/main.tf`, text]);
    const { calls, aliased, types } = whatStays({
      modules: root({ "main.tf": calling(...Object.keys(called)), ...Object.fromEntries(files) }).modules,
      address: ADDRESS,
      to: "6.1.0",
      earlier: ["5.0.0"],
      held: held.map((type) => ({ kind: "resources", type: `aws_${type}`, provider: ADDRESS })),
      aliased: new Map(),
      releaseOf: () => "5.0.0",
      canRaise: () => !fixed,
      canAlias: () => true,
      ...more,
    });
    expect([calls, [...aliased.keys()], types.map(({ type }) => type.slice(4))]).toEqual(expected);
  });
});

describe("modules' constraints", () => {
  const record = { address: ADDRESS, digest: "0a" };
  /** `dev` calls every module, and `prod` the shared ones. */
  function estate(constraints, shared = [], prodVersion = "5.0.0") {
    const rootOf = (names) => `provider "aws" {}\n${calling(...names).replaceAll("./", "../")}`;
    const files = Object.entries(constraints).map(([name, text]) => [`${name}/main.tf`, asking(text)]);
    const made = root(
      {
        "dev/main.tf": rootOf(Object.keys(constraints)),
        "prod/main.tf": rootOf(shared),
        "prod/.terraform.lock.hcl": `provider "${ADDRESS}" {\n  version = "${prodVersion}"\n}\n`,
        ...Object.fromEntries(files),
      },
      "dev",
    );
    const others = () => rootsUnder([made.dir]).filter(({ dir }) => dir.endsWith("prod"));
    const choose = () =>
      chooseVersion({ modules: made.modules, isTerragrunt: false, others }, record, ["6.1.0", "5.0.0"]);
    const relax = (version, base = NO_CHANGES) =>
      updateOverrides(base, [overrideNeeds(made.modules, [[ADDRESS, version]])], others);
    return { ...made, choose, relax };
  }

  test.each([
    [{ a: ">= 6.1.0", b: "~> 6.1.0" }, [], "6.1.1", []],
    [{ a: "< 6", b: ">= 4" }, [], "5.0.1", []],
    [{ a: "<= 5.0.0" }, ["a"], "5.0.0", []],
    [{ a: "< 6", b: ">= 6.1" }, [], "6.1.1", ["a"]],
    [{ a: "< 6", b: ">= 6.1" }, ["a"], "5.0.1", ["b"]],
  ])(
    "with %j, of which prod shares %j, the pin is %s, and relaxes %j",
    (constraints, shared, base, relaxed) => {
      const { choose, relax, path } = estate(constraints, shared);
      expect([choose(), [...relax(choose()).keys()]]).toEqual([
        `${base}-tfmux.h0a`,
        relaxed.map((name) => path(`${name}/tfmux_override.tf`)),
      ]);
    },
  );

  test.each([
    [{ a: "5.0.0" }, ["a"], /would lift it for .*prod too/],
    [{ a: ">= 7" }, [], /the pin has only 6.1.0 and 5.0.0/],
  ])("%j, of which prod shares %j, is refused", (constraints, shared, message) => {
    expect(estate(constraints, shared).choose).toThrow(message);
  });

  test.each([
    ["5.0.0", true],
    [PIN, false],
  ])("when dev no longer needs an override, and prod locks %s, that it goes is %s", (prod, isGone) => {
    const { relax, text } = estate({ a: "< 6" }, ["a"], prod);
    const written = relax(PIN);
    expect(text(merged(written, relax("5.0.0", written)), "a/tfmux_override.tf") === undefined).toBe(isGone);
  });

  const lifted = (files, provider = AWS) => {
    const { modules, text } = root(files);
    return text(withOverride(NO_CHANGES, modules[0], new Map([[provider, undefined]])), "tfmux_override.tf");
  };

  test("an override keeps the source and the aliases, and leaves other providers alone", () => {
    const entries =
      'aws = {\nsource = "acme/aws"\nversion = "< 6"\nconfiguration_aliases = [aws.west]\n}\ntls = "3.1.0"';
    const text = lifted({ "v.tf": required(entries) }, "acme/aws");
    expect(text).toMatch(/source = "acme\/aws"\s+configuration_aliases = \[aws\.west\]/);
    expect(text).not.toMatch(/tls|version/);
  });

  test.each([
    [{ "tfmux_override.tf": "# mine" }, "tfmux did not write"],
    [{ "z_override.tf": asking("< 6") }, "rename the file to override.tf"],
  ])("what cannot be lifted is refused: %j", (files, message) => {
    expect(() => lifted({ "v.tf": asking("< 6"), ...files })).toThrow(message);
  });
});

test.each([
  ["a looser constraint", asking(">= 4"), ">= 4, ~> 5.0"],
  ["an entry with no version", required('aws = { source = "hashicorp/aws" }'), "~> 5.0"],
  ["only another provider's entry", required('tls = "3.1.0"'), "~> 5.0"],
  ["no required_providers", "", "~> 5.0"],
  ["a constraint that holds it already", asking("< 6"), "< 6"],
  ["only a generated file", "# Code generated by a tool. DO NOT EDIT.\n", undefined],
])("when dev raises a shared module's constraint, prod with %s keeps it", (_, own, expected) => {
  const main = 'provider "aws" {}\nmodule "a" {\n  source = "../a"\n}';
  const { dir } = root({ "a/main.tf": asking("~> 5.0"), "dev/main.tf": main, "prod/main.tf": own + main });
  const [dev, prod] = rootsUnder([dir]);
  const [constraint] = constraintsOf(dev.modules[1]);
  const mayRaise = editRightsOf(dev, [dev], () => [prod]).canRaise(constraint, "6.1.0");
  const { changes } = copyRaisedConstraints(
    [{ constraint, version: "6.1.0" }],
    [dev],
    () => [prod],
    NO_CHANGES,
  );
  const module = reread(prod.modules[0], changes);
  expect([mayRaise, constraintOn([module], AWS), module.files[0].hasError]).toEqual([
    expected !== undefined,
    expected ?? "",
    false,
  ]);
});

test("a file that git would ignore gets an exception, which goes with it", async () => {
  const { dir, path, text } = root({ ".gitignore": "*_override.tf\r\n", "a/main.tf": "" });
  execFileSync("git", ["init", "-q"], { cwd: dir });
  const names = ["tfmux_override.tf", "a/tfmux_override.tf", `p/x_${PIN}_linux_amd64.zip`];
  const files = (file) => new Map(names.map((name) => [path(name), file]));
  const added = await withGitExceptions(files({ content: "" }), () => false, undefined);
  expect(
    [".", "a", "p"].map((at) => text(added, `${at}/.gitignore`)?.includes("!tfmux_override.tf")),
  ).toEqual([true, true, undefined]);
  const removed = await withGitExceptions(merged(added, files(null)), () => false, undefined);
  expect(withoutUnchanged(removed).size).toBe(0);
});

test("a manifest in UTF-16 that needs no change keeps its bytes", () => {
  const text = "name: aws\nversion: 1.0.0\nproviders:\n  aws: { source: hashicorp/aws }\n";
  const { dir, path } = root({ "main.tf": "" });
  const file = path("tfmux.yaml");
  writeFileSync(file, `\ufeff${text}`, "utf16le");
  const manifest = { read: { file, text }, data: manifestData(text, file), pins: new Map() };
  expect(withoutUnchanged(manifestFiles(dir, manifest)).size).toBe(0);
});

test("a second provider's `*` is narrowed to its own types, and a clash is refused", () => {
  const schema = { resources: new Map([["random_id"], ["random_pet"]]) };
  const whole = {
    providers: { tls: {} },
    resources: { "*": { provider: "tls" }, both: { provider: "tls" } },
  };
  const put = (pattern) =>
    putPart(
      whole,
      { providers: {} },
      { providers: { random: {} }, resources: { [pattern]: { provider: "random" } } },
      [{ key: "random", schema }],
    );
  expect(put("*").resources).toEqual({ ...whole.resources, "random_*": { provider: "random" } });
  expect(() => put("both")).toThrow('each need "both"');
});

test.each([
  ["hashicorp/aws 5.0.0, schema version 1", true],
  ["hashicorp/aws 6.1.0, schema version 2", false],
  [undefined, false],
])("state of schema version 2 that %s wrote needs tfmux: %s", (tfmux_release, expected) => {
  const instances = [{ schema_version: 2, attributes: { tfmux_release } }];
  const resources = [
    { mode: "managed", type: "aws_instance", provider: `provider["${ADDRESS}"].v5`, instances },
  ];
  expect(needsUpgrader(JSON.stringify({ resources }), ADDRESS)).toBe(expected);
});
