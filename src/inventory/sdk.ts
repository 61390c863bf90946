/** Reads and regenerates a package's SDK, which `pulumi package add` writes into the project. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { outputOf } from "../base/run.js";

/** The files in which the SDKs of the various languages keep the package's parameter. */
const HOLDS_PARAMETER = /^(pulumi-plugin\.json|package\.json|build\.gradle|.+\.yaml)$/;
const PARAMETER = /\bvalue"?\s*[:=]\s*"?([A-Za-z0-9+/]{16,}={0,2})/;

/** The project files that a language's tools change when an SDK is added. */
const PROJECT_FILE =
  /^(Pulumi\.(ya?ml|json)|package(-lock)?\.json|yarn\.lock|pnpm-lock\.yaml|go\.(mod|sum)|requirements\.txt|pyproject\.toml|(poetry|uv)\.lock|.+\.[cf]sproj)$/;

export const sdkFolder = (project: string, name: string): string => join(project, "sdks", name);

/** Finds the package's parameter in the folder of its SDK. Undefined if the project has no such SDK. */
export function sdkParameter(dir: string, depth = 2): Uint8Array | undefined {
  for (const entry of existsSync(dir) ? readdirSync(dir, { withFileTypes: true }) : []) {
    const path = join(dir, entry.name);
    const text =
      entry.isFile() && HOLDS_PARAMETER.test(entry.name) && PARAMETER.exec(readFileSync(path, "utf8"))?.[1];
    const goesOn = entry.isDirectory() && depth > 0 && entry.name !== "node_modules";
    const found = text ? Buffer.from(text, "base64") : goesOn && sdkParameter(path, depth - 1);
    if (found) return found;
  }
  return undefined;
}

/** The files that `addPackage` may change. */
export function projectFiles(project: string, name: string): string[] {
  const own = readdirSync(project).filter((file) => PROJECT_FILE.test(file));
  return [sdkFolder(project, name), ...own.map((file) => join(project, file))];
}

export async function addPackage(project: string, manifest: string, signal: AbortSignal): Promise<void> {
  const path = `./${relative(project, manifest).replaceAll("\\", "/")}`;
  await outputOf("pulumi", ["package", "add", "tfmux", path, "--non-interactive"], { cwd: project, signal });
}
