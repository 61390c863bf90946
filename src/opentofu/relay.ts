/**
 * Passes a call's bytes between the engine and the provider without decoding them, where tfmux has nothing to add. That
 * is so for most calls of a plan with no changes. If an answer turns out to need the gate, a check or the hiding of a
 * secret, the call is made again in the usual way, and calls of that kind are no longer relayed for that type.
 *
 * Only calls without side effects are relayed. A read is always decoded, since its stamp is checked against its state.
 */
import { fromMsgpack, isMap, isWhollyKnown, sameType, type Value, ValueError } from "../cty/index.js";
import type { Muxer, Target } from "../muxer/index.js";
import { emptyBlock, hasFlag, impliedType } from "../schema/index.js";
import { rememberSecrets } from "../secrets/index.js";
import { type CallName, client, privateTexts, type RelayCall, relayOf } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { type Encoded, Provider } from "../wire/generated/tfplugin.js";
import { mergedMeta } from "./meta.js";
import { isPending } from "./pending/last-release.js";
import type { Originals } from "./pending/originals.js";
import { takeStamp } from "./stamp.js";
import { fromEngine } from "./stored.js";
import { MARKER } from "./union/served.js";

export interface Relay {
  readonly pass: RelayCall;
  /**
   * Notes that the provider has answered a decoded call. Calls of that kind are relayed only from then on, when the
   * provider is known to be configured.
   */
  noteAnswered(name: CallName, type: string): void;
}

/** A call that can be relayed: what to send, and whether the answer may go to the engine as it is. */
interface Passage {
  readonly target: Target;
  readonly request: Uint8Array;
  accepts(answer: Uint8Array): boolean;
}

/** The state of an object that does not exist: msgpack's nil. */
const ABSENT: Encoded = { msgpack: Uint8Array.of(0xc0), json: new Uint8Array() };

const isSame = (a: Encoded | undefined, b: Encoded | undefined): boolean =>
  a !== undefined && b !== undefined && a.msgpack.length > 0 && Buffer.compare(a.msgpack, b.msgpack) === 0;

function decodeState(target: Target, encoded: Encoded | undefined): Value {
  try {
    return encoded ? fromMsgpack(impliedType(schemaOf(target).block), encoded.msgpack) : null;
  } catch (error) {
    if (error instanceof ValueError) return null;
    throw error;
  }
}

export function createRelay(muxer: Muxer, originals: Originals): Relay {
  const servedMeta = impliedType(mergedMeta([...muxer.members.values()])?.block ?? emptyBlock);
  /** Whether one binary serves the type exactly as it has it, and no value of it has to be kept out of the logs. */
  function isPlain(target: Target): boolean {
    const { name, upstream, owner, options } = target;
    const { block } = schemaOf(target);
    return (
      relayOf(owner.provider) !== undefined &&
      name === upstream &&
      muxer.releases(target).length === 1 &&
      !(options.renamed || options.schemaVersions) &&
      !(hasFlag(block, "sensitive") || hasFlag(block, "writeOnly")) &&
      sameType(servedMeta, impliedType(owner.schema.providerMeta?.block ?? emptyBlock))
    );
  }
  /** For each call, the types that are relayed, and as `null` those that no longer are. */
  const relayed = new Map<CallName, Map<string, Target | null>>();
  const targetOf = (name: CallName, type: string) => relayed.get(name)?.get(type) ?? undefined;

  const passages: { readonly [K in CallName]?: (request: Uint8Array) => Passage | undefined } = {
    validateResource(request) {
      const target = targetOf(
        "validateResource",
        Provider.validateResourceConfig.requestDeserialize(request).type,
      );
      return target && { target, request, accepts: (answer) => answer.length === 0 };
    },

    upgradeState(request) {
      const { requestDeserialize, responseDeserialize } = Provider.upgradeResourceState;
      const { type, version, stored } = requestDeserialize(request);
      const target = targetOf("upgradeState", type);
      if (!target || !stored || stored.flatmap.size > 0 || version !== schemaOf(target).version)
        return undefined;
      const json = Buffer.from(stored.json).toString();
      if (json.includes(MARKER)) return undefined;
      const accepts = (answer: Uint8Array): boolean => {
        const { value, diagnostics } = responseDeserialize(answer);
        // The engine would take a missing state for an object that is gone, and make it again.
        const state = diagnostics.length === 0 ? decodeState(target, value) : null;
        if (!isMap(state) || !isWhollyKnown(state)) return false;
        originals.note(target, fromEngine(target, { version, json }), state);
        return true;
      };
      return { target, request, accepts };
    },

    plan(request) {
      const { requestDeserialize, requestSerialize, responseDeserialize } = Provider.planResourceChange;
      const given = requestDeserialize(request);
      const target = targetOf("plan", given.type);
      if (!target) return undefined;
      const { own, stamp } = takeStamp(given.private);
      if (!stamp || isPending(target, stamp) || stamp.isBehind || stamp.stop) return undefined;
      if (isSame(given.proposed, ABSENT) || isSame(given.state, ABSENT)) return undefined;
      rememberSecrets(privateTexts(own));
      function accepts(answer: Uint8Array): boolean {
        const { state, requiresReplace, diagnostics, legacy } = responseDeserialize(answer);
        const isValid = legacy || isSame(given.proposed, given.state);
        return isValid && isSame(state, given.state) && requiresReplace.length + diagnostics.length === 0;
      }
      return { target, request: requestSerialize({ ...given, private: own, client }), accepts };
    },
  };

  return {
    async pass(name, request) {
      const passage = passages[name]?.(request);
      if (!passage) return undefined;
      const answer = await relayOf(passage.target.owner.provider)?.(name, passage.request);
      if (answer && passage.accepts(answer)) return answer;
      relayed.get(name)?.set(passage.target.name, null);
      return undefined;
    },
    noteAnswered(name, type) {
      if (!(name in passages) || relayed.get(name)?.has(type)) return;
      const target = muxer.target("resources", type);
      const types = relayed.get(name) ?? new Map<string, Target | null>();
      relayed.set(name, types.set(type, target && isPlain(target) ? target : null));
    },
  };
}
