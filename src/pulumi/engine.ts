import { asText, redirectLogs } from "../base/index.js";
import { redact } from "../secrets/index.js";
import { Engine } from "../wire/generated/pulumi_engine.js";
import { connectGrpc, type GrpcClient } from "../wire/index.js";
import type { Reporter } from "./calls/index.js";

const SEVERITIES = { info: 1, warning: 2, error: 3 } as const;

/** How many messages are remembered, so that the same one from Diff and from Update is shown once. */
const REMEMBERED = 4096;

/** A client of the Pulumi engine, which sends it messages to show. */
export interface EngineClient extends Reporter {
  connect(address: string): void;
  /** Has the engine show this process's logs, if `TFMUX_LOG` asks for any. */
  showLogs(): void;
  /** A key that is the same in all plugins of one run of the engine. Undefined until it is connected. */
  run(): string | undefined;
  /** Waits for what was reported to arrive, since the engine may end the plugin as soon as it has an answer. */
  flush(): Promise<unknown> | undefined;
}

/** Makes a provider's text safe to show, by removing secrets, escape sequences and the engine's colour tags. */
export function forDisplay(message: string): string {
  return asText(redact(message)).replaceAll("<{%", "<{ %");
}

/** The engine's address, which follows any logging and tracing flags. */
export const engineAddressIn = (argv: readonly string[]): string | undefined =>
  argv.findLast((argument) => /^[\d.]+:\d+$/.test(argument));

export function createEngineClient(): EngineClient {
  let address: string | undefined;
  let client: GrpcClient | undefined;
  const shown = new Set<string>();
  const pending = new Set<Promise<unknown>>();

  function send(severity: keyof typeof SEVERITIES, urn: string, message: string): void {
    const print = (): unknown => process.stderr.write(`${severity}: ${message}`);
    if (!address) return void print();
    const colon = address.lastIndexOf(":");
    client ??= connectGrpc({ host: address.slice(0, colon), port: Number(address.slice(colon + 1)) });
    const sent = client
      .unary(Engine.log, { severity: SEVERITIES[severity], urn, message })
      .catch(print)
      .finally(() => pending.delete(sent));
    pending.add(sent);
  }

  /**
   * Log lines are sent in batches, since a provider may print thousands at once, and each message makes the
   * engine redraw.
   */
  let logged = "";
  function sendLogged(): void {
    if (logged) send("info", "", forDisplay(logged));
    logged = "";
  }

  return {
    connect(given) {
      address = given;
    },
    showLogs: () =>
      redirectLogs((text) => {
        if (!logged) setImmediate(sendLogged);
        logged += text;
      }),
    run: () => address && `${address} ${process.ppid}`,
    report(severity, urn, text) {
      const message = `${forDisplay(text)}\n`;
      const key = `${urn} ${message}`;
      if (shown.has(key)) return;
      if (shown.size >= REMEMBERED) shown.clear();
      shown.add(key);
      send(severity, urn, message);
    },
    flush() {
      sendLogged();
      return pending.size > 0 ? Promise.all(pending) : undefined;
    },
  };
}
