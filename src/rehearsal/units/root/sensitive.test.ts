import { expect, test } from "vitest";
import { tempFolder } from "../../../../test/support/index.js";
import { loadHcl } from "../../../hcl/index.js";
import { readModules } from "./modules.js";
import { sensitiveExpressions } from "./sensitive.js";

const MAIN = `variable "token" {
  ephemeral = true
}
locals {
  password = ephemeral.vault_secret.db.value
  header   = "Bearer \${var.token}"
  name     = var.name
}
`;

test.each([
  ["ephemeral.vault_secret.db.value", true],
  ["upper(local.password)", true],
  ["local.header", true],
  ["local.name", false],
  ["aws_instance.a.ephemeral_block_device", false],
  ["aws_instance.ephemeral.id", false],
])("whether %s may be sensitive", async (expression, expected) => {
  await loadHcl();
  const folder = tempFolder();
  folder.write("main.tf", MAIN);
  expect(sensitiveExpressions(readModules(folder.dir, { isTofu: true }).modules)(expression)).toBe(expected);
});
