import * as z from "zod";
import { messageOf, TfmuxError } from "../../base/index.js";
import { installedReleases, mappingOf } from "../../static/index.js";
import type { StackProvider } from "../state/stack.js";
import { withReleases } from "../static/open.js";

/** A static package's overrides for one attribute, such as its Pulumi name. */
export interface FieldInfo {
  readonly name?: string | undefined;
  readonly default?: { readonly autonamed?: boolean | undefined } | null | undefined;
  readonly element?: FieldInfo | null | undefined;
  readonly fields?: Readonly<Record<string, FieldInfo | null>> | null | undefined;
}

const fieldSchema: z.ZodType<FieldInfo> = z.lazy(() =>
  z.object({
    name: z.string().optional(),
    default: z.object({ autonamed: z.boolean().optional() }).nullish(),
    element: fieldSchema.nullish(),
    fields: fieldsSchema,
  }),
);
const fieldsSchema = z.record(z.string(), fieldSchema.nullable()).nullish();
const mappingSchema = z.object({
  name: z.string(),
  tfProviderVersion: z.string().optional(),
  // A native provider may offer a mapping too, for converting programs, but has no Terraform schema in it.
  provider: z.object({ resources: z.record(z.string(), z.record(z.string(), z.unknown()).nullable()) }),
  resources: z.record(z.string(), z.object({ tok: z.string(), fields: fieldsSchema })).default({}),
});

/**
 * A static package's description of the Terraform provider inside it. Its resources are listed by Terraform
 * type.
 */
export type StaticMapping = z.infer<typeof mappingSchema>;

/**
 * Asks a plugin for its mapping, using the stack's release if that is installed, and otherwise the newest that
 * is. An error's message is a clause, which the caller puts into a sentence.
 */
export async function staticMapping({ name, version }: StackProvider): Promise<StaticMapping> {
  // Only an installed plugin is run, so that a state file cannot make tfmux download a program.
  const installed = installedReleases(name);
  const release = installed.find((one) => one === version) ?? installed[0];
  if (!release) {
    const command = `pulumi plugin install resource ${name} ${version ?? ""}`.trim();
    throw new TfmuxError("not-found", `its plugin is not installed; run \`${command}\``);
  }
  const data = await withReleases({ name, providers: [] }, ({ running }) =>
    running(release).then(mappingOf),
  ).catch((error: unknown) => {
    throw new TfmuxError("provider", `its plugin gave no mapping: ${messageOf(error)}`);
  });
  try {
    return mappingSchema.parse(JSON.parse(new TextDecoder().decode(data)));
  } catch {
    throw new TfmuxError("not-found", "it is not made from a Terraform provider");
  }
}
