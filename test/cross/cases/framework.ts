import { type Story, storiesOf, unknownIn } from "./story.js";

const [a, b, c] = [{ value: "a" }, { value: "b" }, { value: "c" }];

const attributes = storiesOf("fw_attributes", {
  "nothing set": ["-", {}],
  "a string changes": ["update", { text: "a" }, { text: "b" }],
  "a string becomes empty, then null": ["update update", { text: "a" }, { text: "" }, {}],
  "an explicit null is an absent value": ["-", { text: null, tags: null }, {}],
  "text that looks like syntax": ["update", { text: '${a} %{b} $$ "q" \\ \n\t' }, { text: "{}" }],
  "text beyond ASCII is normalised": ["-", { text: "e\u0301 😀" }, { text: "\u00e9 😀" }],
  "text that looks like a number or a bool": ["update", { text: "007" }, { text: "true" }],
  "a number and a bool are converted to text": [
    "-",
    { text: 5, tags: { a: true } },
    { text: "5", tags: { a: "true" } },
  ],
  "a list holds a null": ["update", { list_item: ["a", null] }, { list_item: [null, "a"] }],
  "zero and false are not null": ["update", { number: 0, integer: 0, flag: false }, {}],
  "fractions that binary cannot hold": [
    "update",
    { number: 0.1, fraction: 0.3 },
    { number: 1.5, fraction: -2.25 },
  ],
  "a fraction that stays": [
    "update",
    { number: 0.1, fraction: 0.1 },
    { number: 0.1, fraction: 0.1, text: "a" },
  ],
  "very large and very small numbers": [
    "update",
    { number: 1e21 },
    { number: 1e-9, integer: -(2 ** 53 - 1) },
  ],
  "a list is reordered": ["update", { list_item: ["a", "b"] }, { list_item: ["b", "a"] }],
  "a list becomes empty, then null": ["update update", { list_item: ["a"] }, { list_item: [] }, {}],
  "a list repeats an item": ["update", { list_item: ["a", "a"] }, { list_item: ["a", "", "a"] }],
  "a set is reordered": ["-", { set_item: [1, 2, 3] }, { set_item: [3, 1, 2] }],
  "a set repeats a member": ["-", { set_item: [1, 1, 2] }, { set_item: [2, 1] }],
  "a set goes from null to empty": ["update", {}, { set_item: [] }],
  "a map keeps its keys verbatim": [
    "update",
    { tags: { snake_key: "1", "A.b c": "2" } },
    { tags: { camelKey: "" } },
  ],
  "a map becomes empty, then null": ["update update", { tags: { a: "1" } }, { tags: {} }, {}],
  "an object's fields change": [
    "update",
    { point: { label_text: "a", size: 1 } },
    { point: { label_text: null, size: 2 } },
  ],
  "an object of nulls is not null": ["update", { point: { label_text: null, size: null } }, {}],
  "lists within a list": ["update", { rows: [[1], []] }, { rows: [[], [1, 2]] }],
  "objects within a map": [
    "update",
    { point_map: { my_key: { label_text: "a", size: 1 } } },
    { point_map: {} },
  ],
  "objects within a set": [
    "update",
    {
      point_set: [
        { label_text: "b", size: 1 },
        { label_text: "a", size: null },
      ],
    },
    {
      point_set: [
        { label_text: "a", size: null },
        { label_text: "b", size: 2 },
      ],
    },
  ],
  "a dynamic value changes type": ["update update", { anything: "1" }, { anything: 1 }, { anything: true }],
  "a dynamic value has structure": [
    "update",
    { anything: { snake_key: [1, "a", { b: false }] } },
    { anything: [] },
  ],
  "a dynamic value stays": ["update", { anything: { a: [1.5] } }, { anything: { a: [1.5] }, text: "a" }],
  "a sensitive value changes": ["update", { password: "first-secret" }, { password: "second-secret" }],
  "a default is overridden, then restored": ["update update", {}, { port: 8080 }, {}],
  "a default is spelled out": ["-", {}, { port: 80 }],
  "an optional computed value is set, then left": ["update -", {}, { chosen: "mine" }, {}],
  "a change forces replacement": ["replace", { zone: "a", chosen: "mine" }, { zone: "b" }],
  "a removal forces replacement": ["replace", { zone: "a" }, {}],
  "a resource comes and goes": ["create delete", undefined, { text: "a" }, undefined],
  "an unknown string": ["update", { text: unknownIn(0) }, { text: unknownIn(1), flag: true }],
  "an unknown that turns out the same": ["update", { text: "computed-1" }, { text: unknownIn(1) }],
  "an unknown list": ["update", { list_item: unknownIn(0, "addresses") }, { list_item: ["a", unknownIn(1)] }],
  "an unknown set member that turns out a duplicate": [
    "-",
    { set_item: [1, unknownIn(0, "revision")] },
    { set_item: [1] },
  ],
  "unknowns in a map and an object": [
    "update",
    { tags: { a: unknownIn(0) } },
    { point: { label_text: unknownIn(1), size: 1 } },
  ],
  "an unknown forces replacement": ["replace", { zone: "a" }, { zone: unknownIn(1) }],
});

const nested = storiesOf("fw_nested", {
  "no nested attributes": ["-", {}],
  "a single object comes, empty, and goes": ["update update", {}, { single: {} }, {}],
  "a single object keeps its computed value": ["update", { single: a }, { single: b }],
  "nested list: an item is inserted first": ["update", { list: [a, b] }, { list: [c, a, b] }],
  "nested list: empty, then null": ["update update", { list: [a] }, { list: [] }, {}],
  "nested set: one member changes": ["update", { set: [a, b] }, { set: [c, a] }],
  "nested set: reordered": ["-", { set: [a, b, c] }, { set: [c, b, a] }],
  "nested set: lists inside members": [
    "update",
    { set: [{ ...a, inner: [b] }] },
    { set: [{ ...a, inner: [b, c] }, b] },
  ],
  "nested map: a key is renamed": ["update", { map: { first_key: a } }, { map: { second_key: a } }],
  "nested map: a default is overridden": [
    "update",
    { map: { k: a } },
    { map: { k: { ...a, mode: "manual" } } },
  ],
  "an optional computed object is set, then left": ["update -", {}, { chosen: a }, {}],
  "a nested change forces replacement": [
    "replace",
    { list: [{ inner: [{ zone: "a" }] }] },
    { list: [{ inner: [{ zone: "b" }] }] },
  ],
  "unknowns deep in nested attributes": [
    "update",
    { list: [{ inner: [{ value: unknownIn(0) }] }] },
    { set: [{ value: unknownIn(1) }, a], map: { k: { value: unknownIn(1) } } },
  ],
});

const blocks = storiesOf("fw_blocks", {
  "no blocks": ["-", {}],
  "absent blocks are empty ones": ["-", {}, { list: [], set: [] }],
  "a single block comes, empty, and goes": ["update update", {}, { single: {} }, {}],
  "list blocks: the first is removed": ["update", { list: [a, b] }, { list: [b] }],
  "list blocks: an empty one": ["update", { list: [{}] }, { list: [{}, {}] }],
  "set blocks: one is added to three": ["update", { set: [a, b, c] }, { set: [a, { value: "d" }, b, c] }],
  "set blocks: a computed value is spelled out": [
    "update",
    { set: [a, b] },
    { set: [{ ...a, chosen: "mine" }, b] },
  ],
  "set blocks: all are removed": ["update", { set: [a] }, {}],
  "blocks within blocks": [
    "update",
    { single: { inner: [a] } },
    { single: { inner: [a, b] }, set: [{ inner: [c] }] },
  ],
  "a change in a block forces replacement": ["replace", { list: [{ zone: "a" }] }, { list: [{ zone: "b" }] }],
  "unknowns in blocks": [
    "update",
    { set: [{ value: unknownIn(0) }] },
    { list: [{ inner: [{ value: unknownIn(1) }] }] },
  ],
});

const objects = storiesOf("fw_object", {
  "private state goes through updates": ["update update", a, b, c],
  "private state goes through a replacement": ["replace", { zone: "a" }, { zone: "b" }],
  "a write-only value alone changes nothing": [
    "- update",
    { secret: "first" },
    { secret: "second" },
    { secret: "third!", ...a },
  ],
  "a timeouts block": ["update", { timeouts: { create: "5m" } }, { timeouts: { delete: "1h" } }],
});

export const frameworkStories: Story[] = [
  ...attributes,
  ...nested,
  ...blocks,
  ...objects,
  {
    title: "drift is undone",
    type: "fw_attributes",
    configs: [{ text: "a" }],
    drift: { text: "b", tags: { a: "1" } },
    actions: "- update",
  },
  {
    title: "drift in a computed value is kept",
    type: "fw_attributes",
    configs: [{}],
    drift: { chosen: "theirs" },
    actions: "- -",
  },
  {
    title: "drift forces replacement",
    type: "fw_attributes",
    configs: [{ zone: "a" }],
    drift: { zone: "b" },
    actions: "- replace",
  },
  {
    title: "drift empties blocks",
    type: "fw_blocks",
    configs: [{ set: [a] }],
    drift: { set: [] },
    actions: "- update",
  },
  { title: "an outside deletion", type: "fw_object", configs: [a], drift: null, actions: "- create" },
  {
    title: "ignored changes and drift",
    type: "fw_attributes",
    configs: [{ text: "a" }, { text: "b" }, { text: "b", flag: true }],
    drift: { text: "theirs" },
    ignoreChanges: ["text"],
    actions: "- update",
  },
];
