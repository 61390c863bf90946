import { memoize } from "../base/index.js";
import type { Muxer, Target } from "../muxer/index.js";
import type { Capabilities, Kind, ProviderSchema, Schema } from "../schema/index.js";
import type { EncodedCatalog } from "../shim/index.js";
import { mergedMeta } from "./meta.js";
import { identityOf, ownSchema, type Uniter } from "./union/index.js";
import { versionOffset } from "./versions.js";

/**
 * The schema that the engine is given. A type that is served as its provider has it is not decoded until a call needs
 * it.
 */
export function muxedSchema(muxer: Muxer, unite: Uniter): ProviderSchema {
  /** `altered` returns the entry for a type that is served differently from how its provider has it. */
  function catalog<T>(
    kind: Kind,
    of: (owner: ProviderSchema) => EncodedCatalog<T>,
    altered: (target: Target) => T | undefined = () => undefined,
  ): Required<EncodedCatalog<T>> {
    const has = (target: Target): boolean =>
      of(target.owner.schema).has(target.upstream) || altered(target) !== undefined;
    const keys = (): string[] => [...muxer.targets(kind)].filter(has).map(({ name }) => name);
    const at = <R>(name: string, read: (target: Target) => R): R | undefined => {
      const target = muxer.target(kind, name);
      return target && read(target);
    };
    return {
      get size() {
        return keys().length;
      },
      keys,
      has: (name) => at(name, has) ?? false,
      get: (name) => at(name, (target) => altered(target) ?? of(target.owner.schema).get(target.upstream)),
      encoded: (name) =>
        at(name, (target) =>
          altered(target) ? undefined : of(target.owner.schema).encoded?.(target.upstream),
        ),
    };
  }

  const raised = memoize(ownSchema);
  const resource = (target: Target): Schema | undefined =>
    unite(target) ?? (versionOffset(target) > 0 || target.options.renamed ? raised(target) : undefined);
  const members = [...muxer.members.values()];
  const anyCan = (capability: keyof Capabilities): boolean =>
    members.some(({ schema }) => schema.capabilities[capability]);
  return {
    provider: { version: 0, block: muxer.configBlock },
    providerMeta: mergedMeta(members),
    resources: catalog("resources", (owner) => owner.resources, resource),
    identities: catalog(
      "resources",
      (owner) => owner.identities,
      (target) => identityOf(unite(target)?.servers ?? []),
    ),
    dataSources: catalog<Schema>("dataSources", (owner) => owner.dataSources, unite),
    ephemeralResources: catalog<Schema>("ephemeralResources", (owner) => owner.ephemeralResources, unite),
    listResources: catalog<Schema>("listResources", (owner) => owner.listResources, unite),
    actions: catalog<Schema>("actions", (owner) => owner.actions, unite),
    functions: catalog("functions", (owner) => owner.functions),
    capabilities: {
      schemaOptional: true,
      moveResourceState: true,
      // The gate has to see a delete before it is applied, whether or not the provider asks to.
      planDestroy: true,
      generateResourceConfig: anyCan("generateResourceConfig"),
    },
  };
}
