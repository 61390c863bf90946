/** The user's CLI configuration, as an engine that tfmux starts or builds for will see it. */
import { loadCliConfig } from "./cli-config.js";

/** Text as an HCL string, in which `${` and `%{` would begin a template. */
export function hclString(text: string): string {
  return JSON.stringify(text).replaceAll(/([$%])\{/g, "$1$1{");
}

/** The folders that `provider_installation` names; nothing if there is no such block, so that the implied ones count. */
export function filesystemMirrors(env: NodeJS.ProcessEnv): string[] | undefined {
  return loadCliConfig(env).methods?.flatMap((method) =>
    method.kind === "filesystem_mirror" ? method.path : [],
  );
}
