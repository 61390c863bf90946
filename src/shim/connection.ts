import { setTimeout } from "node:timers/promises";
import { log, messageOf, TfmuxError } from "../base/index.js";
import type { ProviderSchema } from "../schema/index.js";
import { redact } from "../secrets/index.js";
import { Provider } from "../wire/generated/tfplugin.js";
import { Catalogs, Identities } from "../wire/generated/tfplugin-schema.js";
import { GrpcError, type Method, NO_BYTES, rawMethod, Status } from "../wire/index.js";
import { type Plugin, type Surroundings, startPlugin, withLastWords } from "./process/plugin.js";
import { CALLS, type Message, STREAMS } from "./protocol/calls.js";
import type { SchemaBytes } from "./protocol/catalogs.js";
import type { Exchange } from "./protocol/exchange.js";
import { decodeDiagnostic } from "./protocol/lenses.js";
import { liftCatalogs, pathInProtocol5 } from "./protocol/protocol5.js";
import {
  type CallName,
  type Diagnostic,
  describeDiagnostic,
  hasErrors,
  type Request,
  type Response,
} from "./provider.js";
import { scrubbed } from "./secrets.js";

const TRANSPORT_CODES: readonly number[] = [Status.unavailable, Status.cancelled, Status.internal];

/** The internal protocol, spoken to one running process. */
export interface Connection {
  readonly plugin: Plugin;
  fetchSchema(): Promise<SchemaBytes>;
  /** The answer to GetFunctions. */
  fetchFunctions(): Promise<Uint8Array>;
  call<K extends CallName>(name: K, request: Request<K>, schema: ProviderSchema): Promise<Response<K>>;
  relay(name: CallName, request: Uint8Array): Promise<Uint8Array>;
  stop(): Promise<void>;
}

/** Starts a provider binary, unless `signal` ends the attempt. `provider` names it in messages. */
export async function connect(
  provider: string,
  executable: string,
  signal: AbortSignal,
  surroundings?: Surroundings,
): Promise<Connection> {
  const plugin = await startPlugin(provider, executable, signal, surroundings);
  const { client, output } = plugin;
  const methodAt = (path: string): Method<Uint8Array, Uint8Array> =>
    rawMethod(plugin.protocol === 5 ? pathInProtocol5(path) : path);
  const describe = (path: string, type?: string): string =>
    `${path.slice(path.lastIndexOf("/") + 1)}${type ? ` for ${type}` : ""}`;

  async function isLost(cause: unknown): Promise<boolean> {
    if (!(cause instanceof GrpcError) || !TRANSPORT_CODES.includes(cause.code)) return false;
    // A live provider may answer with these status codes too. If the provider has died instead, a short wait lets the
    // closed connection show.
    if (plugin.alive()) await setTimeout(100);
    return !plugin.alive();
  }

  async function failure(cause: unknown, path: string, exchange?: Exchange): Promise<TfmuxError> {
    const call = describe(path, exchange?.type);
    const how = (await isLost(cause)) ? await plugin.end() : undefined;
    const advice =
      path === CALLS.apply.path
        ? "The change may have been made in part: check the remote object, refresh, and run again."
        : "Nothing was changed by this call; run again.";
    const message = how
      ? withLastWords(
          `Provider ${provider} ${how} during ${call}. ${advice} If it recurs, report it to the provider's maintainers.`,
          output,
        )
      : cause instanceof GrpcError && cause.code === Status.unimplemented
        ? `Provider ${provider} does not implement ${call}. Use a release that does.`
        : `Provider ${provider} gave no usable answer to ${call}: ${redact(messageOf(cause))}. ${advice}`;
    return new TfmuxError("provider", message);
  }

  /** A message as callers get it: with what was malformed in it reported, and no secret in its text. */
  function decode<K extends CallName>(name: K, bytes: Uint8Array, exchange: Exchange): Message<K> {
    const message: Message<CallName> = CALLS[name].decodeMessage(bytes, exchange);
    if ("progress" in message) return { progress: redact(message.progress) } as Message<K>;
    if (message.diagnostics.length === 0 && exchange.malformed.length === 0) return message as Message<K>;
    const malformed = exchange.malformed.splice(0).map(
      (error): Diagnostic => ({
        severity: "error",
        summary: `Provider ${provider} returned a malformed value from ${describe(CALLS[name].path, exchange.type)}`,
        detail: `${error.message}. This is a bug in the provider: report it to its maintainers.`,
      }),
    );
    const diagnostics = [...message.diagnostics, ...malformed].map(scrubbed);
    return Object.assign(message as Message<K>, { diagnostics });
  }

  async function* decodeAll(
    name: CallName,
    stream: AsyncIterable<Uint8Array>,
    exchange: Exchange,
  ): AsyncIterable<unknown> {
    const release = output.hold();
    try {
      for await (const bytes of stream) yield decode(name, bytes, exchange);
    } catch (cause) {
      throw await failure(cause, CALLS[name].path, exchange);
    } finally {
      release();
    }
  }

  /** As in OpenTofu, a provider that cannot give its identity schemas is used without them. */
  async function fetchIdentities(): Promise<Uint8Array> {
    let reasons: string[];
    try {
      const bytes = await client.unary(methodAt(Provider.getResourceIdentitySchemas.path), NO_BYTES);
      const diagnostics = Identities.decode(bytes).diagnostics.map(decodeDiagnostic);
      if (!hasErrors({ diagnostics })) return bytes;
      reasons = diagnostics.map(describeDiagnostic);
    } catch (error) {
      if (!(error instanceof GrpcError) || (await isLost(error))) throw error;
      reasons = [error.message];
    }
    log.debug({ provider, reasons }, "the provider gave no identity schemas");
    return NO_BYTES;
  }

  return {
    plugin,
    async fetchFunctions() {
      try {
        return await client.unary(methodAt(Provider.getFunctions.path), NO_BYTES);
      } catch (cause) {
        if (cause instanceof GrpcError && cause.code === Status.unimplemented) return NO_BYTES;
        throw await failure(cause, Provider.getFunctions.path);
      }
    },
    async fetchSchema() {
      let problems: Diagnostic[];
      let bytes: SchemaBytes;
      try {
        const catalogs = await client.unary(methodAt(Provider.getProviderSchema.path), NO_BYTES);
        if (plugin.protocol === 5) liftCatalogs(catalogs);
        bytes = { catalogs, identities: await fetchIdentities() };
        problems = Catalogs.decode(catalogs).diagnostics.map(decodeDiagnostic);
      } catch (cause) {
        throw await failure(cause, Provider.getProviderSchema.path);
      }
      const errors = problems.filter(({ severity }) => severity === "error").map(describeDiagnostic);
      if (errors.length === 0) return bytes;
      throw new TfmuxError(
        "provider",
        `Provider ${provider} could not give its schema: ${redact(errors.join("\n"))}`,
      );
    },
    async call<K extends CallName>(name: K, request: Request<K>, schema: ProviderSchema) {
      const { path, encodeRequest } = CALLS[name];
      const [bytes, exchange] = encodeRequest(request, schema);
      const stream = STREAMS[name];
      const release = output.hold();
      try {
        if (!stream) return decode(name, await client.unary(methodAt(path), bytes), exchange) as Response<K>;
        return {
          diagnostics: [],
          [stream]: decodeAll(name, client.stream(methodAt(path), bytes), exchange),
        } as Response<K>;
      } catch (cause) {
        throw await failure(cause, path, exchange);
      } finally {
        release();
      }
    },
    relay(name, request) {
      const { path } = CALLS[name];
      return client.unary(methodAt(path), request).catch(async (cause) => {
        throw await failure(cause, path);
      });
    },
    async stop() {
      // A provider that cannot be told has died, and its calls report that.
      await client.unary(methodAt(Provider.stopProvider.path), NO_BYTES).catch(() => {});
    },
  };
}
