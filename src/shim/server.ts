import { join } from "node:path";
import { lazy, log, messageOf, TfmuxError, watchParent } from "../base/index.js";
import type { FunctionSignature, ProviderSchema } from "../schema/index.js";
import { redact } from "../secrets/index.js";
import { GRPCController } from "../wire/generated/go-plugin.js";
import { Provider } from "../wire/generated/tfplugin.js";
import { Catalogs, Functions, Identities } from "../wire/generated/tfplugin-schema.js";
import {
  createCertificate,
  type Handler,
  rawMethod,
  serveGrpc,
  servePerConnection,
  streaming,
  unary,
} from "../wire/index.js";
import { COOKIE, formatHandshake } from "./process/handshake.js";
import { createWatchdog } from "./process/watchdog.js";
import { CALLS, type Message, STREAMS } from "./protocol/calls.js";
import { encodeCatalogs, encodeFunctions, encodeIdentities, withFunctions } from "./protocol/catalogs.js";
import type { Exchange } from "./protocol/exchange.js";
import { encodeDiagnosed } from "./protocol/lenses.js";
import { type CallName, type Diagnostic, hasErrors, type Response, type SubProvider } from "./provider.js";
import { relayOf } from "./relay.js";

/** A provider that engines can attach to. */
export interface Reattached {
  /** What `TF_REATTACH_PROVIDERS` gives for the provider's address. */
  readonly entry: object;
  close(): void;
}

function diagnosticOf(thrown: unknown): Diagnostic {
  if (!(thrown instanceof TfmuxError)) log.error(thrown);
  const text = redact(messageOf(thrown));
  const end = text.search(/\.\s|\n|$/);
  return { severity: "error", summary: text.slice(0, end), detail: text.slice(end + 1).trim() };
}

function callHandler<K extends CallName>(provider: Pick<SubProvider, "schema" | "call">, name: K): Handler {
  const { path, decodeRequest, encodeMessage, encodeDiagnostics } = CALLS[name];
  const [stream, relay] = [STREAMS[name], relayOf(provider)];

  async function forward(bytes: Uint8Array): Promise<[Response<K>, Exchange]> {
    const [request, exchange] = decodeRequest(bytes, await provider.schema());
    if (exchange.malformed[0]) throw exchange.malformed[0];
    return [await provider.call(name, request), exchange];
  }

  if (!stream) {
    return unary(rawMethod(path), async (bytes) => {
      try {
        const relayed = await relay?.(name, bytes);
        if (relayed) return relayed;
        const [response, exchange] = await forward(bytes);
        return encodeMessage(response as Message<K>, exchange);
      } catch (error) {
        return encodeDiagnostics([diagnosticOf(error)]);
      }
    });
  }
  return streaming(rawMethod(path, true), async function* (bytes) {
    try {
      const [response, exchange] = await forward(bytes);
      // The stream has no message for diagnostics about the call as a whole, so they go into an action's last event.
      const general = response.diagnostics;
      if (general.length > 0 && (name === "list" || hasErrors(response))) yield encodeDiagnostics(general);
      if (hasErrors(response)) return;
      for await (const message of Reflect.get(response, stream) as AsyncIterable<Message<K>>) {
        const isLast = name === "invokeAction" && "diagnostics" in message;
        yield isLast
          ? encodeDiagnostics([...general, ...message.diagnostics])
          : encodeMessage(message, exchange);
      }
    } catch (error) {
      yield encodeDiagnostics([diagnosticOf(error)]);
    }
  });
}

/** What answers each method of protocol 6. */
function providerHandlers(provider: SubProvider): Handler[] {
  let added: ReadonlyMap<string, FunctionSignature> = new Map();
  const withAdded: Pick<SubProvider, "schema" | "call"> = {
    schema: async () => withFunctions(await provider.schema(), added),
    call: (name, request) => provider.call(name, request),
  };
  async function listFunctions(schema: ProviderSchema): Promise<Uint8Array> {
    added = (await provider.addedFunctions?.()) ?? added;
    return encodeFunctions(withFunctions(schema, added));
  }
  const describing = (
    { path }: { path: string },
    encode: (schema: ProviderSchema) => Uint8Array | Promise<Uint8Array>,
    failure: { encode(message: ReturnType<typeof encodeDiagnosed>): Uint8Array },
  ): Handler =>
    unary(rawMethod(path), () =>
      provider
        .schema()
        .then(encode)
        .catch((error) => failure.encode(encodeDiagnosed({ diagnostics: [diagnosticOf(error)] }))),
    );
  return [
    describing(Provider.getProviderSchema, encodeCatalogs, Catalogs),
    describing(Provider.getResourceIdentitySchemas, encodeIdentities, Identities),
    describing(Provider.getFunctions, listFunctions, Functions),
    unary(Provider.stopProvider, () => provider.stop().then(() => ({}))),
    ...Object.keys(CALLS).map((name) =>
      callHandler(name === "callFunction" ? withAdded : provider, name as CallName),
    ),
  ];
}

/** The body of `serveReattached`. */
export async function listenReattached(
  open: () => Promise<SubProvider>,
  isPrivate: boolean,
): Promise<Reattached> {
  const watchdog = isPrivate ? createWatchdog() : undefined;
  const { address, close } = await servePerConnection(() => {
    // The engine first connects only to see whether anything listens.
    let opening: Promise<SubProvider> | undefined;
    const opened = (): Promise<SubProvider> => (opening ??= open());
    const started = async (): Promise<SubProvider | undefined> => opening?.catch(() => undefined);
    const provider: SubProvider = {
      schema: async () => (await opened()).schema(),
      call: async (name, request) => (await opened()).call(name, request),
      addedFunctions: async () => (await (await opened()).addedFunctions?.()) ?? new Map(),
      stop: async () => (await started())?.stop(),
      close: async () => (await started())?.close(),
    };
    return { handlers: providerHandlers(provider), close: provider.close };
  }, watchdog?.folder);
  const place =
    "path" in address
      ? { Network: "unix", String: address.path }
      : { Network: "tcp", String: `${address.host}:${address.port}` };
  return {
    // `Test` tells the engine to leave the process running.
    entry: { Protocol: "grpc", ProtocolVersion: 6, Pid: process.pid, Test: true, Addr: place },
    close() {
      close();
      watchdog?.release();
    },
  };
}

/** The body of `serveProvider`. */
export async function listen(provider: SubProvider): Promise<void> {
  const { env } = process;
  if (env[COOKIE.name] !== COOKIE.value) {
    throw new TfmuxError(
      "usage",
      "This program is a provider. OpenTofu or Terraform starts it when it is needed.",
    );
  }
  if (!(env.PLUGIN_PROTOCOL_VERSIONS ?? "6").split(",").includes("6")) {
    throw new TfmuxError(
      "usage",
      "This provider speaks protocol 6. Use OpenTofu, or Terraform 1.0 or later.",
    );
  }
  const watchdog = createWatchdog(env.PLUGIN_UNIX_SOCKET_DIR || undefined);
  const exit = lazy(async () => {
    await provider.close().catch((error) => log.error(error));
    watchdog.release();
    process.exit(0);
  });
  // Ctrl-C reaches the whole process group. The engine decides what it means, and calls StopProvider.
  process.on("SIGINT", () => {}).on("SIGTERM", exit);
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  const ca = env.PLUGIN_CLIENT_CERT;
  const own = ca ? createCertificate() : undefined;
  const { address } = await serveGrpc({
    handlers: [...providerHandlers(provider), unary(GRPCController.shutdown, exit)],
    listen: watchdog.folder ? { path: join(watchdog.folder, "plugin") } : { host: "127.0.0.1", port: 0 },
    tls: own && ca ? { key: own.key, cert: own.cert, ca } : undefined,
  });
  process.stdout.write(formatHandshake(address, own?.der));
  watchParent(exit);
}
