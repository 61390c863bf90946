/**
 * The gate under OpenTofu and Terraform. They save private bytes from a read or an apply, never from an empty plan,
 * so a resource is pending until the serving release has applied it.
 */
import { isMap, type Json, PathSet, toJson, type Value } from "../cty/index.js";
import {
  decide,
  describeFindings,
  describeStop,
  describeUpgrade,
  policyOf,
  type Verdict,
  verdictOf,
} from "../gate/index.js";
import { inBothSpellings, type Target } from "../muxer/index.js";
import { proposedNew } from "../objchange/index.js";
import { impliedType } from "../schema/index.js";
import { type Diagnostic, hasErrors, type Request, type Response } from "../shim/index.js";
import {
  describeRelease,
  isJsonObject,
  type StoredState,
  sameData,
  schemaOf,
  storedAttributes,
  type Upgraded,
} from "../upgrade/index.js";
import { judgePlan } from "./evidence.js";
import { outline, outlineText } from "./outline.js";
import { earlierRelease, isPending, type Stamp, servedBy, takeStamp, withStamp } from "./stamp.js";

type Call<K extends "read" | "plan" | "apply" | "moveState"> = (
  target: Target,
  request: Request<K>,
  answer: (request: Request<K>) => Promise<Response<K>>,
) => Promise<Response<K>>;

/** Each stands around the call of its name, and keeps the stamp from the provider. */
export interface Gate {
  /** Notes what an upgrader did, for the read or plan that follows. Returns what the user should know. */
  upgraded(target: Target, stored: StoredState, upgraded: Upgraded): Diagnostic[];
  readonly read: Call<"read">;
  readonly plan: Call<"plan">;
  readonly apply: Call<"apply">;
  readonly move: Call<"moveState">;
}

export const STOPPED = "Stopped by tfmux";

const DESTROY = "to destroy it, add `-refresh=false` to `destroy`";
const WAYS_OUT = {
  replace: ["replace it this once: `taint` it, then apply (`-replace` is stopped too)", DESTROY],
  gone: ["if it really is gone, forget it with `state rm`; the next apply makes a new one", DESTROY],
};

function stop(verdict: Verdict): Diagnostic {
  return { severity: "error", summary: STOPPED, detail: describeStop(verdict, WAYS_OUT) };
}

/** An update cannot be told from the repair of drift here, so it stops only if the manifest asks for that. */
function diagnose(target: Target, verdict: Verdict): Diagnostic[] {
  if (!verdict.stop) return [];
  if (verdict.outcome !== "update" || target.options.upgradeUpdate === "error") return [stop(verdict)];
  const detail = [
    `No edit of the configuration explains these changes. They come from drift, or from the upgrade ${describeUpgrade(verdict.from, verdict.to)}:`,
    ...describeFindings(verdict.findings.filter(({ cause }) => cause === "upgrade")),
    `To avoid them, set the attributes in the configuration, or route ${target.name} to the earlier release in the tfmux manifest.`,
  ];
  return [
    {
      severity: "warning",
      summary: `An upgrade may be what updates this ${target.name}`,
      detail: detail.join("\n"),
    },
  ];
}

export function createGate(): Gate {
  // The engine gives an upgrader no private bytes, and a read no schema version, so the state is what links the two.
  const alteredBy = new Map<string, string[]>();
  const keyOf = (target: Target, state: Value): string =>
    `${target.name} ${outlineText(outline(schemaOf(target).block, state))}`;
  const alteredIn = (target: Target, state: Value): string[] | undefined =>
    alteredBy.size > 0 ? alteredBy.get(keyOf(target, state)) : undefined;

  /** State with no stamp is taken to be the serving release's, unless its upgrader saw otherwise. */
  const standing = (target: Target, found: Stamp | undefined, state: Value): Stamp =>
    found ?? { by: alteredIn(target, state) ? undefined : servedBy(target) };
  const ownSighting = ({ owner }: Target, { seen }: Stamp): Stamp["seen"] =>
    seen?.fingerprint === owner.release.fingerprint ? seen : undefined;

  function sighting(target: Target, upgraded: Value, state: Value): Stamp["seen"] {
    const { fingerprint } = target.owner.release;
    return {
      fingerprint,
      state: outline(schemaOf(target).block, state),
      altered: alteredIn(target, upgraded) ?? [],
    };
  }

  return {
    upgraded(target, stored, { instance, outcome }) {
      const { block, version } = schemaOf(target);
      const type = impliedType(block);
      const before = storedAttributes(stored);
      const isOwn =
        before.size === type.attributes.size && [...before.keys()].every((name) => type.attributes.has(name));
      if (outcome === "unchanged" && isOwn) return [];
      const after: Json = toJson(type, instance.state);
      const altered = isJsonObject(after)
        ? [...after].filter(([name, item]) => !sameData(before.get(name), item))
        : [];
      alteredBy.set(
        keyOf(target, instance.state),
        altered.map(([name]) => name),
      );
      if (stored.version >= version) return [];
      const detail = `${describeRelease(target.owner.release)} stores it with schema version ${version}, in place of ${stored.version}, and the next apply saves that. Going back then needs the state from before: keep a copy from \`state pull\`.`;
      return [{ severity: "warning", summary: `The upgrade of this ${target.name} is one way`, detail }];
    },

    async read(target, request, answer) {
      const { own, stamp: found } = takeStamp(request.private);
      const stamp = standing(target, found, request.state);
      const response = await answer({ ...request, private: own });
      const isFirst = isPending(target, stamp) && !ownSighting(target, stamp) && !hasErrors(response);
      if (isFirst && response.state === null) {
        const circumstances = {
          from: earlierRelease(target, stamp),
          values: [],
          secrets: PathSet.none,
          name: String,
        };
        const verdict = verdictOf(target, decide({ obstacle: "gone" }, policyOf(target)), circumstances);
        if (verdict.stop) return { ...request, diagnostics: [...response.diagnostics, stop(verdict)] };
      }
      const seen = isFirst ? sighting(target, request.state, response.state) : stamp.seen;
      return { ...response, private: withStamp(response.private, { ...stamp, seen }) };
    },

    async plan(target, request, answer) {
      const { prior, config } = request;
      const { own, stamp: found } = takeStamp(prior.private);
      const response = await answer({ ...request, prior: { ...prior, private: own } });
      if (prior.state === null || !isMap(response.state) || hasErrors(response)) return response;
      const known = standing(target, found, prior.state);
      if (!isPending(target, known)) return response;

      const stamp = {
        ...known,
        seen: ownSighting(target, known) ?? sighting(target, prior.state, prior.state),
      };
      const { state: planned, requiresReplace } = response;
      async function replan(other: Value): Promise<Value> {
        const proposed = proposedNew(schemaOf(target).block, prior.state, other);
        const control = await answer({
          ...request,
          prior: { ...prior, private: own },
          config: other,
          proposed,
        });
        return hasErrors(control) ? null : control.state;
      }
      const pending = { prior: prior.state, config, planned, requiresReplace, replan };
      const verdict = await judgePlan(target, stamp, pending);
      const diagnostics = [...response.diagnostics, ...diagnose(target, verdict)];
      return { ...response, diagnostics, private: withStamp(response.private, stamp) };
    },

    async apply(target, request, answer) {
      const { own, stamp } = takeStamp(request.planned.private);
      const response = await answer({ ...request, planned: { ...request.planned, private: own } });
      if (response.state === null) return response;
      // An update that fails leaves the resource as pending as it was.
      if (hasErrors(response))
        return { ...response, private: withStamp(response.private, stamp ?? { by: servedBy(target) }) };
      const config = outline(schemaOf(target).block, inBothSpellings(target, request.config));
      return {
        ...response,
        private: withStamp(response.private, { by: servedBy(target), config: config ?? new Map() }),
      };
    },

    async move(_target, request, answer) {
      const { own, stamp } = takeStamp(request.private);
      const response = await answer({ ...request, private: own });
      return { ...response, private: withStamp(response.private, stamp ?? {}) };
    },
  };
}
