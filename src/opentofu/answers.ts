/** Answers the engine's calls for one release: passes each on to the provider, through the gate where it applies. */

import type { Value } from "../cty/index.js";
import { createSources } from "../gate/index.js";
import type { Muxer, RoutedCall, Target } from "../muxer/index.js";
import type { Diagnostic, Request, Response } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { blameApply, blamePlan } from "./blame.js";
import { createGate } from "./gate/index.js";
import { generateConfig } from "./generate-config.js";
import { metaFor } from "./meta.js";
import { authorOf } from "./pending/last-release.js";
import type { Originals } from "./pending/originals.js";
import { refuseUnreadable } from "./storable.js";
import { moveStored, upgradeStored } from "./stored.js";

export interface AnswerOptions {
  /** `host/namespace/type`: what the engine calls this provider. */
  readonly address: string;
  /** Whether to name the provider behind an invalid plan or an inconsistent result. */
  readonly checks: boolean;
}

export type Answer = <K extends RoutedCall>(
  name: K,
  target: Target,
  request: Request<K>,
) => Promise<Response<K>>;

type Answers = { readonly [K in RoutedCall]?: (target: Target, request: Request<K>) => Promise<Response<K>> };

export function createAnswer(muxer: Muxer, originals: Originals, { address, checks }: AnswerOptions): Answer {
  const sources = createSources(muxer, ["dataSources"]);
  const gate = createGate(muxer, originals, sources);
  const withMeta = <R extends { meta?: Value }>({ owner }: Target, request: R): R => ({
    ...request,
    meta: metaFor(owner, request.meta),
  });

  async function plan(target: Target, request: Request<"plan">): Promise<Response<"plan">> {
    if (request.proposed === null && !target.owner.schema.capabilities.planDestroy) {
      const { private: kept } = request.prior;
      return {
        state: null,
        private: kept,
        identity: null,
        requiresReplace: [],
        legacy: false,
        diagnostics: [],
      };
    }
    const response = refuseUnreadable(
      schemaOf(target).block,
      await target.call("plan", withMeta(target, request)),
    );
    return checks ? blamePlan(target, request, response) : response;
  }

  const answers: Answers = {
    upgradeState: (target, request) => upgradeStored(originals, target, request),
    async moveState(target, request) {
      const { stamp, ...moved } = await moveStored(muxer, originals, address, target, request);
      return gate.stamped(target, moved, stamp);
    },
    read: (target, request) =>
      gate.read(target, request, (own) => target.call("read", withMeta(target, own))),
    plan: (target, request) => gate.plan(target, request, (own) => plan(target, own)),
    apply: (target, request) =>
      gate.apply(target, request, async (own) => {
        const response = await target.call("apply", withMeta(target, own));
        return checks ? blameApply(target, own, response) : response;
      }),
    async import(target, request) {
      const response = await target.call("import", request);
      const stamp = { by: authorOf(target), sources: sources.routing(target) };
      const own = (object: Response<"import">["imported"][number]) =>
        object.type === target.upstream ? gate.stamped(target, object, stamp) : object;
      return underServedNames(muxer, target, {
        ...response,
        imported: await Promise.all(response.imported.map(own)),
      });
    },
    generateConfig: async (target, request) =>
      target.owner.schema.capabilities.generateResourceConfig
        ? target.call("generateConfig", request)
        : { config: generateConfig(schemaOf(target).block, request.state), diagnostics: [] },
    async readDataSource(target, request) {
      const response = await target.call("readDataSource", withMeta(target, request));
      if (response.state !== null) sources.note(target, request.config, response.state);
      return response;
    },
  };
  return (name, target, request) => answers[name]?.(target, request) ?? target.call(name, request);
}

/** An import may return objects of other types too. Only those whose types this same provider serves are kept. */
function underServedNames(muxer: Muxer, target: Target, response: Response<"import">): Response<"import"> {
  const diagnostics: Diagnostic[] = [...response.diagnostics];
  const imported = response.imported.flatMap((object) => {
    const other = muxer.target("resources", object.type);
    const served = object.type === target.upstream ? target : other && (muxer.serving(other) ?? other);
    if (served?.owner === target.owner && served.upstream === object.type)
      return { ...object, type: served.name };
    diagnostics.push({
      severity: "warning",
      summary: `A related ${object.type} was not imported`,
      detail: `The provider "${target.owner.key}" found it, but does not serve that type in this build. Import it separately.`,
    });
    return [];
  });
  return { imported, diagnostics };
}
