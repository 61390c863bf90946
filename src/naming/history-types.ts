import type { Block } from "../schema/index.js";
import type { Kept } from "./kept.js";
import type { LayoutJson } from "./layout.js";
import type { PropertyNames } from "./mapping.js";
import type { NamedKind } from "./tokens.js";

/** A token that a type had, and the last major version in which it was the current one. */
export interface PastToken {
  readonly token: string;
  readonly major: number;
}

/**
 * `shapes` has the published form (object, array or map) of each nested field. `pinned` has those that differ
 * from the provider's current schema.
 */
export interface PublishedShapes {
  readonly shapes?: LayoutJson | undefined;
  readonly pinned?: LayoutJson | undefined;
}

/** The history of one served type. */
export interface HistoryEntry extends PublishedShapes {
  readonly token: string;
  /** A key of the history's `providers`. */
  readonly provider: string;
  /** The provider's own name for it, where that differs. */
  readonly type?: string | undefined;
  /** A resource that is no longer served, but may still be in a stack. */
  readonly retired?: true | undefined;
  /** Oldest first. */
  readonly past?: readonly PastToken[] | undefined;
  /** Outputs of this major version that the provider no longer has. */
  readonly kept?: Kept | undefined;
  /** Properties of this major version that the provider's schema would now name otherwise. */
  readonly names?: PropertyNames | undefined;
}

/**
 * A release of a provider. The stored record has more keys, from which the release can be started after it
 * has left the manifest.
 */
export interface HistoryProvider {
  readonly release: { readonly address: string; readonly fingerprint: string };
}

/** What a package has published. It is plain JSON. */
export type History = {
  readonly major: number;
  /** The providers by their keys in the manifest. One that has left the manifest is under its `retiredKey`. */
  readonly providers: Readonly<Record<string, HistoryProvider>>;
  readonly config?: PublishedShapes | undefined;
} & { readonly [K in NamedKind]?: Readonly<Record<string, HistoryEntry>> | undefined };

/** One name that is about to be published. */
export interface Offered {
  readonly kind: NamedKind;
  readonly name: string;
  readonly type: string;
  readonly provider: string;
  readonly defaultToken: string;
  /** The token that the manifest asks for. */
  readonly token?: string | undefined;
  readonly previousTokens?: readonly string[] | undefined;
  /** The types that it replaces, each with its default token. */
  readonly movedFrom?: readonly { readonly type: string; readonly token: string }[] | undefined;
  /** Absent for functions, and where no history is kept. */
  readonly block?: Block | undefined;
  /** The prefix that its provider's resources share. */
  readonly prefix?: string | undefined;
}

/** A package that is about to be published. */
export interface Offer {
  readonly name: string;
  readonly major: number;
  /** In the order of `NAMED_KINDS`, then of names. */
  readonly types: readonly Offered[];
  readonly providers: ReadonlyMap<
    string,
    { readonly stored: HistoryProvider; offers(resource: string): boolean }
  >;
  readonly config: Block;
  /** The schema under which a resource was last published, if that can still be had. */
  readonly publishedBlock?: ((name: string, entry: HistoryEntry) => Block | undefined) | undefined;
}

/** The ways in which a type's published names differ from the defaults. */
export interface PublishedType {
  /** Set only if the default token was taken. */
  readonly token?: string | undefined;
  /** Its earlier tokens, oldest first, then those of the types that it replaces. */
  readonly aliases?: readonly string[] | undefined;
  /** The earlier tokens that are still served, oldest first. */
  readonly legacy?: readonly string[] | undefined;
  readonly kept?: Kept | undefined;
  readonly names?: PropertyNames | undefined;
  readonly pinned?: LayoutJson | undefined;
}

/** Where the calls for a token that is no longer served go. */
export interface RetiredRoute {
  readonly provider: string;
  readonly type: string;
  readonly pinned?: LayoutJson | undefined;
}

/** The part of a history that the runtime needs. It travels in the SDK's parameter, and is usually empty. */
export type Published = {
  readonly config?: LayoutJson | undefined;
  /** By token. */
  readonly retired?: Readonly<Record<string, RetiredRoute>> | undefined;
} & { readonly [K in NamedKind]?: Readonly<Record<string, PublishedType>> | undefined };

/** The key under which a history keeps a release that the manifest has dropped. */
export function retiredKey(key: string, fingerprint: string): string {
  return `${key}@${fingerprint.slice(0, 24)}`;
}

/** Looks up a key without inherited properties, since a provider or a user may name something `constructor`. */
export function entryOf<T>(record: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}
