import { createWriteStream } from "node:fs";
import { pipeline as connect } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import type { Dispatcher } from "undici";
import type * as z from "zod";
import { log, messageOf, TfmuxError, VERSION } from "../base/index.js";
import { createProgress } from "../base/progress.js";
import { requireWasm } from "../base/wasm.js";
import { type Authorization, createAuthorizer } from "./authorization.js";
import type { Context } from "./context.js";
import type { Dispatchers } from "./dispatcher.js";

const MAX_DOCUMENT_BYTES = 32 << 20;
const MAX_ARCHIVE_BYTES = 4 * 2 ** 30;
const MAX_REDIRECTS = 10;
const DEFAULT_RETRIES = 3;
const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 30_000;
/** Some hosts say that a private file does not exist. */
const REFUSALS = [401, 403, 404];
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** GET requests with retries. As in OpenTofu, only protocol documents are asked for with a token. */
export interface Http {
  /** A JSON document and the URL that it finally came from, or undefined if there is none. `host` owns the token. */
  json<T>(url: URL, shape: z.ZodType<T>, host?: string): Promise<{ body: T; url: URL } | undefined>;
  bytes(url: URL): Promise<Buffer>;
  download(url: URL, file: string, options: { label: string; retries: number | undefined }): Promise<void>;
  close(): Promise<void>;
}

interface Response extends Dispatcher.ResponseData {
  readonly url: URL;
}

/** A URL for messages, without the password or the signed query that it may carry. */
export function displayUrl(url: URL): string {
  return url.origin + url.pathname;
}

/** Resolves a link that a server sent. */
export function linkFrom(base: URL, link: string): URL {
  const url = URL.parse(link, base.href);
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  throw new TfmuxError(
    "install",
    `${displayUrl(base)} links to something that is not an http: or https: URL.`,
  );
}

/** undici is loaded only for a download, since it starts WebAssembly. */
async function loadDispatchers(env: NodeJS.ProcessEnv): Promise<Dispatchers> {
  requireWasm("download");
  return (await import("./dispatcher.js")).createDispatchers(env);
}

/** Opens no connection until it is used. */
export function createHttp(context: Context): Http {
  const { env, config, signal } = context;
  let loading: Promise<Dispatchers> | undefined;
  const count = (name: string): number | undefined =>
    /^\d+$/.test(env[name] ?? "") ? Number(env[name]) : undefined;
  const documentRetries = count("TF_REGISTRY_DISCOVERY_RETRY") ?? config.retries ?? DEFAULT_RETRIES;
  const timeout = 1000 * (count("TF_REGISTRY_CLIENT_TIMEOUT") ?? config.timeoutSeconds ?? 30);
  const authorizer = createAuthorizer(context);

  async function follow(start: URL, authorization: Authorization): Promise<Response> {
    loading ??= loadDispatchers(env);
    const dispatchers = await loading;
    let url = start;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const response = await dispatchers.to(url).request({
        method: "GET",
        origin: url.origin,
        path: url.pathname + url.search,
        headers: {
          "user-agent": `tfmux/${VERSION}`,
          "accept-encoding": "gzip",
          authorization: await authorization.header(url),
        },
        headersTimeout: timeout,
        bodyTimeout: timeout,
        signal,
      });
      log.debug({ url: displayUrl(url), status: response.statusCode }, "GET");
      const { location } = response.headers;
      if (![301, 302, 303, 307, 308].includes(response.statusCode) || typeof location !== "string")
        return { ...response, url };
      await response.body.dump();
      const next = linkFrom(url, location);
      if (url.protocol === "https:" && next.protocol !== "https:") {
        throw new TfmuxError(
          "install",
          `${displayUrl(url)} redirects to an unencrypted URL. Unlike OpenTofu, tfmux refuses that; have the server redirect to HTTPS, or use a mirror.`,
        );
      }
      url = next;
    }
    throw new TfmuxError("install", `${displayUrl(start)} redirects more than ${MAX_REDIRECTS} times.`);
  }

  /** `read` is retried too, so a connection that breaks in mid-body starts again. */
  async function get<T>(
    url: URL,
    options: { retries: number; authorization: Authorization; ifRefused?: () => Authorization | undefined },
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    const { retries, authorization, ifRefused } = options;
    for (let attempt = 0; ; attempt++) {
      let delay = FIRST_DELAY_MS * 2 ** attempt * (1 + Math.random() / 2);
      try {
        const response = await follow(url, authorization);
        if (response.statusCode === 200) return await read(response);
        await response.body.dump();
        const login = REFUSALS.includes(response.statusCode) && ifRefused?.();
        if (login) return await get(url, { retries, authorization: login }, read);
        delay = Math.max(delay, 1000 * Number(response.headers["retry-after"]) || 0);
        throw await statusError(response, authorization);
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof TfmuxError) throw error;
        const untrusted = UNTRUSTED.test(String((error as NodeJS.ErrnoException).code));
        if (untrusted || attempt >= retries) {
          const advice = untrusted
            ? "If the server uses a private certificate authority, add it to the system's store, or name its file in SSL_CERT_FILE."
            : `Tried ${attempt + 1} times. Check the network and HTTPS_PROXY, or configure a mirror.`;
          const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
          throw new TfmuxError("install", `Cannot get ${displayUrl(url)}: ${reason}. ${advice}`, {
            cause: error,
          });
        }
        log.debug({ url: displayUrl(url), error: messageOf(error) }, "retrying");
      }
      await sleep(Math.min(delay, MAX_DELAY_MS), undefined, { signal });
    }
  }

  const whole = (response: Response): Promise<Buffer> => buffer(limited(response, MAX_DOCUMENT_BYTES));

  return {
    async json(url, shape, host) {
      const authorization = authorizer.withToken(url, host);
      try {
        return await get(url, { retries: documentRetries, authorization }, async (response) => ({
          body: parseDocument(await whole(response), shape, response.url),
          url: response.url,
        }));
      } catch (error) {
        if (error instanceof TfmuxError && error.code === "not-found") return undefined;
        throw error;
      }
    },
    bytes: (url) =>
      get(url, { retries: documentRetries, authorization: authorizer.withoutToken(url) }, whole),
    download: (url, file, { label, retries = count("TF_PROVIDER_DOWNLOAD_RETRY") ?? DEFAULT_RETRIES }) =>
      get(
        url,
        { retries, authorization: authorizer.withoutToken(url), ifRefused: () => authorizer.fromNetrc(url) },
        async (response) => {
          const progress = createProgress(label);
          const total = (!isGzip(response) && Number(response.headers["content-length"])) || undefined;
          const chunks = limited(response, MAX_ARCHIVE_BYTES, (done) => progress.update(done, total));
          await pipeline(chunks, createWriteStream(file)).finally(progress.finish);
        },
      ),
    close: async () => (await loading?.catch(() => undefined))?.close(),
  };
}

/** A plain Error is one that is worth a retry. */
async function statusError({ statusCode, url }: Response, authorization: Authorization): Promise<Error> {
  if (statusCode === 408 || statusCode === 429 || statusCode >= 500) return new Error(`status ${statusCode}`);
  const problem = `${displayUrl(url)} answered with status ${statusCode}.`;
  if (statusCode === 401 || statusCode === 403)
    return new TfmuxError("install", `${problem} ${await authorization.advice(url)}`);
  return new TfmuxError(statusCode === 404 ? "not-found" : "install", problem);
}

function isGzip({ headers }: Response): boolean {
  return String(headers["content-encoding"]).toLowerCase() === "gzip";
}

/** The decoded body. The limit counts decoded bytes, so a small reply cannot expand without end. */
async function* limited(
  response: Response,
  limit: number,
  report?: (done: number) => void,
): AsyncGenerator<Buffer> {
  let done = 0;
  const body = isGzip(response) ? connect(response.body, createGunzip(), () => {}) : response.body;
  for await (const chunk of body) {
    done += chunk.length;
    if (done > limit)
      throw new TfmuxError("limit", `${displayUrl(response.url)} is larger than ${limit / 2 ** 20} MiB.`);
    report?.(done);
    yield chunk;
  }
}

function parseDocument<T>(bytes: Buffer, shape: z.ZodType<T>, url: URL): T {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new TfmuxError(
      "install",
      `${displayUrl(url)} did not answer with JSON. Check the URL, and any proxy in between.`,
    );
  }
  const { data, error } = shape.safeParse(json);
  if (!error) return data;
  const problems = error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".")}: ${message}`);
  throw new TfmuxError("install", `${displayUrl(url)} does not follow the protocol: ${problems.join("; ")}.`);
}
