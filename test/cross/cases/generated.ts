import fc from "fast-check";
import type { JsonObject } from "../../../src/testing/index.js";
import type { RawAttribute, RawBlock } from "./raw.js";
import { unknownIn } from "./story.js";

type Type = string | [string, unknown];

const NAMES = ["item", "rule", "value", "sub_net", "address", "data", "policy_id", "ip_v4"];
const KEYS = ["a", "snake_key", "camelKey", "dotted.key", "with space", "0"];
const known = fc.constantFrom("", "a", "b", "ünï 😀", "${x}");
const dictionary = <T>(keys: string[], values: fc.Arbitrary<T>, minKeys = 0) =>
  fc.dictionary(fc.constantFrom(...keys), values, { minKeys, maxKeys: 3, noNullPrototype: true });

function types(depth: number): fc.Arbitrary<Type> {
  const primitive = fc.constantFrom("string", "number", "bool");
  if (depth === 0) return primitive;
  return fc.oneof(
    primitive,
    fc.tuple(fc.constantFrom("list", "set", "map"), types(depth - 1)),
    fc.tuple(fc.constant("object"), dictionary(NAMES, types(depth - 1), 1)),
  );
}

function attributes(depth: number): fc.Arbitrary<Record<string, RawAttribute>> {
  const flags = fc.constantFrom<RawAttribute>(
    { optional: true },
    { optional: true, sensitive: true },
    { optional: true, computed: true },
    { computed: true },
    { required: true },
  );
  const typed = fc.record({ type: types(2) });
  const nesting = fc.constantFrom("single", "list", "set", "map");
  const content =
    depth === 0
      ? typed
      : fc.oneof(typed, fc.record({ nested: fc.record({ nesting, attributes: attributes(depth - 1) }) }));
  return dictionary(
    NAMES,
    fc.tuple(flags, content).map(([a, b]) => ({ ...a, ...b })),
    1,
  );
}

function blocks(depth: number): fc.Arbitrary<RawBlock> {
  const holding = fc.constantFrom<RawBlock>(
    ...(["single", "group", "list", "set", "map"] as const).map((nesting) => ({ nesting })),
    { nesting: "list", maxItems: 1 },
    { nesting: "set", maxItems: 1 },
  );
  const children =
    depth === 0 ? fc.constant({}) : dictionary(["part", "route", "log_target"], blocks(depth - 1));
  return fc
    .tuple(holding, attributes(depth), children)
    .map(([held, attributes, blocks]) => ({ ...held, attributes, blocks }));
}

function values(type: Type, strings: fc.Arbitrary<unknown>): fc.Arbitrary<unknown> {
  if (type === "string") return strings;
  if (type === "number") return fc.constantFrom(0, 1, -7, 0.1, 2.5, 4294967296);
  if (type === "bool") return fc.boolean();
  const [kind, inner] = type as [string, Type];
  if (kind === "map") return dictionary(KEYS, values(inner, strings));
  if (kind !== "object") return fc.array(values(inner, strings), { maxLength: 3 });
  const fields = Object.entries(inner).map(([name, field]) => [
    name,
    fc.option(values(field as Type, strings)),
  ]);
  return fc.record(Object.fromEntries(fields), { noNullPrototype: true });
}

function held(block: RawBlock, strings: fc.Arbitrary<unknown>, minKeys = 0): fc.Arbitrary<unknown> {
  const one = configs(block, strings);
  if (block.nesting === "map") return dictionary(KEYS, one, minKeys);
  if (block.nesting === "list" || block.nesting === "set")
    return fc.array(one, { maxLength: block.maxItems ?? 3 });
  return one;
}

function configs(block: RawBlock, strings: fc.Arbitrary<unknown>): fc.Arbitrary<JsonObject> {
  const fields: Record<string, fc.Arbitrary<unknown>> = {};
  const requiredKeys: string[] = [];
  for (const [name, { type, nested, required, optional, sensitive }] of Object.entries(
    block.attributes ?? {},
  )) {
    // Pulumi's SDKs make a secret property wholly unknown if any part of it is.
    const leaves = sensitive ? known : strings;
    if (required || optional) fields[name] = nested ? held(nested, leaves) : values(type as Type, leaves);
    if (required) requiredKeys.push(name);
  }
  for (const [name, child] of Object.entries(block.blocks ?? {})) {
    // Terraform's JSON syntax cannot write an empty map of blocks, other than by leaving it out.
    fields[name] = held(child, strings, 1);
    if (child.nesting === "group") requiredKeys.push(name);
  }
  return fc.record(fields, { requiredKeys, noNullPrototype: true });
}

/** Resource types with random schemas, and for each a configuration for every round. The second partly keeps the first. */
export function generate(count: number, seed: number) {
  const strings = (round: 0 | 1) => fc.oneof({ arbitrary: known, weight: 6 }, fc.constant(unknownIn(round)));
  const lives = blocks(2).chain((schema) =>
    fc.record({
      schema: fc.constant(schema),
      rounds: fc.tuple(configs(schema, strings(0)), configs(schema, strings(1)), configs(schema, known)),
      kept: fc.subarray([...Object.keys(schema.attributes ?? {}), ...Object.keys(schema.blocks ?? {})]),
    }),
  );
  return fc
    .sample(lives, { numRuns: count, seed })
    .map(({ schema, rounds: [first, second, third], kept }, index) => ({
      type: `raw_generated${index}`,
      schema: { ...schema, attributes: { ...schema.attributes, name: { type: "string", required: true } } },
      configs: [
        first,
        { ...second, ...Object.fromEntries(Object.entries(first).filter(([key]) => kept.includes(key))) },
        third,
      ],
    }));
}
