/** Recognises and loads a manifest whose providers are releases of one static Pulumi package. */
import { relative } from "node:path";
import type { Manifest, ParsedManifest, PluginOrigin } from "../manifest/index.js";

export interface StaticPackage extends ParsedManifest {
  readonly name: string;
  readonly providers: readonly (PluginOrigin & {
    readonly key: string;
    /** The provider's `config`, as JSON text. */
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

/** Loads a static package's manifest. Undefined if the manifest is not for a static package. */
export async function loadStatic(file: string): Promise<StaticPackage | undefined> {
  const { readManifest } = await import("../manifest/index.js");
  const parsed = await readManifest(file, relative(".", file) || ".");
  return isStatic(parsed.manifest) ? staticPackage(parsed) : undefined;
}
