import { TfmuxError } from "../../base/index.js";
import { blockMapping, configMapping, type ObjectShape, resourceMapping } from "../../naming/index.js";
import { takeStamp } from "../../opentofu/stamp.js";
import type { Block } from "../../schema/index.js";
import type { JsonObject } from "../files.js";
import type { PulumiProject, PulumiResult } from "../pulumi-project.js";
import { parseExactly, type Recorder, type Schemas } from "../recording/index.js";
import {
  type Binary,
  type CaseResource,
  type CaseResources,
  isObject,
  mapValues,
  providerOf,
} from "./case.js";
import { outputsTree, toInputs, toOutputs } from "./pulumi-values.js";
import { manifestOf, type Outcome, PACKAGE, type Side, type Stored, type Tfmux } from "./side.js";

type Typed = Pick<CaseResource, "type" | "data">;

/** Where the program keeps its one provider. */
const PROVIDER = "crossProvider";

interface Route {
  readonly kind: string;
  readonly name: string;
  readonly token: string;
}

/** Reads the `__tfmux` output by its documented format. */
function storedIn(text: string): Stored {
  const record = JSON.parse(text);
  return {
    type: record.type,
    schemaVersion: record.schemaVersion,
    attributes: parseExactly(record.state),
    // A provider that is itself a tfmux build adds its own key, which the other side leaves out too.
    private: takeStamp(Buffer.from(record.private ?? "", "base64")).own,
    identity: record.identity ? parseExactly(record.identity.json) : null,
  };
}

/** An update that tfmux says is of the state alone counts as none. If it applied something, that call shows it. */
function actionsOf({ steps, ops, diagnostics }: PulumiResult): Record<string, string> {
  const stateOnly = diagnostics.filter(({ message }) => message.includes("nothing remote changes"));
  const unchanged = new Set(stateOnly.map(({ name }) => name));
  const imported = steps.filter(({ op }) => op === "import").map(({ name }) => [name, "import"]);
  const changes = Object.entries(ops).filter(
    ([name, op]) => op !== "same" && !(op === "update" && unchanged.has(name)),
  );
  return Object.fromEntries([...imported, ...changes]);
}

/** Pulumi, with tfmux serving all the providers as one package. The recorder has seen their schemas. */
export function createPulumiSide(project: PulumiProject, tfmux: Tfmux, recorder: Recorder): Side {
  const tolerant = { allowFailure: true };
  let providers: Readonly<Record<string, Binary>> = {};
  let routes: readonly Route[] = [];
  let versions = 0;

  function tokenOf({ type, data }: Typed): string {
    const route = routes.find(
      ({ kind, name }) => name === type && kind === (data ? "dataSources" : "resources"),
    );
    if (!route) throw new TfmuxError("not-found", `The manifest does not serve ${type}.`);
    return route.token;
  }

  function blockOf(provider: string, pick: (schemas: Schemas) => Block | undefined): Block {
    const schemas = recorder.schemas(provider, providers[provider]?.version ?? "");
    const block = schemas && pick(schemas);
    if (!block)
      throw new TfmuxError("not-found", `The reference engine never read a schema from "${provider}".`);
    return block;
  }

  function shapeOf({ type, data }: Typed): ObjectShape {
    const prefix = providerOf(type);
    if (data) return blockMapping(blockOf(prefix, ({ dataSources }) => dataSources.get(type))).shape;
    const block = blockOf(prefix, ({ resources }) => resources.get(type));
    return resourceMapping(block, { packageName: PACKAGE, type, prefix }).shape;
  }

  function programOf(entries: CaseResources): JsonObject {
    const propertyOf = (entry: Typed | undefined, attribute: string): string =>
      (entry && shapeOf(entry).fields.get(attribute)?.property) ?? attribute;
    const reference = (name: string, attribute: string): string =>
      `\${${name}.${propertyOf(entries[name], attribute)}}`;
    const configs = Object.entries(providers).flatMap(([name, { config }]) =>
      config
        ? [[name, toInputs(configMapping(blockOf(name, (s) => s.provider)).shape, config, reference)]]
        : [],
    );
    const resources: JsonObject = {
      [PROVIDER]: { type: `pulumi:providers:${PACKAGE}`, properties: Object.fromEntries(configs) },
    };
    const variables: JsonObject = {};
    const provider = `\${${PROVIDER}}`;
    for (const [name, entry] of Object.entries(entries)) {
      const properties = toInputs(shapeOf(entry), entry.config, reference);
      if (entry.data) {
        variables[name] = {
          "fn::invoke": { function: tokenOf(entry), arguments: properties, options: { provider } },
        };
        continue;
      }
      const options = {
        provider,
        ignoreChanges: entry.ignoreChanges?.map((attribute) => propertyOf(entry, attribute)),
        import: isObject(entry.import) ? JSON.stringify(entry.import) : entry.import,
        aliases: entry.movedFrom && [`urn:pulumi:test::test::${tokenOf({ type: entry.movedFrom })}::${name}`],
      };
      resources[name] = { type: tokenOf(entry), properties, options };
    }
    return { resources, variables };
  }

  const outcomeOf = (result: PulumiResult, actions = actionsOf(result)): Outcome => ({
    ok: result.ok,
    output: result.errors.join("\n") || result.output,
    actions,
  });
  const managed = (): Record<string, JsonObject> =>
    Object.fromEntries(
      project.state().resources.flatMap(({ name, outputs }) => (outputs.__tfmux ? [[name, outputs]] : [])),
    );

  return {
    dir: project.dir,
    async useProviders(next) {
      providers = next;
      await project.useManifest(manifestOf(tfmux, providers, `${++versions}.0.0`));
      ({ routes } = JSON.parse((await tfmux.run(["routes", "--json"], { cwd: project.dir })).stdout));
    },
    async apply(resources) {
      project.setProgram(programOf(resources));
      const preview = await project.preview(tolerant);
      return outcomeOf(preview.ok ? await project.up(tolerant) : preview, actionsOf(preview));
    },
    refresh: async () => outcomeOf(await project.refresh(tolerant), {}),
    destroy: async () => outcomeOf(await project.destroy(tolerant)),
    stored: () => mapValues(managed(), (outputs) => storedIn(String(outputs.__tfmux))),
    views(states) {
      const outputs = managed();
      const shown = mapValues(states, ({ type, attributes }) => ({ shape: shapeOf({ type }), attributes }));
      return [
        mapValues(shown, ({ shape, attributes }) => outputsTree(shape, toOutputs(shape, attributes))),
        mapValues(shown, ({ shape }, name) => outputsTree(shape, outputs[name])),
      ];
    },
  };
}
