import { lazy, memoize } from "../../base/index.js";
import type { Member, Muxer, Target } from "../../muxer/index.js";
import {
  blockMapping,
  configMapping,
  defaultToken,
  entryOf,
  firstFree,
  functionMapping,
  type LayoutJson,
  layoutFromJson,
  NAMED_KINDS,
  type NamedKind,
  type Published,
  resourceMapping,
  retiredKey,
  sharedPrefix,
} from "../../naming/index.js";
import { type Catalog, emptyBlock } from "../../schema/index.js";
import type { Catalogue, RecordedRoute, Served, ServedInvoke, ServedResource } from "./types.js";

/** A token before its mapping is built. */
interface Slot extends Served {
  readonly aliases?: readonly string[] | undefined;
  readonly pinned?: LayoutJson | undefined;
  readonly list?: Target | undefined;
}

const resourcePrefix = memoize((owner: Member) => sharedPrefix(owner.schema.resources.keys()) ?? "");

/** What a provider is called in Terraform programs: the prefix of its types, or else its address's type. */
export function localName(owner: Member): string {
  return resourcePrefix(owner) || (owner.release.address.split("/").at(-1) ?? owner.key);
}

/** The token that a name of a provider gets when neither the manifest nor a clash says otherwise. */
export function tokenOf(packageName: string, owner: Member, kind: NamedKind, name: string): string {
  const prefix = kind === "functions" ? localName(owner) : undefined;
  return defaultToken({ packageName, kind, name, module: owner.module, prefix });
}

/** Gives a muxer's names their tokens, and serves each legacy token as a clone of the name that had it. */
export function createCatalogue(packageName: string, muxer: Muxer, published: Published): Catalogue {
  function slotsOf(kind: NamedKind): [string, Slot][] {
    return [...muxer.targets(kind)].flatMap((target) => {
      const { name, owner, options } = target;
      const { token: settled, aliases = [], legacy = [], pinned } = entryOf(published[kind], name) ?? {};
      const token = options.token ?? settled ?? tokenOf(packageName, owner, kind, name);
      const list = kind === "resources" ? muxer.target("listResources", name) : undefined;
      const clones = legacy.map((earlier, index): Slot => {
        const cloneName = firstFree(`${name}_legacy`, (other) => Boolean(muxer.target(kind, other)), "");
        // A clone keeps the aliases it had while it was current, for stacks that are further behind than their program.
        const later = legacy.slice(index);
        return {
          token: earlier,
          target: muxer.clone(kind, name, cloneName, { ...options, token: earlier }),
          successor: token,
          aliases: aliases.filter((alias) => !later.includes(alias)),
          pinned,
          list,
        };
      });
      return [{ token, target, aliases, pinned, list }, ...clones].map((slot): [string, Slot] => [
        slot.token,
        slot,
      ]);
    });
  }
  const resources = lazy(() => new Map(slotsOf("resources")));
  const invokes = lazy(() => new Map(NAMED_KINDS.filter((kind) => kind !== "resources").flatMap(slotsOf)));

  const resourceAt = memoize(
    ({ token, target, successor, aliases = [], pinned, list }: Slot): ServedResource => {
      const { owner, upstream } = target;
      const names = { packageName, type: upstream, prefix: resourcePrefix(owner) || packageName };
      const { block } = declared(owner.schema.resources, upstream);
      const query = list && (owner.schema.listResources.get(upstream)?.block ?? emptyBlock);
      return {
        token,
        target,
        successor,
        aliases,
        mapping: resourceMapping(block, names, layoutFromJson(pinned)),
        list: list && query && { target: list, mapping: blockMapping(query) },
      };
    },
  );

  const invokeAt = memoize(({ token, target, successor, pinned }: Slot): ServedInvoke => {
    const { kind, owner, upstream } = target;
    if (kind !== "dataSources" && kind !== "ephemeralResources") {
      const mapping = functionMapping(declared(owner.schema.functions, upstream));
      return { kind: "functions", token, target, successor, ...mapping };
    }
    const { block } = declared(owner.schema[kind], upstream);
    return { kind, token, target, successor, mapping: blockMapping(block, layoutFromJson(pinned)) };
  });

  const heirs = lazy(() => {
    const current = [...resources().values()].filter((slot) => !slot.successor);
    return new Map(current.flatMap((slot) => (slot.aliases ?? []).map((alias) => [alias, slot] as const)));
  });

  /** Tries the history first, since it knows the shapes and options that the token had; then the record. */
  async function retiredResource(
    token: string,
    recorded?: RecordedRoute,
  ): Promise<ServedResource | undefined> {
    const route = entryOf(published.retired, token);
    const heir = route ? undefined : heirs().get(token);
    if (heir && (recorded?.type ?? heir.target.upstream) === heir.target.upstream) return resourceAt(heir);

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
    if (heir) return resourceAt(heir);
    if (failures.length > 0) throw failures[0];
    return undefined;
  }

  const retired = new Map<string, Promise<ServedResource | undefined>>();
  return {
    config: configMapping(muxer.configBlock, layoutFromJson(published.config)),
    resource(token) {
      const slot = resources().get(token);
      return slot && resourceAt(slot);
    },
    invoke(token) {
      const slot = invokes().get(token);
      return slot && invokeAt(slot);
    },
    resources: () => [...resources().values()].map(resourceAt),
    invokes: () => [...invokes().values()].map(invokeAt),
    retiredResource(token, recorded) {
      const key = JSON.stringify([token, recorded?.address, recorded?.fingerprint, recorded?.type]);
      const found = retired.get(key) ?? retiredResource(token, recorded);
      retired.set(key, found);
      // A failed download may pass.
      found.catch(() => retired.delete(key));
      return found;
    },
  };
}

/** A muxer routes a name only to a provider that offers it. */
function declared<T>(catalog: Catalog<T>, name: string): T {
  return catalog.get(name) as T;
}
