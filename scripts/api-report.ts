/** Compares the built declarations with the reports in `api/`. With `--update`, rewrites the reports. */
import { dirname, join } from "node:path";
import { Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";

const root = dirname(import.meta.dirname);
const ENTRIES = { tfmux: "index.d.ts", "tfmux-testing": "testing/index.d.ts" };
const ignored = { logLevel: ExtractorLogLevel.None };

for (const [name, entry] of Object.entries(ENTRIES)) {
  const file = join(root, "dist/types", entry);
  const compilerOptions = {
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    strict: true,
    skipLibCheck: true,
  };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, "package.json"),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: file,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [file] } },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: join(root, "api"),
        reportTempFolder: join(root, "node_modules/.cache/api"),
        // A type that is not exported is still promised wherever an export uses it.
        includeForgottenExports: true,
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } },
        extractorMessageReporting: { default: ignored },
        tsdocMessageReporting: { default: ignored },
      },
    },
  });
  const { succeeded } = Extractor.invoke(config, { localBuild: process.argv.includes("--update") });
  if (!succeeded) {
    console.error(`The API differs from api/${name}.api.md. If that is meant, run: npm run api -- --update`);
    process.exitCode = 1;
  }
}
