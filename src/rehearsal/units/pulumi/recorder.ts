/**
 * A proxy between the engine and a plugin during a preview. It refuses every real write. The engine would end the
 * preview at the first failure, so the proxy records each failure, answers that nothing changes, and lets the preview
 * go on.
 */
import { messageOf, sha256 } from "../../../base/index.js";
import { decodeStruct, type Properties } from "../../../pulumi/values/index.js";
import { keepSecrets } from "../../../secrets/index.js";
import { ask, type Callable } from "../../../static/index.js";
import { ResourceProvider as rpc } from "../../../wire/generated/pulumi_provider.js";
import type { Init, Method } from "../../../wire/index.js";
import { type Preview, propertyLeaves } from "../../plans/from-pulumi.js";
import { secretsIn } from "../../plans/values.js";

/** A failure, or a message that the engine showed. */
export interface Message {
  readonly severity: "error" | "warning";
  readonly text: string;
  readonly urn?: string | undefined;
  /** The token of the data source that failed. */
  readonly token?: string | undefined;
}

export interface Recorder extends Pick<Preview, "invokes" | "diffed" | "stateOnly"> {
  readonly failures: readonly Message[];
  /**
   * Wraps a plugin. `isTfmux` means that an update with no changed properties only writes the state; another plugin's
   * may write more.
   */
  around(plugin: Callable, isTfmux: boolean): Callable;
}

const [NO_CHANGES, SOME_CHANGES] = [1, 2];

/** Registers the secrets among these properties, so that messages hide them. */
export const noteSecrets = (properties: Properties): void =>
  keepSecrets(secretsIn(propertyLeaves(properties)));

const describe = (failures: readonly { property: string; reason: string }[]): string =>
  failures.map(({ property, reason }) => (property ? `${property}: ${reason}` : reason)).join("\n");

type Handler = (request: Uint8Array) => Promise<Uint8Array>;

export function createRecorder(): Recorder {
  const [diffed, stateOnly, failed] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const invokes = new Map<string, { token: string; result: Properties }>();
  const failures: Message[] = [];

  function around(plugin: Callable, isTfmux: boolean): Callable {
    /**
     * Makes the handler of one method. `sent` picks the request's properties, whose secrets a failure must hide.
     * `unchanged` makes the answer that replaces a failure. `note` inspects a response, and returns the text of a
     * failure within it.
     */
    function guarded<Q extends { urn: string }, R>(
      method: Method<Q, R>,
      sent: (request: Q) => Uint8Array,
      unchanged: (request: Q) => NoInfer<Init<R>>,
      note: (request: Q, response: R) => string | undefined = () => undefined,
    ): [string, Handler] {
      async function handle(bytes: Uint8Array): Promise<Uint8Array> {
        const request = method.requestDeserialize(Buffer.from(bytes));
        if ("preview" in request && !request.preview) throw new Error("A rehearsal writes nothing.");
        if (!failed.has(request.urn)) {
          const answer = await ask(plugin, method.path, bytes).catch(messageOf);
          const text =
            typeof answer === "string"
              ? answer
              : note(request, method.responseDeserialize(Buffer.from(answer)));
          if (text === undefined) return answer as Uint8Array;
          noteSecrets(decodeStruct(sent(request)));
          failures.push({ severity: "error", text, urn: request.urn });
          failed.add(request.urn);
        }
        return method.responseSerialize(unchanged(request));
      }
      return [method.path, handle];
    }

    async function invoke(bytes: Uint8Array): Promise<Uint8Array> {
      const { tok: token, args } = rpc.invoke.requestDeserialize(Buffer.from(bytes));
      const given = decodeStruct(args);
      noteSecrets(given);
      const answer = await ask(plugin, rpc.invoke.path, bytes).catch((error: unknown) => {
        failures.push({ severity: "error", text: messageOf(error), token });
        throw error;
      });
      const { result, failures: refused } = rpc.invoke.responseDeserialize(Buffer.from(answer));
      if (refused.length > 0) failures.push({ severity: "error", text: describe(refused), token });
      // The order of the arguments on the wire differs from run to run.
      const digest = sha256(JSON.stringify([...propertyLeaves(given)].sort())).slice(0, 8);
      if (result) invokes.set(`${token} (call ${digest})`, { token, result: decodeStruct(result) });
      return answer;
    }

    const handlers = new Map<string, Handler>([
      guarded(
        rpc.check,
        ({ news }) => news,
        ({ olds, news }) => ({ inputs: olds.length > 0 ? olds : news }),
        (_, response) => describe(response.failures) || undefined,
      ),
      guarded(
        rpc.diff,
        ({ news }) => news,
        () => ({ changes: NO_CHANGES }),
        ({ urn }, { changes, diffs, replaces, detailedDiff }) => {
          const isSilent =
            changes === SOME_CHANGES && diffs.length + replaces.length + detailedDiff.length === 0;
          diffed.add(urn);
          if (isTfmux && isSilent) stateOnly.add(urn);
          else stateOnly.delete(urn);
          return undefined;
        },
      ),
      guarded(
        rpc.create,
        ({ properties }) => properties,
        ({ properties }) => ({ properties }),
      ),
      guarded(
        rpc.update,
        ({ news }) => news,
        ({ olds }) => ({ properties: olds }),
      ),
      guarded(
        rpc.read,
        ({ inputs }) => inputs,
        ({ id, properties, inputs }) => ({ id, properties, inputs }),
      ),
      [rpc.invoke.path, invoke],
      [rpc.delete.path, () => Promise.reject(new Error("A rehearsal deletes nothing."))],
    ]);
    return {
      async *call(path, request) {
        const handler = handlers.get(path);
        if (handler) yield await handler(request);
        else yield* plugin.call(path, request);
      },
    };
  }
  return { invokes, diffed, stateOnly, failures, around };
}
