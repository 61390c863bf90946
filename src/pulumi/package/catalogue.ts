import { lazy, memoize } from "../../base/index.js";
import { type Muxer, mayServe, type Target } from "../../muxer/index.js";
import {
  blockMapping,
  configMapping,
  entryOf,
  functionMapping,
  type Layout,
  layoutFromJson,
  layoutOf,
  type Mapping,
  NAMED_KINDS,
  type PropertyNames,
  type Published,
  resourceMapping,
  retiredKey,
  withKept,
} from "../../naming/index.js";
import { type Block, type Catalog, emptyBlock, uniteBlocks } from "../../schema/index.js";
import { schemaOf } from "../../upgrade/index.js";
import { createTokenTable, resourcePrefix, type Slot } from "./token-table.js";
import type { Catalogue, RecordedRoute, ServedInvoke, ServedResource } from "./types.js";

/**
 * A token's entry on some release. If that is not the release whose shapes were published, `served` is the
 * entry on that one.
 */
type Picked = Slot & { readonly served?: Slot };

function layoutFor(pinned: Slot["pinned"], published: Block | undefined): Layout {
  return published ? layoutOf(published, layoutFromJson(pinned)).layout : layoutFromJson(pinned);
}

function namesIn({ shape }: Mapping): PropertyNames {
  return Object.fromEntries([...shape.fields].map(([name, { property }]) => [name, property]));
}

/** Gives a muxer's names their tokens and mappings. */
export function createCatalogue(packageName: string, muxer: Muxer, published: Published): Catalogue {
  const resources = createTokenTable(packageName, muxer, published, ["resources"]);
  const invokes = createTokenTable(
    packageName,
    muxer,
    published,
    NAMED_KINDS.filter((kind) => kind !== "resources"),
  );

  /** The same token's type, on the release that the provider's alias picks. */
  const on = memoize((slot: Slot) =>
    memoize((target: Target): Picked => {
      const list = slot.list && muxer.releases(slot.list).find(({ owner }) => owner === target.owner);
      return { ...slot, target, list, served: slot };
    }),
  );
  function picked(slot: Slot): Picked {
    const target = muxer.serving(slot.target) ?? slot.target;
    return target === slot.target ? slot : on(slot)(target);
  }

  /**
   * Merges a type's schema with those of the releases that an alias may pick, since the SDK must have the
   * arguments of all.
   */
  const withAliased = (target: Target, blockOf: (target: Target) => Block): Block =>
    muxer
      .releases(target)
      .filter((one) => one !== target && mayServe(one.owner))
      .reduce((all, one) => uniteBlocks(all, blockOf(one), true), blockOf(target));

  const resourceAt = memoize((slot: Picked): ServedResource => {
    const { token, target, successor, aliases = [], pinned, kept, list, served } = slot;
    const { owner, upstream } = target;
    const own = { packageName, type: upstream, prefix: resourcePrefix(owner) || packageName };
    const { block } = schemaOf(target);
    const query = list && (owner.schema.listResources.get(upstream)?.block ?? emptyBlock);
    const layout = layoutFor(pinned, served && schemaOf(served.target).block);
    // Programs use the SDK's names, whichever release an alias picks.
    const mapping = resourceMapping(
      block,
      own,
      layout,
      served ? namesIn(resourceAt(served).published()) : slot.names,
    );
    return {
      token,
      target,
      successor,
      aliases,
      mapping,
      kept: Object.keys(kept ?? {}).filter((name) => !name.includes(".")),
      published() {
        const aliased = withAliased(target, (one) => schemaOf(one).block);
        const all = withKept(aliased, kept);
        return all === block ? mapping : resourceMapping(all, own, layout, namesIn(mapping));
      },
      list: list && query && { target: list, mapping: blockMapping(query) },
    };
  });

  const invokeAt = memoize(({ token, target, successor, pinned, served }: Picked): ServedInvoke => {
    const { kind, owner, upstream } = target;
    if (kind !== "dataSources" && kind !== "ephemeralResources") {
      const mapping = functionMapping(declared(owner.schema.functions, upstream));
      return { kind: "functions", token, target, successor, ...mapping };
    }
    const blockOf = (one: Target): Block => declared(one.owner.schema[kind], upstream).block;
    const layout = layoutFor(pinned, served && blockOf(served.target));
    const published = () => blockMapping(withAliased(target, blockOf), layout);
    return { kind, token, target, successor, published, mapping: blockMapping(blockOf(target), layout) };
  });

  const successors = lazy(() => {
    const current = resources.all().filter((slot) => !slot.successor);
    return new Map(current.flatMap((slot) => (slot.aliases ?? []).map((alias) => [alias, slot] as const)));
  });

  /**
   * Finds a way to serve a token that the package has dropped. It tries the type that has the token as an
   * alias, then the release that the resource's state names, and then the one that the history names.
   */
  async function retiredResource(
    token: string,
    recorded?: RecordedRoute,
  ): Promise<ServedResource | undefined> {
    const route = entryOf(published.retired, token);
    const successor = route ? undefined : successors().get(token);
    if (successor && (recorded?.type ?? successor.target.upstream) === successor.target.upstream)
      return resourceAt(successor);

    const providers = [
      ...[...muxer.members.values()].map((member) => ({
        ...member,
        id: member.key,
        member: async () => member,
      })),
      ...muxer.retired.map((entry) => ({ ...entry, id: retiredKey(entry.key, entry.release.fingerprint) })),
    ];
    const related = providers.filter(({ release }) => release.address === recorded?.address);
    const attempts = [
      {
        among: related.filter(({ release }) => release.fingerprint === recorded?.fingerprint),
        type: recorded?.type,
      },
      { among: providers.filter(({ id }) => id === route?.provider), type: route?.type },
      { among: related, type: recorded?.type },
    ];
    const failures: unknown[] = [];
    for (const { among, type = "" } of attempts) {
      for (const provider of among) {
        const owner = await provider.member().catch((error: unknown) => void failures.push(error));
        const target = owner && muxer.direct(owner, "resources", type);
        if (target) return resourceAt({ token, target, pinned: route?.pinned });
      }
    }
    if (successor) return resourceAt(successor);
    if (failures.length > 0) throw failures[0];
    return undefined;
  }

  const retired = new Map<string, Promise<ServedResource | undefined>>();
  return {
    config: configMapping(muxer.configBlock, layoutFromJson(published.config)),
    resource(token) {
      const slot = resources.get(token);
      return slot && resourceAt(picked(slot));
    },
    resourceOn(token, target) {
      const slot = resources.get(token);
      return slot && resourceAt(on(slot)(target));
    },
    invoke(token) {
      const slot = invokes.get(token);
      return slot && invokeAt(picked(slot));
    },
    tokens: () => [...resources.all(), ...invokes.all()],
    resources: () => resources.all().map(resourceAt),
    invokes: () => invokes.all().map(invokeAt),
    retiredResource(token, recorded) {
      const key = JSON.stringify([token, recorded?.address, recorded?.fingerprint, recorded?.type]);
      const found = retired.get(key) ?? retiredResource(token, recorded);
      retired.set(key, found);
      // A failure is not remembered, since the download may work next time.
      found.catch(() => retired.delete(key));
      return found;
    },
  };
}

/** Looks up a type that must exist, since a muxer routes a name only to a provider that offers it. */
function declared<T>(catalog: Catalog<T>, name: string): T {
  return catalog.get(name) as T;
}
