/** The engine's calls to functions, which are Terraform's data sources. Their results are kept for the gate. */
import { TfmuxError } from "../base/index.js";
import { dynamicType, equals, isMap, type Value } from "../cty/index.js";
import { type ChangedSource, isEmpty, policyOf } from "../gate/index.js";
import { decodeStruct, encodeStruct } from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { readField, withField } from "../wire/index.js";
import { dataAt, dataOf } from "./data.js";
import { fitRoute, inputsOf } from "./fit.js";
import { fitInputs } from "./inputs.js";
import type { Instance } from "./instance.js";
import { ask, asProviderError } from "./process.js";
import { byVersion, type Releases } from "./releases.js";
import type { Routes, StaticRoute } from "./routes.js";

const [TOKEN, ARGS, RESULT] = [1, 2, 1];
const EMPTY = new Uint8Array();

export interface FunctionCalls {
  invoke(request: Uint8Array): Promise<Uint8Array>;
  /** The functions called so far that the release of an earlier SDK answers differently. */
  changedSince(sdk: string | undefined): Promise<ChangedSource[]>;
}

const resultIn = (answer: Uint8Array): Value => dataOf(decodeStruct(readField(answer, RESULT) ?? EMPTY));

export function functionCalls(
  releases: Releases,
  instance: Instance,
  routes: () => Promise<Routes>,
): FunctionCalls {
  /** For each call that followed the SDK to its release: what an earlier release answers otherwise. */
  const comparisons: ((version: string) => Promise<ChangedSource[]>)[] = [];

  async function compare(
    route: StaticRoute,
    request: Uint8Array,
    answer: Uint8Array,
    version: string,
  ): Promise<ChangedSource[]> {
    const schema = await releases.schema(version);
    const [takes, sends] = [inputsOf(schema, route), inputsOf(route.owner.schema, route)];
    const fitted = takes && sends && fitInputs(decodeStruct(readField(request, ARGS) ?? EMPTY), takes, sends);
    // A call that the earlier SDK could not have made is an edit of the program.
    if (!fitted || fitted.strays.length > 0) return [];
    const token = schema.nameOf(route.name)
      ? route.name
      : (schema.tokenOf(route.kind, route.upstream) ?? route.name);
    const asked = withField(withField(request, TOKEN, token), ARGS, encodeStruct(fitted.inputs));
    const [then, now] = [
      resultIn(await ask(await instance.configured(version), rpc.invoke.path, asked)),
      resultIn(answer),
    ];
    const { block } = route.owner.schema.dataSources.get(route.upstream) ?? {};
    const differing = (other: Value, keys: readonly string[]): string[] =>
      keys.filter((key) => !equals(dynamicType, dataAt(other, [key]), dataAt(now, [key])));
    const attributes = differing(
      then,
      isMap(then)
        ? [...then.keys()].filter((key) => block?.attributes.has(key) && !isEmpty(dataAt(then, [key])))
        : [],
    );
    if (attributes.length === 0) return [];
    // What one release answers differently each time, such as a token or a clock, is not the upgrade's doing.
    const again = resultIn(await ask(await instance.configured(instance.sdk()), rpc.invoke.path, request));
    const unsteady = differing(again, attributes);
    const steady = attributes.filter((key) => !unsteady.includes(key));
    return steady.length > 0 ? [{ type: route.name, attributes: steady }] : [];
  }

  return {
    async invoke(request) {
      const route = (await routes()).of("dataSources", String(readField(request, TOKEN)));
      if (route?.doubt) throw new TfmuxError("manifest", route.doubt.message);
      const fitted = await fitRoute(route, readField(request, ARGS) ?? EMPTY, releases, instance);
      if (fitted?.failures.length) return rpc.invoke.responseSerialize({ failures: fitted.failures });
      const asked =
        route && fitted ? withField(withField(request, TOKEN, route.token), ARGS, fitted.bytes) : request;
      const version = route?.owner.release.version ?? instance.sdk();
      const answer = await ask(await instance.configured(version), rpc.invoke.path, asked);
      if (route && version === instance.sdk() && !policyOf(route).upgradeOutputs)
        comparisons.push(
          byVersion((earlier) => compare(route, asked, answer, earlier).catch(asProviderError)),
        );
      return answer;
    },
    async changedSince(sdk) {
      if (sdk === undefined || sdk === instance.sdk()) return [];
      const found = (await Promise.all(comparisons.map((changedBy) => changedBy(sdk)))).flat();
      return [...new Map(found.map((source) => [source.type, source])).values()];
    },
  };
}
