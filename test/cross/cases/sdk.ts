import { type Story, storiesOf, unknownIn } from "./story.js";

const [a, b, c] = [{ value: "a" }, { value: "b" }, { value: "c" }];

const attributes = storiesOf("sdk_attributes", {
  "nothing set, and zero values come back": ["-", {}],
  "primitives change": [
    "update",
    { text: "a", integer: 1, flag: true },
    { text: "b", integer: -1, flag: false },
  ],
  "primitives are removed": ["update", { text: "a", integer: 1, fraction: 1.5, flag: true }, {}],
  "zero values are spelled out": ["-", {}, { text: "", integer: 0, flag: false }],
  "a float that binary cannot hold": ["update", { fraction: 0.1 }, { fraction: 0.1, text: "a" }],
  "collections become empty, then null": [
    "update -",
    { list_item: ["a"], set_item: [1], tags: { a: "1" } },
    { list_item: [], set_item: [], tags: {} },
    {},
  ],
  "a list holds an empty string": ["update", { list_item: ["a", ""] }, { list_item: ["", "b"] }],
  "a set is reordered": ["-", { set_item: [10, 9, 1] }, { set_item: [1, 10, 9] }],
  "a map has keys with dots": ["update", { tags: { "a.b": "1", "c%": "" } }, { tags: { "a.b": "2" } }],
  "a sensitive value changes": ["update", { password: "first-secret" }, { password: "second-secret" }],
  "a default is overridden, then restored": ["update update", {}, { port: 8080 }, {}],
  "an optional computed value is set, then left": ["update -", {}, { chosen: "mine" }, {}],
  "a state function rewrites the value": [
    "- update",
    { lowered: "ABC" },
    { lowered: "Abc" },
    { lowered: "XYZ" },
  ],
  "a suppressed difference": [
    "- update",
    { any_case: "abc" },
    { any_case: "ABC" },
    { any_case: "ABC", text: "a" },
  ],
  "a change forces replacement": ["replace", { zone: "a", text: "a" }, { zone: "b" }],
  "unknown values": [
    "update",
    { text: unknownIn(0), list_item: unknownIn(0, "addresses") },
    { tags: { a: unknownIn(1) } },
  ],
  "an unknown forces replacement": ["replace", { zone: "a" }, { zone: unknownIn(1) }],
});

const blocks = storiesOf("sdk_blocks", {
  "no blocks": ["-", {}],
  "list blocks are reordered": ["update", { list: [a, b] }, { list: [b, a] }],
  "list blocks within list blocks": ["update", { list: [{ inner: [a] }] }, { list: [{ inner: [a, b] }, c] }],
  "set blocks are reordered": ["-", { set: [a, b, c] }, { set: [c, a, b] }],
  "set blocks: one changes": ["update", { set: [a, b] }, { set: [a, { ...b, mode: "manual" }] }],
  "a one-item block comes, empty, and goes": ["update update", {}, { one: [{}] }, {}],
  "a one-item block changes": ["update", { one: [a] }, { one: [{ ...b, inner: [c] }] }],
  "a one-item set changes": ["update", { one_set: [a] }, { one_set: [b] }],
  "a computed block is kept when left out": ["-", { kept: [a] }, {}],
  "blocks as a value are kept when null, and cleared when empty": [
    "- update",
    { as_value: [{ value: "a", mode: "auto", zone: "" }] },
    {},
    { as_value: [] },
  ],
  "a change in a block forces replacement": ["replace", { one: [{ zone: "a" }] }, { one: [{ zone: "b" }] }],
  "unknowns in blocks": [
    "update",
    { set: [{ value: unknownIn(0) }] },
    { one: [{ inner: [{ value: unknownIn(1) }] }] },
  ],
});

const objects = storiesOf("sdk_object", {
  "timeouts travel in private state": [
    "update",
    { timeouts: { create: "7m" } },
    { timeouts: { create: "9m" }, ...a },
  ],
  "timeouts go through a replacement": ["replace", { zone: "a", timeouts: { delete: "2m" } }, { zone: "b" }],
  "a write-only value": ["update", { secret: "first" }, { secret: "second", ...a }],
});

export const sdkStories: Story[] = [
  ...attributes,
  ...blocks,
  ...objects,
  {
    title: "drift is undone",
    type: "sdk_attributes",
    configs: [{ text: "a" }],
    drift: { text: "b", port: 1 },
    actions: "- update",
  },
  {
    title: "drift adds a block",
    type: "sdk_blocks",
    configs: [{}],
    drift: { one: [a] },
    actions: "- update",
  },
  { title: "an outside deletion", type: "sdk_object", configs: [a], drift: null, actions: "- create" },
  {
    title: "an ignored change would force replacement",
    type: "sdk_attributes",
    configs: [{ zone: "a" }, { zone: "b", text: "a" }],
    ignoreChanges: ["zone"],
    actions: "update",
  },
];
