import type { Type } from "../cty/index.js";

/** Text for people, which any part of a schema may carry. */
export interface Documented {
  readonly description?: string;
  /** Whether the description is Markdown. */
  readonly markdown?: boolean;
  readonly deprecated?: boolean;
  readonly deprecationMessage?: string;
}

/** How objects are held. A `group` is a single block that is never null; attributes cannot be groups. */
export type Nesting = "single" | "group" | "list" | "set" | "map";

export interface Attribute extends Documented {
  /** For a nested attribute, the type that `nested` implies. */
  readonly type: Type;
  /** The schema of the objects in a nested attribute (protocol 6). Its block has attributes only. */
  readonly nested?: NestedBlock;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
}

export interface NestedBlock {
  readonly nesting: Nesting;
  readonly block: Block;
  /** Absent or 0: no limit. */
  readonly minItems?: number;
  readonly maxItems?: number;
}

export interface Block extends Documented {
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly blocks: ReadonlyMap<string, NestedBlock>;
}

export interface Schema {
  readonly version: number;
  readonly block: Block;
}

/** What identifies a remote object. `required` and `optional` on its attributes mean "for import". */
export type IdentitySchema = Schema;

export interface Parameter extends Documented {
  readonly name: string;
  readonly type: Type;
  readonly allowNull?: boolean;
  readonly allowUnknown?: boolean;
}

export interface FunctionSignature extends Documented {
  readonly parameters: readonly Parameter[];
  readonly variadic?: Parameter;
  readonly returns: Type;
  readonly summary?: string;
}

/**
 * Schemas by name. A Map is one; a large provider's decodes an entry when it is first asked for, and returns
 * the same object after that, since per-schema work is cached by identity.
 */
export interface Catalog<T> {
  readonly size: number;
  keys(): Iterable<string>;
  has(name: string): boolean;
  get(name: string): T | undefined;
}

export interface Capabilities {
  readonly planDestroy?: boolean;
  readonly schemaOptional?: boolean;
  readonly moveResourceState?: boolean;
  readonly generateResourceConfig?: boolean;
}

/** The kinds of thing that a provider offers by name. */
export const KINDS = [
  "resources",
  "dataSources",
  "ephemeralResources",
  "listResources",
  "actions",
  "functions",
] as const;
export type Kind = (typeof KINDS)[number];

export interface ProviderSchema {
  readonly provider: Schema;
  readonly providerMeta?: Schema;
  readonly resources: Catalog<Schema>;
  /** By resource type, for the types that have one. */
  readonly identities: Catalog<IdentitySchema>;
  readonly dataSources: Catalog<Schema>;
  readonly ephemeralResources: Catalog<Schema>;
  readonly listResources: Catalog<Schema>;
  readonly actions: Catalog<Schema>;
  readonly functions: Catalog<FunctionSignature>;
  readonly capabilities: Capabilities;
  /** Of a binary's schema: equal digests mean equal schemas. */
  digest?(): string;
}

export const emptyBlock: Block = { attributes: new Map(), blocks: new Map() };

/** The schema of the objects under a name, whether it is a block or a nested attribute. */
export function nestedAt(block: Block, name: string): NestedBlock | undefined {
  return block.blocks.get(name) ?? block.attributes.get(name)?.nested;
}

/** Whether a nesting holds one object, not a collection of them. */
export function isSingle(nesting: Nesting): nesting is "single" | "group" {
  return nesting === "single" || nesting === "group";
}
