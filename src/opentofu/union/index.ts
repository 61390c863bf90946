/**
 * Finds the release that serves a call. If several releases offer the type, the call goes through that release's
 * adapter.
 */
import { TfmuxError } from "../../base/index.js";
import type { Value } from "../../cty/index.js";
import type { Muxer, RoutedCall, Target } from "../../muxer/index.js";
import type { Kind } from "../../schema/index.js";
import {
  ABSENT,
  type Diagnostic,
  hasErrors,
  type Listed,
  type Request,
  type Response,
} from "../../shim/index.js";
import type { Answer } from "../answers.js";
import { takeStamp } from "../stamp.js";
import { createAdapter } from "./adapter.js";
import { leftBehind } from "./messages.js";
import type { Uniter } from "./served.js";
import { asWritten } from "./stored.js";

export { createUniter, identityOf, ownSchema, type Uniter } from "./served.js";

function kindOf(call: string): Kind {
  if (call.endsWith("DataSource")) return "dataSources";
  if (call.endsWith("Ephemeral")) return "ephemeralResources";
  if (call === "list" || call === "validateList") return "listResources";
  return call.endsWith("Action") ? "actions" : call === "callFunction" ? "functions" : "resources";
}

export interface UnionOptions {
  readonly address: string;
  readonly unite: Uniter;
}

/** A response that has only errors. It has the empty fields of every kind of response, so it suits any call. */
const refusal = <K extends RoutedCall>(diagnostics: Diagnostic[]): Response<K> =>
  ({ ...ABSENT, result: null, requiresReplace: [], results: [], events: [], diagnostics }) as never;

export function createUnion(muxer: Muxer, answer: Answer, { address, unite }: UnionOptions) {
  const adapters = new Map<Target, ReturnType<typeof createAdapter>>();
  function adapterFor(owner: Target, serving: Target) {
    const united = unite(owner);
    if (united && !adapters.has(serving)) adapters.set(serving, createAdapter(united, serving, answer));
    return adapters.get(serving);
  }

  async function call<K extends RoutedCall>(
    name: K,
    owner: Target,
    request: Request<K>,
  ): Promise<Response<K>> {
    const united = unite(owner);
    const {
      config = null,
      prior,
      private: bytes = prior?.private,
    } = request as Partial<Request<"plan"> & Request<"read">>;
    if (!united) {
      const isSkipped =
        (name === "read" || (name === "plan" && config !== null)) &&
        bytes &&
        takeStamp(bytes).stamp?.isBehind;
      return isSkipped ? refusal([leftBehind(owner.name)]) : answer(name, owner, request);
    }
    const isValidation = name.startsWith("validate");
    const serving = muxer.serving(owner);
    // Validation comes before the provider is configured, so its alias is not known. It passes if any candidate accepts
    // it.
    const candidates = serving ? [serving] : isValidation ? [...united.servers] : [owner];

    let first: Response<K> | undefined;
    for (const target of candidates) {
      const own = adapterFor(owner, target);
      const refusals = own?.refusals(config, isValidation) ?? [];
      const response = own && refusals.length === 0 ? await own.call(name, request) : refusal<K>(refusals);
      if (!hasErrors(response) || (refusals.length === 0 && !isValidation)) return response;
      first ??= response;
    }
    return first as Response<K>;
  }

  /** Fills an imported or listed object out to the schema that its type is served with. */
  function served<R extends { readonly state: Value }>(
    type: string,
    by: Target,
    object: R,
    diagnostics: Diagnostic[],
  ): R {
    const owner = muxer.target("resources", type);
    const release = owner && muxer.releases(owner).find((one) => one.owner === by.owner);
    const own = release && adapterFor(owner, release);
    if (!own) return object;
    const { diagnostics: more, ...filled } = own.fill({ ...object, diagnostics: [] });
    diagnostics.push(...more);
    return { ...object, ...filled };
  }

  async function* listed(by: Target, results: AsyncIterable<Listed>): AsyncIterable<Listed> {
    for await (const result of results) {
      const diagnostics = [...result.diagnostics];
      yield { ...served(by.name, by, result, diagnostics), diagnostics };
    }
  }

  return async <K extends RoutedCall>(name: K, request: Request<K>): Promise<Response<K>> => {
    const owner = muxer.target(kindOf(name), request.type);
    if (!owner) throw new TfmuxError("not-found", `This build of ${address} does not serve ${request.type}.`);
    if (name === "moveState") {
      const { sourceType, state } = request as Request<"moveState">;
      const source = muxer.target("resources", sourceType);
      return call(name, owner, { ...request, state: asWritten(source && unite(source), state).raw });
    }
    const response = await call(name, owner, request);
    if (name !== "import" && name !== "list") return response;
    const by = muxer.serving(owner) ?? owner;
    if (name === "list") return { ...response, results: listed(by, (response as Response<"list">).results) };
    const diagnostics = [...response.diagnostics];
    const { imported } = response as Response<"import">;
    return {
      ...response,
      imported: imported.map((one) => served(one.type, by, one, diagnostics)),
      diagnostics,
    };
  };
}
