import { open } from "node:fs/promises";
import { cacheDir as defaultCacheDir, messageOf, TfmuxError } from "../base/index.js";
import { type FunctionSignature, type ProviderSchema, sensitiveTexts } from "../schema/index.js";
import { keepSecrets, withSecrets } from "../secrets/index.js";
import { hashFile, readCachedSchema, readPackedSchema, writeCachedSchema } from "./cache.js";
import type { Connection } from "./connection.js";
import type { Surroundings } from "./process/plugin.js";
import { decodeAddedFunctions, openSchema, type SchemaBytes, withFunctions } from "./protocol/catalogs.js";
import {
  type CallName,
  describeDiagnostic,
  hasErrors,
  type Request,
  type Response,
  type SubProvider,
} from "./provider.js";
import { type RelayCall, withRelay } from "./relay.js";

export interface BinaryOptions extends Surroundings {
  /** Names the provider in messages. */
  readonly name: string;
  /** The binary's path. It is asked for only when a process or a hash is needed. */
  readonly executable: () => Promise<string>;
  /** Identifies the binary's content, for the schema cache. Default: its SHA-256. */
  readonly hash?: string;
  /** Default: the user's cache. */
  readonly cacheDir?: string;
  /**
   * The file in which a build carries the provider's schema. With it, the binary is neither hashed nor asked for its
   * schema.
   */
  readonly schemaFile?: string | undefined;
}

/** One process of the provider, and the setup calls that it has received. */
interface Session {
  readonly connection: Connection;
  gaveSchema?: boolean;
  prepared?: Promise<void>;
}

/** A provider binary of protocol 5 or 6. It starts at the first call, or for a schema that is not cached. */
export function createBinaryProvider(options: BinaryOptions): SubProvider {
  const { name, executable, cacheDir = defaultCacheDir() } = options;
  const closing = new AbortController();
  const endings = new Set<Promise<unknown>>();
  let current: Promise<Session> | undefined;
  let loading: Promise<ProviderSchema> | undefined;
  let refreshCache: ((bytes: SchemaBytes) => Promise<void>) | undefined;
  let added: ReadonlyMap<string, FunctionSignature> = new Map();
  let configuration: Request<"configure"> | undefined;

  function retire({ connection }: Session): void {
    const ending = connection.plugin.end().finally(() => endings.delete(ending));
    endings.add(ending);
  }

  /** The running process. Callers that find it dead share one new one. */
  async function running(): Promise<Session> {
    closing.signal.throwIfAborted();
    const found = current;
    const session = await found;
    if (session?.connection.plugin.alive()) return session;
    if (current === found || !current) {
      if (session) retire(session);
      current = start();
    }
    return current;
  }

  async function start(): Promise<Session> {
    try {
      // A command that finds every schema in the cache never loads gRPC.
      const { connect } = await import("./connection.js");
      return { connection: await connect(name, await executable(), closing.signal, options) };
    } catch (error) {
      current = undefined;
      throw error;
    }
  }

  async function loadSchema(): Promise<ProviderSchema> {
    const carried = options.schemaFile && (await readPackedSchema(options.schemaFile));
    if (carried) return openSchema(carried, name);
    const hash =
      options.hash ??
      (await hashFile(await executable(), cacheDir).catch((cause) => {
        throw new TfmuxError("provider", `Provider ${name} could not be read: ${messageOf(cause)}`, {
          cause,
        });
      }));
    const cached = await readCachedSchema(cacheDir, hash);
    if (cached) {
      // A schema can depend on the environment. Its entries come in any order, so only its size is compared.
      refreshCache = async (bytes) => {
        if (bytes.catalogs.length !== cached.catalogs.length) await writeCachedSchema(cacheDir, hash, bytes);
      };
      return openSchema(cached, name);
    }
    const session = await running();
    const bytes = await session.connection.fetchSchema();
    session.gaveSchema = true;
    const opened = openSchema(bytes, name);
    if (!(await isScript(await executable()))) await writeCachedSchema(cacheDir, hash, bytes);
    return opened;
  }

  function schema(): Promise<ProviderSchema> {
    loading ??= loadSchema().catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  }

  /** Repeats for a new process the setup calls that the last process received. */
  async function prepare(session: Session, known: ProviderSchema): Promise<void> {
    try {
      if (!session.gaveSchema && !known.capabilities.schemaOptional) {
        const bytes = await session.connection.fetchSchema();
        await refreshCache?.(bytes);
      }
      const response = configuration && (await session.connection.call("configure", configuration, known));
      if (!response || !hasErrors(response)) return;
      const reasons = response.diagnostics.map(describeDiagnostic).join("\n");
      throw new TfmuxError(
        "provider",
        `Provider ${name} was restarted, and then refused its configuration: ${reasons}`,
      );
    } catch (error) {
      session.prepared = undefined;
      throw error;
    }
  }

  async function prepared(known: ProviderSchema): Promise<Session> {
    const session = await running();
    session.prepared ??= prepare(session, known);
    await session.prepared;
    return session;
  }

  const relay: RelayCall = async (call, request) =>
    (await prepared(await schema())).connection.relay(call, request);
  return withRelay(relay, {
    schema,
    async addedFunctions() {
      const known = await schema();
      added = decodeAddedFunctions(await (await prepared(known)).connection.fetchFunctions(), known);
      return added;
    },
    async call<K extends CallName>(call: K, request: Request<K>): Promise<Response<K>> {
      const known = call === "callFunction" ? withFunctions(await schema(), added) : await schema();
      const session = await prepared(known);
      if (call !== "configure") return withSecrets(() => session.connection.call(call, request, known));
      const wanted = request as Request<"configure">;
      keepSecrets(sensitiveTexts(known.provider.block, [wanted.config]));
      const response = await session.connection.call(call, request, known);
      if (!hasErrors(response)) configuration = wanted;
      return response;
    },
    async stop() {
      const session = await current?.catch(() => undefined);
      await session?.connection.stop();
    },
    async close() {
      closing.abort(new TfmuxError("cancelled", `Provider ${name} has been shut down.`));
      const session = await current?.catch(() => undefined);
      if (session) retire(session);
      await Promise.all(endings);
    },
  });
}

/** A script's hash says nothing of the program that it runs, so its schema is never cached. */
async function isScript(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  return buffer.toString() === "#!";
}
