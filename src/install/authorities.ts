import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext } from "node:tls";
import { readText } from "../base/index.js";
import { namesIn } from "./files.js";

/** Where Unix systems keep their certificate authorities: the first of the bundles that exists, and all the folders. */
const SYSTEM = {
  bundles: [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
  ],
  dirs: ["/etc/ssl/certs", "/etc/pki/tls/certs"],
};

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The authorities that OpenTofu would trust here, and Node's own, for images that have none. Each is PEM text. */
export function authorities(env: NodeJS.ProcessEnv, system = SYSTEM): string[] {
  const named = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((file) => file || []);
  const bundle = env.SSL_CERT_FILE ? [] : system.bundles.filter(existsSync).slice(0, 1);
  const dirs = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : system.dirs;
  const inDirs = dirs.flatMap((dir) => orNothing(() => namesIn(dir).map((name) => join(dir, name))));
  const texts = [
    ...tls.rootCertificates,
    ...keychain(),
    ...named.map((file) => readText(file)),
    ...[...bundle, ...inDirs].flatMap((file) => orNothing(() => [readFileSync(file, "latin1")])),
  ];
  // Most occur several times, and each costs half a millisecond to parse.
  const found = texts.flatMap((text) => text.match(CERTIFICATE) ?? []);
  return [...new Map(found.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

/** The store of macOS or Windows, which Node can read from 22.15 on. */
function keychain(): readonly string[] {
  if (process.platform !== "darwin" && process.platform !== "win32") return [];
  return (tls as { getCACertificates?(kind: "system"): string[] }).getCACertificates?.("system") ?? [];
}

/** The system's folders also hold subfolders, dead links and files that only root may read. */
function orNothing(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const contexts = new Map<string, SecureContext>();

/** Parsing the authorities takes longer than a request, so it is done once for each environment. */
export function secureContextFor(env: NodeJS.ProcessEnv): SecureContext {
  const key = JSON.stringify([env.SSL_CERT_FILE, env.SSL_CERT_DIR, env.NODE_EXTRA_CA_CERTS]);
  const context = contexts.get(key) ?? tls.createSecureContext({ ca: authorities(env) });
  contexts.set(key, context);
  return context;
}
