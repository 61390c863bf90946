import { release, t, table } from "../../../../../test/fixtures/edits.js";

const pair = (...configs) => configs.map((config) => release({}, { config }));
const renamed = (old, name, field = t.bool()) =>
  pair({ [old]: t.bool().deprecated(`Use ${name} instead.`) }, { [name]: field });
const provider = (...lines) => `provider "a" {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;

table([
  [
    "a setting is renamed",
    renamed("force_path_style", "use_path_style"),
    provider("force_path_style = true"),
    provider("use_path_style = true"),
  ],
  [
    "JSON",
    renamed("force_path_style", "use_path_style"),
    '{ "provider": { "a": [{ "force_path_style": true }] } }',
    '{ "provider": { "a": [{ "use_path_style": true }] } }',
  ],
  [
    "it becomes a list",
    pair({ key_file: t.string().deprecated("Use key_files instead.") }, { key_files: t.list(t.string()) }),
    provider('key_file = "k"'),
    provider('key_files = ["k"]'),
  ],
  [
    "no plan could show that a successor means the opposite",
    renamed("verify_tls", "skip_verify_tls"),
    provider("verify_tls = true"),
    null,
    { left: ["+ skip_verify_tls = false"] },
  ],
  [
    "one that is set and has no successor stays",
    pair({ insecure: t.bool() }, {}),
    provider("insecure = true"),
    null,
    { left: ["rule 4"] },
  ],
  [
    "a block becomes an attribute",
    pair(
      { cluster: t.block("list", { host: t.string() }) },
      { cluster: t.nested("single", { host: t.string() }) },
    ),
    provider("cluster {", '  host = "h"', "}"),
    provider("cluster = {", '  host = "h"', "}"),
  ],
]);
