/** Rehearses a stack of a static package: each resource goes through Check and the gate, with its last inputs. */
import type { StaticPackage } from "../../assembly/index.js";
import { groupBy } from "../../base/group-by.js";
import { messageOf, TfmuxError } from "../../base/index.js";
import { dynamicType, type Path, PathSet, selectorOf } from "../../cty/index.js";
import { differences, isEmpty } from "../../gate/index.js";
import type { Stack, StackResource } from "../../inventory/state/stack.js";
import { releaseIn, withReleases } from "../../inventory/static/open.js";
import { createViewer } from "../../objchange/index.js";
import { createStops, decodeSetting, ENGINE_KEYS } from "../../pulumi/calls/index.js";
import {
  decodeStruct,
  encodeStruct,
  formatPropertyPath,
  type Properties,
  reveal,
} from "../../pulumi/values/index.js";
import { redact } from "../../secrets/index.js";
import {
  ask,
  createFront,
  dataOf,
  type Front,
  marked,
  type Releases,
  releaseOf,
  saidIn,
  straysIn,
} from "../../static/index.js";
import { schemaOf } from "../../upgrade/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { field, GrpcError, type Init, type Method } from "../../wire/index.js";
import { type Effect, effectOf, type Rehearsed, withDependents } from "../effect.js";
import { inParallel } from "../plan/in-parallel.js";
import { sourceOf, textsOf } from "../plan/uses.js";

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

/** Configures as the engine would after the upgrade. Gives what the release has against that. */
async function configure(
  front: Front,
  releases: Releases,
  { name }: StaticPackage,
  to: string,
  urn: string,
  stored: Properties,
) {
  const config = new Map([...stored].filter(([key]) => !key.startsWith("__"))).set("version", to);
  const { block } = (await releases.schema(to)).provider;
  const given = [...config].filter(([key]) => !ENGINE_KEYS.has(key));
  const strays = straysIn(
    block,
    new Map(given.map(([key, item]) => [key, decodeSetting(block.attributes.get(key)?.type, item)])),
  );
  if (strays.length > 0)
    return strays.map((property) => ({ property, reason: "the new release has no such setting" }));
  const { inputs = encodeStruct(config), failures } = await call(front, rpc.checkConfig, {
    urn,
    news: encodeStruct(config),
  });
  const variables = given.map(([key, item]) => {
    const content = reveal(item);
    const text =
      typeof content === "string"
        ? content
        : JSON.stringify(content, (_, one) => (one instanceof Map ? Object.fromEntries(one) : one));
    return field(1, Buffer.concat([field(1, `${name}:config:${key}`), field(2, text)]));
  });
  // The last two bytes say that secrets are accepted.
  if (failures.length === 0)
    await call(front, rpc.configure, { args: inputs }, Buffer.concat([...variables, Buffer.of(24, 1)]));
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
  const users = new Map(groupBy(stack.users, ({ sources }) => sources));
  const effects: Effect[] = [];
  for (const [provider, resources] of groupBy(own, (resource) => [resource.provider])) {
    await withReleases(pkg, async (releases) => {
      const front = createFront({
        pkg,
        releases,
        launched: to,
        reporter: SILENT,
        stops: createStops(SILENT, signal),
      });
      const subject = { kind: "provider", type: pkg.name, resource: provider.urn, holds: true } as const;
      noteSecrets(provider.config());
      const failures = await configure(front, releases, pkg, to, provider.urn, provider.config()).catch(
        (error: unknown) => {
          if (!(error instanceof GrpcError)) throw error;
          effects.push({ ...subject, outcome: "undetermined", reason: redact(error.message) });
        },
      );
      if (failures?.length) effects.push({ ...subject, outcome: "invalid", reason: describe(failures) });
      if (failures?.length !== 0) return;
      const found = await inParallel(resources, async (resource) => {
        signal.throwIfAborted();
        const uses = { users: users.get(resource.urn) ?? [], outputs: stack.outputs };
        return rehearseResource(front, resource, await tokenAfter(front, releases, to, resource), uses);
      });
      effects.push(...found);
    });
  }
  return { effects, pending: [] };
}

/** The new SDK may have another token for the type, with an alias to the stored one. */
async function tokenAfter(
  front: Front,
  releases: Releases,
  to: string,
  resource: StackResource,
): Promise<string> {
  const { token, provider } = resource;
  if (!provider.version || (await front.routes()).of("resources", token)) return token;
  const name = (await releases.schema(provider.version)).nameOf(token);
  return (name && (await releases.schema(to)).tokenOf("resources", name)) || token;
}

async function rehearseResource(
  front: Front,
  resource: StackResource,
  token: string,
  { users, outputs }: Pick<Stack, "users" | "outputs">,
): Promise<Effect> {
  const { id, ignoreChanges, provider } = resource;
  const urn = resource.urn.replace(`${resource.token}::`, () => `${token}::`);
  const [saved, version, route] = [
    resource.open(),
    releaseIn(resource),
    (await front.routes()).of("resources", token),
  ];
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
    const said = saidIn(saved.inputs);
    const strays = straysIn(schemaOf(route).block, said).map((property) => ({
      property,
      reason: "the new release has no such property",
    }));
    const [olds, oldInputs] = [
      encodeStruct(saved.outputs),
      marked(encodeStruct(saved.inputs), version ?? ""),
    ];
    const { inputs: news, failures } = await call(front, rpc.check, {
      urn,
      olds: oldInputs,
      news: encodeStruct(said),
    });
    if (strays.length + failures.length > 0)
      return { ...subject, outcome: "invalid", reason: describe(strays.length > 0 ? strays : failures) };
    const judged = await front.judge(
      rpc.diff.requestSerialize({ id, urn, olds, oldInputs, news, ignoreChanges }),
    );
    if (!judged) return { ...subject, outcome: "undetermined", reason: "Its release is not known." };
    const effect = { ...effectOf(resource.urn, judged.verdict), from };
    if (!judged.read || users.length + outputs.length === 0) return effect;

    // A refresh after the upgrade shows dependents what the new release reads. What the old one reads too is drift.
    const secrets: Path[] = [];
    const [stored, now] = [dataOf(saved.outputs, secrets), dataOf(decodeStruct(judged.read), secrets)];
    let altered = differences(dynamicType, stored, now).filter(({ before }) => !isEmpty(before));
    if (altered.length > 0 && version) {
      const { properties = olds } = await call(front, rpc.read, {
        id,
        urn,
        properties: olds,
        inputs: oldInputs,
      });
      const unlike = PathSet.of(
        differences(dynamicType, dataOf(decodeStruct(properties), secrets), now).map(({ path }) => path),
      );
      altered = altered.filter(({ path }) => unlike.touches(path));
    }
    const all = [id, ...textsOf(stored)];
    const changed = effect.outcome === "replace" ? all : altered.flatMap(({ before }) => textsOf(before));
    if (changed.length === 0) return effect;
    const dependents = [
      ...users.filter(({ value }) => sourceOf(textsOf(value()), changed, all) !== "unchanged"),
      ...outputs.filter(({ value }) => sourceOf(textsOf(value()), changed, all) === "changed"),
    ].map(({ name }) => name);
    const viewer = createViewer(schemaOf(route).block, [stored, now], PathSet.of(secrets));
    const shown = altered.map(({ path, before, after }) => ({
      attribute: formatPropertyPath(viewer.visiblePart(path).map(selectorOf)),
      before: viewer.show(path, before),
      after: viewer.show(path, after),
    }));
    return withDependents(effect, [...new Set(dependents)], shown, route.options.upgradeOutputs === "allow");
  } catch (error) {
    if (!(error instanceof GrpcError || error instanceof TfmuxError)) throw error;
    return { ...subject, outcome: "undetermined", reason: redact(messageOf(error)) };
  }
}
