import { TfmuxError } from "../base/index.js";
import { attributeOf, equals, isWhollyKnown, type Path, unknownsAsNull, type Value } from "../cty/index.js";
import { impliedType, type Schema, withoutWriteOnly } from "../schema/index.js";
import { ABSENT, hasErrors, type Instance, NO_PRIVATE, type Request, type Response } from "../shim/index.js";
import type { Context, ResourceDefinition } from "./definition.js";
import { keepSpelling } from "./equivalence.js";
import { forcedPaths, planFields, withDefaults } from "./plan.js";
import { overlay, plain } from "./results.js";
import type { Sessions } from "./session.js";
import { parseStored, privateStore, upgrade } from "./stored.js";
import { reportThrown } from "./thrown.js";

/** The calls about resources that keep or change state. */
export type ResourceCall =
  "upgradeState" | "upgradeIdentity" | "moveState" | "read" | "plan" | "apply" | "import";

/** Answers each call about one resource type. */
export type ResourceHandlers = { [K in ResourceCall]: (request: Request<K>) => Promise<Response<K>> };

/** A resource type as its provider holds it. */
export interface DefinedResource {
  readonly definition: ResourceDefinition;
  readonly schema: Schema;
  readonly identity: Schema | undefined;
}

/** Turns a definition's functions into answers of the provider protocol. */
export function resourceHandlers(
  { definition, schema, identity }: DefinedResource,
  { run }: Sessions,
  client: () => unknown,
): ResourceHandlers {
  const { block } = schema;
  const type = impliedType(block);
  const fields = definition.schema;

  /**
   * Builds what is stored for a resource. If computing its identity fails, that is reported and the state is
   * still returned.
   */
  function instance(value: Value, bytes: Uint8Array, context: Context): Instance {
    const state = withoutWriteOnly(block, unknownsAsNull(value));
    try {
      const given = definition.identity?.of(plain(state));
      return {
        state,
        private: bytes,
        identity: identity ? overlay(identity.block, null, given, context) : null,
      };
    } catch (error) {
      context.error(`identity.of failed: ${reportThrown(error)}`);
      return { state, private: bytes, identity: null };
    }
  }

  function changedPaths(prior: Value, planned: Value): Path[] {
    return [...type.attributes]
      .filter(([name, member]) => !equals(member, attributeOf(prior, name), attributeOf(planned, name)))
      .map(([name]) => [name]);
  }

  return {
    upgradeState: (raw) =>
      run<{ state: Value }>(
        async ({ context }) => ({
          state: withoutWriteOnly(block, await upgrade(schema, definition, raw, context)),
        }),
        () => ({ state: null }),
      ),

    upgradeIdentity: (raw) =>
      run<{ identity: Value }>(
        async ({ context }) => ({
          identity:
            identity && definition.identity
              ? await upgrade(identity, definition.identity, raw, context)
              : null,
        }),
        () => ({ identity: null }),
      ),

    moveState: (request) =>
      run(
        async ({ context }) => {
          const move = new Map(Object.entries(definition.moveFrom ?? {})).get(request.sourceType);
          if (!move) {
            throw new TfmuxError(
              "state",
              `${request.type} accepts no move from ${request.sourceType}: add it to moveFrom.`,
            );
          }
          const store = privateStore(request.private);
          const source = { address: request.sourceAddress, version: request.state.version };
          const result = await move(parseStored(request.state), { ...context, ...store.context, ...source });
          return instance(overlay(block, null, result, context), store.bytes(), context);
        },
        () => ABSENT,
      ),

    read: ({ state, private: bytes, identity: known }) =>
      run(
        async ({ context }) => {
          const store = privateStore(bytes);
          const result = await definition.read?.({
            ...context,
            ...store.context,
            client: client(),
            state: plain(state),
          });
          return result === null
            ? ABSENT
            : instance(
                keepSpelling(fields, state, overlay(block, state, result, context)),
                store.bytes(),
                context,
              );
        },
        () => ({ state, private: bytes, identity: known }),
      ),

    plan: ({ prior, config: given }) =>
      run(
        async ({ context, diagnostics }) => {
          if (given === null) return { ...prior, state: null, requiresReplace: [], legacy: false };
          const config = withDefaults(fields, given);
          const wanted = keepSpelling(fields, prior.state, config);
          const store = privateStore(prior.private);
          const requiresReplace: Path[] = [];
          const adjust = async (draft: Value): Promise<Value> => {
            if (!definition.plan) return draft;
            diagnostics.length = requiresReplace.length = 0;
            const result = await definition.plan({
              ...context,
              ...store.context,
              client: client(),
              prior: plain(prior.state),
              config: plain(config),
              planned: plain(draft),
              replace: (...path) => requiresReplace.push(path),
            });
            return overlay(block, draft, result, context);
          };
          const kept = planFields(fields, wanted, prior.state, false);
          let state = await adjust(kept);
          // The hook may cause or cancel an update, so only now is it known whether to recompute.
          const changed = prior.state === null ? [] : changedPaths(prior.state, state);
          if (changed.length > 0) {
            const recomputed = planFields(fields, wanted, prior.state, true);
            if (!equals(type, kept, recomputed)) state = await adjust(recomputed);
            requiresReplace.push(...(definition.update ? forcedPaths(fields, prior.state, state) : changed));
          }
          return { state, private: store.bytes(), identity: prior.identity, requiresReplace, legacy: false };
        },
        () => ({ ...ABSENT, requiresReplace: [] as Path[], legacy: false }),
      ),

    apply: async ({ prior, planned, config }) => {
      const store = privateStore(planned.private);
      let saved = prior;
      let failed: () => Instance = () => ({ ...planned, state: prior });
      const answer = await run(
        async (session) => {
          const { context } = session;
          failed = () => (saved === null ? ABSENT : instance(saved, store.bytes(), context));
          const shared = {
            ...context,
            ...store.context,
            client: client(),
            save(values: unknown): void {
              saved = overlay(block, saved ?? planned.state, values, context);
            },
          };
          if (planned.state === null) {
            await definition.delete?.({ ...shared, state: plain(prior) });
            return hasErrors(session) ? failed() : ABSENT;
          }
          const write = {
            ...shared,
            config: plain(withDefaults(fields, config)),
            planned: plain(planned.state),
          };
          const result = await (prior === null
            ? definition.create(write)
            : definition.update?.({ ...write, prior: plain(prior) }));
          // After an error the plan may not have been carried out, so only what the function saved or
          // returned is kept.
          if (hasErrors(session) && result === undefined) return failed();
          const base = hasErrors(session) ? (saved ?? planned.state) : withSaved(planned.state, saved, prior);
          saved = base;
          return instance(
            keepSpelling(fields, base, overlay(block, base, result, context)),
            store.bytes(),
            context,
          );
        },
        () => failed(),
      );
      return { ...answer, legacy: false };
    },

    import: (request) =>
      run(
        async ({ context }) => {
          if (!definition.import) throw new TfmuxError("usage", `${request.type} cannot be imported.`);
          const store = privateStore(NO_PRIVATE);
          const asked = { id: request.id, identity: plain(request.identity) };
          const result = await definition.import({
            ...context,
            ...store.context,
            ...asked,
            client: client(),
          });
          const state = withoutWriteOnly(block, overlay(block, null, result, context));
          return {
            imported: [{ type: request.type, state, private: store.bytes(), identity: request.identity }],
          };
        },
        () => ({ imported: [] }),
      ),
  };

  /** The plan, with what `save` recorded for the attributes that it left unknown. */
  function withSaved(planned: Value, saved: Value, prior: Value): Value {
    if (saved === prior) return planned;
    return new Map(
      [...type.attributes.keys()].map((name) => {
        const value = attributeOf(planned, name);
        return [name, isWhollyKnown(value) ? value : attributeOf(saved, name)];
      }),
    );
  }
}
