import { mkdtempSync, rmSync } from "node:fs";
import { mkdir, readFile, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildFailure, Message, Plugin } from "esbuild";
import writeFileAtomic from "write-file-atomic";
import { cacheDir, lazy, log, messageOf, readEntry, sha256, TfmuxError, writeEntry } from "../base/index.js";
import * as library from "./library.js";

/** A module and all that it imports, as one file in the cache. */
export interface Bundle {
  readonly sha256: string;
  readonly path: string;
}

/**
 * The key of the global through which a bundle reaches the running tfmux. It must not change, since stored
 * bundles use it.
 */
export const HOST_KEY = "tfmux.host.v1";

const HOST = `globalThis[Symbol.for("${HOST_KEY}")]`;

/** Modules that exist only in the bundle. Unused exports are dropped, so a larger library changes no hash. */
const VIRTUAL = new Map([
  [
    "tfmux",
    Object.keys(library)
      .sort()
      .map((name) => `export const ${name} = /* @__PURE__ */ (() => ${HOST}.library.${name})();`)
      .join("\n"),
  ],
  // A module's `console` and `process.stdout` go to the log, since standard output carries the plugin's
  // handshake.
  [
    "tfmux:globals",
    `const console = /* @__PURE__ */ (() => ${HOST}.console)(), stdout = /* @__PURE__ */ (() => ${HOST}.stdout)();
     export { console, stdout as "process.stdout" };`,
  ],
]);

const virtualModules: Plugin = {
  name: "tfmux",
  setup(build) {
    build.onResolve({ filter: /^tfmux(:globals)?$/ }, ({ path }) => ({ path, namespace: "host" }));
    build.onLoad({ filter: /^/, namespace: "host" }, ({ path }) => ({ contents: VIRTUAL.get(path) }));
  },
};

const pathOf = (hash: string): string => join(cacheDir(), "bundles", `${hash}.mjs`);
const mapOf = (hash: string): string => join(cacheDir(), "bundles", `${hash}.map`);

/** Bundles a JavaScript or TypeScript module into the cache. The same sources give the same hash anywhere. */
export async function bundleModule(file: string): Promise<Bundle> {
  const { code, map } = await compile(file);
  const hash = sha256(code);
  try {
    if (!(await cachedBundle(hash))) await store(pathOf(hash), code);
  } catch (error) {
    // If the cache cannot be written, the bundle goes into a temporary folder.
    log.warn({ err: error, file }, "could not cache a bundle");
    return { sha256: hash, path: await store(join(scratchFolder(), `${hash}.mjs`), code) };
  }
  // The source map has this machine's paths, so it is kept out of the hash. It is always rewritten, since
  // moving a comment changes only the map.
  await writeEntry(mapOf(hash), hash, Buffer.from(map));
  return { sha256: hash, path: pathOf(hash) };
}

/**
 * Returns a copy of a bundle with its source map inlined, so that stacks and breakpoints are in the author's
 * source. Without a map, it returns the bundle itself.
 */
export async function withSourceMap(path: string): Promise<string> {
  const code = await readFile(path, "utf8");
  const hash = sha256(code);
  const map = await readEntry(mapOf(hash), hash);
  if (!map) return path;
  const link = `//# sourceMappingURL=data:application/json;base64,${map.toString("base64")}\n`;
  return store(join(cacheDir(), "bundles", `${hash}.debug.mjs`), code + link).catch(() => path);
}

async function store(path: string, code: string): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, code);
  return path;
}

const scratchFolder = lazy(() => {
  const folder = mkdtempSync(join(tmpdir(), "tfmux-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
});

/** The path of a cached bundle. Undefined if it is missing or damaged. */
export async function cachedBundle(hash: string): Promise<string | undefined> {
  const code = await readFile(pathOf(hash)).catch(() => undefined);
  return code && sha256(code) === hash ? pathOf(hash) : undefined;
}

async function compile(file: string): Promise<{ code: string; map: string }> {
  const esbuild = await import("esbuild");
  try {
    const entry = await realpath(file);
    const { outputFiles } = await esbuild.build({
      entryPoints: [entry],
      absWorkingDir: dirname(entry),
      bundle: true,
      write: false,
      outfile: "bundle.mjs",
      sourcemap: "external",
      sourceRoot: `${pathToFileURL(dirname(entry)).href}/`,
      format: "esm",
      platform: "node",
      target: "node20.20",
      logLevel: "silent",
      legalComments: "none",
      // Comments would hold the path of each source, which differs between package managers.
      minifyWhitespace: true,
      inject: ["tfmux:globals"],
      plugins: [virtualModules],
      banner: { js: `const require = ${HOST}.require;` },
    });
    const textOf = (extension: string): string =>
      outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
    return { code: textOf(".mjs"), map: textOf(".mjs.map") };
  } catch (cause) {
    const reasons = (cause as Partial<BuildFailure>).errors?.map(describe) ?? [messageOf(cause)];
    throw new TfmuxError("manifest", `Cannot bundle ${file}:\n  ${reasons.join("\n  ")}`, { cause });
  }
}

function describe({ location, text }: Message): string {
  return location ? `${location.file}:${location.line}:${location.column + 1}: ${text}` : text;
}
