/**
 * Handles Invoke, by which a program reads a data source. The results are kept, so that the gate can ask
 * whether an earlier release would have answered differently.
 */
import type { StaticPackage } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { dynamicType, equals, isMap, type Value } from "../../cty/index.js";
import { type ChangedSource, isEmpty, policyOf } from "../../gate/index.js";
import { decodeStruct, encodeStruct } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { readField, withField } from "../../wire/index.js";
import type { Instance } from "../instance.js";
import { ask, asProviderError } from "../plugin/process.js";
import { byVersion, type Releases } from "../plugin/releases.js";
import { type Routes, releaseOf, type StaticRoute } from "../routes.js";
import { formerRoutes, sourcePinsOf } from "../source-pins.js";
import { dataAt, dataOf } from "../values/cty.js";
import { fitRoute, inputsOf } from "../values/fit.js";
import { fitInputs } from "../values/inputs.js";
import type { Mark } from "../values/notes.js";

const [TOKEN, ARGS, RESULT] = [1, 2, 1];
const EMPTY = new Uint8Array();

export interface FunctionCalls {
  invoke(request: Uint8Array): Promise<Uint8Array>;
  /** The functions invoked so far whose results differ from those of the releases that served them at a mark. */
  changedSince(mark: Mark | undefined): Promise<ChangedSource[]>;
}

const resultIn = (answer: Uint8Array): Value => dataOf(decodeStruct(readField(answer, RESULT) ?? EMPTY));

export function functionCalls(
  pkg: StaticPackage,
  releases: Releases,
  instance: Instance,
  routes: () => Promise<Routes>,
): FunctionCalls {
  /** One entry for each invoke. `changedSince` repeats the invoke on an earlier release, and compares. */
  const invokes: { route: StaticRoute; changedSince(version: string): Promise<ChangedSource[]> }[] = [];
  const routesByMark = new Map<string, Promise<Routes>>();

  async function compare(
    route: StaticRoute,
    request: Uint8Array,
    answer: Uint8Array,
    version: string,
  ): Promise<ChangedSource[]> {
    const [schema, to] = [await releases.schema(version), route.owner.release];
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
    const again = resultIn(await ask(await instance.configured(to.version), rpc.invoke.path, request));
    const unsteady = differing(again, attributes);
    const steady = attributes.filter((key) => !unsteady.includes(key));
    return steady.length > 0
      ? [{ type: route.name, attributes: steady, upgrade: { from: releaseOf(to.address, version), to } }]
      : [];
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
      if (route && !policyOf(route).upgradeOutputs) {
        const changedSince = byVersion((earlier) =>
          compare(route, asked, answer, earlier).catch(asProviderError),
        );
        invokes.push({ route, changedSince });
      }
      return answer;
    },
    async changedSince(mark) {
      if (!mark || invokes.length === 0) return [];
      // Where the mark does not say, the pins are taken to be today's.
      const { sdk, sourcePins = sourcePinsOf(pkg, instance.sdk()) } = mark;
      const key = `${sdk} ${sourcePins}`;
      if (!routesByMark.has(key))
        routesByMark.set(key, formerRoutes(pkg, sdk, sourcePins, releases.schema).catch(asProviderError));
      const former = await routesByMark.get(key);
      const found = await Promise.all(
        invokes.map(({ route, changedSince }) => {
          const version = former?.of("dataSources", route.name)?.owner.release.version;
          return version && version !== route.owner.release.version ? changedSince(version) : [];
        }),
      );
      return [...new Map(found.flat().map((source) => [source.type, source])).values()];
    },
  };
}
