import * as z from "zod";
import { TfmuxError } from "../../base/index.js";
import { type Json, type Path, PathSet, parseJson, stringifyJson } from "../../cty/index.js";
import { isJsonObject, type StoredState } from "../../upgrade/index.js";

/** One resource instance in a `.tfstate`. */
export interface TerraformResource {
  /** The instance's address, such as `module.a.random_pet.b[0]`. */
  readonly address: string;
  /**
   * The provider's address, as `host/namespace/type`. The file does not say which release wrote the instance.
   */
  readonly provider: string;
  readonly kind: "resources" | "dataSources";
  /** The addresses of the resources that it depends on, without instance keys. */
  readonly dependencies: readonly string[];
  readonly stored: StoredState;
}

export interface Tfstate {
  readonly instances: readonly TerraformResource[];
  /** The root's outputs, by `output.NAME`. */
  readonly outputs: ReadonlyMap<string, Json>;
}

/**
 * A schema for an object that `parseJson` has read as a Map. Only this level is converted, so that attributes
 * keep their exact numbers.
 */
function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  return z.preprocess((data) => (data instanceof Map ? Object.fromEntries(data) : data), z.object(shape));
}

const json = z.custom<Json>().optional();
const version = z.int().nonnegative().default(0);
const instanceSchema = object({
  index_key: z.union([z.string(), z.number()]).optional(),
  deposed: z.string().optional(),
  schema_version: version,
  attributes: json,
  attributes_flat: z.map(z.string(), z.string()).optional(),
  sensitive_attributes: z.array(z.array(object({ value: json }))).nullish(),
  private: z.string().default(""),
  dependencies: z.array(z.string()).nullish(),
  identity: json,
  identity_schema_version: version,
});
const stateSchema = object({
  outputs: z.map(z.string(), object({ value: json })).nullish(),
  resources: z
    .array(
      object({
        module: z.string().optional(),
        mode: z.string(),
        type: z.string(),
        name: z.string(),
        provider: z.string(),
        instances: z.array(instanceSchema),
      }),
    )
    .nullish(),
});

/** Reads the text of a `.tfstate`, whose format has been version 4 since Terraform 0.12. */
export function readTfstate(text: string): Tfstate {
  // The usual limit on the number of values is meant for one resource, and not for a whole state.
  const state = parseJson(text, Infinity);
  const format = isJsonObject(state) ? state.get("version") : undefined;
  if (format !== 4) throw new TfmuxError("state", "tfmux reads only version 4 of Terraform's state format");
  const { resources, outputs } = stateSchema.parse(state);
  const all = (resources ?? []).flatMap(({ module, mode, type, name, provider, instances }) =>
    instances.map((instance): TerraformResource => {
      const isManaged = mode === "managed";
      if (!isManaged && mode !== "data" && mode !== "ephemeral")
        throw new TfmuxError(
          "state",
          `${type}.${name} has the mode ${JSON.stringify(mode)}, which is neither "managed" nor "data"`,
        );
      const { index_key: key, deposed, attributes, attributes_flat: flatmap, identity } = instance;
      const index = key === undefined ? "" : `[${JSON.stringify(key)}]`;
      return {
        address: `${module ? `${module}.` : ""}${isManaged ? "" : `${mode}.`}${type}.${name}${index}${deposed ? ` (deposed ${deposed})` : ""}`,
        provider: providerAddress(provider),
        kind: isManaged ? "resources" : "dataSources",
        dependencies: instance.dependencies ?? [],
        stored: {
          type,
          version: instance.schema_version,
          json: stringifyJson(attributes ?? null),
          ...(attributes === undefined && flatmap && { flatmap }),
          private: Buffer.from(instance.private, "base64"),
          ...(identity && {
            identity: { version: instance.identity_schema_version, json: stringifyJson(identity) },
          }),
          secrets: PathSet.of((instance.sensitive_attributes ?? []).map(toPath)),
          exact: true,
        },
      };
    }),
  );
  const values = [...(outputs ?? [])].map(([name, { value = null }]) => [`output.${name}`, value] as const);
  return { instances: all, outputs: new Map(values) };
}

export const managedIn = ({ instances }: Tfstate): TerraformResource[] =>
  instances.filter(({ kind }) => kind === "resources");

/**
 * The address in a reference such as `provider["host/namespace/type"].alias`, or Terraform 0.12's
 * `provider.type`.
 */
function providerAddress(reference: string): string {
  const [, address, type] = /provider(?:\["([^"]+)"\]|\.([\w-]+))/.exec(reference) ?? [];
  return address ?? `registry.opentofu.org/hashicorp/${type ?? reference}`;
}

/**
 * Converts the path of a sensitive attribute. Each step is an attribute's name or a typed index. An unknown
 * kind of step ends the path, which then marks more as sensitive, never less.
 */
function toPath(steps: readonly { value?: Json | undefined }[]): Path {
  const path: Path[number][] = [];
  for (const { value } of steps) {
    const index = isJsonObject(value) ? value.get("value") : undefined;
    if (typeof value === "string") path.push(value);
    else if (typeof index === "string") path.push({ key: index });
    else if (typeof index === "number") path.push(index);
    else break;
  }
  return path;
}
