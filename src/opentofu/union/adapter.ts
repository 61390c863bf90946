/**
 * Adapts one release to a type that is served with the united schema of several. Each request is cut down to the
 * release's own schema, and each answer is filled out to the united one.
 */
import {
  fromJson,
  isMap,
  isUnknown,
  type ObjectValue,
  parseJson,
  sameType,
  type Type,
  type Value,
} from "../../cty/index.js";
import { isEmpty, isTolerable, losesData, refit } from "../../gate/index.js";
import type { RoutedCall, Target } from "../../muxer/index.js";
import { checkPlan, proposedNew } from "../../objchange/index.js";
import { type Block, decodeConfig, impliedType } from "../../schema/index.js";
import {
  ABSENT,
  type Diagnosed,
  type Diagnostic,
  type Instance,
  type Request,
  type Response,
} from "../../shim/index.js";
import { describeRelease, type JsonObject } from "../../upgrade/index.js";
import type { Answer } from "../answers.js";
import { overlaid } from "../pending/earlier-state.js";
import { takeStamp, withStamp } from "../stamp.js";
import { cannotGoBack, clashing, storedAsNewer, unsupported } from "./messages.js";
import { identityOf, MARKER, markerOf, ownIdentity, ownSchema, type United } from "./served.js";
import { asWritten } from "./stored.js";

export interface ReleaseAdapter {
  /**
   * Errors for what the release cannot take in a configuration. During validation, an unknown value is let through,
   * since it may turn out null.
   */
  refusals(config: Value, isValidation: boolean): Diagnostic[];
  /** Fills an object of this release out to the united schema. */
  fill<R extends Diagnosed & { readonly state: Value }>(response: R): R;
  call<K extends RoutedCall>(name: K, request: Request<K>): Promise<Response<K>>;
}

type Calls = { readonly [K in RoutedCall]?: (request: Request<K>) => Promise<Response<K>> };

export function createAdapter(united: United, target: Target, answer: Answer): ReleaseAdapter {
  const own = ownSchema(target);
  const cut = (value: Value): Value => refit(united.block, own.block, value).value;
  const [identity, ownId] =
    target.kind === "resources" ? [identityOf(united.servers), ownIdentity(target)] : [];
  const hasIdentity =
    ownId !== undefined &&
    ownId.version === identity?.version &&
    sameType(impliedType(ownId.block), impliedType(identity.block));

  /**
   * A value that does not fit is an error, except after an apply: the object exists by then, and an error would taint
   * it.
   */
  function fill<R extends Diagnosed & { readonly state: Value }>(response: R, isApplied = false): R {
    const { value, misfits } = refit(own.block, united.block, response.state);
    const lost = misfits.filter(losesData).map((misfit) => ({
      ...clashing(united, target, misfit, true),
      ...(isApplied && { severity: "warning" }),
    }));
    const isMarked = target.kind === "resources" && isMap(value);
    const state = isMarked ? new Map(value).set(MARKER, markerOf(target)) : value;
    return { ...response, state, diagnostics: [...response.diagnostics, ...lost] };
  }

  /**
   * The values in a stored object that only another release has attributes for. They stay in the state until a read,
   * where the gate can keep them in the stamp. `import` and `-refresh=false` make no read, and would lose them.
   */
  function foreignIn(object: Value): ObjectValue {
    const isForeign = (name: string): boolean =>
      name !== MARKER && !impliedType(own.block).attributes.has(name);
    const entries = isMap(object) ? [...object] : [];
    return new Map(entries.filter(([name, value]) => isForeign(name) && !isEmpty(value)));
  }

  const keeping = <R extends { readonly state: Value }>(foreign: ObjectValue, response: R): R =>
    foreign.size > 0 && isMap(response.state)
      ? { ...response, state: new Map([...response.state, ...foreign]) }
      : response;

  const cutInstance = (instance: Instance): Instance => ({
    state: cut(instance.state),
    private: instance.private,
    identity: hasIdentity ? instance.identity : null,
  });

  /** If the release lacks the served identity schema, the stored identity is kept. */
  function fillInstance<R extends Diagnosed & Instance>(
    response: R,
    before: Instance = ABSENT,
    isApplied = false,
  ): R {
    const taken = takeStamp(response.private);
    const isBehind = own.version < united.version;
    const isStampRight = !taken.stamp || Boolean(taken.stamp.isBehind) === isBehind;
    return {
      ...fill(response, isApplied),
      private: isStampRight ? response.private : withStamp(taken.own, { ...taken.stamp, isBehind }),
      identity: hasIdentity ? response.identity : response.state === null ? null : before.identity,
    };
  }

  const configured =
    <K extends RoutedCall>(name: K) =>
    (request: Request<K> & { config: Value }) =>
      answer(name, target, { ...request, config: cut(request.config) });

  /** The engine has validated against the united schema, which may require less than this release does. */
  const validated =
    <K extends RoutedCall & `validate${string}`>(name: K) =>
    async (request: Request<K> & { config: Value }): Promise<Diagnosed> => {
      const { problems } = decodeConfig(own.block, cut(request.config));
      if (problems.length === 0 || united.servers.length === 1) return configured(name)(request);
      return {
        diagnostics: problems.map(({ path, reason }) => ({
          severity: "error",
          summary: "Invalid configuration",
          detail: `For ${describeRelease(target.owner.release)}, at ${path.filter((step) => typeof step === "string").join(".")}: ${reason}.`,
          path,
        })),
      };
    };

  /** The engine requires a result to repeat the configuration, including arguments that only another release has. */
  function withConfigured(result: Value, config: Value): Value {
    if (!isMap(result) || !isMap(config)) return result;
    const lacking = [...config].filter(([name]) => !impliedType(own.block).attributes.has(name));
    return new Map([...result, ...lacking]);
  }

  const calls: Calls = {
    validateResource: validated("validateResource"),
    validateDataSource: validated("validateDataSource"),
    validateEphemeral: validated("validateEphemeral"),
    validateList: validated("validateList"),
    validateAction: validated("validateAction"),
    planAction: configured("planAction"),
    invokeAction: configured("invokeAction"),
    list: configured("list"),

    async upgradeState(request) {
      const { marker, raw } = asWritten(united, request);
      if (marker && raw.version > own.version && !target.options.schemaVersions)
        return { state: null, diagnostics: [cannotGoBack(target, marker)] };
      const filled = fill(await answer("upgradeState", target, { ...request, ...raw }));
      const stored = request.flatmap || filled.state === null ? null : parseJson(request.json);
      const response = keeping(
        foreignIn(overlaid(united.block, new Map(), foreignIn(stored) as JsonObject)),
        filled,
      );
      if (request.version >= united.version || own.version === united.version) return response;
      return { ...response, diagnostics: [...response.diagnostics, storedAsNewer(united, target)] };
    },
    async upgradeIdentity(request) {
      if (hasIdentity) return answer("upgradeIdentity", target, request);
      const fits = identity?.version === request.version;
      return {
        identity: fits ? fromJson(impliedType(identity.block), parseJson(request.json)) : null,
        diagnostics: [],
      };
    },
    moveState: async (request) => fillInstance(await answer("moveState", target, request)),
    read: async (request) =>
      fillInstance(await answer("read", target, { ...request, ...cutInstance(request) }), request),
    async plan(request) {
      const prior = cutInstance(request.prior);
      const { value: config, misfits } = refit(united.block, own.block, request.config);
      const proposed = request.proposed === null ? null : proposedNew(own.block, prior.state, config);
      const response = await answer("plan", target, { ...request, prior, config, proposed });
      // An empty argument that the release lacks is planned as null. The engine accepts that difference from the
      // configuration only from a provider that claims to be on the legacy SDK.
      const isExcused =
        misfits.length > 0 &&
        checkPlan(own.block, { prior: prior.state, config, planned: response.state }).length === 0;
      // The same goes for a value that is kept although the configuration does not set it.
      const foreign = foreignIn(request.prior.state);
      return {
        ...keeping(foreign, fillInstance(response, request.prior)),
        legacy: response.legacy || isExcused || foreign.size > 0,
        requiresReplace: response.requiresReplace.map((path) =>
          agree(united.block, own.block, String(path[0])) ? path : path.slice(0, 1),
        ),
      };
    },
    async apply(request) {
      const [prior, config, planned] = [
        cut(request.prior),
        cut(request.config),
        cutInstance(request.planned),
      ];
      const response = await answer("apply", target, { ...request, prior, config, planned });
      return keeping(foreignIn(request.planned.state), fillInstance(response, request.planned, true));
    },
    async import(request) {
      if (request.identity === null || hasIdentity) return answer("import", target, request);
      const summary = `${describeRelease(target.owner.release)} cannot import ${target.name} by this identity`;
      return {
        imported: [],
        diagnostics: [{ severity: "error", summary, detail: "Import it by its `id`." }],
      };
    },
    async generateConfig(request) {
      const response = await answer("generateConfig", target, { ...request, state: cut(request.state) });
      return { ...response, config: refit(own.block, united.block, response.config).value };
    },
    async readDataSource(request) {
      const response = fill(await configured("readDataSource")(request));
      return { ...response, state: withConfigured(response.state, request.config) };
    },
    async openEphemeral(request) {
      const response = await configured("openEphemeral")(request);
      const { state, diagnostics } = fill({ ...response, state: response.result });
      return { ...response, diagnostics, result: withConfigured(state, request.config) };
    },
  };

  return {
    refusals: (config, isValidation) =>
      refit(united.block, own.block, config)
        .misfits.filter((misfit) => !isTolerable(misfit) && !(isValidation && isUnknown(misfit.value)))
        .map((misfit) =>
          misfit.clash ? clashing(united, target, misfit, false) : unsupported(united, target, misfit),
        ),
    fill: (response) =>
      "identity" in response && !hasIdentity ? { ...fill(response), identity: null } : fill(response),
    call: (name, request) => calls[name]?.(request) ?? answer(name, target, request),
  };
}

/** Whether a path into an attribute means the same in both blocks. */
function agree(a: Block, b: Block, name: string): boolean {
  const [first, second] = [a, b].map((block) => impliedType(block).attributes.get(name));
  const alike = (x: Type | undefined, y: Type | undefined): boolean => {
    if (!x || !y || x === y) return true;
    if (x.kind === "object" && y.kind === "object")
      return [...x.attributes].every(([key, member]) => alike(member, y.attributes.get(key)));
    return x.kind === y.kind && (!("element" in x && "element" in y) || alike(x.element, y.element));
  };
  return alike(first, second);
}
