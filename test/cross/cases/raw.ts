import { type Story, storiesOf, unknownIn } from "./story.js";

/** A schema level as the `raw` test provider reads it. */
export interface RawBlock {
  nesting?: "single" | "group" | "list" | "set" | "map";
  maxItems?: number;
  attributes?: Record<string, RawAttribute>;
  blocks?: Record<string, RawBlock>;
}

export interface RawAttribute {
  type?: unknown;
  nested?: RawBlock;
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
}

const optional = (type: unknown) => ({ type, optional: true });
const attributes = { value: optional("string"), made: { type: "string", computed: true } };

export const rawSchemas: Record<string, RawBlock> = {
  raw_shapes: {
    attributes: {
      name: { type: "string", required: true },
      pair: optional(["tuple", ["string", "number"]]),
      sets: optional(["set", ["set", "string"]]),
      maps: optional(["map", ["map", "bool"]]),
      mixed: optional(["list", "dynamic"]),
      labels: optional(["map", "dynamic"]),
      holder: optional(["object", { content: "dynamic" }]),
      settled: { nested: { nesting: "single", attributes }, optional: true, computed: true },
    },
    blocks: {
      keyed: { nesting: "map", attributes },
      group: { nesting: "group", attributes, blocks: { inner: { nesting: "list", attributes } } },
    },
  },
};

const [a, b] = [{ value: "a" }, { value: "b" }];

export const rawStories: Story[] = storiesOf("raw_shapes", {
  "an absent group block is an empty one": ["-", { settled: a }, { settled: a, group: {} }],
  "a group block is filled, then left": [
    "update update",
    { settled: a },
    { settled: a, group: { ...a, inner: [b] } },
    { settled: a },
  ],
  "map blocks are added and removed": [
    "update update",
    { keyed: { my_key: a } },
    { keyed: { my_key: b, other: a } },
    {},
  ],
  "an unknown in a map block": [
    "update",
    { keyed: { k: { value: unknownIn(0) } } },
    { keyed: { j: { value: unknownIn(1) } } },
  ],
  "a tuple": ["update", { pair: ["a", 1] }, { pair: ["b", 2] }],
  "sets within a set are reordered": [
    "-",
    { settled: a, sets: [["a", "b"], []] },
    { settled: a, sets: [[], ["b", "a"]] },
  ],
  "maps within a map": ["update", { maps: { a_b: { c_d: true } } }, { maps: { a_b: {} } }],
  "a dynamic value within an object": [
    "update",
    { holder: { content: [1, "a"] } },
    { holder: { content: { a_b: 1 } } },
  ],
  "a list and a map of dynamic values take one type": [
    "update",
    { mixed: [1, "a", true], labels: { a: 1, b: "x" } },
    { mixed: [{ a: 1 }, { a: "b" }], labels: { a: [1], b: ["x", "y"] } },
  ],
  "a computed object that was configured is planned anew": ["update", { settled: a }, {}],
});
