/** Roots for the tests of pins. */
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import { runCommand, sharedEnv, tempFolder, tfmux, tools } from "./index.js";
import { runDir } from "./run-dir.js";

export const requiring = (version, name = "tls") =>
  `terraform {\n  required_providers {\n    ${name} = { source = "hashicorp/${name}", version = "${version}" }\n  }\n}\n`;

/** tls 4 refuses its `key_algorithm`. It needs a `tls_private_key.key`. */
export const REQUEST = `resource "tls_cert_request" "request" {
  key_algorithm   = "ECDSA"
  private_key_pem = tls_private_key.key.private_key_pem
  subject {
    common_name = "a"
  }
}
`;

/** A folder in which OpenTofu and tfmux take releases from the run's mirror. `at` gives the commands of a root below it. */
export async function pinnedRoot(more = {}) {
  const [folder, home, tofu] = [tempFolder(), tempFolder(), await tools.tofu()];
  const configure = (...lines) =>
    home.write(
      "cli.tfrc",
      `provider_installation {\n${[mirror(join(runDir(), "mirror")), ...lines].join("\n")}\n}\n`,
    );
  const mirror = (path) => `filesystem_mirror { path = ${JSON.stringify(path)} }`;
  const env = {
    ...sharedEnv(),
    PATH: [dirname(tofu), process.env.PATH].join(delimiter),
    TF_CLI_CONFIG_FILE: configure(),
    ...more,
  };
  const at = (name) => {
    const options = { cwd: folder.path(name), env };
    return {
      options,
      engine: (...args) => runCommand(tofu, [...args, "-no-color"], options),
      tfmux: (...args) => tfmux(args, { ...options, allowFailure: true }),
    };
  };
  return {
    ...folder,
    ...at("."),
    at,
    useMirrors: (...paths) => configure(...paths.map(mirror)),
    /** Adds the line to the CLI configuration that tfmux asks for. */
    follow: (output) => configure(/filesystem_mirror \{.*\}/.exec(output)[0]),
    /** What would be in git, by path. */
    files: () =>
      Object.fromEntries(
        readdirSync(folder.dir, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => relative(folder.dir, join(entry.parentPath, entry.name)))
          .filter((path) => !/(^|\/)\.(terraform|terragrunt-cache|git)\/|\.tfstate/.test(path))
          .map((path) => [path, readFileSync(folder.path(path), "latin1")]),
      ),
  };
}
