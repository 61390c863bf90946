/**
 * The engine takes only so much state from a step that fails. Beyond that, the largest attributes are left out. After
 * a failed update the record lists them, and they are filled in again before the state is next used.
 */
import { attributeOf, isMap, type ObjectValue, stringifyJson, toJson, type Value } from "../../cty/index.js";
import { isEmpty, quietOperation } from "../../gate/index.js";
import { readInstance } from "../../lifecycle/index.js";
import { absentBlock, type Block, impliedType } from "../../schema/index.js";
import type { Instance } from "../../shim/index.js";
import type { Omitted } from "../state/index.js";
import { encodeStruct, type Properties } from "../values/index.js";
import { decodeInputs } from "./inputs.js";
import type { Resource } from "./resource.js";

/** The outputs of a failed step travel in base64 in a gRPC trailer, of which the engine reads 16 MiB. */
export const LARGEST_FAILURE = 4 << 20;
const ROOM_FOR_MESSAGE = 64 << 10;

export const fitsInFailure = (outputs: Properties): boolean =>
  encodeStruct(outputs).length <= LARGEST_FAILURE - ROOM_FOR_MESSAGE;

/**
 * Builds the outputs of a failed step, and leaves out the largest attributes until they fit. The ID is never left out,
 * so the result may still be too large.
 */
export function outputsOfFailure(
  block: Block,
  state: Value,
  build: (state: Value, omitted: readonly string[]) => Properties,
): Properties {
  let outputs = build(state, []);
  if (fitsInFailure(outputs) || !isMap(state)) return outputs;
  const largestFirst = [...impliedType(block).attributes]
    .filter(([name]) => name !== "id" && !isEmpty(attributeOf(state, name)))
    .map(([name, type]) => ({ name, size: stringifyJson(toJson(type, attributeOf(state, name))).length }))
    .sort((a, b) => b.size - a.size);
  const [smaller, omitted]: [Map<string, Value>, string[]] = [new Map(state), []];
  for (const { name } of largestFirst) {
    const nested = block.blocks.get(name);
    smaller.set(name, nested ? absentBlock(nested) : null);
    omitted.push(name);
    outputs = build(smaller, omitted);
    if (fitsInFailure(outputs)) break;
  }
  return outputs;
}

/**
 * Fills in what a failed update left out. The object is read for it. A provider may not read an argument back, so one
 * that was as the program gave it is first taken from the inputs that the engine stored with the failure.
 */
export async function withOmitted(
  { target, mapping }: Resource,
  instance: Instance,
  inputs: Properties,
  omitted: readonly Omitted[],
): Promise<Instance> {
  const state = new Map(instance.state as ObjectValue);
  const known = omitted.filter(({ name }) => state.has(name));
  const { config } = decodeInputs(mapping, inputs);
  for (const { name, isAsConfigured } of known)
    if (isAsConfigured) state.set(name, attributeOf(config, name));
  const read = await readInstance(quietOperation(target), { ...instance, state: new Map(state) });
  if (read.state !== null) for (const { name } of known) state.set(name, attributeOf(read.state, name));
  return { ...instance, state };
}
