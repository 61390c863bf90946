/**
 * Finds out whether a provider can read private bytes that have a stamp. One that leaves them empty may expect another
 * format than JSON once there are any, as `kubernetes_manifest` does, and the plain provider would then fail on a
 * stamp.
 */
import { orNotKnown } from "../../gate/index.js";
import type { Target } from "../../muxer/index.js";
import type { Instance } from "../../shim/index.js";
import { formOf } from "../stamp.js";

const NOT_JSON = Buffer.from("tfmux");
/** How Go's JSON parser begins its complaint. */
const PARSES_JSON = /invalid character/;

/** Whether a stamp may be saved with an object. A type with no private bytes costs one read, the first time. */
export function createStampable(): (target: Target, instance: Instance) => Promise<boolean> {
  const known = new Map<Target, Promise<boolean>>();

  /**
   * Sends a read whose private bytes are not JSON. Both of HashiCorp's SDKs refuse it with a JSON error before any of
   * the provider's own code runs.
   */
  async function readsJson(target: Target, { state, identity }: Instance): Promise<boolean> {
    const answer = await orNotKnown(() => target.call("read", { state, identity, private: NOT_JSON }));
    const said = "diagnostics" in answer ? answer.diagnostics : [];
    return said.some(({ summary, detail }) => PARSES_JSON.test(`${summary} ${detail}`));
  }

  return async (target, instance) => {
    const form = formOf(instance.private);
    if (form !== "empty") return form === "json";
    // A TypeScript provider has no plain form: it always runs behind tfmux.
    if (target.owner.isModule) return true;
    if (!known.has(target)) known.set(target, readsJson(target, instance));
    return known.get(target) as Promise<boolean>;
  };
}
