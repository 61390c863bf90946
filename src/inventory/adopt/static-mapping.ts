import * as z from "zod";
import { messageOf, TfmuxError } from "../../base/index.js";
import { installedReleases, mappingOf } from "../../static/index.js";
import type { StackProvider } from "../state/stack.js";
import { withReleases } from "../static/open.js";

/** What a static provider overrides of one attribute. */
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

/** What a static provider says of the Terraform provider inside it. Resources are by Terraform type. */
export type StaticMapping = z.infer<typeof mappingSchema>;

/** Asks the stack's release of a plugin, or else another that is installed. Throws a `TfmuxError` that says why not. */
export async function staticMapping({ name, version }: StackProvider): Promise<StaticMapping> {
  // Only what is installed is run, whatever names the state file holds.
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
