import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readText } from "../base/index.js";
import { rememberSecrets } from "../secrets/index.js";

/** `LOGIN:PASSWORD` for a host, with its port, from the user's `.netrc`. A `default` entry is never used. */
export function netrcLogin(host: string, env: NodeJS.ProcessEnv): string | undefined {
  const file = env.NETRC || join(env.HOME || homedir(), process.platform === "win32" ? "_netrc" : ".netrc");
  if (!existsSync(file)) return undefined;
  // A comment begins only where a keyword could, since a password may hold "#".
  const pairs = readText(file).matchAll(/#.*|\bdefault\b|(\S+)\s+(\S+)/g);
  let entry: Map<string, string> | undefined;
  for (const [text, keyword = "", value = ""] of pairs) {
    if (entry && (keyword === "machine" || text === "default")) break;
    if (keyword === "machine" && value.toLowerCase() === host) entry = new Map();
    entry?.set(keyword, value);
  }
  if (!entry) return undefined;
  const password = entry.get("password") ?? "";
  rememberSecrets([password]);
  return `${entry.get("login") ?? ""}:${password}`;
}
