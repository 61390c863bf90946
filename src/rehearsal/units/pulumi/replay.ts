/** `--state`: sends a stack's stored inputs to its plugins, in place of a program that cannot be run here. */
import pLimit from "p-limit";
import { groupBy } from "../../../base/group-by.js";
import { messageOf } from "../../../base/index.js";
import type { Stack, StackProvider, StackResource } from "../../../inventory/index.js";
import {
  DEFAULTS,
  decodeStruct,
  encodeStruct,
  isList,
  type Properties,
  reveal,
} from "../../../pulumi/values/index.js";
import { ask, type Callable } from "../../../static/index.js";
import { Engine } from "../../../wire/generated/pulumi_engine.js";
import { ResourceProvider as rpc } from "../../../wire/generated/pulumi_provider.js";
import { field, type Init, type Method, serveGrpc, unary } from "../../../wire/index.js";
import { isBookkeeping, type Preview, type Step } from "../../plans/from-pulumi.js";
import type { FoundFolder } from "../find.js";
import type { Context } from "../unit.js";
import { pluginsFor, type Serving } from "./package.js";
import { createRecorder, type Message } from "./recorder.js";

const SEVERITIES: Readonly<Record<number, Message["severity"]>> = { 2: "warning", 3: "error" };
const NO_CHANGES = 1;
const AT_ONCE = 10;

async function call<Q, R>(
  plugin: Callable,
  method: Method<Q, R>,
  request: Init<Q>,
  more = new Uint8Array(),
): Promise<R> {
  const answer = await ask(plugin, method.path, Buffer.concat([method.requestSerialize(request), more]));
  return method.responseDeserialize(Buffer.from(answer));
}

/** The stored inputs without those that a plugin's Check added, which leaves what the program gave. */
function givenIn(inputs: Properties): Properties {
  const defaults = reveal(inputs.get(DEFAULTS));
  const isAdded = (key: string): boolean =>
    isBookkeeping(key) || key === "__internal" || (isList(defaults) && defaults.includes(key));
  return new Map([...inputs].filter(([key]) => !isAdded(key)));
}

async function configure(
  plugin: Callable,
  { name, urn, version, base, config }: StackProvider,
): Promise<void> {
  if (base) await call(plugin, rpc.parameterize, { value: { name, version, value: base.parameter } });
  const given = givenIn(config());
  const { inputs = encodeStruct(given), failures } = await call(plugin, rpc.checkConfig, {
    urn,
    news: encodeStruct(given),
  });
  if (failures.length > 0)
    throw new Error(failures.map(({ property, reason }) => `${property}: ${reason}`).join("\n"));
  // Static plugins read their settings as text too, from field 1. Fields 3, 5 and 6 say that secrets are accepted, and
  // that old inputs are sent.
  const variables = [...decodeStruct(inputs)].map(([key, item]) => {
    const content = reveal(item);
    const text =
      typeof content === "string"
        ? content
        : JSON.stringify(content, (_, one) => (one instanceof Map ? Object.fromEntries(one) : one));
    return field(1, Buffer.concat([field(1, `${name}:config:${key}`), field(2, text)]));
  });
  await call(
    plugin,
    rpc.configure,
    { args: inputs },
    Buffer.concat([...variables, Buffer.of(24, 1, 40, 1, 48, 1)]),
  );
}

async function stepOf(
  plugin: Callable,
  { urn, id, open, ignoreChanges }: StackResource,
  refresh: boolean,
): Promise<Step> {
  const stored = open();
  const [oldInputs, saved] = [encodeStruct(stored.inputs), encodeStruct(stored.outputs)];
  const read = refresh
    ? await call(plugin, rpc.read, { id, urn, properties: saved, inputs: oldInputs })
    : undefined;
  const olds = read?.properties ?? saved;
  const { inputs: news = oldInputs } = await call(plugin, rpc.check, {
    urn,
    olds: oldInputs,
    news: encodeStruct(givenIn(stored.inputs)),
    oldOutputs: olds,
  });
  const change = { id, urn, olds, oldInputs, news, ignoreChanges };
  const { changes, diffs, replaces } = await call(plugin, rpc.diff, change);
  const op =
    read?.id === "" ? "create" : replaces.length > 0 ? "replace" : changes === NO_CHANGES ? "same" : "update";
  const planned =
    op === "update"
      ? await call(plugin, rpc.update, { ...change, preview: true })
      : op === "same"
        ? { properties: olds }
        : await call(plugin, rpc.create, { urn, properties: news, preview: true });
  const outputs = planned.properties && decodeStruct(planned.properties);
  return {
    op,
    urn,
    oldUrn: urn,
    diffs,
    forcing: replaces,
    inputs: () => decodeStruct(news),
    outputs: () => outputs,
  };
}

/**
 * Replays a stack's stored inputs. `servings` is keyed by package name, and the resources of other packages count as
 * unchanged.
 */
export async function replay(
  { dir, settings }: FoundFolder,
  { scratch }: Context,
  stack: Stack,
  servings: ReadonlyMap<string, Serving>,
  refresh: boolean,
): Promise<Preview & { messages: Message[] }> {
  const [recorder, limit] = [createRecorder(), pLimit(AT_ONCE)];
  const [steps, messages]: [Step[], Message[]] = [[], []];
  const log = unary(Engine.log, ({ severity, message, urn }) => {
    if (SEVERITIES[severity]) messages.push({ severity: SEVERITIES[severity], text: message, urn });
    return {};
  });
  const engine = await serveGrpc({ handlers: [log], listen: { host: "127.0.0.1", port: 0 } });
  const told = {
    cwd: dir,
    env: { ...process.env, ...settings.env } as Record<string, string>,
    args: [`127.0.0.1:${"port" in engine.address && engine.address.port}`],
  };
  try {
    for (const [provider, resources] of groupBy(
      stack.resources.filter(({ awaitsDeletion }) => !awaitsDeletion),
      (one) => [one.provider],
    )) {
      const serving = servings.get(provider.name);
      if (!serving) {
        steps.push(
          ...resources.map(({ urn }) => ({
            op: "same",
            urn,
            oldUrn: urn,
            diffs: [],
            forcing: [],
            inputs: (stored: Properties) => stored,
            outputs: () => undefined,
          })),
        );
        continue;
      }
      const ended = new AbortController();
      const stop = AbortSignal.any([ended.signal, scratch.signal]);
      try {
        const folder =
          serving.folders.find((one) => one === `resource-${provider.name}-v${provider.version}`) ??
          serving.folders[0] ??
          "";
        const plugin = await pluginsFor(scratch, [serving], recorder)(folder, told, stop);
        await configure(plugin, provider);
        steps.push(...(await Promise.all(resources.map((one) => limit(stepOf, plugin, one, refresh)))));
      } catch (error) {
        messages.push({ severity: "error", text: messageOf(error), urn: provider.urn });
      } finally {
        ended.abort();
      }
      scratch.signal.throwIfAborted();
    }
  } finally {
    engine.close();
  }
  return { ...recorder, steps, outputs: undefined, messages: [...recorder.failures, ...messages] };
}
