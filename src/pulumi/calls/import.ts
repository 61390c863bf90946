import { TfmuxError } from "../../base/index.js";
import {
  attributeOf,
  convert,
  isArray,
  isMap,
  type Json,
  parseJson,
  type Value,
  ValueError,
} from "../../cty/index.js";
import { configFromState, importInstance, readInstance } from "../../lifecycle/index.js";
import { impliedType, sensitiveTexts } from "../../schema/index.js";
import { SecretFinder } from "../../secrets/index.js";
import { type Instance, NO_PRIVATE } from "../../shim/index.js";
import { fromProperties, type Properties, toProperties } from "../values/index.js";
import { newId, upstreamId } from "./id.js";
import { decodeInputs, UNREAD } from "./inputs.js";
import { outputsOf } from "./outputs.js";
import type { Resource, Stored } from "./resource.js";
import { secretsIn } from "./secrecy.js";

const SECRET_IMPORT_ID =
  "The ID that this resource was looked up by holds a secret value, and Pulumi stores that ID in the clear, in the " +
  "stack's state and history. Change that secret.";

/** The identity that an import ID spells out as a JSON object, for a type that has one; otherwise null. */
function identityIn({ target }: Resource, id: string): Value {
  const schema = target.owner.schema.identities.get(target.upstream);
  if (!schema || !id.trimStart().startsWith("{")) return null;
  try {
    const json: Json = parseJson(id);
    const identity = convert(impliedType(schema.block), json);
    const missing = [...schema.block.attributes].find(
      ([name, a]) => a.required && attributeOf(identity, name) === null,
    );
    if (missing) throw new ValueError([missing[0]], "a value is required");
    return identity;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new TfmuxError(
      "usage",
      `The import ID is not an identity of ${target.upstream}: ${error.message}. ` +
        `Give a JSON object of ${[...schema.block.attributes.keys()].join(", ")}.`,
    );
  }
}

/** Finds an existing object, for `import` and `.get()`. `args` are those of `.get()`. `undefined` if there is none. */
export async function importResource(
  resource: Resource,
  id: string,
  args: Properties,
): Promise<Stored | undefined> {
  const { block, shape } = resource.mapping;
  const given = decodeInputs(resource.mapping, args);
  const operation = resource.operation(given);
  const identity = identityIn(resource, id);

  let instance: Instance;
  try {
    instance = await importInstance(operation, id, identity);
    if (identity === null) resource.session.sources.noteLookup(resource.target, id, instance.state);
  } catch (error) {
    // A type that cannot be imported can still be read, if the arguments say enough about the object.
    if (!(error instanceof TfmuxError) || args.size === 0) throw error;
    const known = new Map(fromProperties(shape, args).value);
    if (block.attributes.has("id") && !known.has("id")) known.set("id", id);
    instance = await readInstance(operation, {
      state: convert(impliedType(block), known),
      private: NO_PRIVATE,
      identity,
    });
  }
  const { state } = instance;
  if (state === null) return undefined;

  const secrets = secretsIn(resource.session, block, state, given);
  const config = await configFromState(resource.operation({ paths: secrets, texts: given.texts }), instance);
  const written = isMap(config)
    ? [...config].filter(([name, value]) => !(block.blocks.has(name) && isEmpty(value)))
    : [];
  const isSecretId = new SecretFinder(sensitiveTexts(block, [state], given.texts)).reveals(id);
  if (isSecretId) resource.session.reporter.report("warning", resource.urn, SECRET_IMPORT_ID);
  const shown = !secrets.touches(["id"]) && !isSecretId;
  const inputs = toProperties(shape, new Map(written), secrets, { exact: true });
  const unread = [...shape.fields.values()].filter(
    ({ attribute, property }) => attribute?.required && !inputs.has(property),
  );
  return {
    id: upstreamId(state, secrets) ?? (shown ? id : newId(resource, state, secrets)),
    outputs: outputsOf(resource, instance, secrets),
    inputs:
      unread.length > 0
        ? new Map(inputs).set(
            UNREAD,
            unread.map(({ name }) => name),
          )
        : inputs,
  };
}

function isEmpty(value: Value): boolean {
  return isArray(value) ? value.length === 0 : isMap(value) && value.size === 0;
}
