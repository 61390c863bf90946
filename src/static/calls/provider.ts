/**
 * Handles the engine's calls about the provider itself. It stops an upgrade that would replace the provider,
 * and with it all the provider's resources.
 */
import type { StaticPackage } from "../../assembly/index.js";
import { messageOf, TfmuxError } from "../../base/index.js";
import { describeUpgrade, policyOf } from "../../gate/index.js";
import type { Member } from "../../muxer/index.js";
import { decodeStruct, encodeStruct, type Properties, reveal } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { mapField, readField, withField } from "../../wire/index.js";
import { CHECK_CONFIG, type Instance, versionIn } from "../instance.js";
import { ask, askIfImplemented } from "../plugin/process.js";
import type { Releases } from "../plugin/releases.js";
import { providerOptions, providerToken, releaseOf } from "../routes.js";
import { forcingIn } from "../values/diff-response.js";
import { KEYS, notesIn, unmarked, withNotes } from "../values/notes.js";
import { settingText } from "../values/settings.js";

export type Handlers = Readonly<Record<string, (request: Uint8Array) => Promise<Uint8Array>>>;

const DIFF = { urn: 2, oldOutputs: 3, news: 4, oldInputs: 6 } as const;

export interface ProviderCallsOptions {
  readonly pkg: StaticPackage;
  readonly releases: Releases;
  readonly instance: Instance;
  readonly launched: string | undefined;
  /** Called at each DiffConfig with the release that the earlier provider's unmarked resources are on. */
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
    instance.noteVersion(now);
    const sdk = instance.sdk();
    given = decodeStruct(unmarked(now));
    const { settings, refusals } = await instance.translate(given, sdk);
    if (refusals.length > 0)
      return rpc.checkConfig.responseSerialize({
        failures: refusals.map((reason) => ({ reason: `${pkg.name} ${sdk}: ${reason}` })),
      });

    const inputs = settings === given ? unmarked(now) : encodeStruct(settings);
    const asked = withField(mapField(request, olds, unmarked), news, inputs);
    const plugin = await instance.afterHandshake(sdk);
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
    const answer = await askIfImplemented(await instance.afterHandshake(from), rpc.diffConfig.path, asked);
    return answer !== undefined && forcingIn(rpc.diffConfig.responseDeserialize(answer)).length > 0;
  }

  async function diffConfig(marked: Uint8Array): Promise<Uint8Array> {
    const olds = readField(marked, DIFF.oldInputs) ?? readField(marked, DIFF.oldOutputs) ?? new Uint8Array();
    instance.noteVersion(readField(marked, DIFF.news));
    const [from, to] = [versionIn(olds), instance.sdk()];
    onEarlierProvider(notesIn(olds)[KEYS.firstRelease] ?? from);
    const request = [DIFF.oldOutputs, DIFF.news, DIFF.oldInputs].reduce(
      (bytes, number) => mapField(bytes, number, unmarked),
      marked,
    );
    const answer = await ask(await instance.afterHandshake(to), rpc.diffConfig.path, request);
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
    // The engine does not mark secret settings in DiffConfig, so no value is shown.
    throw new TfmuxError(
      "upgrade",
      [
        `The upgrade ${describeUpgrade(releaseOf(pkg.name, from), release)} would replace the provider, and with it every resource that it manages, and ${cause}:`,
        ...forcing.map((key) => `  * ${key}`),
        "Nothing was changed. Ways out:",
        `  - configure each of these settings so that ${to} keeps the value that \`pulumi stack export\` shows`,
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
    // GetSchema is always answered by the release that the engine asked for, also in a rehearsal, because the
    // engine caches the answer under that release for every project on the machine.
    [rpc.getSchema.path]: async (request) =>
      ask(await instance.afterHandshake(instance.program()), rpc.getSchema.path, request),
    [rpc.diffConfig.path]: diffConfig,
    [rpc.configure.path](request) {
      instance.noteVersion(readField(request, 2));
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
