/**
 * Lets the search for edits question a static Pulumi plugin, by answering Terraform's calls with the plugin's Check, Diff,
 * Read and preview of a Create. Names stay Pulumi's. A plugin upgrades a state only inside those calls, so no link comes from its upgrader.
 */
import {
  attributeOf,
  bare,
  isArray,
  isMap,
  isNumber,
  numberText,
  type Value,
} from "../../../../cty/index.js";
import { CHANGES } from "../../../../pulumi/responses.js";
import {
  decodeStruct,
  encodeStruct,
  type Properties,
  type Property,
  parsePropertyPath,
} from "../../../../pulumi/values/index.js";
import type { Schema } from "../../../../schema/index.js";
import {
  ABSENT,
  type Diagnostic,
  type Instance,
  type Request,
  type SubProvider,
} from "../../../../shim/index.js";
import {
  ask,
  asProviderError,
  type Callable,
  changedIn,
  dataOf,
  type StaticSchema,
} from "../../../../static/index.js";
import { ResourceProvider as rpc } from "../../../../wire/generated/pulumi_provider.js";
import { comparable, differences, isAbsent } from "../evidence/compare.js";
import { fieldsOf } from "../evidence/fields.js";
import { fitToSchema } from "../evidence/fit.js";
import { openRelease, type Release } from "../evidence/release.js";
import { put, valuesAt } from "../evidence/values.js";

/** One resource as a release knows it. Terraform's calls carry no URN, so each resource is given a type name of its own. */
export interface StaticResource {
  /** With the release's own token. */
  readonly urn: string;
  readonly schema: Schema;
  readonly id: string;
  /** As they are stored, without tfmux's notes and with secrets revealed. */
  readonly inputs: Properties;
  readonly outputs: Properties;
  readonly ignoreChanges: readonly string[];
}

/** The same for every Check, so that two Checks generate the same name. */
const SEED = new Uint8Array(32);

function propertyOf(value: Value): Property {
  const content = bare(value);
  if (isArray(content)) return content.map(propertyOf);
  if (!isMap(content)) return isNumber(content) ? Number(numberText(content)) : (content as Property);
  return new Map([...content].flatMap(([key, item]) => (item === null ? [] : [[key, propertyOf(item)]])));
}

/** The inputs for a configuration. An input that no edit has touched is sent as it is stored, since a value cannot hold an asset. */
function inputsFor({ inputs }: StaticResource, config: Value): Uint8Array {
  const entries = [...(propertyOf(config) as Properties)].map(([key, item]) => {
    const stored = inputs.get(key) ?? null;
    const isSame =
      !isAbsent(dataOf(stored)) && comparable(dataOf(stored)) === comparable(attributeOf(config, key));
    return [key, isSame ? stored : item] as const;
  });
  return encodeStruct(new Map(entries));
}

/** Properties as a state of the resource's schema. */
export const stateOf = ({ schema }: Pick<StaticResource, "schema">, properties: Properties): Value =>
  fitToSchema(fieldsOf(schema.block), dataOf(properties), () => true);

const refusal = (summary: string, path: Diagnostic["path"] = []): Diagnostic => ({
  severity: "error",
  summary,
  path,
});

export interface ConfiguredPlugin {
  readonly plugin: Callable;
  /** Whether it has declared that it knows previews. A plugin that does not would take the preview of a Create for a real one. */
  readonly supportsPreview: boolean;
}

/** `resources` are by type name. */
export function staticRelease(
  version: string,
  schema: StaticSchema,
  resources: ReadonlyMap<string, StaticResource>,
  configured: () => Promise<ConfiguredPlugin>,
): Release {
  const send = async (path: string, request: Uint8Array): Promise<Uint8Array> =>
    configured()
      .then(({ plugin }) => ask(plugin, path, request))
      .catch(asProviderError);

  /** Reads the resource as it is stored. `private` carries the outputs on to Diff. */
  async function read(one: StaticResource): Promise<Instance> {
    const request = {
      id: one.id,
      urn: one.urn,
      properties: encodeStruct(one.outputs),
      inputs: encodeStruct(one.inputs),
    };
    const { id, properties } = rpc.read.responseDeserialize(
      await send(rpc.read.path, rpc.read.requestSerialize(request)),
    );
    if (!id || !properties) return ABSENT;
    return { state: stateOf(one, decodeStruct(properties)), private: properties, identity: null };
  }

  /** The outputs that a preview gives a new resource, which have the provider's defaults. Without previews, the checked inputs. */
  async function created({ urn }: StaticResource, checked: Uint8Array): Promise<Properties> {
    if (!(await configured()).supportsPreview) return decodeStruct(checked);
    const request = rpc.create.requestSerialize({ urn, properties: checked, preview: true });
    const { properties = checked } = rpc.create.responseDeserialize(await send(rpc.create.path, request));
    return decodeStruct(properties);
  }

  /** An update is planned as the prior state, with the checked inputs where Diff sees a change. */
  async function plan(one: StaticResource, { prior, config }: Request<"plan">) {
    const { id, urn, ignoreChanges } = one;
    const oldInputs = encodeStruct(prior.state === null ? new Map() : one.inputs);
    const check = rpc.check.requestSerialize({
      urn,
      olds: oldInputs,
      news: inputsFor(one, config),
      randomSeed: SEED,
    });
    const { inputs: news = new Uint8Array(), failures } = rpc.check.responseDeserialize(
      await send(rpc.check.path, check),
    );
    if (failures.length > 0)
      return {
        diagnostics: failures.map(({ property, reason }) => refusal(reason, parsePropertyPath(property))),
      };
    if (prior.state === null) return { state: stateOf(one, await created(one, news)) };

    const checked = stateOf(one, decodeStruct(news));
    const request = { id, urn, olds: prior.private, oldInputs, news, ignoreChanges: [...ignoreChanges] };
    const diff = rpc.diff.responseDeserialize(await send(rpc.diff.path, rpc.diff.requestSerialize(request)));
    const state = changedIn(diff)
      .map((path) => parsePropertyPath(path).filter((step) => typeof step === "string"))
      .reduce<Value>((planned, path) => put(planned, path, valuesAt(checked, path)[0] ?? null), prior.state);
    const isUnexplained =
      diff.changes !== CHANGES.none &&
      differences(fieldsOf(one.schema.block), prior.state, state).length === 0;
    return isUnexplained
      ? { diagnostics: [refusal("The plugin does not say what it would change.")] }
      : { state, legacy: true };
  }

  async function call(name: string, request: Request<"plan">): Promise<object> {
    const one = resources.get(request.type);
    if (one && name === "upgradeState") return { diagnostics: [], state: stateOf(one, one.outputs) };
    if (one && name === "read") return { diagnostics: [], ...(await read(one)) };
    if (one && name === "plan") return { diagnostics: [], ...(await plan(one, request)) };
    // Validation is a part of `plan`, and `configured` does the configuring.
    return { diagnostics: [] };
  }

  const types = new Map([...resources].map(([type, one]) => [type, one.schema]));
  const provider = {
    schema: async () => ({ ...schema, resources: types }),
    call,
    stop: async () => {},
    close: async () => {},
  };
  return openRelease(version, () => provider as unknown as SubProvider);
}
