import type { Env } from "../command.js";
import type { JsonObject } from "../files.js";

/** One release of a provider: a binary at `path`, or a TypeScript provider's module at `import`. */
export type CaseProvider = (
  | { readonly version: string; readonly path: string }
  | { readonly version?: string; readonly import: string }
) & {
  /** Its configuration, under Terraform's names. */
  readonly config?: JsonObject;
};

/** A release as the engines get it. */
export type Binary = Extract<CaseProvider, { path: string }>;

/** One resource or data source of a configuration. */
export interface CaseResource {
  /** Terraform's name for the type. What comes before the first underscore names the provider. */
  readonly type: string;
  /**
   * Values as Terraform has them: its names, an array for each list or set block, and no empty map block.
   * Strings are literal; `{ $ref: "NAME.ATTRIBUTE" }` refers to another entry.
   */
  readonly config: JsonObject;
  /** Makes this a data source. */
  readonly data?: boolean;
  /** Top-level attributes whose changes are ignored. */
  readonly ignoreChanges?: readonly string[];
  /** Adopts the remote object that has this ID or identity. */
  readonly import?: string | JsonObject;
  /** The type that this resource had in the step before. */
  readonly movedFrom?: string;
}

/** A whole configuration, by resource name. */
export type CaseResources = Readonly<Record<string, CaseResource>>;

/** One step, which is run both without tfmux and through it. */
export type CaseStep =
  /** Plans and applies a configuration, with no refresh. `fails` expects the engines to report an error. */
  | { readonly do: "apply"; readonly resources: CaseResources; readonly fails?: boolean }
  /** Changes releases, and optionally the configuration; applies as each engine does by default; refreshes. */
  | {
      readonly do: "switch";
      readonly providers: Readonly<Record<string, CaseProvider>>;
      readonly resources?: CaseResources;
    }
  /**
   * Changes remote objects without the engine, to cause drift. It is called once in each run, with the
   * providers' working folder.
   */
  | { readonly do: "outside"; readonly change: (dir: string) => void | Promise<void> }
  | { readonly do: "refresh" }
  | { readonly do: "destroy" };

/** Steps that are run through Terraform and through tfmux, which must make the same calls to the providers. */
export interface CrossCase {
  /** By local name, such as `random`. */
  readonly providers: Readonly<Record<string, CaseProvider>>;
  readonly steps: readonly CaseStep[];
  /** More of the manifest: rules, more keys for the case's providers, and patches. Paths start at the working folder. */
  readonly manifest?: JsonObject;
  /** Variables for the engines and the providers. */
  readonly env?: Env;
}

/** The provider that a type belongs to. */
export function providerOf(type: string): string {
  return type.split("_", 1)[0] as string;
}

/** The address under which every side knows a provider. */
export function addressOf(provider: string): string {
  return `registry.terraform.io/hashicorp/${provider}`;
}

/** The entry and attribute that a value refers to, if it is a reference. */
export function referenceIn(value: unknown): [name: string, attribute: string] | undefined {
  const target = (value as { $ref?: unknown } | null)?.$ref;
  return typeof target === "string" ? (target.split(".") as [string, string]) : undefined;
}

/** Whether a value is a JSON object. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object with the same keys and other values. */
export function mapValues<A, B>(
  object: Readonly<Record<string, A>>,
  map: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
