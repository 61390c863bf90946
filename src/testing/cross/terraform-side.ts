import { existsSync } from "node:fs";
import { takeStamp } from "../../opentofu/stamp.js";
import type { JsonObject } from "../files.js";
import { parseExactly } from "../recording/index.js";
import type { TerraformProject, TerraformResult } from "../terraform-project.js";
import { addressOf, type Binary, type CaseResources, isObject, mapValues, referenceIn } from "./case.js";
import { manifestOf, type Outcome, PACKAGE, type Side, type Stored, type Tfmux } from "./side.js";

const literal = (text: string): string => text.replace(/([$%])\{/g, "$1$1{");

function expression(value: unknown, resources: CaseResources): unknown {
  const [name, attribute] = referenceIn(value) ?? [];
  const target = name && resources[name];
  if (target) return `\${${target.data ? "data." : ""}${target.type}.${name}.${attribute}}`;
  if (typeof value === "string") return literal(value);
  if (Array.isArray(value)) return value.map((item) => expression(item, resources));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [literal(key), expression(item, resources)]),
  );
}

/** The resources in Terraform's JSON syntax, each with the meta-arguments in `common`. */
function blocksOf(resources: CaseResources, common: JsonObject): JsonObject {
  const blocks: Record<string, JsonObject[]> = {};
  const add = (kind: string, block: JsonObject): void => {
    blocks[kind] = [...(blocks[kind] ?? []), block];
  };
  for (const [name, resource] of Object.entries(resources)) {
    const { type, ignoreChanges, movedFrom } = resource;
    const lifecycle = ignoreChanges && { ignore_changes: ignoreChanges };
    const body = { ...(expression(resource.config, resources) as JsonObject), ...common, lifecycle };
    add(resource.data ? "data" : "resource", { [type]: { [name]: body } });
    const to = `${type}.${name}`;
    if (movedFrom) add("moved", { from: `${movedFrom}.${name}`, to });
    if (resource.import) {
      add("import", { to, [isObject(resource.import) ? "identity" : "id"]: expression(resource.import, {}) });
    }
  }
  return blocks;
}

function outcomeOf({ ok, errors, stderr, actions }: TerraformResult): Outcome {
  const changes = Object.entries(actions)
    .filter(([address, action]) => !address.startsWith("data.") && action !== "move" && action !== "noop")
    .map(([address, action]) => [address.split(".")[1], action]);
  return { ok, output: [...errors, stderr].join("\n"), actions: Object.fromEntries(changes) };
}

function storedIn(project: TerraformProject): Record<string, Stored> {
  if (!existsSync(project.path("terraform.tfstate"))) return {};
  const text = project.read("terraform.tfstate");
  type File = { resources: { mode: string; type: string; name: string; instances: JsonObject[] }[] };
  const [rounded, exact] = [JSON.parse(text) as File, parseExactly(text) as File];
  const stored: Record<string, Stored> = {};
  for (const [index, { mode, type, name, instances }] of exact.resources.entries()) {
    const [instance] = instances;
    if (mode !== "managed" || !instance) continue;
    stored[name] = {
      type,
      schemaVersion: Number(rounded.resources[index]?.instances[0]?.schema_version),
      attributes: instance.attributes,
      private: Buffer.from(takeStamp(Buffer.from(String(instance.private ?? ""), "base64")).own),
      identity: instance.identity ?? null,
    };
  }
  return stored;
}

/** OpenTofu or Terraform: on the providers themselves or, given `tfmux`, on one build that serves them all. */
export function createTerraformSide(project: TerraformProject, tfmux?: Tfmux): Side {
  const tolerant = { allowFailure: true };
  let providerBlocks: JsonObject = {};
  let builds = 0;

  async function install(providers: Readonly<Record<string, Binary>>): Promise<unknown> {
    if (!tfmux) return project.useProviders(providers);
    const version = `${++builds}.0.0`;
    project.write("tfmux.yaml", manifestOf(tfmux, providers, version));
    const args = ["build", "--for", "opentofu", "--out", project.mirror, "--address", addressOf(PACKAGE)];
    await tfmux.run(args, { cwd: project.dir });
    return project.useProviders({ [PACKAGE]: { version } });
  }

  return {
    dir: project.dir,
    async useProviders(providers) {
      const configs = mapValues(providers, ({ config }) => expression(config ?? {}, {}));
      providerBlocks = tfmux ? { [PACKAGE]: configs } : configs;
      await install(providers);
    },
    async apply(resources, asDefault) {
      project.setConfig({
        provider: providerBlocks,
        ...blocksOf(resources, tfmux ? { provider: PACKAGE } : {}),
      });
      return outcomeOf(await project.apply({ ...tolerant, args: [`-refresh=${asDefault}`] }));
    },
    refresh: async () => outcomeOf(await project.refresh(tolerant)),
    destroy: async () => outcomeOf(await project.destroy({ ...tolerant, args: ["-refresh=false"] })),
    stored: () => storedIn(project),
  };
}
