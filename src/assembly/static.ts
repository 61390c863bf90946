/** A manifest whose providers are releases of one static Pulumi plugin. */
import { relative } from "node:path";
import type { Manifest, ParsedManifest, PluginOrigin } from "../manifest/index.js";

export interface StaticPackage extends ParsedManifest {
  readonly name: string;
  readonly providers: readonly (PluginOrigin & {
    readonly key: string;
    /** JSON text. */
    readonly config?: string | undefined;
  })[];
}

const isStatic = ({ providers }: Manifest): boolean =>
  providers.some(({ origin }) => origin.kind === "plugin");

export function staticPackage(parsed: ParsedManifest): StaticPackage {
  const providers = parsed.manifest.providers.flatMap(({ key, origin, config }) =>
    origin.kind === "plugin" ? { ...origin, key, config } : [],
  );
  return { ...parsed, name: parsed.manifest.name, providers };
}

/** Nothing, if the manifest has providers of the other kinds. */
export async function loadStatic(file: string): Promise<StaticPackage | undefined> {
  const { readManifest } = await import("../manifest/index.js");
  const parsed = await readManifest(file, relative(".", file) || ".");
  return isStatic(parsed.manifest) ? staticPackage(parsed) : undefined;
}
