/** Reads the state of a resource that another bridge wrote, which therefore has no `__tfmux` record. */
import { type Json, type Path, PathSet, stringifyJson, ValueError } from "../../cty/index.js";
import type { Route } from "../../muxer/index.js";
import type { ObjectShape } from "../../naming/index.js";
import { type Block, impliedType } from "../../schema/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { isJsonObject, type JsonObject, schemaOf } from "../../upgrade/index.js";
import { DEFAULTS, type Properties, reveal } from "../values/index.js";
import { applyDelta } from "./delta.js";
import { decodeMeta } from "./meta.js";
import { rebuildObject } from "./rebuild.js";
import type { ReadState, Resource, Saved } from "./types.js";
import { DELTA_KEY, META_KEY, viewEntries } from "./view.js";

/** The Pulumi ID that other bridges give a resource that has none. */
const MISSING_ID = "missing ID";

/**
 * Recovers the provider's state. The result is exact if the bridge left a raw-state delta, and is otherwise
 * rebuilt from the outputs.
 */
export function readForeign({ target, mapping }: Resource, { id, outputs, inputs }: Saved): ReadState {
  const meta = decodeMeta(outputs.get(META_KEY));
  const warnings: Diagnostic[] = [];
  const hasDelta = reveal(outputs.get(DELTA_KEY)) !== null;
  const exact = hasDelta ? recover(outputs, warnings) : undefined;
  const { json, secrets } = exact ?? approximate(mapping.shape, outputs, id);
  const type = likeliestType(target, json);
  // If there is no `__meta` and no delta, a static package assumes the current schema version. Every other
  // bridge assumes version 0.
  const isCurrent = !hasDelta && inputs.has(DEFAULTS) && type === target.upstream;
  const stored = {
    type,
    version: meta.version ?? (isCurrent ? schemaOf(target).version : 0),
    json: stringifyJson(json),
    private: meta.private,
    secrets: PathSet.of(secrets),
    exact: exact !== undefined,
  };
  return { stored, warnings };
}

interface Recovered {
  readonly json: JsonObject;
  readonly secrets: readonly Path[];
}

function recover(outputs: Properties, warnings: Diagnostic[]): Recovered | undefined {
  const secrets: Path[] = [];
  try {
    const json: Json = applyDelta(outputs.get(DELTA_KEY), outputs, [], secrets);
    if (isJsonObject(json)) return { json, secrets };
    throw new ValueError([], "the delta does not describe an object");
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const [attribute] = error.path;
    warnings.push({
      severity: "warning",
      summary: `The outputs do not match their ${DELTA_KEY}, so the state was rebuilt from the outputs alone`,
      detail: typeof attribute === "string" ? `${attribute}: ${error.reason}` : error.reason,
    });
    return undefined;
  }
}

function approximate(shape: ObjectShape, outputs: Properties, id: string): Recovered {
  const secrets: Path[] = [];
  const json = rebuildObject(shape, new Map(viewEntries(outputs)), [], secrets);
  if (!shape.fields.has("id")) json.delete("id");
  else if (!json.has("id") && id !== "" && id !== MISSING_ID) json.set("id", id);
  return { json, secrets };
}

/**
 * Guesses the Terraform type of a state that does not name one. The engine does not say which token a resource
 * was aliased from, so this picks, among the route's type and its `movedFrom`, the one whose attributes fit
 * best. The route's own type wins a tie.
 */
function likeliestType({ owner, upstream, options }: Route, json: JsonObject): string {
  const misfit = (type: string): number => {
    const block = owner.schema.resources.get(type)?.block;
    // A type that the release has dropped has no schema to compare with. It is chosen only if the state lacks a
    // required attribute of the route's type.
    return block
      ? misfits(block, json)
      : lacksRequired(owner.schema.resources.get(upstream)?.block, json)
        ? 0
        : Infinity;
  };
  return (options.movedFrom ?? []).reduce(
    (best, type) => (misfit(type) < misfit(best) ? type : best),
    upstream,
  );
}

function lacksRequired(block: Block | undefined, json: JsonObject): boolean {
  return [...(block?.attributes ?? [])].some(
    ([name, { required, writeOnly }]) => required && !writeOnly && !json.has(name),
  );
}

function misfits(block: Block, json: JsonObject): number {
  const { attributes } = impliedType(block);
  return [...json.keys()].filter((name) => !attributes.has(name)).length + Number(lacksRequired(block, json));
}
