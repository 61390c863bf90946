import { lazy } from "../base/index.js";
import { isMap, type ObjectValue, type Value } from "../cty/index.js";
import type { Muxer, RoutedCall } from "../muxer/index.js";
import { hasErrors, type Request, type Response, type SubProvider, withRelay } from "../shim/index.js";
import { type AnswerOptions, createAnswer } from "./answers.js";
import { createOriginals } from "./pending/originals.js";
import { createRelay } from "./relay.js";
import { muxedSchema } from "./schema.js";
import { createUnion, createUniter } from "./union/index.js";

const layerOf = (config: Value): ObjectValue => (isMap(config) ? config : new Map());

/** A muxer as one provider, as OpenTofu and Terraform expect one to behave. */
export function createMuxedProvider(muxer: Muxer, options: AnswerOptions): SubProvider {
  const unite = createUniter(muxer);
  const schema = lazy(() => muxedSchema(muxer, unite));
  const originals = createOriginals();
  const [answer, relay] = [createAnswer(muxer, originals, options), createRelay(muxer, originals)];
  const routed = createUnion(muxer, answer, { ...options, unite });
  let added: Awaited<ReturnType<Muxer["addedFunctions"]>> = new Map();
  return withRelay(relay.pass, {
    schema: async () => schema(),
    async addedFunctions() {
      added = await muxer.addedFunctions();
      return new Map([...added].map(([name, { signature }]) => [name, signature]));
    },
    async call(name, request) {
      const owner = name === "callFunction" && added.get((request as Request<"callFunction">).type)?.owner;
      if (owner) return muxer.call(owner, name, request as never) as Promise<Response<typeof name>>;
      if (name !== "validateProvider" && name !== "configure") {
        const response = await routed(name as RoutedCall, request as Request<RoutedCall>);
        const { type, proposed } = request as Request<"plan">;
        // A refusal, and the plan of a delete, may be answered without the provider.
        if (!hasErrors(response) && proposed !== null) relay.noteAnswered(name, type);
        return response as Response<typeof name>;
      }
      const { config, terraformVersion } = request as Request<"configure">;
      if (name === "configure") muxer.configure(layerOf(config), terraformVersion);
      const diagnostics = name === "configure" ? [] : await muxer.validateConfig(layerOf(config));
      return { diagnostics } as Response<typeof name>;
    },
    stop: () => muxer.stop(),
    close: () => muxer.close(),
  });
}
