/**
 * Reads `__pulumi_raw_state_delta`, in which Pulumi's bridges store how to turn a resource's outputs back into
 * the provider's exact state.
 */
import { type Json, MAX_DEPTH, type Path, parseNumber, toNum, Unknown, ValueError } from "../../cty/index.js";
import {
  Blob,
  holdsSecret,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../values/index.js";
import { blobText, rebuild, snakeCase } from "./rebuild.js";
import { isReserved } from "./view.js";

const NOTHING: Properties = new Map();

/** One node of the delta, with the output that it describes. */
interface Place {
  readonly value: Exclude<Property, Secret>;
  readonly path: Path;
  readonly secrets: Path[];
}

/**
 * Recovers a provider's state from the outputs and the delta, without a schema. Secret paths are added to
 * `secrets`. Throws a `ValueError` if the delta does not describe these outputs.
 */
export function applyDelta(delta: Property | undefined, output: Property, path: Path, secrets: Path[]): Json {
  if (path.length > MAX_DEPTH) throw new ValueError(path, `nested more than ${MAX_DEPTH} deep`);
  if (output instanceof Secret) secrets.push(path);
  const at: Place = { value: reveal(output), path, secrets };
  const [node, ...others] = table(delta, at);
  if (!node) return copy(at);
  const apply = NODES.get(node[0]);
  if (!apply || others.length > 0)
    throw new ValueError(path, "the delta has a kind of node that is not known");
  return apply(table(node[1], at), at);
}

function table(property: Property | undefined, { path }: Place): Properties {
  const content = reveal(property) ?? NOTHING;
  if (isObject(content)) return content;
  throw new ValueError(path, "the delta is malformed");
}

function expected(what: string, { path }: Place): never {
  throw new ValueError(path, `the delta expects ${what}`);
}

function copy(at: Place): Json {
  const { value, path, secrets } = at;
  if (isList(value))
    return value.map((item, index) => applyDelta(undefined, item, [...path, index], secrets));
  if (isObject(value) || value instanceof Blob || value instanceof Unknown)
    return expected("a plain value", at);
  return typeof value === "number" ? toNum(value) : value;
}

function object(node: Properties, at: Place): Json {
  const value = isObject(at.value) ? at.value : expected("an object", at);
  const [deltas, renamed] = [table(node.get("ps"), at), table(node.get("renamed"), at)];
  const listed = reveal(node.get("ignored"));
  const ignored = new Set(isList(listed) ? listed.map(reveal) : []);
  const result = new Map<string, Json>();
  for (const key of new Set([...value.keys(), ...deltas.keys()])) {
    if (isReserved(key) || (ignored.has(key) && value.has(key))) continue;
    const name = reveal(renamed.get(key)) ?? snakeCase(key);
    if (typeof name !== "string") throw new ValueError(at.path, "the delta is malformed");
    result.set(name, applyDelta(deltas.get(key), value.get(key) ?? null, [...at.path, name], at.secrets));
  }
  return result;
}

function map(node: Properties, at: Place): Json {
  const deltas = table(node.get("el"), at);
  const entries = [...(isObject(at.value) ? at.value : expected("a map", at))];
  return new Map(
    entries.map(([key, item]) => [key, applyDelta(deltas.get(key), item, [...at.path, { key }], at.secrets)]),
  );
}

function array(node: Properties, at: Place): Json {
  const deltas = table(node.get("el"), at);
  const items = isList(at.value) ? at.value : expected("a list", at);
  for (const index of deltas.keys()) if (items[Number(index)] === undefined) expected("more items", at);
  return items.map((item, index) =>
    applyDelta(deltas.get(String(index)), item, [...at.path, index], at.secrets),
  );
}

function unflatten(node: Properties, { value, path, secrets }: Place): Json {
  return value === null ? [] : [applyDelta(node.get("i"), value, [...path, 0], secrets)];
}

function number(_node: Properties, at: Place): Json {
  return (
    (typeof at.value === "string" ? parseNumber(at.value) : undefined) ?? expected("a number as text", at)
  );
}

function asset(_node: Properties, at: Place): Json {
  return (
    (at.value instanceof Blob ? blobText(at.value) : undefined) ?? expected("an asset with its content", at)
  );
}

function replace(node: Properties, { value, path, secrets }: Place): Json {
  // The bridge stores every `replace` node as a secret, so only the output shows whether the value really is
  // one.
  if (holdsSecret(value)) secrets.push(path);
  return rebuild(undefined, node.get("raw") ?? null, path, []);
}

const NODES: ReadonlyMap<string, (node: Properties, at: Place) => Json> = new Map([
  ["obj", object],
  ["map", map],
  ["arr", array],
  ["plu", unflatten],
  ["num", number],
  ["asset", asset],
  ["replace", replace],
]);
