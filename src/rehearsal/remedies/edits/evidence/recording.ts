/**
 * Records in memory what the engine sends the deployed release during one plan. The plan's JSON is not enough: it cannot tell
 * an unset argument from a default, and it lacks the provider's settings.
 */
import type { Value } from "../../../../cty/index.js";
import {
  ABSENT,
  type CallName,
  hasErrors,
  type Instance,
  type Request,
  type Response,
  type SubProvider,
} from "../../../../shim/index.js";
import { type Release, valueKey } from "./release.js";

export type Mode = "resource" | "data" | "provider";

/** The plan of one resource, the read of one data source, or one configuration of the provider. */
export interface RecordedCall {
  readonly mode: Mode;
  readonly type: string;
  readonly settings: Value;
  /** Where `ignore_changes` applies, the engine has put the prior state's values in it. */
  readonly config: Value;
  readonly prior: Instance;
  /** The planned state, or the data source's result. */
  readonly result: Value;
}

export interface Recorder {
  /** The provider for one of the engine's connections. The engine opens one for each provider block. */
  connect(): SubProvider;
  readonly calls: readonly RecordedCall[];
}

export function createRecorder(release: Release): Recorder {
  const calls: RecordedCall[] = [];
  const seen = new Set<string>();

  function connect(): SubProvider {
    let [provider, settings]: [SubProvider, Value] = [release.plain(), null];

    async function configure(request: Request<"configure">): Promise<Response<"configure">> {
      const ready = await release.configured(request);
      [provider, settings] = [ready.provider, request.config];
      if (!seen.has(valueKey(settings)))
        calls.push({ mode: "provider", type: "", settings, config: settings, prior: ABSENT, result: null });
      seen.add(valueKey(settings));
      return ready.response;
    }

    async function call<K extends CallName>(name: K, request: Request<K>): Promise<Response<K>> {
      if (name === "configure") return (await configure(request as Request<"configure">)) as Response<K>;
      if (name === "apply" || name === "invokeAction") throw new Error("A rehearsal changes nothing.");
      const response = await provider.call(name, request);
      if ((name === "plan" || name === "readDataSource") && !hasErrors(response)) {
        const { type, config, prior = ABSENT } = request as Request<"readDataSource"> & { prior?: Instance };
        const { state: result } = response as Response<"plan">;
        if (config !== null)
          calls.push({ mode: name === "plan" ? "resource" : "data", type, settings, config, prior, result });
      }
      return response;
    }

    // Closing the connection leaves the release's processes running, since the direct calls go to them too.
    return {
      schema: release.schema,
      call,
      addedFunctions: async () => (await provider.addedFunctions?.()) ?? new Map(),
      stop: () => provider.stop(),
      close: async () => {},
    };
  }

  return { connect, calls };
}
