import { memoize } from "../../base/index.js";
import { type Call, decodeCall } from "./calls.js";
import { readFields } from "./protobuf.js";
import { type Answer, FRAME_HEADER, type Interceptor } from "./proxy.js";
import { readSchemas, type Schemas } from "./schemas.js";
import { render } from "./tree.js";

/** The calls of one step on one side, and what the provider answered to each distinct request, in order. */
export interface Tape {
  readonly calls: Call[];
  readonly answers: Map<string, Answer[]>;
}

/** Records the calls of whichever step is running. */
export interface Recorder {
  /** What the proxy does with the calls to one release of one provider. */
  interceptor(name: string, version: string): Interceptor;
  /**
   * Starts recording a new step. A request that `reference` has recorded still reaches the provider, but gets
   * the recorded answer, so that keys, passwords and times are the same in both runs.
   */
  begin(reference?: Tape): Tape;
  /** The schemas of a release, once an engine has asked for them. */
  schemas(name: string, version: string): Schemas | undefined;
}

/** Equal for requests that mean the same. */
export const callKey: (call: Call) => string = memoize(
  ({ kind, type, version, request }) => `${kind} ${type} ${version} ${render(request)}`,
);

/** Makes a recorder. Identity is recorded only where the reference engine carries it. */
export function createRecorder(withIdentity: boolean): Recorder {
  const schemas = new Map<string, Schemas>();
  let tape: Tape = { calls: [], answers: new Map() };
  let reference: Tape | undefined;

  return {
    interceptor: (name, version) => async (method, message, forward) => {
      const release = `${name} ${version}`;
      const known = schemas.get(release);
      const call =
        known && decodeCall(method, readFields(message), { name, version, schemas: known }, withIdentity);
      if (call) tape.calls.push(call);
      const answer = await forward();
      if (!known && (method === "GetSchema" || method === "GetProviderSchema")) {
        schemas.set(release, readSchemas(readFields(answer.body.subarray(FRAME_HEADER))));
      }
      if (!call) return answer;

      const key = callKey(call);
      const earlier = tape.answers.get(key) ?? [];
      tape.answers.set(key, [...earlier, answer]);
      const recorded = reference?.answers.get(key);
      return recorded?.[earlier.length] ?? recorded?.at(-1) ?? answer;
    },
    begin(replayed) {
      reference = replayed;
      tape = { calls: [], answers: new Map() };
      return tape;
    },
    schemas: (name, version) => schemas.get(`${name} ${version}`),
  };
}
