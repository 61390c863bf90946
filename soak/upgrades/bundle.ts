import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import { tempFolder } from "../../test/support/index.js";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Bundles `models.ts`, and returns the path of the bundle. It runs much faster than the same code under tsx. */
export async function bundleModels(plugins: Plugin[] = []): Promise<string> {
  const outfile = tempFolder().path("models.cjs");
  await build({
    entryPoints: [here("models.ts")],
    bundle: true,
    platform: "node",
    outfile,
    logLevel: "error",
    // tfmux finds its package.json from here.
    define: { "import.meta.url": JSON.stringify(pathToFileURL(here("../../src/base/version.ts"))) },
    plugins,
  });
  return outfile;
}
