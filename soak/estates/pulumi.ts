/** An estate as a YAML program on a package of tfmux's, with one stack or two. */
import { cpSync } from "node:fs";
import { lazy } from "../../src/base/index.js";
import type { Folder } from "../../src/testing/files.js";
import { createPulumiProject, type PulumiProject } from "../../src/testing/pulumi-project.js";
import { ESTATE_MANIFEST } from "../../test/support/estate.js";
import { pulumiHome, sharedEnv, tempFolder, tfmux, tools } from "../../test/support/index.js";
import type { Estate, Thing, Through } from "./estate.js";
import type { Engine } from "./world.js";

const stacksOf = ({ layout }: Estate): string[] => (layout === "workspaces" ? ["test", "live"] : ["test"]);
const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

function expression(of: string, type: string, through: Through): unknown {
  const value = `\${${of}.${type === "grown" && through === "json" ? "endpoints" : "ref"}}`;
  const split = { "fn::select": [0, { "fn::split": ["-", value] }] };
  return { itself: value, base64: { "fn::toBase64": value }, json: { "fn::toJSON": value }, split }[through];
}

function programOf(things: readonly Thing[]): object {
  const variables = things.flatMap(({ name, link }) =>
    typeof link?.from === "string"
      ? [
          [
            `${name}Data`,
            { "fn::invoke": { function: `estate:get${capital(link.from)}`, arguments: { name } } },
          ],
        ]
      : [],
  );
  const resources = things.map(({ type, name, values, link }) => {
    const source = things.find((other) => other.name === `r${link?.from}`);
    const linked = link && {
      [link.into]: expression(source?.name ?? `${name}Data`, source?.type ?? "", link.through),
    };
    return [name, { type: `estate:${capital(type)}`, properties: { name, ...values, ...linked } }];
  });
  const outputs = things.flatMap(({ type, name, output }) =>
    output ? [[`${name}Out`, expression(name, type, output)]] : [],
  );
  return {
    variables: Object.fromEntries(variables),
    resources: Object.fromEntries(resources),
    outputs: Object.fromEntries(outputs),
  };
}

async function projectIn(dir: string, remote: string): Promise<PulumiProject> {
  const [pulumi, yamlHost, home] = [await tools.pulumi(), await tools.yamlHost(), await pulumiHome()];
  return createPulumiProject({ dir, pulumi, yamlHost, home, env: { ...sharedEnv(), ESTATE_DIR: remote } });
}

/** Every estate has the same package, so each of these is made once, and copied. */
const withPackage = (manifest: string): (() => Promise<PulumiProject>) =>
  lazy(async () => {
    const project = await projectIn(tempFolder().dir, "");
    await project.useManifest(ESTATE_MANIFEST);
    if (manifest !== ESTATE_MANIFEST) {
      project.write("tfmux.yaml", manifest);
      await tfmux(["install", "--upgrade"], { cwd: project.dir });
      await project.useManifest(manifest);
    }
    return project;
  });
const OPEN = '{ "*": { upgradeReplace: allow, upgradeUpdate: allow, upgradeOutputs: allow } }';
const [first, forced] = [
  withPackage(ESTATE_MANIFEST),
  withPackage(
    `${ESTATE_MANIFEST.replace("1.0.0 }", "2.0.0 }")}resources: ${OPEN}\ndataSources: { "*": { upgradeOutputs: allow } }\n`,
  ),
];
const CHECKPOINTS = "repo/.state/.pulumi/stacks/test";

export const pulumi: Engine = {
  async create(folder: Folder, estate) {
    cpSync((await first()).dir, folder.path("repo"), { recursive: true });
    const config = JSON.parse(folder.read("repo/Pulumi.test.yaml"));
    for (const stack of stacksOf(estate)) {
      folder.write(`repo/Pulumi.${stack}.yaml`, { ...config, config: { "estate:account": stack } });
      folder.write(`${CHECKPOINTS}/${stack}.json`, {
        version: 3,
        checkpoint: { stack: `organization/test/${stack}` },
      });
    }
  },
  async open(folder, estate) {
    const [cwd, template] = [folder.path("repo"), await first()];
    const env = {
      ...template.env,
      ESTATE_DIR: folder.path("remote"),
      PULUMI_BACKEND_URL: `file://${cwd}/.state`,
    };
    return {
      write: (things) => void folder.write("repo/Main.yaml", programOf(things)),
      async apply() {
        let said = "";
        for (const stack of stacksOf(estate)) {
          const args = ["up", "--yes", "--skip-preview", `--stack=${stack}`];
          const { ok, output } = await template.pulumi(args, { cwd, env, allowFailure: true });
          if (!ok) return { ok, said: output };
          const { resources } = JSON.parse(folder.read(`${CHECKPOINTS}/${stack}.json`)).checkpoint.latest;
          // An encrypted output is another text each time.
          for (const [name, output] of Object.entries(resources[0].outputs ?? {}))
            said += `${name} = ${JSON.stringify(output, (key, value) => (key === "ciphertext" ? "" : value))} in ${stack}\n`;
        }
        return { ok: true, said };
      },
      upgrade: (args) => tfmux(["upgrade", ...args, "--all-stacks"], { cwd, env, allowFailure: true }),
      async force() {
        const { path } = await forced();
        for (const name of ["sdks", "tfmux.yaml"])
          cpSync(path(name), folder.path(`repo/${name}`), { recursive: true });
      },
    };
  },
};
