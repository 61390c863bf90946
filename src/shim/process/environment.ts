import { basename, dirname } from "node:path";
import { COOKIE } from "./handshake.js";

/** Pulumi's credentials and decrypted configuration, and what an engine told us about our own connection. */
const WITHHELD =
  /^(PULUMI_(CONFIG|CONFIG_PASSPHRASE|CONFIG_PASSPHRASE_FILE|CONFIG_SECRET_KEYS|ACCESS_TOKEN)|PLUGIN_(MULTIPLEX_GRPC|UNIX_SOCKET_(DIR|GROUP)))$/i;

/**
 * The variables that switch off the trace logs of providers of these types, such as `aws`. Providers write those logs
 * even if nobody reads them, which can cost more time than their work does.
 */
export function withoutLogs(types: readonly string[]): NodeJS.ProcessEnv {
  const own = types.map((type) => `PROVIDER_${type.toUpperCase().replaceAll("-", "_")}`);
  const loggers = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", ...own];
  return Object.fromEntries(loggers.map((logger) => [`TF_LOG_${logger}`, "off"]));
}

/** The environment of a provider's process. */
export function providerEnvironment(
  inherited: NodeJS.ProcessEnv,
  options: { executable: string; certificate: string; folder: string | undefined; logs: boolean },
): NodeJS.ProcessEnv {
  const { executable, certificate, folder, logs } = options;
  const type = /^terraform-provider-([^_.]+)/.exec(basename(executable))?.[1] ?? "";
  return {
    ...(!logs && withoutLogs([type])),
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !WITHHELD.test(name))),
    [COOKIE.name]: COOKIE.value,
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_CLIENT_CERT: certificate,
    PLUGIN_MIN_PORT: inherited.PLUGIN_MIN_PORT ?? "10000",
    PLUGIN_MAX_PORT: inherited.PLUGIN_MAX_PORT ?? "25000",
    // What a provider puts in TMPDIR must outlive it. The folder lies in the inherited one, unless that cannot
    // hold a socket, which is where providers that predate PLUGIN_UNIX_SOCKET_DIR make theirs.
    ...(folder && { PLUGIN_UNIX_SOCKET_DIR: folder, TMPDIR: dirname(folder) }),
  };
}
