/** The engine's calls about the provider itself. An upgrade that would replace it, and so all its resources, stops here. */
import type { StaticPackage } from "../assembly/index.js";
import { messageOf, TfmuxError } from "../base/index.js";
import { describeUpgrade, policyOf } from "../gate/index.js";
import type { Member } from "../muxer/index.js";
import { decodeStruct, encodeStruct, type Properties, reveal } from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { mapField, readField, withField } from "../wire/index.js";
import { forcingIn } from "./diff.js";
import { CHECK_CONFIG, type Instance, versionIn } from "./instance.js";
import { KEYS, notesIn, unmarked, withNotes } from "./mark.js";
import { ask, askIfImplemented } from "./process.js";
import type { Releases } from "./releases.js";
import { providerOptions, providerToken, releaseOf } from "./routes.js";
import { settingText } from "./settings.js";

export type Handlers = Readonly<Record<string, (request: Uint8Array) => Promise<Uint8Array>>>;

const DIFF = { urn: 2, oldOutputs: 3, news: 4, oldInputs: 6 } as const;

export interface ProviderCallsOptions {
  readonly pkg: StaticPackage;
  readonly releases: Releases;
  readonly instance: Instance;
  readonly launched: string | undefined;
  /** Hears, at each DiffConfig, which release the resources of the earlier provider are on unless they say otherwise. */
  onEarlierProvider(release: string | undefined): void;
}

export function providerCalls({
  pkg,
  releases,
  instance,
  launched,
  onEarlierProvider,
}: ProviderCallsOptions): Handlers {
  /** The settings as the program gave them, before any release checked them. */
  let given: Properties | undefined;

  async function checkConfig(
    { path, olds, news }: (typeof CHECK_CONFIG)[number],
    request: Uint8Array,
  ): Promise<Uint8Array> {
    const [before, now = new Uint8Array()] = [readField(request, olds), readField(request, news)];
    instance.learn(now);
    const sdk = instance.sdk();
    given = decodeStruct(unmarked(now));
    const { settings, refusals } = await instance.translate(given, sdk);
    if (refusals.length > 0)
      return rpc.checkConfig.responseSerialize({
        failures: refusals.map((reason) => ({ reason: `${pkg.name} ${sdk}: ${reason}` })),
      });

    const inputs = settings === given ? unmarked(now) : encodeStruct(settings);
    const asked = withField(mapField(request, olds, unmarked), news, inputs);
    const plugin = await instance.greeted(sdk);
    const answer =
      path === rpc.checkConfig.path
        ? ((await askIfImplemented(plugin, path, asked)) ?? rpc.checkConfig.responseSerialize({ inputs }))
        : await ask(plugin, path, asked);
    const earlier = versionIn(before);
    const first = notesIn(before)[KEYS.firstRelease] ?? (earlier === sdk ? undefined : earlier);
    return first
      ? mapField(answer, 1, (checked) => withNotes(checked, { [KEYS.firstRelease]: first }))
      : answer;
  }

  /** Whether the earlier release would replace the provider too, given today's settings with its own SDK's defaults. */
  async function replacesToo(from: string, request: Uint8Array, olds: Properties): Promise<boolean> {
    const [was, is] = await Promise.all([releases.schema(from), releases.schema(instance.sdk())]);
    const settings = new Map(given ?? decodeStruct(readField(request, DIFF.news) ?? new Uint8Array()));
    for (const key of new Set([...settings.keys(), ...olds.keys()])) {
      const isDefault = (all: Properties, { settings: inputs }: typeof was): boolean =>
        settingText(all.get(key) ?? null) === settingText(inputs.get(key)?.default ?? null);
      if (isDefault(olds, was) && isDefault(settings, is)) settings.set(key, reveal(olds.get(key)));
    }
    const checked = await instance.check(settings, from, readField(request, DIFF.urn)?.toString());
    const asked = withField(
      request,
      DIFF.news,
      encodeStruct(new Map([...checked].map(([key, item]) => [key, reveal(item)]))),
    );
    const answer = await askIfImplemented(await instance.greeted(from), rpc.diffConfig.path, asked);
    return answer !== undefined && forcingIn(rpc.diffConfig.responseDeserialize(answer)).length > 0;
  }

  async function diffConfig(marked: Uint8Array): Promise<Uint8Array> {
    const olds = readField(marked, DIFF.oldInputs) ?? readField(marked, DIFF.oldOutputs) ?? new Uint8Array();
    instance.learn(readField(marked, DIFF.news));
    const [from, to] = [versionIn(olds), instance.sdk()];
    onEarlierProvider(notesIn(olds)[KEYS.firstRelease] ?? from);
    const request = [DIFF.oldOutputs, DIFF.news, DIFF.oldInputs].reduce(
      (bytes, number) => mapField(bytes, number, unmarked),
      marked,
    );
    const answer = await ask(await instance.greeted(to), rpc.diffConfig.path, request);
    const forcing = forcingIn(rpc.diffConfig.responseDeserialize(answer));
    if (forcing.length === 0 || !from || from === to) return answer;

    const release = releaseOf(pkg.name, to);
    if (policyOf({ options: providerOptions(pkg), owner: { release } as Member }).upgradeReplace)
      return answer;
    const cause = await replacesToo(from, request, decodeStruct(unmarked(olds))).then(
      (too) => (too ? undefined : "no edit of its settings explains that"),
      (error: unknown) => `${from} could not be asked whether an edit explains that (${messageOf(error)})`,
    );
    if (!cause) return answer;
    // The engine does not say which settings are secret here, so no value is shown.
    throw new TfmuxError(
      "upgrade",
      [
        `The upgrade ${describeUpgrade(releaseOf(pkg.name, from), release)} would replace the provider, and with it every resource that it manages, and ${cause}:`,
        ...forcing.map((key) => `  * ${key}`),
        "Nothing was changed. Ways out:",
        `  - set each so that ${to} leaves it as \`pulumi stack export\` shows it`,
        `  - keep the program's SDK on ${from}`,
        `  - accept the change: under \`resources\` in the manifest, \`"${providerToken(pkg.name)}": { upgradeReplace: ${to} }\``,
      ].join("\n"),
    );
  }

  return {
    ...Object.fromEntries(
      CHECK_CONFIG.map((call) => [call.path, (request: Uint8Array) => checkConfig(call, request)]),
    ),
    [rpc.handshake.path]: instance.handshake,
    [rpc.getPluginInfo.path]: async () => rpc.getPluginInfo.responseSerialize({ version: launched }),
    // The call names no release, and the engine would keep the answer for every project on the machine.
    [rpc.getSchema.path]: async (request) =>
      ask(await instance.greeted(instance.program()), rpc.getSchema.path, request),
    [rpc.diffConfig.path]: diffConfig,
    [rpc.configure.path](request) {
      instance.learn(readField(request, 2));
      return instance.configure(request);
    },
    async [rpc.cancel.path](request) {
      await Promise.allSettled(
        (await releases.started()).map((plugin) => ask(plugin, rpc.cancel.path, request)),
      );
      return new Uint8Array();
    },
  };
}
