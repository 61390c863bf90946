import * as z from "zod";
import type { StackProvider } from "./stack.js";

/** Where a Terraform provider comes from, in a manifest's words. */
export type Origin = { readonly source: string; readonly version: string } | { readonly path: string };

const parameterSchema = z.union([
  z.object({ remote: z.object({ url: z.string(), version: z.string() }) }),
  z.object({ local: z.object({ path: z.string() }) }),
]);

/** The provider behind a package of Pulumi's dynamic bridge; nothing for any other package. */
export function peerOrigin({ base }: StackProvider): Origin | undefined {
  if (base?.plugin !== "terraform-provider") return undefined;
  try {
    const parameter = parameterSchema.parse(JSON.parse(new TextDecoder().decode(base.parameter)));
    if ("local" in parameter) return parameter.local;
    return { source: shortSource(parameter.remote.url), version: parameter.remote.version };
  } catch {
    return undefined;
  }
}

/** An address as people write it: without the default registry. */
export function shortSource(address: string): string {
  return address.replace(/^registry\.opentofu\.org\//, "");
}
