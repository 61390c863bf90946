/** An AWS emulator on loopback, behind a front that records what is asked of it. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull } from "node:os";
import { buffer } from "node:stream/consumers";
import type { Env } from "../../src/testing/index.js";
import { tools } from "../support/index.js";

/** A running emulator. */
export interface Moto {
  /** Leads every AWS provider of a command to the emulator, and keeps the machine's own credentials from it. */
  readonly env: Env;
  /** Stack configuration for a provider whose keys start with `prefix`. */
  config(prefix: string): Record<string, unknown>;
  /** Runs `action`, and names the requests made meanwhile, such as `ec2 CreateVpc`. */
  record<T>(action: () => Promise<T>): Promise<{ result: T; reads: string[]; writes: string[] }>;
  /** Calls a JSON API of the emulator, as someone outside the engine would. */
  call(service: string, action: string, body: object): Promise<void>;
  /** Other hosts that were asked for, and refused. */
  readonly strays: readonly string[];
  close(): Promise<void>;
}

/** The provider's settings for an emulator, under their Pulumi names. */
const SETTINGS = {
  region: "us-east-1",
  skipCredentialsValidation: true,
  skipMetadataApiCheck: "true",
  skipRequestingAccountId: true,
  s3UsePathStyle: true,
};

/** Anything that is not plainly a read counts as a write. */
const READ = /^\S+ (Describe|Get|List|GET |HEAD )/;

function nameOf({ method, url, headers }: IncomingMessage, body: Buffer): string {
  const service = /Credential=(?:[^/]+\/){3}([^/]+)/.exec(headers.authorization ?? "")?.[1] ?? "unsigned";
  const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  const action = isForm
    ? new URLSearchParams(body.toString()).get("Action")
    : headers["x-amz-target"]?.toString().split(".").at(-1);
  return `${service} ${action ?? `${method} ${url}`}`;
}

export async function startMoto(): Promise<Moto> {
  const child = spawn(await tools.moto(), ["-H", "127.0.0.1", "-p", "0"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);
  const port = await new Promise<string>((resolve, reject) => {
    let banner: string | undefined = "";
    child.stderr.on("data", (chunk) => {
      if (banner === undefined) return;
      banner += chunk;
      const found = /Running on http:\/\/127\.0\.0\.1:(\d+)\s/.exec(banner)?.[1];
      if (!found) return;
      banner = undefined;
      resolve(found);
    });
    exited.then(() => reject(new Error(`moto did not start:\n${banner}`)), reject);
  });

  const requests: string[] = [];
  const strays: string[] = [];
  const front = createServer(async (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    if (!path?.startsWith("/")) {
      strays.push(`${path}`);
      outgoing.writeHead(403).end();
      return;
    }
    const body = await buffer(incoming);
    requests.push(nameOf(incoming, body));
    request({ host: "127.0.0.1", port, method, path, headers, agent: false }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    })
      .on("error", () => outgoing.destroy())
      .end(body);
  });
  front.on("connect", (incoming, socket) => {
    strays.push(`${incoming.url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;

  const inherited = Object.keys(process.env).filter((name) => /^(AWS_|(HTTPS?|NO|ALL)_PROXY$)/i.test(name));
  return {
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      AWS_ENDPOINT_URL: url,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_ACCESS_KEY_ID: "test",
      AWS_SECRET_ACCESS_KEY: "test",
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
      // A request for any other host comes to the front too, which refuses it.
      HTTP_PROXY: url,
      HTTPS_PROXY: url,
      NO_PROXY: "127.0.0.1,localhost",
    },
    config: (prefix) =>
      Object.fromEntries(Object.entries(SETTINGS).map(([key, value]) => [prefix + key, value])),
    async record(action) {
      const start = requests.length;
      const result = await action();
      const made = requests.slice(start);
      return {
        result,
        reads: made.filter((name) => READ.test(name)),
        writes: made.filter((name) => !READ.test(name)),
      };
    },
    async call(service, action, body) {
      const headers = {
        authorization: `AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/${service}/aws4_request`,
        "content-type": "application/x-amz-json-1.1",
        "x-amz-target": action,
      };
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(await response.text());
    },
    strays,
    async close() {
      front.closeAllConnections();
      front.close();
      process.off("exit", kill);
      kill();
      await exited;
    },
  };
}
