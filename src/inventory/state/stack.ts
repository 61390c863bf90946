import * as z from "zod";
import { memoize, TfmuxError } from "../../base/index.js";
import { MAX_DEPTH } from "../../cty/index.js";
import {
  openEnvelope,
  type Properties,
  type Property,
  SECRET,
  Secret,
  SIGNATURE,
} from "../../pulumi/values/index.js";

/** A provider resource of a stack. */
export interface StackProvider {
  /** The name of the package, which is the first part of its tokens. */
  readonly name: string;
  readonly urn: string;
  readonly version: string | undefined;
  config(): Properties;
  /** For a parameterized package, the plugin that serves it and the parameter that this plugin is given. */
  readonly base:
    | { readonly plugin: string; readonly version: string | undefined; readonly parameter: Uint8Array }
    | undefined;
}

/** One resource of an exported stack. */
export interface StackResource {
  readonly urn: string;
  readonly token: string;
  readonly id: string;
  readonly provider: StackProvider;
  /** Whether it has been replaced, and is waiting to be deleted. */
  readonly awaitsDeletion: boolean;
  readonly ignoreChanges: readonly string[];
  /** Where the program declares it, such as `project:///index.ts#12,5`. */
  readonly sourcePosition: string | undefined;
  /** The top-level keys of its inputs and outputs, which are never encrypted. */
  readonly keys: { readonly inputs: readonly string[]; readonly outputs: readonly string[] };
  /**
   * Decodes its inputs and outputs. Throws a `TfmuxError` if the stack was exported with its secrets
   * encrypted.
   */
  open(): { readonly id: string; readonly inputs: Properties; readonly outputs: Properties };
}

export interface Stack {
  /**
   * The resources that providers manage. Components, providers and resources that the program only reads are
   * left out.
   */
  readonly resources: readonly StackResource[];
  readonly providers: readonly StackProvider[];
  /** What each resource or component directly depends on, by URN. */
  readonly dependencies: ReadonlyMap<string, readonly string[]>;
  outputs(): Properties;
  /** The inputs and outputs of every entry, also of components, providers and stack references. */
  everyValue(): Properties[];
}

const bag = z
  .custom<Record<string, unknown>>((data) => typeof data === "object" && !Array.isArray(data))
  .nullish();
const resourceSchema = z.object({
  urn: z.string(),
  type: z.string(),
  custom: z.boolean().optional(),
  external: z.boolean().optional(),
  id: z.string().default(""),
  provider: z.string().optional(),
  delete: z.boolean().default(false),
  ignoreChanges: z.array(z.string()).nullish(),
  dependencies: z.array(z.string()).nullish(),
  sourcePosition: z.string().optional(),
  inputs: bag,
  outputs: bag,
});
const stackSchema = z.object({ deployment: z.object({ resources: z.array(resourceSchema).nullish() }) });
const providerInputs = z.object({
  version: z.string().optional().catch(undefined),
  __internal: z
    .object({ name: z.string(), version: z.string().optional(), parameterization: z.string() })
    .optional()
    .catch(undefined),
});

type Entry = z.infer<typeof resourceSchema>;

const PROVIDER_TYPE = "pulumi:providers:";

const providerOf = memoize(({ urn, type, inputs }: Entry): StackProvider => {
  const { version, __internal: internal } = providerInputs.parse(inputs ?? {});
  const base = internal && {
    plugin: internal.name,
    version: internal.version,
    parameter: Buffer.from(internal.parameterization, "base64"),
  };
  return {
    name: type.slice(PROVIDER_TYPE.length),
    urn,
    version,
    base,
    config: () => toProperties(inputs ?? {}, 0),
  };
});

export function readStack(data: unknown): Stack {
  const entries = stackSchema.parse(data).deployment.resources ?? [];
  const providers = new Map(
    entries
      .filter(({ type }) => type.startsWith(PROVIDER_TYPE))
      .map((entry) => [`${entry.urn}::${entry.id}`, entry]),
  );
  const resources = entries.flatMap((entry) => {
    const { urn, type, custom, external, id, provider, inputs, outputs } = entry;
    const manager = providers.get(provider ?? "");
    if (!custom || external || type.startsWith("pulumi:")) return [];
    if (!manager) throw new TfmuxError("state", `it has no provider for ${urn}`);
    return {
      urn,
      token: type,
      id,
      provider: providerOf(manager),
      awaitsDeletion: entry.delete,
      ignoreChanges: entry.ignoreChanges ?? [],
      sourcePosition: entry.sourcePosition,
      keys: { inputs: Object.keys(inputs ?? {}), outputs: Object.keys(outputs ?? {}) },
      open: () => ({ id, inputs: toProperties(inputs ?? {}, 0), outputs: toProperties(outputs ?? {}, 0) }),
    };
  });
  const outputs = entries.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
  return {
    resources,
    providers: [...providers.values()].map(providerOf),
    dependencies: new Map(entries.map(({ urn, dependencies }) => [urn, dependencies ?? []])),
    outputs: () => toProperties(outputs, 0),
    everyValue: () =>
      entries.flatMap((one) => [one.inputs, one.outputs].map((bag) => toProperties(bag ?? {}))),
  };
}

/** Converts properties from the JSON in which the engine writes them with `--show-secrets`. */
export function toProperties(object: object, depth = 0): Properties {
  if (depth > MAX_DEPTH) throw new TfmuxError("limit", `A property is nested more than ${MAX_DEPTH} deep.`);
  return new Map(Object.entries(object).map(([key, item]) => [key, toProperty(item, depth + 1)]));
}

function toProperty(data: unknown, depth: number): Property {
  if (typeof data !== "object" || data === null) return data as Property;
  const members = toProperties(data, depth);
  if (Array.isArray(data)) return [...members.values()];
  if (members.get(SIGNATURE) !== SECRET || members.has("value")) return openEnvelope(members);
  const plaintext = members.get("plaintext");
  if (typeof plaintext !== "string") {
    throw new TfmuxError(
      "usage",
      "The stack's secrets are encrypted. Export it with `pulumi stack export --show-secrets`.",
    );
  }
  try {
    return new Secret(toProperty(JSON.parse(plaintext), depth + 1));
  } catch (error) {
    throw error instanceof SyntaxError
      ? new TfmuxError("state", "The plaintext of a secret is not JSON.")
      : error;
  }
}
