import { Console } from "node:console";
import { createRequire } from "node:module";
import { Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { lazy, log, TfmuxError, writeToLog } from "../base/index.js";
import { redact } from "../secrets/index.js";
import type { SubProvider } from "../shim/index.js";
import { HOST_KEY, withSourceMap } from "./bundle.js";
import { contain } from "./contain.js";
import { enclose } from "./enclose.js";
import * as library from "./library.js";
import type { Wrapped } from "./patch.js";
import { reportThrown } from "./thrown.js";

/** The provider that a module exports. */
export interface ModuleProvider {
  /** For a patch, the manifest's key of the provider beneath, which `create` must be given. */
  readonly wraps?: string;
  /** Mistakes in its definition that `tfmux check` refuses, although the provider can still run. */
  readonly faults?: readonly string[] | undefined;
  create(wrapped?: Wrapped): SubProvider;
}

const installHost = lazy(() => {
  const stdout = new Writable({
    write(chunk: Buffer, _encoding, done) {
      writeToLog(chunk.toString());
      done();
    },
  });
  const host = { library, stdout, console: new Console(stdout), require: createRequire(process.execPath) };
  Object.assign(globalThis, { [Symbol.for(HOST_KEY)]: host });
});

/** Runs a bundle. `name` is the provider's key in the manifest, for messages. */
export async function loadBundle(path: string, name: string): Promise<ModuleProvider> {
  installHost();
  const isDebugging = log.level !== "silent" || process.sourceMapsEnabled;
  if (isDebugging) process.setSourceMapsEnabled(true);
  const url = pathToFileURL(isDebugging ? await withSourceMap(path) : path).href;
  let exported: unknown;
  try {
    exported = (await contain(name, () => import(url))).default;
  } catch (cause) {
    throw new TfmuxError("provider", `Provider "${name}" failed to load: ${redact(reportThrown(cause))}`, {
      cause,
    });
  }
  return moduleProvider(exported, name);
}

/** The provider in a module's default export. */
export function moduleProvider(given: unknown, name: string): ModuleProvider {
  const exported = given as Partial<ModuleProvider & SubProvider> | undefined;
  if (typeof exported?.create === "function") {
    const builder = exported as ModuleProvider;
    return {
      wraps: builder.wraps,
      faults: builder.faults,
      create: (wrapped) => enclose(builder.create(wrapped), name),
    };
  }
  if (typeof exported?.call === "function" && typeof exported.schema === "function") {
    return { create: () => enclose(exported as SubProvider, name) };
  }
  throw new TfmuxError(
    "provider",
    `Provider "${name}" exports no provider. End its module with: export default defineProvider(...)`,
  );
}
