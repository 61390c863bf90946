/** The user's CLI configuration, as an engine that tfmux starts or builds for will see it. */
import { loadCliConfig } from "./cli-config.js";

/** Text as an HCL string, in which `${` and `%{` would begin a template. */
export function hclString(text: string): string {
  return JSON.stringify(text).replaceAll(/([$%])\{/g, "$1$1{");
}

/** A configuration that adds these `dev_overrides` to the user's. Its tokens are variables, so no file has them. */
export function overridingConfig(
  env: NodeJS.ProcessEnv,
  overrides: ReadonlyMap<string, string>,
): { text: string; tokens: NodeJS.ProcessEnv } {
  const { devOverrides, tokens, helper, services } = loadCliConfig(env);
  // This file is in the first version of HCL, whose strings are JSON's.
  const quote = JSON.stringify;
  const pairs = (entries: Iterable<readonly [string, unknown]>): string =>
    [...entries]
      .flatMap(([key, value]) => (typeof value === "string" ? `${quote(key)} = ${quote(value)}\n` : []))
      .join("");
  const blocks = [
    `provider_installation {\ndev_overrides {\n${pairs(new Map([...devOverrides, ...overrides]))}}\ndirect {}\n}`,
    ...(helper ? [`credentials_helper ${quote(helper.name)} {\nargs = ${quote(helper.args)}\n}`] : []),
    ...[...services].map(([host, own]) => `host ${quote(host)} {\nservices = {\n${pairs(own)}}\n}`),
  ];
  const variables = [...tokens]
    .map(([host, token]) => [`TF_TOKEN_${host.replaceAll("-", "__").replaceAll(".", "_")}`, token])
    .filter(([name = ""]) => env[name] === undefined);
  return { text: `${blocks.join("\n")}\n`, tokens: Object.fromEntries(variables) };
}

/** The folders that `provider_installation` names; nothing if there is no such block, so that the implied ones count. */
export function filesystemMirrors(env: NodeJS.ProcessEnv): string[] | undefined {
  return loadCliConfig(env).methods?.flatMap((method) =>
    method.kind === "filesystem_mirror" ? method.path : [],
  );
}
