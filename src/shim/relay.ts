/**
 * Calls whose messages stay encoded. A provider's relay is kept beside it and not on it, so that code which wraps the
 * provider by copying its members is never bypassed.
 */
import type { CallName, SubProvider } from "./provider.js";

/**
 * Returns the encoded answer to an encoded request, or nothing if the call has to go through `SubProvider.call`.
 * Nothing in either message is checked, or remembered as a secret.
 */
export type RelayCall = (name: CallName, request: Uint8Array) => Promise<Uint8Array | undefined>;

const relays = new WeakMap<object, RelayCall>();

export function withRelay(relay: RelayCall, provider: SubProvider): SubProvider {
  relays.set(provider, relay);
  return provider;
}

export const relayOf = (provider: object): RelayCall | undefined => relays.get(provider);
