import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { constants, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import http2 from "node:http2";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { sha256 } from "../../base/index.js";
import { createCertificate } from "../../wire/index.js";

/** A provider's whole answer to one call. */
export interface Answer {
  readonly headers: http2.IncomingHttpHeaders;
  /** The gRPC frame: five bytes, then the message. */
  readonly body: Buffer;
  readonly trailers?: http2.IncomingHttpHeaders;
}

/** Sees one call's message, and decides its answer. `forward` asks the real provider. */
export type Interceptor = (
  method: string,
  message: Buffer,
  forward: () => Promise<Answer>,
) => Promise<Answer>;

/** Stands between engines and provider binaries. */
export interface Proxy {
  /** Writes an executable at `path` that acts as `command`, with every provider call passing through `intercept`. */
  wrap(command: readonly string[], path: string, intercept: Interceptor): void;
  close(): void;
}

/** The length of the header before each gRPC message. */
export const FRAME_HEADER = 5;

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const ignore = (): void => {};

/**
 * The script that an engine starts. It execs the provider, so signals, the environment and stderr are
 * unchanged. Only the handshake line goes to the proxy, which replaces the provider's address with its own.
 */
function standIn(dir: string, command: readonly string[], id: string): string {
  return `#!/bin/sh
dir=${quote(dir)}
mkfifo "$dir/$$" || exit
{ read -r own && printf '%s|%s|%s\\n' $$ "$own" ${quote(id)} >"$dir/launches" && read -r new && echo "$new"; } <"$dir/$$" &
unset PLUGIN_CLIENT_CERT
TF_LOG_SDK=\${TF_LOG_SDK:-off} exec ${command.map(quote).join(" ")} >"$dir/$$"
`;
}

async function readAll(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await once(
    stream.on("data", (chunk: Buffer) => chunks.push(chunk)),
    "end",
  );
  return Buffer.concat(chunks);
}

async function ask(
  upstream: http2.ClientHttp2Session,
  headers: http2.IncomingHttpHeaders,
  body: Buffer,
): Promise<Answer> {
  const call = upstream.request({ ...headers, ":scheme": "http" }).end(body);
  const answer: Omit<Answer, "body"> = { headers: {} };
  call.on("response", (received) => Object.assign(answer, { headers: received }));
  call.on("trailers", (trailers) => Object.assign(answer, { trailers }));
  const received = await readAll(call);
  return { ...answer, body: received };
}

async function relay(
  stream: http2.ServerHttp2Stream,
  headers: http2.IncomingHttpHeaders,
  upstream: http2.ClientHttp2Session,
  intercept: Interceptor,
): Promise<void> {
  const body = await readAll(stream);
  const [, service = "", method = ""] = String(headers[":path"]).split("/");
  const forward = (): Promise<Answer> => ask(upstream, headers, body);
  const answer = await (service.startsWith("tfplugin")
    ? intercept(method, body.subarray(FRAME_HEADER), forward)
    : forward());
  const { trailers } = answer;
  if (!trailers) return stream.respond(answer.headers, { endStream: true });
  stream.respond(answer.headers, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers(trailers)).end(answer.body);
}

/** Starts a proxy in this process. It works on HTTP/2 streams and bytes, so it knows no protocol version. */
export function createProxy(): Proxy {
  // Socket paths are limited to about a hundred bytes.
  const dir = mkdtempSync(join(tmpdir(), "tfmux-"));
  const { key, cert, der } = createCertificate();
  const interceptors = new Map<string, Interceptor>();

  async function serve(launch: string): Promise<void> {
    const [pid = "", core, protocol, , address = ""] = launch.split("|");
    const intercept = interceptors.get(launch.slice(launch.lastIndexOf("|") + 1)) as Interceptor;
    const upstream = http2.connect("http://localhost", { createConnection: () => net.connect(address) });
    const server = http2
      .createSecureServer({ key, cert })
      .on("stream", (stream: http2.ServerHttp2Stream, headers) => {
        relay(stream.on("error", ignore), headers, upstream, intercept).catch(() => {
          stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR);
        });
      });
    upstream.on("error", ignore).once("close", () => server.close());
    const socket = join(dir, `${pid}.socket`);
    await once(server.listen(socket), "listening");
    const handshake = [core, protocol, "unix", socket, "grpc", der.toString("base64").replaceAll("=", "")];
    writeFileSync(join(dir, pid), `${handshake.join("|")}\n`, { flag: "r+" });
    rmSync(join(dir, pid));
  }

  execFileSync("mkfifo", [join(dir, "launches")]);
  // Opened for writing too, so that it does not end when the first writer does.
  const fd = openSync(join(dir, "launches"), constants.O_RDWR | constants.O_NONBLOCK);
  const launches = new net.Socket({ fd, readable: true });
  createInterface(launches).on("line", serve);

  return {
    wrap(command, path, intercept) {
      const id = sha256(path);
      interceptors.set(id, intercept);
      writeFileSync(path, standIn(dir, command, id), { mode: 0o755 });
    },
    close() {
      launches.destroy();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
