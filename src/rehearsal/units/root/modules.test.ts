import { beforeAll, expect, test } from "vitest";
import { tempFolder } from "../../../../test/support/index.js";
import { loadHcl } from "../../../hcl/index.js";
import { readModules } from "./modules.js";
import { constraintOn } from "./requirements.js";

beforeAll(loadHcl);
const constraintOf = (module, provider) => constraintOn([module], provider);

function root(files, command = "tofu") {
  const folder = tempFolder();
  const Modules = ["a", "gone"].map((Key) => ({ Key, Dir: "a" }));
  folder.write(".terraform/modules/modules.json", { Modules });
  folder.write("main.tf", 'module "a" { source = "./a" }\n');
  for (const [name, content] of Object.entries(files)) folder.write(`a/${name}`, content);
  const tree = () =>
    readModules(folder.dir, { isTofu: command === "tofu", dataDir: folder.path(".terraform") });
  return { tree, modules: () => tree().modules.slice(1) };
}
const requiring = (entry) => `terraform {\n  required_providers {\n    ${entry}\n  }\n}\n`;
const AWS = requiring('aws = { source = "hashicorp/aws", version = "< 6" }');
const DECOY = requiring('aws = { version = "1.0.0" }');

test.each([
  ["a plain block", { "v.tf": AWS }],
  ["a byte order mark and CRLF", { "v.tf": `\ufeff${AWS.replaceAll("\n", "\r\n")}` }],
  ["a bare constraint", { "v.tf": requiring('aws = "< 6"') }],
  [
    "another local name",
    { "v.tf": requiring('cloud = { source = "Registry.Terraform.io/HashiCorp/AWS", version = "< 6" }') },
  ],
  ["a number", { "v.tf": requiring('dés = { source = "a/b" }\nother = 3.1\naws = ("< 6")') }],
  ["a heredoc whose marker is not ASCII", { "v.tf": `locals {\n  a = <<FIN_É\n${DECOY}FIN_É\n}\n${AWS}` }],
  ["a folder that is named like a file", { "v.tf": AWS, "templates.tf/a.tf": DECOY }],
  ["JSON", { "v.tf.json": { terraform: [{ required_providers: { "//": "x", aws: { version: "< 6" } } }] } }],
  [
    "a provider block",
    { "v.tf": 'provider "aws" {\n  region = f(var.x)\n  version = "< 6" # old\n  a { version = "2" }\n}' },
  ],
  ["an override", { "v.tf": DECOY, "override.tf": AWS }],
  ["a .tofu file", { "v.tf": DECOY, "v.tofu": AWS }],
  ["comments", { "v.tf": `/* ${DECOY} */\n# terraform {\n// "\n${AWS}` }],
  ["a heredoc", { "v.tf": `locals {\n  a = <<-EOT\n}\n${DECOY}  EOT\n}\n${AWS}` }],
  [
    "templates",
    {
      "v.tf": `locals {\n  a = "} \${f("}", { b = "\\"" })} $\${ # %{ if x }%{ endif }"\n  b = [\n{ for k in x : k => 1 }]\n}\n${AWS}`,
    },
  ],
])("finds a constraint behind %s", (_, files) => {
  expect(
    root(files)
      .modules()
      .map((module) => [module.address, constraintOf(module, "hashicorp/aws")]),
  ).toEqual([["module.a", "< 6"]]);
});

test("Terraform does not read a .tofu file", () => {
  const [module] = root({ "v.tf": AWS, "v.tofu": DECOY }, "terraform").modules();
  expect(constraintOf(module, "hashicorp/aws")).toBe("< 6");
});

test("a call whose module is not installed is named", () => {
  expect(root({ "v.tf": 'module "b" {\n  source = "acme/b/aws"\n}' }).tree().missing).toEqual([
    "module.a.module.b",
  ]);
});
