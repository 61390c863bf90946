import { join } from "node:path";
import { cacheDir, lazy } from "../base/index.js";
import { type CliConfig, loadCliConfig } from "./cli-config.js";
import type { InstallOptions } from "./types.js";

/** Options with their defaults filled in, and the user's configuration. */
export interface Context {
  readonly env: NodeJS.ProcessEnv;
  readonly config: CliConfig;
  /** Holds unpacked providers. */
  readonly cache: string;
  readonly offline: boolean;
  readonly signal: AbortSignal | undefined;
  /** Reports a warning, unless the same one was reported before. */
  readonly warn: (message: string) => void;
}

/** Fills in the defaults of the options. The CLI configuration is read when it is first used. */
export function createContext(options: InstallOptions): Context {
  const {
    env = process.env,
    offline = false,
    signal,
    warn = (message) => console.error(`warning: ${message}`),
  } = options;
  const config = lazy(() => loadCliConfig(env));
  const said = new Set<string>();
  return {
    env,
    offline,
    signal,
    get config() {
      return config();
    },
    cache: join(cacheDir(env), "providers"),
    warn(message) {
      if (!said.has(message)) warn(message);
      said.add(message);
    },
  };
}
