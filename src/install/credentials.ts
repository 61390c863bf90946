import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { TfmuxError } from "../base/index.js";
import { rememberSecrets } from "../secrets/index.js";
import { normaliseHost } from "./address.js";
import type { Context } from "./context.js";
import { executableIn } from "./files.js";
import { configPaths, platformName } from "./platform.js";

/** A host's token: from `TF_TOKEN_*`, else from a `credentials` block, else from the credentials helper. */
export async function tokenFor(host: string, context: Context): Promise<string | undefined> {
  const token =
    fromEnvironment(host, context.env) ??
    context.config.tokens.get(host) ??
    (await fromHelper(host, context));
  if (token) rememberSecrets([token]);
  return token;
}

/** The variable that would hold a host's token. */
export function tokenVariable(host: string): string {
  return `TF_TOKEN_${host.replaceAll("-", "__").replaceAll(".", "_")}`;
}

function fromEnvironment(host: string, env: NodeJS.ProcessEnv): string | undefined {
  const hostOf = (name: string): string | undefined =>
    normaliseHost(name.slice("TF_TOKEN_".length).replaceAll("__", "-").replaceAll("_", "."));
  return Object.entries(env)
    .find(([name]) => name.startsWith("TF_TOKEN_") && hostOf(name) === host)?.[1]
    ?.trim();
}

async function fromHelper(host: string, { config, env, signal, warn }: Context): Promise<string | undefined> {
  if (!config.helper) return undefined;
  const stem = `terraform-credentials-${config.helper.name}`;
  const [program] = configPaths(env)
    .pluginDirs.flatMap((dir) => [dir, join(dir, platformName())])
    .flatMap((dir) => {
      const name = executableIn(dir, stem);
      return name ? [join(dir, name)] : [];
    });
  if (!program) {
    warn(`The credentials helper ${stem} is not installed, so ${host} is asked without a token.`);
    return undefined;
  }
  try {
    const { stdout } = await promisify(execFile)(program, [...config.helper.args, "get", host], {
      env,
      signal,
    });
    const { token } = JSON.parse(stdout);
    return typeof token === "string" ? token : undefined;
  } catch (error) {
    // Other errors would quote the helper's arguments or output.
    const reason = (error as { stderr?: string }).stderr?.trim() || "it did not answer with a JSON object";
    throw new TfmuxError("install", `The credentials helper ${program} failed for ${host}: ${reason}`);
  }
}
