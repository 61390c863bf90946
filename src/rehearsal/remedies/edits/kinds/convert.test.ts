import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const pair = (old, fields, upgrade) => [
  release(old),
  release(fields, { upgrade: (state) => ({ id: state.id, ...upgrade(state) }) }),
];
const negated = pair({ enabled: t.bool() }, { disabled: t.bool() }, ({ enabled }) => ({
  disabled: enabled === null ? null : !enabled,
}));
const wrapped = pair({ zone: t.string() }, { zones: t.list(t.string()) }, ({ zone }) => ({
  zones: zone && [zone],
}));
const unwrapped = pair({ zone: t.list(t.string()) }, { zone: t.string() }, ({ zone }) => ({
  zone: zone?.[0],
}));
const on = { units: [{ on: true }, { on: null }] };

table([
  ["a literal is negated", negated, x("enabled = true"), x("disabled = false")],
  ["null stays null", negated, x("enabled = var.on"), x("disabled = var.on == null ? null : !var.on"), on],
  [
    "an operation keeps its precedence",
    negated,
    x("enabled = var.on || false"),
    x("disabled = (var.on || false) == null ? null : !(var.on || false)"),
    on,
  ],
  [
    "JSON",
    negated,
    json('"enabled": "${var.on}"'),
    json('"disabled": "${var.on == null ? null : !var.on}"'),
    on,
  ],
  [
    "a template cannot be null",
    wrapped,
    x('zone = "z-${var.z}"'),
    x('zones = ["z-${var.z}"]'),
    { units: [{ z: "a" }] },
  ],
  [
    "a variable is wrapped",
    wrapped,
    x("zone = var.z"),
    x("zones = var.z == null ? null : [var.z]"),
    { units: [{ z: "a" }] },
  ],
  ["a list of one is unwrapped", unwrapped, x('zone = ["a"]'), x('zone = "a"')],
  [
    "a variable is unwrapped",
    unwrapped,
    x("zone = var.z"),
    x("zone = var.z == null ? null : one(var.z)"),
    { units: [{ z: ["a"] }] },
  ],
  [
    "a list of two is not",
    unwrapped,
    x("zone = var.z"),
    null,
    { units: [{ z: ["a"] }, { z: ["a", "b"] }], left: ['+ zone = "a"'] },
  ],
  [
    "an unrelated boolean that happens to be the opposite is not even suggested",
    [release({ purge: t.bool() }), release({ audit: t.bool() }, { read: () => ({ audit: false }) })],
    x("purge = var.on"),
    null,
    { units: [{ on: true }], left: ["rule 4"] },
  ],
  [
    "a successor that is not read back is not taken for a negation",
    [
      release({ force: t.bool().deprecated("Use force_delete.") }),
      release({ force_delete: t.bool().default(false) }, { read: () => ({ force_delete: false }) }),
    ],
    x("force = true"),
    null,
    { left: ["+ force_delete = false"] },
  ],
]);
