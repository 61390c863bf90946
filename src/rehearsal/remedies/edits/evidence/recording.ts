/**
 * What the engine sent the deployed release during one plan, kept in memory. A plan's JSON will not do: it cannot tell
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
import { type Release, settingsKey } from "./release.js";
import { textsIn } from "./values.js";

export type Mode = "resource" | "data" | "provider";

/** The plan of one resource, the read of one data source, or one configuration of the provider. */
export interface RecordedCall {
  readonly mode: Mode;
  readonly type: string;
  readonly settings: Value;
  /** With the prior state's values where `ignore_changes` applies. */
  readonly config: Value;
  readonly prior: Instance;
  /** The planned state, or the data source's result. */
  readonly result: Value;
}

/** An instance as the engine's plan lists it. */
export interface Listed {
  readonly address: string;
  readonly mode: Mode;
  readonly type: string;
  /** The strings of its state before the plan, or of the planned one if it has none. */
  readonly texts: readonly string[];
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
      if (!seen.has(settingsKey(settings)))
        calls.push({ mode: "provider", type: "", settings, config: settings, prior: ABSENT, result: null });
      seen.add(settingsKey(settings));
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

    // The release's processes outlive the connection: the direct calls go to them too.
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

/** A state's strings tell instances apart, and every reader of a plan gives them exactly. */
const keyOf = (mode: Mode, type: string, texts: readonly string[]): string =>
  JSON.stringify([mode, type, texts.filter(Boolean).sort()]);

/**
 * The calls of each address. No call carries an address, so they are matched by the state. Instances whose states are
 * alike each get the calls of all of them, and an edit then has to hold for all.
 */
export function callsByAddress(
  calls: readonly RecordedCall[],
  listed: readonly Listed[],
): Map<string, RecordedCall[]> {
  const byState = new Map<string, RecordedCall[]>();
  for (const call of calls) {
    const key = keyOf(call.mode, call.type, textsIn(call.prior.state ?? call.result));
    byState.get(key)?.push(call) ?? byState.set(key, [call]);
  }
  return new Map(
    listed.map(({ address, mode, type, texts }) => [address, byState.get(keyOf(mode, type, texts)) ?? []]),
  );
}
