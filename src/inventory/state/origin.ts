import * as z from "zod";
import type { StackProvider } from "./stack.js";

/** Where a Terraform provider comes from, as a manifest would say it. */
export type Origin = { readonly source: string; readonly version: string } | { readonly path: string };

const parameterSchema = z.union([
  z.object({ remote: z.object({ url: z.string(), version: z.string() }) }),
  z.object({ local: z.object({ path: z.string() }) }),
]);

/** The Terraform provider behind a package of Pulumi's dynamic bridge. Undefined for any other package. */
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

/** Shortens a provider's address to the form that people write, without the default registry. */
export function shortSource(address: string): string {
  return address.replace(/^registry\.opentofu\.org\//, "");
}
