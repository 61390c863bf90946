/** Rehearses a stack of a static package: each resource goes through Check and the gate, with its last inputs. */
import type { StaticPackage } from "../../assembly/index.js";
import { groupBy } from "../../base/group-by.js";
import { messageOf, TfmuxError } from "../../base/index.js";
import type { Stack, StackResource } from "../../inventory/state/stack.js";
import { releaseIn, withReleases } from "../../inventory/static/open.js";
import { createStops, withoutDefaults } from "../../pulumi/calls/index.js";
import { encodeStruct, type Properties } from "../../pulumi/values/index.js";
import { redact } from "../../secrets/index.js";
import {
  ask,
  type Callable,
  createFront,
  createRoutes,
  dataOf,
  type Judged,
  KEYS,
  type Releases,
  type Routes,
  releaseOf,
} from "../../static/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { GrpcError, type Init, type Method } from "../../wire/index.js";
import { type Effect, effectOf, type Rehearsed } from "../effect.js";
import { inParallel } from "../plan/in-parallel.js";

const SILENT = { report() {} };

/** Reading them keeps their secrets out of what a plugin goes on to say. */
const noteSecrets = (properties: Properties): void => void dataOf(properties);

const describe = (failures: readonly { property: string; reason: string }[]): string =>
  redact(failures.map(({ property, reason }) => (property ? `${property}: ${reason}` : reason)).join("\n"));

async function call<Q, R>(
  front: Front,
  method: Method<Q, R>,
  request: Init<Q>,
  more?: Uint8Array,
): Promise<R> {
  const bytes = Buffer.concat([method.requestSerialize(request), more ?? new Uint8Array()]);
  return method.responseDeserialize(await ask(front, method.path, bytes));
}

type Front = Callable & { readonly routes: Routes; readonly judged: Map<string, Judged> };

/** Configures as the engine would after the upgrade. Gives what the release has against that. */
async function configure(front: Front, urn: string, stored: Properties) {
  const news = encodeStruct(new Map([...stored].filter(([key]) => !key.startsWith("__"))));
  const { inputs = news, failures } = await call(front, rpc.checkConfig, { urn, news });
  // The flags say that the engine accepts secrets, and sends old inputs.
  if (failures.length === 0)
    await call(front, rpc.configure, { args: inputs }, Buffer.of(24, 1, 40, 1, 48, 1));
  return failures;
}

/** `pkg` is the manifest with no pin that is open to question, and `to` the release that the SDK will ask for. */
export async function rehearseStaticStack(
  pkg: StaticPackage,
  to: string,
  stack: Stack,
  signal: AbortSignal,
): Promise<Rehearsed> {
  const own = stack.resources.filter(({ provider, doomed }) => provider.name === pkg.name && !doomed);
  const effects: Effect[] = [];
  for (const [provider, resources] of groupBy(own, (resource) => [resource.provider])) {
    await withReleases(pkg, async (releases) => {
      const judged = new Map<string, Judged>();
      const stops = createStops(SILENT, signal);
      const onJudged = (urn: string, one: Judged): void => void judged.set(urn, one);
      const front = {
        ...createFront({ pkg, releases, launched: to, reporter: SILENT, stops, onJudged }),
        routes: await createRoutes(pkg, to, releases.schema, provider.version),
        judged,
      };
      const subject = { kind: "provider", type: pkg.name, resource: provider.urn, holds: true } as const;
      noteSecrets(provider.config());
      const failures = await configure(front, provider.urn, provider.config()).catch((error: unknown) => {
        if (!(error instanceof GrpcError)) throw error;
        effects.push({ ...subject, outcome: "undetermined", reason: redact(error.message) });
      });
      if (failures?.length) effects.push({ ...subject, outcome: "invalid", reason: describe(failures) });
      if (failures?.length !== 0) return;
      const found = await inParallel(resources, async (resource) => {
        signal.throwIfAborted();
        return rehearseResource(front, releases, resource);
      });
      effects.push(...found);
    });
  }
  return { effects, pending: [] };
}

async function rehearseResource(front: Front, releases: Releases, resource: StackResource): Promise<Effect> {
  const { id, urn, token, ignoreChanges, provider } = resource;
  const [saved, version, route] = [resource.open(), releaseIn(resource), front.routes.of("resources", token)];
  const from = version === undefined ? undefined : releaseOf(provider.name, version);
  const subject = {
    kind: "resources",
    type: route?.name ?? token,
    resource: resource.urn,
    holds: true,
    from,
  } as const;
  if (!route) return { ...subject, outcome: "removed" };
  if (version === route.owner.release.version) return { ...subject, outcome: "same", holds: false };
  noteSecrets(saved.inputs);
  try {
    const known = (version && (await releases.schema(version)).inputsOf("resources", token)) || saved.inputs;
    const said = [...withoutDefaults(saved.inputs, new Map())].filter(([key]) => known.has(key));
    const [olds, oldInputs] = [
      encodeStruct(saved.outputs),
      encodeStruct(new Map(saved.inputs).set(KEYS.release, version ?? "")),
    ];
    const { inputs: news, failures } = await call(front, rpc.check, {
      urn,
      olds: oldInputs,
      news: encodeStruct(new Map(said)),
    });
    if (failures.length > 0) return { ...subject, outcome: "invalid", reason: describe(failures) };
    await call(front, rpc.diff, { id, urn, olds, oldInputs, news, ignoreChanges });
    const judged = front.judged.get(urn);
    if (!judged) return { ...subject, outcome: "undetermined", reason: "Its release is not known." };
    return { ...effectOf(resource.urn, judged.verdict), from };
  } catch (error) {
    if (!(error instanceof GrpcError || error instanceof TfmuxError)) throw error;
    return { ...subject, outcome: "undetermined", reason: redact(messageOf(error)) };
  }
}
