/**
 * A package runs its TypeScript provider as it was when the package was added. This adds a note to that
 * provider's errors, so that an author does not think that a later edit has run.
 */
import { existsSync } from "node:fs";
import { lazy } from "../base/index.js";
import { hasErrors, type SubProvider } from "../shim/index.js";

/** Adds a note to the errors of a provider whose module at `file` no longer bundles to `sha256`. */
export function notingEdits(provider: SubProvider, file: string, sha256: string): SubProvider {
  const note = lazy(async () => {
    const { bundleModule } = await import("../authoring/index.js");
    const now = existsSync(file) ? await bundleModule(file).catch(() => undefined) : undefined;
    if (!now || now.sha256 === sha256) return undefined;
    return (
      `This ran an earlier copy (${sha256.slice(0, 12)}) of ${file}, which is now ${now.sha256.slice(0, 12)}. ` +
      "An edit takes effect with `pulumi package add`, but Pulumi may still delete or refresh a resource with the code " +
      "that last updated it. To run the file as it is now, repeat the command with TFMUX_RELOAD=1."
    );
  });
  return {
    ...provider,
    async call(name, request) {
      const response = await provider.call(name, request);
      const text = hasErrors(response) && (await note());
      if (!text) return response;
      const last = response.diagnostics.findLast(({ severity }) => severity === "error");
      const diagnostics = response.diagnostics.map((one) =>
        one === last ? { ...one, detail: [one.detail, text].filter(Boolean).join("\n") } : one,
      );
      return { ...response, diagnostics };
    },
  };
}
