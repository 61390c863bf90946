import {
  convert,
  dynamicType,
  equals,
  isMap,
  isNull,
  isWhollyKnown,
  type Json,
  type ObjectValue,
  type Path,
  parseJson,
  stringifyJson,
  type Value,
  ValueError,
  valueAt,
} from "../cty/index.js";
import { proposedNew } from "../objchange/index.js";
import { impliedType } from "../schema/index.js";
import type { Diagnostic, Request, Response } from "../shim/index.js";
import { firstSet, inBothSpellings, mapWithin, type Spelling, spellingsOf } from "./spellings.js";
import type { RoutedCall, Target } from "./types.js";

type Answers = { readonly [K in RoutedCall]?: (request: Omit<Request<K>, "type">) => Promise<Response<K>> };

/**
 * Wraps a target so that calls accept and return both names of each `renamed` attribute. The provider sees
 * only the name that it knows.
 */
export function respelled(target: Target): Target {
  const spellings = spellingsOf(target);
  if (!spellings?.all.length) return target;
  const { all, narrow, wide } = spellings;

  const each = (value: Value, change: (object: ObjectValue, spelling: Spelling, path: Path) => ObjectValue) =>
    all.reduce(
      (result, spelling) =>
        mapWithin(wide.block, result, spelling.within, (object, path) => change(object, spelling, path)),
      value,
    );
  /**
   * Reduces a value to the provider's own names. If the two names differ, an engine has restored the prior
   * value under one to ignore a change, and that value wins.
   */
  const narrowed = (value: Value, prior: Value = null): Value =>
    each(value, (object, { own, other }, path) => {
      const [a, b] = [object.get(own), object.get(other)];
      const was = valueAt(impliedType(wide.block), prior, [...path, own]);
      const ignored = was && b !== undefined && !isNull(b) && equals(was.type, was.value, b);
      const result = new Map(object).set(own, ignored ? b : firstSet(a, b));
      result.delete(other);
      return result;
    });
  const widen = <R extends { state: Value }>(response: R): R => ({
    ...response,
    state: inBothSpellings(target, response.state),
  });

  function conflicts(config: Value): Diagnostic[] {
    const found: Diagnostic[] = [];
    each(config, (object, { own, other }, path) => {
      const [a = null, b = null] = [object.get(own), object.get(other)];
      if (![a, b].some((value) => isNull(value) || !isWhollyKnown(value)) && !equals(dynamicType, a, b)) {
        const summary = `"${other}" and "${own}" are two names of one attribute, and differ. Set only one of them`;
        found.push({ severity: "error", summary, path: [...path, other] });
      }
      return object;
    });
    return found;
  }

  /**
   * Restores a renamed attribute that the provider's state upgrader dropped, because it did not expect that
   * name.
   */
  function restored(state: Value, stored: Value): Value {
    if (!isMap(state) || !isMap(stored)) return state;
    const result = new Map(state);
    for (const { within, own } of all) {
      const type = within.length === 0 && impliedType(narrow.block).attributes.get(own);
      if (!type || !isNull(state.get(own) ?? null)) continue;
      try {
        result.set(own, convert(type, stored.get(own) ?? null));
      } catch (error) {
        // If the type changed too, the value is not moved, and the gate then reports the difference.
        if (!(error instanceof ValueError)) throw error;
      }
    }
    return result;
  }

  const answers: Answers = {
    async validateResource(request) {
      const diagnostics = conflicts(request.config);
      if (diagnostics.length > 0) return { diagnostics };
      return target.call("validateResource", { ...request, config: narrowed(request.config) });
    },
    async upgradeState(request) {
      if (request.flatmap) return widen(await target.call("upgradeState", request));
      const isOlder = request.version < narrow.version;
      const stored = each(parseJson(request.json), (object, { own, other }) => {
        if (!object.has(other)) return object;
        const moved = new Map(object).set(own, firstSet(object.get(own), object.get(other)));
        if (!isOlder) moved.delete(other);
        return moved;
      });
      const response = await target.call("upgradeState", { ...request, json: stringifyJson(stored as Json) });
      return widen(isOlder ? { ...response, state: restored(response.state, stored) } : response);
    },
    moveState: async (request) => widen(await target.call("moveState", request)),
    read: async (request) => widen(await target.call("read", { ...request, state: narrowed(request.state) })),
    async plan(request) {
      const prior = { ...request.prior, state: narrowed(request.prior.state) };
      const config = narrowed(request.config, request.prior.state);
      const proposed = request.proposed === null ? null : proposedNew(narrow.block, prior.state, config);
      return widen(await target.call("plan", { ...request, prior, config, proposed }));
    },
    async apply(request) {
      const planned = { ...request.planned, state: narrowed(request.planned.state) };
      const [prior, config] = [narrowed(request.prior), narrowed(request.config, request.prior)];
      return widen(await target.call("apply", { ...request, prior, config, planned }));
    },
    async import(request) {
      const response = await target.call("import", request);
      const imported = response.imported.map((one) => (one.type === target.upstream ? widen(one) : one));
      return { ...response, imported };
    },
    async generateConfig({ state }) {
      const response = await target.call("generateConfig", { state: narrowed(state) });
      const config = each(response.config, (object, { other, served }) =>
        served ? new Map(object).set(other, null) : object,
      );
      return { ...response, config };
    },
  };
  return { ...target, call: (name, request) => answers[name]?.(request) ?? target.call(name, request) };
}
