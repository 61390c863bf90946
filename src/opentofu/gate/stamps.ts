/** Takes the stamp out of an object that the engine sends, and puts one into an object that goes back to it. */
import type { Value } from "../../cty/index.js";
import type { Muxer, Target } from "../../muxer/index.js";
import type { Instance } from "../../shim/index.js";
import { digestOf, stateDigest } from "../pending/digest.js";
import type { Pending } from "../pending/earlier-state.js";
import { hasRead, isOwn, isPending, trustedStamp, withStripped } from "../pending/last-release.js";
import type { Originals } from "../pending/originals.js";
import { type Stamp, takeStamp, withStamp } from "../stamp.js";
import { createStampable } from "./stampable.js";

export interface Stamps {
  /** What is known of a stored object. `found` is the stamp as it was stored, whether or not it can be trusted. */
  take(target: Target, object: Instance): Pending & { readonly found: Stamp | undefined };
  /**
   * Returns the object with the stamp, or as it is if its provider could not read stamped private bytes. Pass
   * `isStampable` if the provider is already known to read them, which saves asking it.
   */
  put<R extends Instance>(target: Target, object: R, stamp: Stamp, isStampable?: boolean): Promise<R>;
}

export function createStamps(muxer: Muxer, originals: Originals): Stamps {
  const askIfStampable = createStampable();
  /** For objects that cannot carry a stamp, this passes it from a read to the plan that follows in this process. */
  const unsaved = new Map<string, Stamp>();
  const keyOf = (target: Target, state: Value): string => `${target.name} ${digestOf(state)}`;

  return {
    take(target, { state, private: bytes, identity }) {
      const { own, stamp: found } = takeStamp(bytes);
      const remembered = found ?? (unsaved.size > 0 ? unsaved.get(keyOf(target, state)) : undefined);
      const trusted = trustedStamp(muxer, target, remembered, state);
      const isPresumed = trusted.by !== remembered?.by;
      const original = isPresumed || isPending(target, trusted) ? originals.of(target, state) : undefined;
      const stored = typeof original === "object" ? original : undefined;
      const stamp = isPresumed ? withStripped(target, trusted, state, stored) : trusted;
      return { target, found, stamp, original, prior: { state, private: own, identity } };
    },

    async put(target, object, stamp, isStampable = false) {
      if (object.state === null) return object;
      // Until the serving release has read the resource, the old digest has to stay: it shows whether the state is
      // still what the earlier release wrote.
      const digest =
        isOwn(target, stamp) || hasRead(target, stamp) ? stateDigest(target, object.state) : stamp.digest;
      const next = { ...stamp, digest, stop: undefined, recovered: undefined };
      if (isStampable || (await askIfStampable(target, object)))
        return { ...object, private: withStamp(object.private, next) };
      unsaved.set(keyOf(target, object.state), next);
      return object;
    },
  };
}
