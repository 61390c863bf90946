import { lazy, memoize } from "../../base/index.js";
import type { Member, Muxer, Target } from "../../muxer/index.js";
import {
  defaultToken,
  entryOf,
  firstFree,
  type Kept,
  type LayoutJson,
  type NamedKind,
  type PropertyNames,
  type Published,
  parseToken,
  sharedPrefix,
} from "../../naming/index.js";
import type { Served } from "./types.js";

/**
 * A token with its target and its published names. The type's mapping is built from this when it is first
 * needed.
 */
export interface Slot extends Served {
  readonly aliases?: readonly string[] | undefined;
  readonly pinned?: LayoutJson | undefined;
  readonly kept?: Kept | undefined;
  readonly names?: PropertyNames | undefined;
  readonly list?: Target | undefined;
}

/** The prefix that all of a provider's resources have, or an empty string. */
export const resourcePrefix: (owner: Member) => string = memoize(
  (owner: Member) => sharedPrefix(owner.schema.resources.keys()) ?? "",
);

/** What a provider is called in Terraform programs: the prefix of its types, or else its address's type. */
export function localName(owner: Member): string {
  return resourcePrefix(owner) || (owner.release.address.split("/").at(-1) ?? owner.key);
}

/** The token that a name of a provider gets when neither the manifest nor a clash says otherwise. */
export function tokenOf(packageName: string, owner: Member, kind: NamedKind, name: string): string {
  const prefix = kind === "functions" ? localName(owner) : undefined;
  return defaultToken({ packageName, kind, name, module: owner.module, prefix });
}

/** The tokens of some kinds. */
export interface TokenTable {
  get(token: string): Slot | undefined;
  /** By kind, then in name order. */
  all(): Slot[];
}

/** Gives a muxer's names their tokens, and serves each legacy token as a clone of the name that had it. */
export function createTokenTable(
  packageName: string,
  muxer: Muxer,
  published: Published,
  kinds: readonly NamedKind[],
): TokenTable {
  const slots = new Map<Target, Slot>();

  function slotOf(kind: NamedKind, target: Target): Slot {
    const known = slots.get(target);
    if (known) return known;
    const { name, owner, options } = target;
    const { token: settled, aliases, pinned, kept, names } = entryOf(published[kind], name) ?? {};
    const token = options.token ?? settled ?? tokenOf(packageName, owner, kind, name);
    const list = kind === "resources" ? muxer.target("listResources", name) : undefined;
    const slot = { token, target, aliases, pinned, kept, names, list };
    slots.set(target, slot);
    return slot;
  }

  function serveLegacy(kind: NamedKind, name: string, tokens: readonly string[]): void {
    const original = muxer.target(kind, name);
    if (!original) return;
    const current = slotOf(kind, original);
    for (const [index, token] of tokens.entries()) {
      const cloneName = firstFree(`${name}_legacy`, (other) => Boolean(muxer.target(kind, other)), "");
      const target = muxer.clone(kind, name, cloneName, { ...original.options, token });
      // The old token keeps the aliases that it had when it was current, for stacks that still have an even
      // older token.
      const aliases = current.aliases?.filter((alias) => tokens.indexOf(alias) < index);
      slots.set(target, { ...current, token, target, aliases, successor: current.token });
    }
  }

  for (const kind of kinds) {
    for (const [name, { legacy = [] }] of Object.entries(published[kind] ?? {}))
      serveLegacy(kind, name, legacy);
  }

  const all = lazy(() =>
    kinds.flatMap((kind) => [...muxer.targets(kind)].map((target) => slotOf(kind, target))),
  );
  const byToken = lazy(() => new Map(all().map((slot) => [slot.token, slot])));

  /**
   * Guesses a type's Terraform name from its token. This usually works, and saves computing the tokens of
   * thousands of unused types.
   */
  function guess(token: string): Slot | undefined {
    const { member } = parseToken(token);
    const stem = member.replace(/^get/, "").replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
    for (const owner of muxer.members.values()) {
      for (const kind of kinds) {
        const target = muxer.target(kind, localName(owner) + stem);
        const slot = target && slotOf(kind, target);
        if (slot?.token === token) return slot;
      }
    }
    return undefined;
  }

  const found = new Map<string, Slot>();
  return {
    all,
    get(token) {
      const slot = found.get(token) ?? guess(token) ?? byToken().get(token);
      if (slot) found.set(token, slot);
      return slot;
    },
  };
}
