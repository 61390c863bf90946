import { memoize } from "../base/index.js";
import { isMap, type Value } from "../cty/index.js";
import type { Member, Muxer, Target } from "../muxer/index.js";
import {
  type Attribute,
  type Capabilities,
  decodeConfig,
  impliedType,
  type Kind,
  type ProviderSchema,
  type Schema,
} from "../schema/index.js";
import type { EncodedCatalog } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { versionOffset } from "./versions.js";

/** The muxer's schema as one provider's. No type's schema is decoded until a call concerns it. */
export function muxedSchema(muxer: Muxer): ProviderSchema {
  function catalog<T>(
    kind: Kind,
    of: (owner: ProviderSchema) => EncodedCatalog<T>,
  ): Required<EncodedCatalog<T>> {
    const keys = (): string[] =>
      [...muxer.targets(kind)]
        .filter(({ owner, upstream }) => of(owner.schema).has(upstream))
        .map(({ name }) => name);
    const at = <R>(name: string, read: (owned: EncodedCatalog<T>, upstream: string) => R): R | undefined => {
      const target = muxer.target(kind, name);
      return target && read(of(target.owner.schema), target.upstream);
    };
    return {
      get size() {
        return keys().length;
      },
      keys,
      has: (name) => at(name, (owned, upstream) => owned.has(upstream)) ?? false,
      get: (name) => at(name, (owned, upstream) => owned.get(upstream)),
      encoded: (name) => at(name, (owned, upstream) => owned.encoded?.(upstream)),
    };
  }

  const plain = catalog("resources", (owner) => owner.resources);
  const altered = (name: string): Target | undefined => {
    const target = muxer.target("resources", name);
    return target && (versionOffset(target) > 0 || target.options.renamed) ? target : undefined;
  };
  const raised = memoize((target: Target): Schema => {
    const { version, block } = schemaOf(target);
    return { version: version + versionOffset(target), block };
  });
  const resources: EncodedCatalog<Schema> = {
    ...plain,
    get(name) {
      const target = altered(name);
      return target ? raised(target) : plain.get(name);
    },
    encoded: (name) => (altered(name) ? undefined : plain.encoded(name)),
  };

  const members = [...muxer.members.values()];
  const anyCan = (capability: keyof Capabilities): boolean =>
    members.some(({ schema }) => schema.capabilities[capability]);
  return {
    provider: { version: 0, block: muxer.configBlock },
    providerMeta: mergedMeta(members),
    resources,
    identities: catalog("resources", (owner) => owner.identities),
    dataSources: catalog("dataSources", (owner) => owner.dataSources),
    ephemeralResources: catalog("ephemeralResources", (owner) => owner.ephemeralResources),
    listResources: catalog("listResources", (owner) => owner.listResources),
    actions: catalog("actions", (owner) => owner.actions),
    functions: catalog("functions", (owner) => owner.functions),
    capabilities: {
      schemaOptional: true,
      moveResourceState: true,
      planDestroy: anyCan("planDestroy"),
      generateResourceConfig: anyCan("generateResourceConfig"),
    },
  };
}

/** One `provider_meta` block with everything that any member declares, none of it required. */
function mergedMeta(members: readonly Member[]): Schema | undefined {
  const declared = members.flatMap(({ schema }) => schema.providerMeta?.block ?? []);
  if (declared.length === 0) return undefined;
  const optional = ([name, attribute]: [string, Attribute]): [string, Attribute] => [
    name,
    { ...attribute, required: false, optional: true },
  ];
  const attributes = new Map(declared.flatMap((block) => [...block.attributes].map(optional)));
  const blocks = new Map(
    declared.flatMap((block) => [...block.blocks].filter(([name]) => !attributes.has(name))),
  );
  return { version: 0, block: { attributes, blocks } };
}

/** The part of the merged `provider_meta` that a member declares. */
export function metaFor({ schema }: Member, meta: Value | undefined): Value {
  const block = schema.providerMeta?.block;
  if (!block || !isMap(meta)) return null;
  const { attributes } = impliedType(block);
  return decodeConfig(block, new Map([...meta].filter(([name]) => attributes.has(name)))).value;
}
