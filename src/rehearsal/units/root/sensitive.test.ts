import { expect, test } from "vitest";
import { tempFolder } from "../../../../test/support/index.js";
import { loadHcl } from "../../../hcl/index.js";
import { diagnosticsOf } from "./diagnostics.js";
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

test.each([
  ["local.password", false],
  ["local.name", true],
])(
  "whether a provider's message is shown about a whole block that is given %s",
  async (argument, isShown) => {
    await loadHcl();
    const [folder, code] = [tempFolder(), 'resource "x_db" "a" {'];
    folder.write("main.tf", `${code}\n  password_wo = ${argument}\n}\n${MAIN}`);
    const diagnostic = {
      severity: "error",
      summary: "Refused",
      detail: "MARK is too short",
      address: "x_db.a",
      snippet: { code, highlight_start_offset: 0, highlight_end_offset: code.length },
    };
    const ran = { ok: false, stdout: Buffer.from(JSON.stringify({ type: "diagnostic", diagnostic })) };
    const { modules } = readModules(folder.dir, { isTofu: true });
    const [{ message }] = diagnosticsOf(modules, String).read(ran, folder, "/copy").errors;
    expect(message.includes("MARK")).toBe(isShown);
  },
);
