import { lazy, messageOf, redact, TfmuxError } from "../base/index.js";
import { convert, fromPlain, type Type } from "../cty/index.js";
import { impliedType, type ProviderSchema, type Schema } from "../schema/index.js";
import { type CallName, type Diagnosed, NO_PRIVATE, type SubProvider } from "../shim/index.js";
import { contain } from "./contain.js";

type Answer = Diagnosed & Record<string, unknown>;

/** What a call answers where a provider leaves a member out, as a binary's message would read. */
const INSTANCE = { state: null, private: NO_PRIVATE, identity: null };
const DEFAULTS: { [K in CallName]?: object } = {
  upgradeState: { state: null },
  upgradeIdentity: { identity: null },
  moveState: INSTANCE,
  read: INSTANCE,
  plan: { ...INSTANCE, requiresReplace: [], legacy: false },
  apply: { ...INSTANCE, legacy: false },
  import: { imported: [] },
  readDataSource: { state: null },
  callFunction: { result: null },
  openEphemeral: { result: null, private: NO_PRIVATE },
};

/**
 * Holds code in this process to the contract of a binary: values conform to the schema, messages are scrubbed of
 * secrets, and a failure is a `TfmuxError` that names the provider and the call.
 */
export function guard(provider: SubProvider, name: string): SubProvider {
  async function attempt<T>(what: string, work: () => Promise<T>): Promise<T> {
    try {
      return await contain(name, work);
    } catch (cause) {
      const message = `Provider "${name}" failed in ${what}: ${redact(messageOf(cause))}`;
      throw new TfmuxError(cause instanceof TfmuxError ? cause.code : "provider", message);
    }
  }
  const schema = lazy(() => attempt("schema", async () => provider.schema()));
  return {
    schema,
    call(call, request) {
      const type = "type" in request ? request.type : "";
      return attempt(type ? `${call} of ${type}` : call, async () => {
        const given = (await provider.call(call, request)) as Partial<Answer> | undefined;
        if (!given) throw new Error("it gave no answer");
        const diagnostics = (given.diagnostics ?? []).map(({ summary, detail, ...rest }) => ({
          ...rest,
          summary: redact(summary),
          ...(detail && { detail: redact(detail) }),
        }));
        return conform(await schema(), call, type, { ...DEFAULTS[call], ...given, diagnostics }) as never;
      });
    },
    stop: () => attempt("stop", async () => provider.stop?.()),
    close: () => attempt("close", async () => provider.close?.()),
  };
}

function conform(schema: ProviderSchema, call: CallName, type: string, answer: Answer): Answer {
  const typeOf = (own: Schema | undefined): Type | undefined => own && impliedType(own.block);
  const types = {
    state: typeOf((call === "readDataSource" ? schema.dataSources : schema.resources).get(type)),
    config: typeOf(schema.resources.get(type)),
    identity: typeOf(schema.identities.get(type)),
    result:
      call === "callFunction"
        ? schema.functions.get(type)?.returns
        : typeOf(schema.ephemeralResources.get(type)),
  };
  const conformed = { ...answer };
  for (const [member, own] of Object.entries(types)) {
    if (member in answer) conformed[member] = own ? convert(own, fromPlain(answer[member])) : null;
  }
  if (Array.isArray(answer.imported)) {
    conformed.imported = answer.imported.map((item) =>
      conform(schema, "read", item.type, { ...INSTANCE, ...item }),
    );
  }
  return conformed;
}
