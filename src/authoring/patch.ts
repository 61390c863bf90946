import { didYouMean, TfmuxError } from "../base/index.js";
import {
  equals,
  fromPlain,
  type Json,
  type Path,
  stringifyJson,
  type Unknown,
  valueAt,
} from "../cty/index.js";
import { emptyBlock, impliedType, type ProviderSchema, type Schema } from "../schema/index.js";
import {
  ABSENT,
  type CallName,
  hasErrors,
  type Request,
  type Response,
  type SubProvider,
} from "../shim/index.js";
import { uncontained } from "./contain.js";
import type { Awaitable, Context, Nothing, Stored } from "./definition.js";
import type { Data } from "./infer.js";
import { applyAround } from "./patch-apply.js";
import { emptySchema } from "./provider.js";
import { overlay, plain } from "./results.js";
import { createSessions, type Session } from "./session.js";
import { parseStored } from "./stored.js";

/** Attributes of a plan or configuration, any part of which may be unknown. */
type Draft = { readonly [name: string]: DraftData };

/** Data, any part of which may be unknown. */
type DraftData = Data | Unknown | readonly DraftData[] | Draft;

/** What a hook around a create, update or delete receives. */
interface AroundContext<R> extends Context {
  /** Has the provider carry out the change, and gives the new state. It throws the provider's errors, and may then be called again. */
  proceed(): Promise<R>;
}

/** Changes to one resource type of another provider, whose state is `S`. All else is delegated. */
export interface ResourcePatch<S = Stored> {
  /**
   * Runs after the provider has planned a create or update. Its result is merged into the plan, and an
   * attribute that then no longer changes no longer forces a replacement.
   */
  plan?(
    context: Context & {
      readonly prior: S | null;
      readonly config: Draft;
      readonly planned: Draft;
      /** Replaces the resource, if the value at the path changes. */
      replace(...path: Path): void;
    },
  ): Awaitable<Partial<S> | Draft | Nothing>;
  /** Runs after the provider has found the object. Its result is merged into `state`; null means that it is gone. */
  read?(context: Context & { readonly prior: S; readonly state: S }): Awaitable<Partial<S> | null | Nothing>;
  /** Runs in place of the provider's create, which `proceed` calls. Its result is merged into the new state. */
  create?(
    context: AroundContext<S> & { readonly config: Stored; readonly planned: Draft },
  ): Awaitable<Partial<S> | Nothing>;
  /** Runs in place of the provider's update, which `proceed` calls. Its result is merged into the new state. */
  update?(
    context: AroundContext<S> & { readonly prior: S; readonly config: Stored; readonly planned: Draft },
  ): Awaitable<Partial<S> | Nothing>;
  /** Runs in place of the provider's delete, which `proceed` calls. If it returns, the resource leaves the state. */
  delete?(context: AroundContext<null> & { readonly state: S }): Awaitable<unknown>;
  /**
   * State upgraders, by the schema version that they read. One for an older version returns the next
   * version's attributes, and the provider upgrades them the rest of the way. One for the current version
   * runs on all state of that version.
   */
  readonly upgrade?: Readonly<Record<number, (stored: Stored, context: Context) => Awaitable<object>>>;
}

/** The provider beneath a patch. Whoever supplies it configures, stops and closes it. */
export interface Wrapped {
  readonly schema: ProviderSchema;
  readonly call: SubProvider["call"];
}

/** A patch under construction. */
export interface PatchBuilder {
  /** The manifest's key of the provider beneath. */
  readonly wraps: string;
  /** Adds a type, and returns the patch. */
  resource<S = Stored>(type: string, patch: ResourcePatch<S>): this;
  /** A new instance. tfmux calls this on a module's default export. */
  create(wrapped: Wrapped): SubProvider;
}

/** Starts a provider that serves chosen types of the manifest's provider `key`, with changes. */
export function patchProvider(key: string): PatchBuilder {
  const patches = new Map<string, ResourcePatch>();
  return {
    wraps: key,
    resource(type, patch) {
      if (patches.has(type)) throw new TfmuxError("usage", `${type} is patched twice.`);
      patches.set(type, patch as ResourcePatch);
      return this;
    },
    create: (wrapped) => createPatch(key, patches, wrapped),
  };
}

function createPatch(
  key: string,
  patches: ReadonlyMap<string, ResourcePatch>,
  wrapped: Wrapped,
): SubProvider {
  const { run, stop } = createSessions();
  const delegate: Wrapped["call"] = (name, request) => uncontained(() => wrapped.call(name, request));
  const resources = new Map<string, Schema>();
  const identities = new Map<string, Schema>();
  for (const type of patches.keys()) {
    const [schema, identity] = [wrapped.schema.resources.get(type), wrapped.schema.identities.get(type)];
    if (!schema) {
      const hint = didYouMean(type, wrapped.schema.resources.keys());
      throw new TfmuxError("not-found", `Provider "${key}" has no resource ${type} to patch.${hint}`);
    }
    resources.set(type, schema);
    if (identity) identities.set(type, identity);
  }
  const { capabilities, providerMeta } = wrapped.schema;
  const empty = emptySchema({ version: 0, block: emptyBlock });
  const schema: ProviderSchema = { ...empty, resources, identities, capabilities, providerMeta };

  /**
   * Applies a hook's changes to the provider's answer. If the hook fails, the answer is returned unchanged
   * with the error.
   */
  async function amend<R extends Response<"validateResource">>(
    answer: R,
    change: (session: Session) => Promise<Partial<R>>,
  ): Promise<R> {
    const changed = await run(change, () => ({}));
    return { ...answer, ...changed, diagnostics: [...answer.diagnostics, ...changed.diagnostics] };
  }

  const handlers: {
    [K in CallName]?: (request: Request<K>, patch: ResourcePatch, schema: Schema) => Promise<Response<K>>;
  } = {
    async plan(request, { plan }, { block }) {
      const answer = await delegate("plan", request);
      if (!plan || answer.state === null || hasErrors(answer)) return answer;
      return amend(answer, async ({ context }) => {
        const paths = [...answer.requiresReplace];
        const result = await plan({
          ...context,
          prior: plain(request.prior.state),
          config: plain(request.config),
          planned: plain(answer.state),
          replace: (...path) => paths.push(path),
        });
        const state = overlay(block, answer.state, result, context);
        const type = impliedType(block);
        const exists = (path: Path): boolean =>
          [state, request.prior.state].some((value) => valueAt(type, value, path));
        return { state, requiresReplace: equals(type, state, answer.state) ? paths : paths.filter(exists) };
      });
    },

    apply(request, patch, { block }) {
      const hook =
        request.planned.state === null ? patch.delete : request.prior === null ? patch.create : patch.update;
      const apply = (): Promise<Response<"apply">> => delegate("apply", request);
      return hook ? applyAround(hook, { block, request, apply, run }) : apply();
    },

    async read(request, { read }, { block }) {
      const answer = await delegate("read", request);
      if (!read || answer.state === null || hasErrors(answer)) return answer;
      return amend(answer, async ({ context }) => {
        const result = await read({ ...context, prior: plain(request.state), state: plain(answer.state) });
        return result === null ? ABSENT : { state: overlay(block, answer.state, result, context) };
      });
    },

    async upgradeState(request, { upgrade = {} }, { version: current }) {
      const own = await run(
        async ({ context }) => {
          let { version, json } = request;
          for (let step = upgrade[version]; step && version <= current; step = upgrade[version]) {
            json = stringifyJson(fromPlain(await step(parseStored({ ...request, json }), context)) as Json);
            if (version === current) break;
            version++;
          }
          return { version, json };
        },
        () => request,
      );
      if (hasErrors(own)) return { state: null, diagnostics: own.diagnostics };
      const answer = await delegate("upgradeState", { ...request, version: own.version, json: own.json });
      return { ...answer, diagnostics: [...own.diagnostics, ...answer.diagnostics] };
    },
  };

  return {
    schema: async () => schema,
    async call(name, request) {
      if (!("type" in request)) return { diagnostics: [] } as Response<typeof name>;
      const [handler, patch, own] = [handlers[name], patches.get(request.type), resources.get(request.type)];
      return handler && patch && own ? handler(request, patch, own) : delegate(name, request);
    },
    stop: async () => stop(),
    close: async () => {},
  };
}
