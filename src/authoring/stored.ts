import { TfmuxError } from "../base/index.js";
import {
  Dynamic,
  dynamicType,
  fromJson,
  fromPlain,
  isArray,
  isMap,
  type Json,
  memberType,
  parseJson,
  stringifyJson,
  type Type,
  toPlain,
  type Value,
} from "../cty/index.js";
import { impliedType, type Schema } from "../schema/index.js";
import { NO_PRIVATE, type RawState } from "../shim/index.js";
import type { Context, InstanceContext, Stored, Upgraders } from "./definition.js";
import type { Fields } from "./field.js";
import { withDefaults } from "./plan.js";
import { overlay, plain, withoutRemoved } from "./results.js";

/** Stored state as plain data. */
export function parseStored(raw: RawState): Stored {
  if (raw.flatmap) throw new TfmuxError("state", "State from before Terraform 0.12 cannot be read.");
  return plain(parseJson(raw.json));
}

/** Takes stored state or identity through each upgrader from its version to the schema's. */
export async function upgrade(
  { block, version }: Schema,
  definition: { readonly schema: Fields; readonly upgrade?: Upgraders },
  raw: RawState,
  context: Context,
): Promise<Value> {
  if (raw.version > version) {
    throw new TfmuxError("state", `Stored version ${raw.version} is newer than this release's ${version}.`);
  }
  let stored = parseStored(raw);
  for (let from = raw.version; from < version; from++) {
    const upgrader = definition.upgrade?.[from];
    if (!upgrader)
      throw new TfmuxError("state", `There is no upgrader from version ${from}: add upgrade[${from}].`);
    stored = (await upgrader(stored, context)) as Stored;
    if (!isMap(fromPlain(stored))) throw new TfmuxError("state", `upgrade[${from}] must return an object.`);
  }
  const loose = withoutRemoved(block, fromPlain(stored));
  // An attribute that the schema has gained takes its default here, so that gaining it changes no resource.
  const filled = withDefaults(definition.schema, withDynamics(impliedType(block), loose), true);
  return overlay(block, null, filled, context);
}

/** Reads each dynamic value that is still in its stored form, an object of `type` and `value`. */
function withDynamics(type: Type, loose: Value): Value {
  if (type.kind === "dynamic" || ("untyped" in type && type.untyped)) {
    const isStored = isMap(loose) && loose.size === 2 && loose.has("type") && loose.has("value");
    if (isStored) return fromJson(type, loose as Json);
    if (type.kind === "dynamic" || loose instanceof Dynamic) return loose;
  }
  const member = (selector: string | number, item: Value): Value =>
    withDynamics(memberType(type, selector) ?? dynamicType, item);
  if (isArray(loose)) return loose.map((item, index) => member(index, item));
  return isMap(loose) ? new Map([...loose].map(([key, item]) => [key, member(key, item)])) : loose;
}

/** Gives a function access to a resource's private data, and returns the bytes as the function left them. */
export function privateStore(initial: Uint8Array): { context: InstanceContext; bytes(): Uint8Array } {
  let bytes = initial;
  return {
    bytes: () => bytes,
    context: {
      privateData: decode(initial),
      setPrivateData(data) {
        const value = fromPlain(data);
        bytes = value === null ? NO_PRIVATE : Buffer.from(stringifyJson(value as Json));
      },
    },
  };
}

function decode(bytes: Uint8Array): never {
  if (bytes.length === 0) return null as never;
  try {
    return toPlain(parseJson(Buffer.from(bytes).toString())) as never;
  } catch {
    // Bytes that are not JSON were written by another provider, which served the type before.
    return null as never;
  }
}
