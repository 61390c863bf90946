/**
 * Handles Invoke, by which a program reads a data source. The results are kept, so that the gate can ask
 * whether an earlier release would have answered differently.
 */
import { TfmuxError } from "../../base/index.js";
import { dynamicType, equals, isMap, type Value } from "../../cty/index.js";
import { type ChangedSource, isEmpty, policyOf } from "../../gate/index.js";
import { decodeStruct, encodeStruct } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { readField, withField } from "../../wire/index.js";
import type { Instance } from "../instance.js";
import { ask, asProviderError } from "../plugin/process.js";
import { byVersion, type Releases } from "../plugin/releases.js";
import type { Routes, StaticRoute } from "../routes.js";
import { dataAt, dataOf } from "../values/cty.js";
import { fitRoute, inputsOf } from "../values/fit.js";
import { fitInputs } from "../values/inputs.js";

const [TOKEN, ARGS, RESULT] = [1, 2, 1];
const EMPTY = new Uint8Array();

export interface FunctionCalls {
  invoke(request: Uint8Array): Promise<Uint8Array>;
  /** The functions invoked so far to which the release of the given, earlier SDK gives a different result. */
  changedSince(sdk: string | undefined): Promise<ChangedSource[]>;
}

const resultIn = (answer: Uint8Array): Value => dataOf(decodeStruct(readField(answer, RESULT) ?? EMPTY));

export function functionCalls(
  releases: Releases,
  instance: Instance,
  routes: () => Promise<Routes>,
): FunctionCalls {
  /**
   * One entry for each invoke that the SDK's release served. Each repeats the invoke on an earlier release,
   * and compares.
   */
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
    // If the earlier SDK could not have made this call, the program was edited, so the upgrade is not the
    // cause.
    if (!fitted || fitted.unsupported.length > 0) return [];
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
    // A value that the same release gives differently each time, such as a token or a timestamp, is not
    // changed by the upgrade.
    const again = resultIn(await ask(await instance.configured(instance.sdk()), rpc.invoke.path, request));
    const unsteady = differing(again, attributes);
    const steady = attributes.filter((key) => !unsteady.includes(key));
    return steady.length > 0 ? [{ type: route.name, attributes: steady }] : [];
  }

  return {
    async invoke(request) {
      const route = (await routes()).of("dataSources", String(readField(request, TOKEN)));
      if (route?.ambiguity) throw new TfmuxError("manifest", route.ambiguity.message);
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
