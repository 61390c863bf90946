import { relative } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { tempFolder } from "../../../test/support/index.js";
import { loadHcl } from "../../hcl/index.js";
import { search } from "./find.js";
import { readUnitsFile } from "./units-file.js";

beforeAll(loadHcl);

const PROVIDER = 'provider "a" {}\n';
const CALL = 'module "m" {\n  source = "../m"\n}\n';

test.each([
  [
    "a provider block, a backend, a lock or a state",
    {
      "a/a.tf": PROVIDER,
      "b/b.tofu": "terraform {\n  cloud {}\n}",
      "c/c.tf.json": "{}",
      "c/.terraform.lock.hcl": "",
      "d/d.tf": "",
      "d/terraform.tfstate": "",
    },
    "root a, root b, root c, root d",
  ],
  [
    "no module that is called, though it has a lock",
    { "a/a.tf": PROVIDER + CALL, "m/m.tf": PROVIDER, "m/.terraform.lock.hcl": "" },
    "root a",
  ],
  [
    "a module that is called and has a backend of its own",
    { "a/a.tf": PROVIDER + CALL, "m/m.tf": 'terraform {\n  backend "s3" {\n    key = "k"\n  }\n}' },
    "root a, root m",
  ],
  [
    "nothing that was downloaded",
    { ".terraform/modules/a/a.tf": PROVIDER, "node_modules/a/Pulumi.yaml": "", "p/Pulumi.yaml": "" },
    "pulumi p",
  ],
  [
    "Terragrunt's units, and not what they include or use",
    {
      "terragrunt.hcl": "",
      "u/terragrunt.hcl": 'terraform {\n  source = "..//m"\n}',
      "m/m.tf": `${PROVIDER}terraform {\n  backend "s3" {}\n}`,
    },
    "terragrunt u",
  ],
])("a search finds %s", (_, files, expected) => {
  const folder = tempFolder();
  for (const [name, text] of Object.entries(files)) folder.write(name, text);
  expect(
    search(folder.dir)
      .folders.map(({ kind, dir }) => `${kind} ${relative(folder.dir, dir)}`)
      .join(", "),
  ).toBe(expected);
});

const unitsFile = (text) => {
  const folder = tempFolder();
  return [readUnitsFile(folder.write("tfmux.units.yaml", text)), folder];
};

test.each([
  ["envs/*", ["envs/dev"]],
  ["./envs/**", ["envs", "envs/dev", "envs/dev/eu"]],
  ["envs\\\\dev/", ["envs/dev"]],
  [".", ["."]],
  ["e.vs", []],
])("the root %s matches %j", (root, expected) => {
  const [[entry], folder] = unitsFile(`units: [{ root: "${root}" }]`);
  expect([".", "envs", "envs/dev", "envs/dev/eu"].filter((dir) => entry.matches(folder.path(dir)))).toEqual(
    expected,
  );
});

test("a units file is read as people save it, and a mistake has its line", () => {
  const [[entry]] = unitsFile(
    "\ufeffunits:\r\n  - root: a\r\n    varFiles: one.tfvars\r\n    env: { ACCOUNT: 0123 }\r\n    skip: True\r\n",
  );
  expect(entry).toMatchObject({ varFiles: ["one.tfvars"], env: { ACCOUNT: "0123" }, skip: true });
  expect(() => unitsFile("units:\n  - root: a\n  - { root: b, varfiles: [] }\n")).toThrow(
    /tfmux\.units\.yaml:3: .*"varfiles".*varFiles/,
  );
});
