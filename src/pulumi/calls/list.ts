import { TfmuxError } from "../../base/index.js";
import { isWhollyKnown, stringifyJson, toJson } from "../../cty/index.js";
import { ask, failure, triage } from "../../lifecycle/index.js";
import { impliedType } from "../../schema/index.js";
import type { Properties } from "../values/index.js";
import { decodeInputs } from "./inputs.js";
import { createOperation } from "./operation.js";
import type { Session } from "./session.js";

export interface ListRequest {
  readonly token: string;
  readonly query: Properties;
  /** Both are 0 for no limit. */
  readonly limit: number;
  readonly pageSize: number;
  readonly continuationToken: string;
}

export type ListEvent =
  | { readonly computed: object }
  | { readonly result: { readonly id: string; readonly name: string } }
  | { readonly continuation: { readonly continuationToken: string } };

/**
 * Lists the objects of a resource type. Each ID is the object's identity as JSON, which import accepts.
 * Providers have no pages, so a continuation counts the results to skip when the query is run again.
 */
export async function* list(session: Session, request: ListRequest): AsyncGenerator<ListEvent> {
  const served = session.pkg.resource(request.token);
  const identity = served?.target.owner.schema.identities.get(served.target.upstream);
  if (!served?.list || !identity) {
    throw new TfmuxError(
      "not-found",
      `${request.token} cannot be listed: its provider has no list resource for it.`,
    );
  }
  const skipped = Number(request.continuationToken);
  if (!Number.isSafeInteger(skipped) || skipped < 0) {
    throw new TfmuxError(
      "usage",
      "The continuation token is not one that this provider gave. List from the start.",
    );
  }
  const { target, mapping } = served.list;
  const inputs = decodeInputs(mapping, request.query);
  const { config } = inputs;
  const operation = createOperation(session, { target, shape: mapping.shape, urn: "" }, inputs);
  if (inputs.errors.length > 0) throw failure(operation, "list", inputs.errors, "invalid-value");
  if (!isWhollyKnown(config)) return yield { computed: {} };

  await ask(operation, "list", "validateList", { config });
  const limit = request.limit > 0 ? request.limit : Number.MAX_SAFE_INTEGER;
  const pageEnd = request.pageSize > 0 ? skipped + request.pageSize : limit;
  const { results } = await ask(operation, "list", "list", {
    config,
    includeState: false,
    limit: Math.min(limit, pageEnd + 1),
  });
  let seen = 0;
  for await (const listed of results) {
    const errors = triage(operation, listed);
    if (errors.length > 0) throw failure(operation, "list", errors);
    if (listed.identity === null) continue;
    if (seen >= limit) return;
    if (seen >= pageEnd) return yield { continuation: { continuationToken: String(seen) } };
    if (seen++ < skipped) continue;
    const id = stringifyJson(toJson(impliedType(identity.block), listed.identity));
    yield { result: { id, name: listed.displayName } };
  }
}
