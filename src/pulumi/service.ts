import { findBaseDir } from "../assembly/index.js";
import { log, messageOf, TfmuxError, VERSION } from "../base/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { GrpcError, type Handler, type Init, type Method, Status, streaming, unary } from "../wire/index.js";
import * as calls from "./calls/index.js";
import { forDisplay } from "./engine.js";
import { openPackage, publishPackage } from "./package/index.js";
import type { Plugin } from "./plugin.js";
import { diffResponse, initFailed } from "./responses.js";
import { decodeStruct, encodeStruct, type Properties } from "./values/index.js";

const FEATURES = { acceptSecrets: true, supportsPreview: true, supportsAutonaming: true };
const MAPPING_KEYS = new Set(["terraform", "tf"]);

/** The handlers of Pulumi's provider service, and the calls to them that have not been answered yet. */
export interface Service {
  readonly handlers: readonly Handler[];
  readonly inFlight: ReadonlySet<Promise<unknown>>;
}

/**
 * Makes the gRPC handlers. Each decodes a request, makes one call, and encodes the answer or error, so no
 * other code sees protobuf.
 */
export function createService(plugin: Plugin): Service {
  const { engine, session, standalone } = plugin;
  const inFlight = new Set<Promise<unknown>>();

  function handle<Q, R>(method: Method<Q, R>, answer: (request: Q) => Init<R> | Promise<Init<R>>): Handler {
    async function run(request: Q): Promise<Init<R>> {
      const urn = String((request as { urn?: string }).urn ?? "");
      log.debug({ call: method.path, urn }, "called by the engine");
      try {
        return await answer(request);
      } catch (error) {
        if (error instanceof GrpcError) throw error;
        if (!(error instanceof TfmuxError)) log.error({ err: error }, "unexpected failure");
        const subject = urn && `${calls.parseUrn(urn).name}: `;
        throw new GrpcError(Status.unknown, forDisplay(subject + messageOf(error)));
      } finally {
        await engine.flush();
      }
    }
    return unary(method, (request) => {
      const answered = plugin.during(run(request)).finally(() => inFlight.delete(answered));
      inFlight.add(answered);
      return answered;
    });
  }

  /**
   * Builds the answer to a Create or an Update. If the change failed part-way, the error carries the state
   * for the engine to save.
   */
  async function saving(resource: calls.Resource, change: Promise<{ id: string; outputs: Properties }>) {
    const { id, outputs } = await change.catch((error: unknown) => {
      if (!(error instanceof calls.PartialFailure)) throw error;
      const partial = initFailed(error, calls.needsRefresh(resource, error.outputs));
      if (partial) throw partial;
      // The engine would drop state of this size from an error, and so lose the object. It is sent as a success.
      engine.report("error", resource.urn, error.message);
      return error;
    });
    return {
      id,
      properties: encodeStruct(outputs),
      refreshBeforeUpdate: calls.needsRefresh(resource, outputs),
    };
  }

  /** The resource that a call names, and what the engine has stored of it. */
  async function stored(urn: string, id: string, outputs: Uint8Array, inputs: Uint8Array | undefined) {
    const saved = { id, outputs: decodeStruct(outputs), inputs: inputs ? decodeStruct(inputs) : new Map() };
    return { saved, resource: await calls.findResource(session(), urn, saved.outputs) };
  }

  const checked = ({ inputs, failures }: calls.Checked) => ({ inputs: encodeStruct(inputs), failures });

  // `pulumi convert` asks every installed plugin, and gives it no parameter.
  const hasMappings = (key: string): boolean => MAPPING_KEYS.has(key) && plugin.hasPackage();

  const handlers = [
    handle(rpc.handshake, ({ engineAddress }) => {
      if (engineAddress) engine.connect(engineAddress);
      return FEATURES;
    }),
    handle(rpc.attach, ({ address }) => {
      engine.connect(address);
      return {};
    }),
    handle(rpc.getPluginInfo, () => ({ version: standalone ? session().pkg.version : VERSION })),
    handle(rpc.cancel, () => plugin.cancel().then(() => ({}))),

    handle(rpc.parameterize, async ({ args, value }) => {
      if (standalone)
        throw new TfmuxError("usage", "This plugin was built for one package, and takes no arguments.");
      const warn = (message: string): void => engine.report("warning", "", message);
      const pkg = value
        ? await openPackage(value.value, findBaseDir(process.cwd()), warn)
        : await publishPackage(args?.args ?? [], process.cwd(), { warn });
      await plugin.adopt(pkg);
      return { name: pkg.name, version: pkg.version };
    }),
    handle(rpc.getSchema, async () => ({ schema: Buffer.from(await session().pkg.schema({ standalone })) })),
    handle(rpc.getMappings, ({ key }) =>
      hasMappings(key) ? { providers: session().pkg.terraformProviders() } : {},
    ),
    handle(rpc.getMapping, async ({ key, provider }) => {
      return (hasMappings(key) && (await session().pkg.terraformMapping(provider || undefined))) || {};
    }),

    handle(rpc.checkConfig, async ({ urn, news }) =>
      checked(await calls.checkConfig(session(), urn, decodeStruct(news))),
    ),
    handle(rpc.diffConfig, ({ olds, oldInputs, news }) => {
      const before = decodeStruct(oldInputs.length > 0 ? oldInputs : olds);
      return diffResponse(calls.diffConfig(session(), before, decodeStruct(news)));
    }),
    handle(rpc.configure, async ({ args }) => {
      await calls.configure(session(), decodeStruct(args));
      calls.dropHeadStarts(session());
      return FEATURES;
    }),

    handle(rpc.check, async ({ urn, olds, news, oldOutputs, randomSeed: seed, autonaming }) => {
      calls.refuseIfLarge(news.length, "Its inputs take");
      const naming = { olds: decodeStruct(olds), oldOutputs: decodeStruct(oldOutputs), seed, autonaming };
      return checked(
        await calls.checkAhead(await calls.findResource(session(), urn), decodeStruct(news), naming),
      );
    }),
    handle(rpc.diff, async ({ urn, id, olds, oldInputs, news, ignoreChanges }) => {
      const { resource, saved } = await stored(urn, id, olds, oldInputs);
      return diffResponse(
        await calls.diffAfterCheck(resource, { saved, news: decodeStruct(news), ignoreChanges }),
      );
    }),
    handle(rpc.create, async ({ urn, properties, preview, timeout }) => {
      const resource = await calls.findResource(session(), urn);
      return saving(resource, calls.create(resource, { news: decodeStruct(properties), preview, timeout }));
    }),
    handle(rpc.update, async ({ urn, id, olds, oldInputs, news, ignoreChanges, preview, timeout }) => {
      const { resource, saved } = await stored(urn, id, olds, oldInputs);
      const change = calls.update(resource, {
        saved,
        news: decodeStruct(news),
        ignoreChanges,
        preview,
        timeout,
      });
      return saving(
        resource,
        change.then((outputs) => ({ id, outputs })),
      );
    }),
    handle(rpc.read, async ({ urn, id, properties, inputs, timeout }) => {
      const { resource, saved } = await stored(urn, id, properties, inputs);
      const found = await calls.read(resource, saved, timeout);
      if (!found) return {};
      return {
        id: found.id,
        properties: encodeStruct(found.outputs),
        inputs: encodeStruct(found.inputs),
        refreshBeforeUpdate: calls.needsRefresh(resource, found.outputs),
      };
    }),
    handle(rpc.delete, async ({ urn, id, properties, oldInputs, timeout }) => {
      const { resource, saved } = await stored(urn, id, properties, oldInputs);
      await calls.remove(resource, saved, timeout);
      return {};
    }),
    handle(rpc.invoke, async ({ tok, args }) => {
      const invoked = await calls.invoke(session(), tok, decodeStruct(args));
      return "result" in invoked ? { result: encodeStruct(invoked.result) } : invoked;
    }),
    streaming(rpc.list, (request) =>
      calls.list(session(), { ...request, query: decodeStruct(request.query) }),
    ),
  ];
  return { handlers, inFlight };
}
