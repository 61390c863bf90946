import { isAscii } from "node:buffer";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, realpath, rm, symlink } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import writeFileAtomic from "write-file-atomic";
import { WASM_FILES } from "../src/hcl/index.js";
import { generateProto } from "./generate-proto.js";
import { licenceNotices } from "./notices.js";

const root = dirname(import.meta.dirname);
const packageFile = createRequire(import.meta.url).resolve;

/** Each is one file with its libraries inside, and gets a loader of the same name. */
const PROGRAMS = ["src/bin/cli.ts", "src/bin/pulumi.ts", "src/bin/stand-in.ts", "src/bin/terraform.ts"];

/** What `import "tfmux"` and `import "tfmux/testing"` load. Their libraries stay in `node_modules`. */
const LIBRARY = { index: "src/index.ts", testing: "src/testing/index.ts" };

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20.20",
  write: false,
  logLevel: "silent",
} satisfies esbuild.BuildOptions;

/** Builds the package into `outDir`. `types` adds what only editors read: declarations and the manifest's schema. */
export async function build(options: { outDir: string; types?: boolean }): Promise<void> {
  const outDir = resolve(options.outDir);
  await generateProto();
  await Promise.all([
    buildPrograms(outDir),
    buildLibrary(outDir),
    options.types && buildDeclarations(outDir),
    options.types && buildManifestSchema(outDir),
  ]);
  if (relative(root, outDir).startsWith("..")) await linkToCheckout(outDir);
}

async function buildPrograms(outDir: string): Promise<void> {
  const [loader, programs] = await Promise.all([
    // A Node that is too old must be able to read the loader, to be told so.
    esbuild.build({
      ...common,
      entryPoints: ["src/bin/load.ts"],
      format: "cjs",
      target: "node10",
      supported: { "dynamic-import": true },
    }),
    esbuild.build({
      ...common,
      entryPoints: PROGRAMS,
      outdir: outDir,
      format: "cjs",
      mainFields: ["module", "main"],
      metafile: true,
      // Without comments the text is ASCII, which V8 holds in half the memory. Names stay, for stack traces.
      legalComments: "none",
      minifyWhitespace: true,
      lineLimit: 200,
      // esbuild runs a native binary.
      external: ["esbuild"],
      // Its ES module awaits an import of Node's own modules, which cached code cannot do.
      alias: { "web-tree-sitter": packageFile("web-tree-sitter") },
      supported: { "dynamic-import": false },
      banner: { js: '"use strict"; const __fileUrl = require("node:url").pathToFileURL(__filename).href;' },
      define: {
        "import.meta.url": "__fileUrl",
        "import.meta.dirname": "__dirname",
        "import.meta.filename": "__filename",
      },
    }),
  ]);
  for (const { path, text, contents } of programs.outputFiles) {
    if (!isAscii(contents)) throw new Error(`${basename(path)} is not ASCII, which its loader counts on.`);
    const stem = join(outDir, "runtime", basename(path, ".js"));
    const digest = createHash("sha256").update(text).digest("hex").slice(0, 32);
    await write(
      `${stem}.bundle.cjs`,
      `//${digest}\n(function (require, module, __filename, __dirname) {${text}})\n`,
    );
    await write(`${stem}.cjs`, loader.outputFiles.map((file) => file.text).join(""));
  }
  await write(
    join(outDir, "runtime/LICENSES.txt"),
    licenceNotices(root, [
      ...Object.keys(programs.metafile.inputs),
      ...WASM_FILES.map((name) => `node_modules/${name}`),
    ]),
  );
  for (const name of WASM_FILES) await cp(packageFile(name), join(outDir, "runtime", basename(name)));
  // CommonJS, because starting Node's loader of ES modules takes a tenth of the time of `tfmux --help`.
  await write(join(outDir, "cli.cjs"), '#!/usr/bin/env node\nrequire("./runtime/cli.cjs");\n', 0o755);
}

async function buildLibrary(outDir: string): Promise<void> {
  const { outputFiles } = await esbuild.build({
    ...common,
    entryPoints: LIBRARY,
    outdir: outDir,
    format: "esm",
    packages: "external",
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
  });
  for (const { path, text } of outputFiles) await write(path, text);
}

async function buildDeclarations(outDir: string): Promise<void> {
  const tsc = packageFile("typescript/bin/tsc");
  const flags = "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --strict --skipLibCheck";
  const language = "--module nodenext --target es2023 --types node --resolveJsonModule --rootDir src";
  const args = [tsc, ...`${flags} ${language}`.split(" "), "--outDir", join(outDir, "types")];
  await promisify(execFile)(process.execPath, [...args, ...Object.values(LIBRARY)], {
    cwd: root,
  });
  await cp(join(root, "src/wire/generated"), join(outDir, "types/wire/generated"), {
    recursive: true,
    filter: (path) => path.endsWith("generated") || path.endsWith(".d.ts"),
  });
}

async function buildManifestSchema(outDir: string): Promise<void> {
  const { manifestJsonSchema } = await import("../src/manifest/index.js");
  await write(join(outDir, "tfmux.schema.json"), `${JSON.stringify(manifestJsonSchema(), null, 2)}\n`);
}

/** Lets a build outside the checkout find its dependencies, as an installed package would. */
async function linkToCheckout(outDir: string): Promise<void> {
  await write(join(outDir, "package.json"), '{ "type": "module" }\n');
  const link = join(outDir, "node_modules");
  if (!existsSync(link)) await symlink(join(root, "node_modules"), link, "junction");
}

async function write(file: string, text: string, mode = 0o644): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, text, { mode, fsync: false });
}

if (process.argv[1] && (await realpath(process.argv[1])) === import.meta.filename) {
  const outDir = join(root, "dist");
  await rm(outDir, { recursive: true, force: true });
  await build({ outDir, types: true });
}
