import {
  fromJson,
  isWhollyKnown,
  type Json,
  type PathSet,
  parseJson,
  stringifyJson,
  toJson,
  type Value,
  ValueError,
} from "../cty/index.js";
import { inBothSpellings, type Target } from "../muxer/index.js";
import { impliedType, withoutWriteOnly } from "../schema/index.js";
import { type Diagnostic, hasErrors, type Instance, type RawState, scrubbed } from "../shim/index.js";
import { type Change, type Coerced, coerceState } from "./coerce.js";
import { isJsonObject, type JsonObject, sameData, withoutUndeclared } from "./json.js";
import {
  blocked,
  describeRelease,
  newerThan,
  pinAdvice,
  quoteErrors,
  rememberStoredSecrets,
  showPath,
} from "./messages.js";
import { anchorSecrets, followSecrets } from "./secrecy.js";
import { isSameRelease, type StoredState, schemaOf } from "./stored.js";

/** Stored state under the schema of today. */
export interface Upgraded {
  readonly instance: Instance;
  readonly secrets: PathSet;
  /** `unchanged`: the same type, schema version and data. */
  readonly outcome: "unchanged" | "upgraded" | "moved" | "coerced";
  /** The paths that `coerceState` changed, in Terraform's names and safe to show. */
  readonly coerced: readonly string[];
  /** Warnings only. */
  readonly diagnostics: readonly Diagnostic[];
}

/** What the provider made of stored state. */
interface Accepted extends Instance {
  readonly changes: readonly Change[];
  readonly diagnostics: readonly Diagnostic[];
}

/**
 * Brings stored state to the target's type and schema, as must happen before any plan, read or delete: through
 * the provider's upgrader even at an equal version, or through its mover if the upstream type has changed. It
 * writes nothing. Throws a `TfmuxError` of code `upgrade`, with the way out, if the state cannot get there.
 */
export async function upgradeState(target: Target, stored: StoredState): Promise<Upgraded> {
  const { block, version } = schemaOf(target);
  const type = impliedType(block);
  const moved = stored.type !== target.upstream;
  rememberStoredSecrets(target, stored);
  const accepted = await (moved ? move(target, stored) : upgrade(target, stored));
  const state = withoutWriteOnly(block, accepted.state);
  const after = isWhollyKnown(state) ? toJson(type, state) : undefined;
  if (!isJsonObject(after)) {
    const cause = `the provider returned ${after === undefined ? "unknown values" : "no state"} for it, which is a bug there.`;
    throw blocked(target, stored, cause, `${pinAdvice(target, stored)}.`);
  }

  const before = stringifyJson(after) === stored.json ? after : storedJson(target, stored);
  const same = before === after || sameData(before, after);
  const coerced = accepted.changes.map(({ path, what }) => ({ shown: showPath(target, stored, path), what }));
  const diagnostics = accepted.diagnostics.map(scrubbed);
  let outcome: Upgraded["outcome"] = same && stored.version === version ? "unchanged" : "upgraded";
  if (moved) outcome = "moved";
  if (coerced.length > 0) {
    outcome = "coerced";
    diagnostics.push({
      severity: "warning",
      summary: `The state of this ${stored.type} was reshaped to fit ${describeRelease(target.owner.release)}`,
      detail: coerced.map(({ shown, what }) => `${shown}: ${what}`).join("\n"),
    });
  }
  return {
    instance: { state, private: accepted.private, identity: accepted.identity },
    secrets: same
      ? anchorSecrets(type, state, stored.secrets)
      : followSecrets(type, state, stored.secrets, { before, after }),
    outcome,
    coerced: [...new Set(coerced.map(({ shown }) => shown))],
    diagnostics,
  };
}

function storedJson(target: Target, stored: StoredState): JsonObject {
  let json: Json = null;
  let reason = "it is not an object";
  try {
    json = stored.flatmap ?? parseJson(stored.json);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    reason = error.reason;
  }
  if (isJsonObject(json)) return json;
  throw blocked(target, stored, `${reason}.`, "Restore the state from a backup.");
}

/** The version under which the provider is shown the state: the stored one, unless upstream has renumbered. */
function presentedVersion(target: Target, stored: StoredState, current: number): number {
  const renumbered = target.options.schemaVersions?.get(stored.version);
  if (renumbered === undefined) return stored.version;
  if (stored.version > current) return renumbered;
  // The version exists in both the old numbering and the new. The stored release tells which is meant, which matters
  // because running an upgrader twice can corrupt state.
  const isNew = stored.release
    ? stored.renumbered || isSameRelease(target, stored)
    : stored.version === current;
  return isNew ? stored.version : renumbered;
}

async function upgrade(target: Target, stored: StoredState): Promise<Accepted> {
  const { block, version: current } = schemaOf(target);
  const version = presentedVersion(target, stored, current);
  if (version > current) {
    const reset = `schemaVersions: {${stored.version}: ${current}}`;
    const wayOut = `${pinAdvice(target, stored)}; or, if upstream reset its numbering, set \`${reset}\` on it.`;
    throw blocked(target, stored, newerThan("schema", stored, stored.version, current), wayOut);
  }
  const identity = await upgradeIdentity(target, stored);

  const reshape = (refusal: string): Coerced => {
    try {
      return coerceState(block, storedJson(target, stored), { keepAttributes: version < current });
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      const cause = `${refusal}${showPath(target, stored, error.path)} cannot be reshaped: ${error.reason}.`;
      throw blocked(target, stored, cause, `${pinAdvice(target, stored)}; or edit that value in the state.`);
    }
  };
  const submit = async (raw: Omit<RawState, "version">, changes: readonly Change[]): Promise<Accepted> => {
    const { state, diagnostics } = await target.call("upgradeState", { ...raw, version });
    const all = [...identity.diagnostics, ...diagnostics];
    return { state, private: stored.private, identity: identity.value, changes, diagnostics: all };
  };
  const submitCoerced = ({ json, changes }: Coerced): Promise<Accepted> =>
    submit({ json: stringifyJson(json) }, changes);

  // Rebuilt state may have an attribute under a former name. With no upgrader to run, it would be dropped silently, so
  // such state is coerced first.
  const coerceFirst = !stored.exact && version === current;
  const first = await (coerceFirst
    ? submitCoerced(reshape(""))
    : submit(asTerraformSends(target, stored, version), []));
  if (!hasErrors(first)) return first;

  const refusal = `the provider rejected it: ${quoteErrors(target, stored, first.diagnostics)}`;
  const coerced = coerceFirst ? undefined : reshape(`${refusal} And `);
  if (coerced && (coerced.changes.length > 0 || stored.flatmap)) {
    const second = await submitCoerced(coerced);
    if (!hasErrors(second)) return second;
  }
  throw blocked(target, stored, refusal, `${pinAdvice(target, stored)}.`);
}

/** The state as Terraform sends it: whole to an upgrader, and else without attributes that the schema lacks. */
function asTerraformSends(target: Target, stored: StoredState, version: number): Omit<RawState, "version"> {
  const schema = schemaOf(target);
  const { json, flatmap } = stored;
  if (flatmap) return { json, flatmap };
  if (version < schema.version || isSameRelease(target, stored)) return { json };
  const state = inBothSpellings(target, storedJson(target, stored), { stored: true }) as Json;
  return { json: stringifyJson(withoutUndeclared(impliedType(schema.block), state)) };
}

async function upgradeIdentity(
  target: Target,
  stored: StoredState,
): Promise<{ value: Value; diagnostics: readonly Diagnostic[] }> {
  const { identity } = stored;
  const schema = identity && target.owner.schema.identities.get(target.upstream);
  if (!identity || !schema) return { value: null, diagnostics: [] };
  const wayOut = `${pinAdvice(target, stored)}.`;
  if (identity.version > schema.version) {
    throw blocked(target, stored, newerThan("identity", stored, identity.version, schema.version), wayOut);
  }
  if (identity.version < schema.version) {
    const { identity: value, diagnostics } = await target.call("upgradeIdentity", identity);
    if (!hasErrors({ diagnostics })) return { value, diagnostics };
    const cause = `the provider rejected its identity: ${quoteErrors(target, stored, diagnostics)}`;
    throw blocked(target, stored, cause, wayOut);
  }
  try {
    const type = impliedType(schema.block);
    return { value: fromJson(type, withoutUndeclared(type, parseJson(identity.json))), diagnostics: [] };
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw blocked(target, stored, `its identity no longer fits: ${error.message}.`, wayOut);
  }
}

async function move(target: Target, stored: StoredState): Promise<Accepted> {
  const wayOut = `Keep it as a ${stored.type}, or remove it from the state and import it as a ${target.upstream}.`;
  if (!target.owner.schema.capabilities.moveResourceState) {
    throw blocked(target, stored, "the provider cannot move state between types.", wayOut);
  }
  const { version, json, flatmap, identity } = stored;
  const response = await target.call("moveState", {
    sourceAddress: (stored.release ?? target.owner.release).address,
    sourceType: stored.type,
    state: { version, json, ...(flatmap && { flatmap }) },
    private: stored.private,
    ...(identity && { identity }),
  });
  if (!hasErrors(response)) return { ...response, changes: [] };
  throw blocked(
    target,
    stored,
    `the provider refused: ${quoteErrors(target, stored, response.diagnostics)}`,
    wayOut,
  );
}
