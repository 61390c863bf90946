import { lazy, TfmuxError } from "../base/index.js";
import { isMap, type ObjectValue, type Value } from "../cty/index.js";
import type { Muxer, RoutedCall, Target } from "../muxer/index.js";
import type { Kind } from "../schema/index.js";
import type { CallName, Diagnostic, Request, Response, SubProvider } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { blameApply, blamePlan } from "./blame.js";
import { createGate } from "./gate.js";
import { configFromState } from "./generate-config.js";
import { metaFor, muxedSchema } from "./schema.js";
import { moveStored, upgradeStored } from "./stored.js";

export interface MuxedOptions {
  /** `host/namespace/type`: what the engine calls this provider. */
  readonly address: string;
  /** Whether to name the provider behind an invalid plan or an inconsistent result. */
  readonly checks: boolean;
}

type Answer<K extends CallName> = (request: Request<K>) => Promise<Response<K>>;

const layerOf = (config: Value): ObjectValue => (isMap(config) ? config : new Map());

/** A muxer as one provider, as OpenTofu and Terraform expect one to behave. */
export function createMuxedProvider(muxer: Muxer, { address, checks }: MuxedOptions): SubProvider {
  const schema = lazy(() => muxedSchema(muxer));
  const gate = createGate();

  function routed<K extends RoutedCall>(
    kind: Kind,
    answer: (target: Target, request: Request<K>) => Promise<Response<K>>,
  ): Answer<K> {
    return (request) => {
      const target = muxer.target(kind, request.type);
      if (!target)
        throw new TfmuxError("not-found", `This build of ${address} does not serve ${request.type}.`);
      return answer(target, request);
    };
  }
  const passed = <K extends RoutedCall>(kind: Kind, name: K): Answer<K> =>
    routed<K>(kind, (target, request) => target.call(name, request));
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
    const response = await target.call("plan", withMeta(target, request));
    return checks ? blamePlan(target, request, response) : response;
  }

  const answers: { readonly [K in CallName]: Answer<K> } = {
    validateProvider: async ({ config }) => ({ diagnostics: muxer.checkConfig(layerOf(config)) }),
    async configure({ config, terraformVersion }) {
      muxer.configure(layerOf(config), terraformVersion);
      return { diagnostics: [] };
    },

    validateResource: passed("resources", "validateResource"),
    upgradeState: routed<"upgradeState">("resources", (target, request) =>
      upgradeStored(gate, target, request),
    ),
    upgradeIdentity: passed("resources", "upgradeIdentity"),
    moveState: routed<"moveState">("resources", (target, request) =>
      gate.move(target, request, (own) => moveStored(muxer, address, target, own)),
    ),
    read: routed<"read">("resources", (target, request) =>
      gate.read(target, request, (own) => target.call("read", withMeta(target, own))),
    ),
    plan: routed<"plan">("resources", (target, request) =>
      gate.plan(target, request, (own) => plan(target, own)),
    ),
    apply: routed<"apply">("resources", (target, request) =>
      gate.apply(target, request, async (own) => {
        const response = await target.call("apply", withMeta(target, own));
        return checks ? blameApply(target, own, response) : response;
      }),
    ),
    import: routed<"import">("resources", async (target, request) =>
      underServedNames(muxer, target, await target.call("import", request)),
    ),
    generateConfig: routed<"generateConfig">("resources", async (target, request) =>
      target.owner.schema.capabilities.generateResourceConfig
        ? target.call("generateConfig", request)
        : { config: configFromState(schemaOf(target).block, request.state), diagnostics: [] },
    ),

    validateDataSource: passed("dataSources", "validateDataSource"),
    readDataSource: routed<"readDataSource">("dataSources", (target, request) =>
      target.call("readDataSource", withMeta(target, request)),
    ),
    callFunction: passed("functions", "callFunction"),
    validateEphemeral: passed("ephemeralResources", "validateEphemeral"),
    openEphemeral: passed("ephemeralResources", "openEphemeral"),
    renewEphemeral: passed("ephemeralResources", "renewEphemeral"),
    closeEphemeral: passed("ephemeralResources", "closeEphemeral"),
    validateList: passed("listResources", "validateList"),
    list: passed("listResources", "list"),
    validateAction: passed("actions", "validateAction"),
    planAction: passed("actions", "planAction"),
    invokeAction: passed("actions", "invokeAction"),
  };

  return {
    schema: async () => schema(),
    call: async (name, request) => answers[name](request),
    stop: () => muxer.stop(),
    close: () => muxer.close(),
  };
}

/** An import may bring objects of other types too. The engine can take only those that the same owner serves. */
function underServedNames(muxer: Muxer, target: Target, response: Response<"import">): Response<"import"> {
  const diagnostics: Diagnostic[] = [...response.diagnostics];
  const imported = response.imported.flatMap((object) => {
    const served = object.type === target.upstream ? target : muxer.target("resources", object.type);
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
