import { messageOf, sha256, TfmuxError } from "../../base/index.js";
import type { Catalog, FunctionSignature, ProviderSchema, Schema } from "../../schema/index.js";
import * as pb from "../../wire/generated/tfplugin-schema.js";
import { decodeIdentity, decodeSchema, decodeSignature, type KnownBlocks } from "./schema-decode.js";
import { encodeIdentity, encodeSchema, encodeSignature } from "./schema-encode.js";

/** A provider's answers to the two schema calls, as protocol 6 encodes them. */
export interface SchemaBytes {
  readonly catalogs: Uint8Array;
  readonly identities: Uint8Array;
}

/** A catalog that may have its entries as protocol 6 encodes them, so that a server need not decode them. */
export interface EncodedCatalog<T> extends Catalog<T> {
  encoded?(name: string): Uint8Array | undefined;
}

/** Indexes a provider's schemas by name. Each is decoded when it is first asked for. */
export function openSchema(bytes: SchemaBytes, provider: string): ProviderSchema {
  function catalog<T>(
    entries: ReadonlyMap<string, Uint8Array>,
    decode: (entry: Uint8Array) => T,
  ): EncodedCatalog<T> {
    const decoded = new Map<string, T>();
    return {
      size: entries.size,
      // Go sends a map in a different order each time.
      keys: () => [...entries.keys()].sort(),
      has: (name) => entries.has(name),
      encoded: (name) => entries.get(name),
      get(name) {
        const entry = decoded.has(name) ? undefined : entries.get(name);
        try {
          if (entry) decoded.set(name, decode(entry));
        } catch (cause) {
          const message = `Provider ${provider} has a malformed schema for ${name}: ${messageOf(cause)}. Use another release, or exclude the type.`;
          throw new TfmuxError("provider", message, { cause });
        }
        return decoded.get(name);
      },
    };
  }
  const known: KnownBlocks = new Map();
  const schemas = (entries: ReadonlyMap<string, Uint8Array>): Catalog<Schema> =>
    catalog(entries, (entry) => decodeSchema(pb.Schema.decode(entry), known));
  const all = pb.Catalogs.decode(bytes.catalogs);
  const { identities } = pb.Identities.decode(bytes.identities);
  return {
    provider: decodeSchema(all.provider, known),
    providerMeta: all.providerMeta?.block && decodeSchema(all.providerMeta, known),
    resources: schemas(all.resources),
    identities: catalog(identities, (entry) => decodeIdentity(pb.Identity.decode(entry))),
    dataSources: schemas(all.dataSources),
    ephemeralResources: schemas(all.ephemeralResources),
    listResources: schemas(all.listResources),
    actions: catalog(all.actions, (entry) => decodeSchema(pb.Action.decode(entry).schema, known)),
    functions: catalog(all.functions, (entry) => decodeSignature(pb.Signature.decode(entry))),
    capabilities: all.capabilities ?? {},
    digest: () => sha256(bytes.catalogs) + sha256(bytes.identities),
  };
}

function* entriesOf<T>(
  catalog: EncodedCatalog<T>,
  encode: (entry: T) => Uint8Array,
): Iterable<[string, Uint8Array]> {
  for (const name of catalog.keys()) yield [name, catalog.encoded?.(name) ?? encode(catalog.get(name) as T)];
}

/** The answer to GetProviderSchema. */
export function encodeCatalogs(schema: ProviderSchema): Uint8Array {
  const schemas = (catalog: Catalog<Schema>): Iterable<[string, Uint8Array]> =>
    entriesOf(catalog, (entry) => pb.Schema.encode(encodeSchema(entry)));
  return pb.Catalogs.encode({
    provider: encodeSchema(schema.provider),
    providerMeta: schema.providerMeta && encodeSchema(schema.providerMeta),
    resources: schemas(schema.resources),
    dataSources: schemas(schema.dataSources),
    ephemeralResources: schemas(schema.ephemeralResources),
    listResources: schemas(schema.listResources),
    actions: entriesOf(schema.actions, (entry) => pb.Action.encode({ schema: encodeSchema(entry) })),
    functions: functionsOf(schema),
    capabilities: schema.capabilities,
  });
}

function functionsOf({ functions }: ProviderSchema): Iterable<[string, Uint8Array]> {
  return entriesOf(functions, (entry) => pb.Signature.encode(encodeSignature(entry)));
}

/** The functions in an answer to GetFunctions that the schema lacks. */
export function decodeAddedFunctions(
  bytes: Uint8Array,
  schema: ProviderSchema,
): Map<string, FunctionSignature> {
  const added = [...pb.Functions.decode(bytes).functions].filter(([name]) => !schema.functions.has(name));
  return new Map(added.map(([name, entry]) => [name, decodeSignature(pb.Signature.decode(entry))]));
}

/** A schema with the functions that its provider added once it was configured. */
export function withFunctions(
  schema: ProviderSchema,
  added: ReadonlyMap<string, FunctionSignature>,
): ProviderSchema {
  if (added.size === 0) return schema;
  const own = [...schema.functions.keys()].map(
    (name) => [name, schema.functions.get(name) as FunctionSignature] as const,
  );
  return { ...schema, functions: new Map([...added, ...own]) };
}

/** The answer to GetFunctions. */
export function encodeFunctions(schema: ProviderSchema): Uint8Array {
  return pb.Functions.encode({ functions: functionsOf(schema) });
}

/** The answer to GetResourceIdentitySchemas. */
export function encodeIdentities({ identities }: ProviderSchema): Uint8Array {
  return pb.Identities.encode({
    identities: entriesOf(identities, (entry) => pb.Identity.encode(encodeIdentity(entry))),
  });
}
