import { dirname } from "node:path";
import { type Definition, filesToCarry, type LoadedDefinition, loadDefinition } from "../assembly/index.js";
import type { PluginFiles } from "./files.js";

/** What a build for either engine takes. */
export interface BuildOptions {
  /** The manifest's file. The lock and the history lie beside it. */
  readonly manifest: string;
  /** The plugin's folder, or the mirror's. */
  readonly out: string;
  /** Fail if the lock would change. */
  readonly frozen?: boolean | undefined;
  /** Use only the cache and filesystem mirrors. */
  readonly offline?: boolean | undefined;
  readonly warn: (text: string) => void;
}

/** Paths start from the manifest, so the result does not depend on what lies around it. */
export function loadForBuild({ manifest, frozen, offline, warn }: BuildOptions): Promise<LoadedDefinition> {
  return loadDefinition(manifest, { baseDir: dirname(manifest), frozen, offline, warn });
}

/** The `path` and `import` providers, which travel with every build. */
export async function pinnedFiles(definition: Definition, baseDir: string): Promise<PluginFiles> {
  const carried = await filesToCarry(definition, baseDir);
  return new Map(
    carried.map(({ name, from, executable }) => [name, { content: { copyOf: from }, executable }]),
  );
}
