/**
 * The gate under OpenTofu and Terraform. They save private bytes from a read or an apply, never from an empty plan, so
 * a resource is pending until the serving release has applied it.
 */
import { attributeOf, equals, isMap, PathSet, unknownsAsNull, type Value } from "../cty/index.js";
import {
  type Decision,
  type Front,
  isEmpty,
  isNotKnown,
  isSet,
  judge,
  NO_PLAN,
  orNotKnown,
  type Proposal,
  plannedChanges,
  policyOf,
  proposalOf,
  quietOperation,
  type Sources,
} from "../gate/index.js";
import { planChange } from "../lifecycle/index.js";
import { inBothSpellings, type Muxer, spellingsOf, type Target } from "../muxer/index.js";
import { attributesAlong, impliedType } from "../schema/index.js";
import { type Diagnosed, hasErrors, type Instance, type Request, type Response } from "../shim/index.js";
import { sameData, schemaOf } from "../upgrade/index.js";
import { attributesOf, compareReads } from "./pending/compare-reads.js";
import { digestOf, stateDigest } from "./pending/digest.js";
import { earlierState, overlaid, type Pending } from "./pending/earlier-state.js";
import { frontOf } from "./pending/front.js";
import { judgeMissing, judgeUnread } from "./pending/missing.js";
import type { Originals } from "./pending/originals.js";
import { createStampable } from "./pending/stampable.js";
import { authorOf, hasRead, isOwn, isPending, standingOf } from "./pending/standing.js";
import { stopped, stopText } from "./pending/words.js";
import { formOf, type Stamp, takeStamp, withStamp } from "./stamp.js";

type Call<K extends "read" | "plan" | "apply"> = (
  target: Target,
  request: Request<K>,
  answer: (request: Request<K>) => Promise<Response<K>>,
) => Promise<Response<K>>;

/** Each call stands around the one of its name, and keeps the stamp from the provider. */
export interface Gate {
  readonly read: Call<"read">;
  readonly plan: Call<"plan">;
  readonly apply: Call<"apply">;
  /** An object with a stamp that says this, if its provider can take one. */
  stamped<R extends Instance>(target: Target, object: R, stamp: Stamp): Promise<R>;
}

const withStop = <R extends Diagnosed>(response: R, text: string): R => ({
  ...response,
  diagnostics: [...response.diagnostics, stopped(text)],
});

export function createGate(muxer: Muxer, originals: Originals, sources: Sources): Gate {
  const isStampable = createStampable();
  /** What a read found, for the plan that follows, where there is no stamp to carry it. */
  const unsaved = new Map<string, Stamp>();
  const keyOf = (target: Target, state: Value): string => `${target.name} ${digestOf(state)}`;

  async function stamped<R extends Instance>(
    target: Target,
    object: R,
    stamp: Stamp,
    isKnown = false,
  ): Promise<R> {
    if (object.state === null) return object;
    // Until the serving release has read it, the digest is what shows whether the earlier release's state is intact.
    const digest =
      isOwn(target, stamp) || hasRead(target, stamp) ? stateDigest(target, object.state) : stamp.digest;
    const next = { ...stamp, digest, stop: undefined };
    if (isKnown || (await isStampable(target, object)))
      return { ...object, private: withStamp(object.private, next) };
    unsaved.set(keyOf(target, object.state), next);
    return object;
  }

  function pendingOf(
    target: Target,
    { state, private: bytes, identity }: Instance,
  ): Pending & { readonly found: Stamp | undefined } {
    const { own, stamp: found } = takeStamp(bytes);
    const stamp = standingOf(
      muxer,
      target,
      found ?? (unsaved.size > 0 ? unsaved.get(keyOf(target, state)) : undefined),
      state,
    );
    const original = isPending(target, stamp) ? originals.of(target, state) : undefined;
    return { target, found, stamp, original, prior: { state, private: own, identity } };
  }

  /** Puts back what a pending upgrade took from the state, after a revert or once the manifest names a rename. */
  async function restored(pending: Pending): Promise<Value> {
    const { target, stamp, prior } = pending;
    if (!stamp.upgrade) return prior.state;
    if (isOwn(target, stamp)) return (await earlierState(muxer, pending)).instance.state;
    const { kept } = stamp.upgrade;
    const moved = (spellingsOf(target)?.all ?? []).flatMap(({ within: [outer], own, other }) => {
      const json =
        outer === undefined && isEmpty(attributeOf(prior.state, own)) ? kept.get(other) : undefined;
      return json === undefined ? [] : [[own, json] as const];
    });
    return moved.length > 0
      ? inBothSpellings(target, overlaid(schemaOf(target).block, prior.state, new Map(moved)))
      : prior.state;
  }

  /** Whether the serving release may now count as the resource's own. It may not while `ignore_changes` hides its change. */
  async function settles(pending: Pending, config: Value): Promise<boolean> {
    const { target, prior } = pending;
    const plan = async (): Promise<Proposal> =>
      proposalOf(target, await planChange(quietOperation(target), prior, config));
    const front: Front = {
      ...frontOf({ muxer, sources }, pending, config, plan),
      changedOutputs: NO_PLAN.changedOutputs,
      changedSources: NO_PLAN.changedSources,
    };
    const decision = await orNotKnown(() => judge(front, policyOf(target)));
    return !isNotKnown(decision) && !decision.stop;
  }

  return {
    stamped,

    async read(target, request, answer) {
      const pending = pendingOf(target, request);
      const { stamp, prior, found } = pending;
      const isKnown = found !== undefined && !found.isFirstFormat;
      if (!isPending(target, stamp))
        return stamped(target, await answer({ ...request, ...prior }), stamp, isKnown);

      const response = await answer({ ...request, ...prior, state: await restored(pending) });
      const { state, diagnostics } = response;
      const refused = (decision: Decision): Response<"read"> =>
        withStop({ ...request, diagnostics }, stopText(pending, decision, null, [state]));
      if (hasErrors(response)) return { ...request, diagnostics };
      if (state === null) {
        const decision = hasRead(target, stamp) ? undefined : await judgeMissing(muxer, pending);
        return decision?.stop ? refused(decision) : response;
      }
      const { block } = schemaOf(target);
      // Once it is saved, a read that finds nothing new leaves the earlier release alone.
      const isDone = hasRead(target, stamp) && stamp.upgrade?.isRead && stamp.upgrade.changed.length === 0;
      if (isDone && equals(impliedType(block), prior.state, state))
        return stamped(target, response, stamp, isKnown);

      const { upgrade, outputs, doubt, loss } = await compareReads(muxer, pending, state);
      // An argument is judged with the plan, which may put it right. An output would reach the root's outputs at once.
      const computed = outputs.filter(
        ({ path }) =>
          !block.blocks.has(String(path[0])) &&
          attributesAlong(block, path.slice(0, 1)).every((one) => !one.optional && !one.required),
      );
      const changedOutputs = async () => loss ?? (computed.length > 0 ? (doubt ?? computed) : []);
      const decision = await judge({ ...NO_PLAN, changedOutputs }, policyOf(target));
      if (decision.stop) return refused(decision);
      const isBack = isOwn(target, stamp) && upgrade.isExact && upgrade.changed.length === 0;
      return stamped(target, response, { ...stamp, upgrade: isBack ? undefined : upgrade }, isKnown);
    },

    async plan(target, request, answer) {
      const { prior, config } = request;
      const { own, stamp: found } = takeStamp(prior.private);
      const response = await answer({ ...request, prior: { ...prior, private: own } });
      if (hasErrors(response)) return response;
      // The apply needs the stamp, also that of a delete that fails.
      const carrying = (stamp: Stamp | undefined): Response<"plan"> => ({
        ...response,
        private: withStamp(response.private, stamp),
      });
      if (prior.state === null && found?.stop) return withStop(response, found.stop);
      if (prior.state === null) return carrying(found);
      const { block } = schemaOf(target);
      const isSame =
        response.requiresReplace.length === 0 && equals(impliedType(block), prior.state, response.state);
      if (isSame && found && !isPending(target, found)) return response;
      const pending = pendingOf(target, prior);
      if (!isPending(target, pending.stamp)) return carrying(pending.stamp);
      const missing = isSame ? undefined : await judgeUnread(muxer, pending);
      if (missing?.stop) return withStop(response, stopText(pending, missing, config, []));
      if (request.proposed === null || !isMap(response.state)) return carrying(pending.stamp);

      const changes = plannedChanges(block, prior.state, inBothSpellings(target, config), response.state);
      const changed = PathSet.of(changes.map(({ path }) => path));
      const forcing = response.requiresReplace.filter(
        (path) => changed.touches(path) || attributesAlong(block, path).some(({ writeOnly }) => writeOnly),
      );
      const judgeOf = (proposal: Proposal): Promise<Decision> =>
        judge(
          frontOf({ muxer, sources }, pending, config, async () => proposal),
          policyOf(target),
        );
      const decision = await judgeOf({ changes, forcing });
      if (!decision.stop) return carrying(pending.stamp);

      const text = stopText(pending, decision, config, [response.state]);
      // The legacy SDK also plans what `ignore_changes` covers, and the engine takes that out afterwards. If a
      // replacement is left, the engine plans once more, and the stop is raised then. The rest has to pass as an update.
      if (!response.legacy || decision.outcome !== "replace" || formOf(response.private) === "other")
        return withStop(response, text);
      const forced = PathSet.of(forcing);
      const rest = changes.filter(({ path, computed }) => !forced.touches(path) && computed !== "unknown");
      return (await judgeOf({ changes: rest, forcing: [] })).stop
        ? withStop(response, text)
        : carrying({ ...pending.stamp, stop: text });
    },

    async apply(target, request, answer) {
      const { own, stamp } = takeStamp(request.planned.private);
      const response = await answer({ ...request, planned: { ...request.planned, private: own } });
      const { state, legacy } = response;
      if (state === null) return response;
      const { block } = schemaOf(target);
      const config = inBothSpellings(target, request.config);
      const names = [...impliedType(block).attributes.keys()].filter((name) => isSet(block, config, [name]));
      const settled: Stamp = { by: authorOf(target), arguments: names };
      if (request.prior === null) return stamped(target, response, settled, legacy);
      if (!stamp) return hasErrors(response) ? response : stamped(target, response, settled, legacy);
      if (!isPending(target, stamp))
        return stamped(target, response, hasErrors(response) ? stamp : settled, legacy);

      // What this call wrote is the same under any release.
      const [before, after] = [request.prior, state].map((one) => attributesOf(target, unknownsAsNull(one)));
      const kept = [...(stamp.upgrade?.kept ?? [])].filter(([name]) =>
        sameData(before?.get(name), after?.get(name)),
      );
      const next: Stamp = { ...stamp, upgrade: stamp.upgrade && { ...stamp.upgrade, kept: new Map(kept) } };
      if (hasErrors(response)) return stamped(target, response, next, legacy);
      const isSettled = await settles(
        { target, stamp: next, prior: response, original: undefined },
        request.config,
      );
      return stamped(
        target,
        response,
        isSettled ? settled : { ...next, arguments: [...new Set([...(stamp.arguments ?? []), ...names])] },
        legacy,
      );
    },
  };
}
