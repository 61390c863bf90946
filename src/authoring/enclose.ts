import { lazy, TfmuxError } from "../base/index.js";
import { convert, fromPlain } from "../cty/index.js";
import { type Block, impliedType, type ProviderSchema, sensitiveTexts } from "../schema/index.js";
import { keepSecrets, redact, rememberSecrets } from "../secrets/index.js";
import {
  type CallName,
  type Diagnosed,
  NO_PRIVATE,
  privateTexts,
  type SubProvider,
  scrubbed,
} from "../shim/index.js";
import { contain } from "./contain.js";
import { reportThrown } from "./thrown.js";

type Answer = Diagnosed & Record<string, unknown>;

/** Defaults for the members that a provider leaves out of an answer. They match protobuf's defaults for a binary. */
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
 * Wraps an in-process provider so that it behaves like a provider binary. Its values are converted to the
 * schema's types, secrets are removed from its messages, and any failure is a `TfmuxError` that names the
 * provider and the call.
 */
export function enclose(provider: SubProvider, name: string): SubProvider {
  async function attempt<T>(what: string, work: (warnings: readonly string[]) => Promise<T>): Promise<T> {
    const warnings: string[] = [];
    try {
      return await contain(name, () => work(warnings), warnings);
    } catch (cause) {
      const message = `Provider "${name}" failed in ${what}: ${redact(reportThrown(cause))}`;
      throw new TfmuxError(cause instanceof TfmuxError ? cause.code : "provider", message);
    }
  }
  const schema = lazy(() => attempt("schema", async () => provider.schema()));
  return {
    schema,
    call(call, request) {
      const type = "type" in request ? request.type : "";
      return attempt(type ? `${call} of ${type}` : call, async (warnings) => {
        const known = await schema();
        const block = blockOf(known, call, type);
        remember(
          block,
          request,
          call.endsWith("Provider") || call === "configure" ? keepSecrets : rememberSecrets,
        );
        const given = (await provider.call(call, request)) as Partial<Answer> | undefined;
        if (!given) throw new Error("it gave no answer");
        const answer = conform(known, call, type, { diagnostics: [], ...DEFAULTS[call], ...given });
        remember(block, answer, rememberSecrets);
        const diagnostics = answer.diagnostics.map(scrubbed);
        diagnostics.push(...warnings.map((summary) => ({ severity: "warning" as const, summary })));
        return { ...answer, diagnostics } as never;
      });
    },
    stop: () => attempt("stop", async () => provider.stop?.()),
    close: () => attempt("close", async () => provider.close?.()),
  };
}

/** The schema of what a call is about. */
function blockOf(schema: ProviderSchema, call: CallName, type: string): Block | undefined {
  if (type === "") return schema.provider.block;
  if (call.endsWith("DataSource")) return schema.dataSources.get(type)?.block;
  return (call.endsWith("Ephemeral") ? schema.ephemeralResources : schema.resources).get(type)?.block;
}

/** Notes the sensitive values and private bytes in a request or an answer, so that no message shows them. */
function remember(block: Block | undefined, message: object, note: (texts: Iterable<string>) => void): void {
  for (const [key, member] of Object.entries(message)) {
    if (member instanceof Uint8Array) note(privateTexts(member));
    else if (member instanceof Map) note(block ? sensitiveTexts(block, [member]) : []);
    else if (member && (key === "prior" || key === "planned")) remember(block, member, note);
  }
}

function conform(schema: ProviderSchema, call: CallName, type: string, answer: Answer): Answer {
  const [block, identity] = [blockOf(schema, call, type), schema.identities.get(type)?.block];
  const subject = block && impliedType(block);
  const types = {
    state: subject,
    config: subject,
    identity: identity && impliedType(identity),
    result: call === "callFunction" ? schema.functions.get(type)?.returns : subject,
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
