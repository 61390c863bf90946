/** Converts between a provider's state and the outputs that Pulumi stores. */
import { memoize } from "../../base/index.js";
import {
  type Json,
  type Path,
  PathSet,
  parseJson,
  selectorOf,
  stringifyJson,
  ValueError,
} from "../../cty/index.js";
import { isJsonObject, type StoredState } from "../../upgrade/index.js";
import { type Properties, type Property, reveal, Secret } from "../values/index.js";
import { readForeign } from "./foreign.js";
import { encodeMeta } from "./meta.js";
import { fieldFor, rebuild, snakeCase } from "./rebuild.js";
import {
  damaged,
  decodeRecord,
  encodeRecord,
  type Memory,
  NO_MEMORY,
  type Shown,
  type StateRecord,
} from "./record.js";
import type { ReadState, Resource, Saved } from "./types.js";
import { digestView, META_KEY, RECORD_KEY } from "./view.js";

/** Builds a resource's stored outputs: the `view` that programs see, the secret record, and `__meta`. */
export function writeState(
  { mapping }: Resource,
  stored: StoredState,
  view: Properties,
  memory: Memory = NO_MEMORY,
): Properties {
  const shown = new Map<string, Shown>();
  for (const [property, digest] of digestView(view)) {
    shown.set(property, [mapping.shape.properties.get(property)?.name ?? snakeCase(property), digest]);
  }
  return new Map<string, Property>(view)
    .set(RECORD_KEY, new Secret(encodeRecord({ stored, view: shown, memory })))
    .set(META_KEY, encodeMeta(stored.version));
}

const findRecord = memoize((outputs: Properties): StateRecord | undefined => {
  const text = reveal(outputs.get(RECORD_KEY));
  if (text === null) return undefined;
  if (typeof text !== "string") throw damaged("it is not text");
  return decodeRecord(text);
});

/** The state in a resource's record, as it was written. Later edits of the other outputs are ignored. */
export function recordOf(outputs: Properties): StoredState | undefined {
  return findRecord(outputs)?.stored;
}

/** What the gate stored in a resource's record. */
export function memoryOf(outputs: Properties): Memory {
  return findRecord(outputs)?.memory ?? NO_MEMORY;
}

/** Adds to stored outputs a copy of each one whose Pulumi name has since changed, under its new name. */
export function underTodaysNames({ mapping }: Resource, outputs: Properties): Properties {
  const result = new Map(outputs);
  for (const [property, [attribute]] of findRecord(outputs)?.view ?? []) {
    const today = mapping.shape.fields.get(attribute)?.property;
    if (today !== undefined && !result.has(today)) result.set(today, outputs.get(property) ?? null);
  }
  return result;
}

/**
 * Reads the provider's state from a resource's outputs, ready for `upgradeState`. It comes from the record,
 * except that an output which someone edited in the stack wins. Without a record, it is recovered from what
 * another bridge stored.
 */
export function readState(resource: Resource, saved: Saved): ReadState {
  const record = findRecord(saved.outputs);
  if (!record) return readForeign(resource, saved);

  const digests = digestView(saved.outputs);
  const edited = [...record.view.keys()].filter((property) => !digests.has(property));
  const hidden: Path[] = [];
  for (const [property, digest] of digests) {
    const [attribute, recorded] = record.view.get(property) ?? [];
    if (attribute === undefined || digest !== recorded) edited.push(property);
    // `additionalSecretOutputs` is applied by the engine, after the record was written.
    else if (saved.outputs.get(property) instanceof Secret && !record.stored.secrets.covers([attribute])) {
      hidden.push([attribute]);
    }
  }
  const stored =
    hidden.length > 0
      ? { ...record.stored, secrets: PathSet.of(record.stored.secrets, hidden) }
      : record.stored;
  if (edited.length === 0) return { stored, warnings: [] };
  return {
    stored: withEdits(resource, { ...record, stored }, saved.outputs, edited),
    warnings: [
      {
        severity: "warning",
        summary: `The stored outputs were edited: ${edited.toSorted().join(", ")}`,
        detail: "The edit is used in place of what the provider last returned.",
      },
    ],
  };
}

function attributesOf({ json }: StoredState): Map<string, Json> {
  try {
    const state = parseJson(json);
    if (isJsonObject(state)) return new Map(state);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
  }
  throw damaged('its "state" is malformed');
}

/** The record with the edited properties rebuilt from the outputs. Every other attribute stays exact. */
function withEdits(
  { mapping }: Resource,
  record: StateRecord,
  outputs: Properties,
  edited: string[],
): StoredState {
  const state = attributesOf(record.stored);
  const rebuilt = new Set<string | number>();
  const secrets: Path[] = [];
  for (const property of edited) {
    const recorded = record.view.get(property)?.[0];
    const field = recorded ? mapping.shape.fields.get(recorded) : fieldFor(mapping.shape, property, outputs);
    const name = recorded ?? field?.name ?? snakeCase(property);
    state.set(name, rebuild(field?.shape, outputs.get(property) ?? null, [name], secrets));
    rebuilt.add(name);
  }
  // An edit may shift the items of a list, so an attribute that held a secret anywhere is secret as a whole.
  const kept = [...record.stored.secrets].map((path) =>
    path[0] !== undefined && rebuilt.has(selectorOf(path[0])) ? path.slice(0, 1) : path,
  );
  return { ...record.stored, json: stringifyJson(state), secrets: PathSet.of(kept, secrets), exact: false };
}
