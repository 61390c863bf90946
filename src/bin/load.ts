// Built as `NAME.cjs`, which runs the `NAME.bundle.cjs` beside it. It imports no index, to stay small.
import "./check-node.js";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { cacheDir } from "../base/dirs.js";
import { codeCacheDir, compileCached } from "./code-cache.js";

const filename = __filename.replace(/\.cjs$/, ".bundle.cjs");
// The build makes sure that it is ASCII, which needs no decoding.
const source = readFileSync(filename, "latin1");
// A bundle is a comment that holds its digest, then one function expression.
const digest = source.slice(2, source.indexOf("\n"));
const dir = codeCacheDir(cacheDir(), tmpdir());
const { script, save } = compileCached(source, {
  filename,
  cacheFile:
    dir && join(dir, [basename(__filename, ".cjs"), digest, process.version, process.arch].join("-")),
});
// Saving late also captures the functions that were compiled on first call. Engines may kill us before "exit".
process.once("exit", save);
setTimeout(save, 3000).unref();

// Cached code cannot use `import()`, so the build turns it into an awaited `require`, which passes URLs back here.
const requireBeside = createRequire(filename);
const requireOrImport = (id: string): unknown =>
  /^(file|data):/.test(id)
    ? // biome-ignore lint/suspicious/noThenProperty: a real promise does not survive esbuild's module interop
      { then: (resolve: () => void, reject: () => void) => import(id).then(resolve, reject) }
    : requireBeside(id);

script.runInThisContext()(
  Object.assign(requireOrImport, requireBeside),
  { exports: {} },
  filename,
  dirname(filename),
);
