/** An estate as roots that share a module, with variables files and workspaces. */
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { mirrorOnlyConfig } from "../../src/testing/files.js";
import { requiring } from "../../test/support/estate.js";
import { runCommand, sharedEnv, tfmux, tools } from "../../test/support/index.js";
import { runDir } from "../../test/support/run-dir.js";
import type { Estate, Thing, Through } from "./estate.js";
import type { Engine } from "./world.js";

const UNITS: Record<Estate["layout"], readonly (readonly [root: string, workspace: string])[]> = {
  one: [["prod", "default"]],
  workspaces: [
    ["prod", "default"],
    ["prod", "live"],
  ],
  roots: [
    ["dev", "default"],
    ["prod", "default"],
  ],
};

function expression(of: string, type: string, through: Through): string {
  const value = type === "grown" && through === "json" ? `${of}.endpoints` : `${of}.ref`;
  const split = `length(split("-", ${value})) > 1 ? "dash" : "other"`;
  return { itself: value, base64: `base64encode(${value})`, json: `jsonencode(${value})`, split }[through];
}

function moduleOf(things: readonly Thing[]): string {
  const blocks = things.map(({ type, name, values, link, isOnlyInLast }) => {
    const all = new Map(
      Object.entries({ name, ...values }).map(([key, value]) => [key, JSON.stringify(value)]),
    );
    const source = things.find((other) => other.name === `r${link?.from}`);
    const of = source ? `estate_${source.type}.${source.name}` : `data.estate_${link?.from}.${name}`;
    if (link) all.set(link.into, expression(of, source?.type ?? "", link.through));
    if (isOnlyInLast) all.set("count", "var.last ? 1 : 0");
    const data = link && !source ? `data "estate_${link.from}" "${name}" {\n  name = "${name}"\n}\n` : "";
    return `${data}resource "estate_${type}" "${name}" {\n${[...all].map(([key, value]) => `  ${key} = ${value}\n`).join("")}}\n`;
  });
  const outputs = things.flatMap(({ type, name, output }) =>
    output ? `${name} = ${expression(`estate_${type}.${name}`, type, output)}` : [],
  );
  return `variable "last" {}\n${blocks.join("")}output "all" {\n  value = { ${outputs.join(", ")} }\n}\n`;
}

const rootOf = (name: string): string => `${requiring("~> 1.0")}variable "last" {}
provider "estate" {
  account = "${name}-\${terraform.workspace}"
}
module "app" {
  source = "../../modules/app"
  last   = var.last
}
output "all" {
  value = module.app.all
}
`;

export const opentofu: Engine = {
  async create(folder, { layout }) {
    folder.write("repo/modules/app/versions.tf", requiring("~> 1.0"));
    folder.write("repo/tfmux.units.yaml", 'units:\n  - { root: envs/*, varFiles: ["{workspace}.tfvars"] }\n');
    for (const [index, [root, workspace]] of UNITS[layout].entries()) {
      folder.write(`repo/envs/${root}/main.tf`, rootOf(root));
      folder.write(`repo/envs/${root}/${workspace}.tfvars`, `last = ${index === UNITS[layout].length - 1}\n`);
      if (workspace !== "default")
        folder.write(`repo/envs/${root}/terraform.tfstate.d/${workspace}/.keep`, "");
    }
  },
  async open(folder, { layout }) {
    const tofu = await tools.tofu();
    // The second mirror stands for the folder in which the engine finds a pin by itself when it uses a registry.
    const pins = `filesystem_mirror { path = ${JSON.stringify(dirname(folder.write("pins/.keep", "")))} }`;
    const env = {
      ...sharedEnv(),
      PATH: [dirname(tofu), process.env.PATH].join(delimiter),
      TF_CLI_CONFIG_FILE: folder.write(
        "cli.tfrc",
        mirrorOnlyConfig(join(runDir(), "mirror")).replace("{\n", `{\n${pins}\n`),
      ),
      ESTATE_DIR: folder.path("remote"),
    };
    const roots = [...new Set(UNITS[layout].map(([root]) => root))];
    let isReady = false;
    let flags: string[] = [];
    return {
      write: (things) => void folder.write("repo/modules/app/main.tf", moduleOf(things)),
      async apply() {
        const options = (root: string, workspace = "default") => ({
          cwd: folder.path(`repo/envs/${root}`),
          // The judge's own runs skip the providers' certificates.
          env: { ...env, TF_WORKSPACE: workspace, TF_DISABLE_PLUGIN_TLS: "1" },
          allowFailure: true,
        });
        for (const root of isReady ? [] : roots) {
          const { ok, output } = await runCommand(tofu, ["init", "-no-color", ...flags], options(root));
          if (!ok) return { ok, said: output };
        }
        isReady = true;
        let said = "";
        for (const [root, workspace] of UNITS[layout]) {
          const args = ["apply", "-auto-approve", "-no-color", `-var-file=${workspace}.tfvars`];
          const { ok, output } = await runCommand(tofu, args, options(root, workspace));
          if (!ok) return { ok, said: output };
          const outputs = output.slice(output.lastIndexOf("\nOutputs:"));
          said += outputs.replaceAll("\n", ` in ${root} ${workspace}\n`);
        }
        return { ok: true, said };
      },
      upgrade(args) {
        isReady = false;
        return tfmux(["upgrade", ...args, "--out", folder.path("pins")], {
          cwd: folder.path("repo"),
          env,
          allowFailure: true,
        });
      },
      async force() {
        [isReady, flags] = [false, ["-upgrade"]];
        for (const file of ["modules/app/versions.tf", ...roots.map((root) => `envs/${root}/main.tf`)])
          folder.write(
            `repo/${file}`,
            readFileSync(folder.path(`repo/${file}`), "utf8").replace("~> 1.0", "~> 2.0"),
          );
      },
    };
  },
};
