/** One provider of a stack, as the engine sees it: its handshake and its settings, passed on to each release behind it. */
import type { StaticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { decodeStruct, encodeStruct, type Properties, reveal, revealAll } from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { field, GrpcError, mapField, readField, Status, withField } from "../wire/index.js";
import {
  ANSWERS,
  answerWith,
  CAN,
  type Capabilities,
  capabilitiesIn,
  commonTo,
  inEffect,
  withPlainValues,
  withSecrecyOf,
} from "./capabilities.js";
import { dataOf } from "./data.js";
import { KEYS, notesIn, unmarked } from "./mark.js";
import { ask, askIfImplemented, type Callable } from "./process.js";
import { byVersion, type Releases } from "./releases.js";
import { providerToken, servingReleases } from "./routes.js";
import { settingText, type Translated, translateSettings } from "./settings.js";

/** The engine tries the second call first. Both have their URN in field 1, and answer in the same form. */
export const CHECK_CONFIG = [
  { path: rpc.checkConfig.path, olds: 2, news: 3 },
  { path: `${rpc.checkConfig.path}2`, olds: 4, news: 5 },
] as const;

/** The fields of ConfigureRequest. Its variables are the settings again, as text. */
const CONFIGURE = { variables: 1, args: 2, urn: 8 } as const;
/** The fields of the handshake that name the plugin's own folder. */
const FOLDERS = [2, 3];

export interface Instance {
  /** Takes note of the release that a configuration names. */
  learn(settings: Uint8Array | undefined): void;
  /** The release that serves in the SDK's name. It is `program()`, except in a rehearsal. */
  sdk(): string;
  /** The release that the engine asks for, which is that of the SDK that the program runs with. */
  program(): string;
  /** Started, and told of the engine's handshake. */
  greeted(version: string): Promise<Callable>;
  /** Also configured, unless it would run under other settings than the stack's. */
  configured(version: string): Promise<Callable>;
  /** The stack's settings, for a release. */
  translate(settings: Properties, version: string): Promise<Translated>;
  /** Settings as a release's CheckConfig leaves them. Throws if it refuses them. */
  check(settings: Properties, version: string, urn?: string): Promise<Properties>;
  /** The answers to the engine, which tell it only what every serving release can do. */
  handshake(request: Uint8Array): Promise<Uint8Array>;
  configure(request: Uint8Array): Promise<Uint8Array>;
  /** Whether the engine says which values are secret. */
  seesSecrets(): boolean;
  /** The release that this provider had before its first upgrade, if there has been one. */
  firstRelease(): string | undefined;
}

export function versionIn(settings: Uint8Array | undefined): string | undefined {
  const version = settings && reveal(decodeStruct(settings).get("version"));
  return typeof version === "string" && version !== "" ? version.replace(/^v/, "") : undefined;
}

/** How `tfmux upgrade` has a program served as it will be once its SDK has moved. */
export interface Rehearsal {
  /** By the release that the engine asks for: the one that stands in its place. */
  readonly moves: Readonly<Record<string, string>>;
  /** Whether the program's language has an SDK, which sends the defaults in its schema. YAML has none. */
  readonly hasSdk: boolean;
  /** If not, it is the baseline, which stands for the stack as it is deployed. */
  readonly isProof: boolean;
}

/** `launched` is the release that the engine meant to start. The launcher that catches all others has none. */
export function createInstance(
  pkg: StaticPackage,
  releases: Releases,
  launched: string | undefined,
  rehearsal?: Rehearsal,
): Instance {
  const { name, providers } = pkg;
  let named: string | undefined;
  let [greeting, configuring]: [Uint8Array?, Uint8Array?] = [];
  /** What the engine has been told. */
  let [toldAtHandshake, told]: [Capabilities, Capabilities] = [[], []];

  function program(): string {
    const version = launched ?? named;
    if (version) return version;
    throw new TfmuxError(
      "usage",
      `tfmux has no launcher for this release of ${name}. Run \`tfmux attach\` again.`,
    );
  }
  const sdk = (): string => rehearsal?.moves[program()] ?? program();
  const refusal = (version: string, reasons: readonly string[]): TfmuxError =>
    new TfmuxError("config", `The plugin ${name} ${version} was not run, since ${reasons.join("\nAlso, ")}`);

  const recall = async (version: string, step: string): Promise<Capabilities | undefined> =>
    JSON.parse((await releases.recall(version, step)) ?? "null") ?? undefined;

  /** Keeps the least that a release has ever offered, so that a later run need not start it to ask. */
  async function remember(version: string, step: string, offered: Capabilities): Promise<Capabilities> {
    const known = await recall(version, step);
    const least = known ? commonTo([known, offered]) : offered;
    if (least.length !== known?.length) await releases.remember(version, step, JSON.stringify(least));
    return offered;
  }

  /** A release that cannot be started or configured offers nothing. It fails the first call that needs it. */
  async function commonWithOthers(
    own: Capabilities,
    step: string,
    live: (version: string) => Promise<{ offers: Capabilities }>,
  ) {
    const offerOf = async (version: string) => (await recall(version, step)) ?? (await live(version)).offers;
    const others = servingReleases(pkg, sdk()).slice(1);
    return commonTo([own, ...(await Promise.all(others.map((version) => offerOf(version).catch(() => []))))]);
  }

  const greeted = byVersion(async (version) => {
    const plugin = await releases.running(version);
    if (!greeting) return { plugin, offers: [] };
    const folder = await releases.folder(version);
    const request = FOLDERS.reduce((bytes, number) => mapField(bytes, number, () => folder), greeting);
    const offers = capabilitiesIn(await askIfImplemented(plugin, rpc.handshake.path, request));
    return { plugin, offers: await remember(version, "handshake", offers) };
  });

  async function translate(settings: Properties, version: string): Promise<Translated> {
    const source = version === sdk() ? program() : sdk();
    if (source === version) return { settings, refusals: [] };
    const partyOf = async (one: string) => ({
      version: one,
      settings: (await releases.schema(one)).settings,
    });
    const [entry, earlier] = [version, source].map((one) =>
      providers.find((provider) => provider.version === one),
    );
    // While rehearsing, the stack still has the earlier release's names.
    const backwards = Object.entries(earlier?.renamed ?? {}).map(([own, theirs]) => [theirs, own]);
    return translateSettings(settings, await partyOf(source), await partyOf(version), {
      entry: entry
        ? `the provider "${entry.key}"`
        : `a provider \`{ plugin: ${name}, version: ${version} }\``,
      config: entry?.config,
      renamed: { ...Object.fromEntries(backwards), ...entry?.renamed },
    });
  }

  /** Configure ignores a key that it does not know, and a refresh or destroy checks nothing first. */
  async function check(given: Properties, version: string, urn?: string): Promise<Properties> {
    // Reading them keeps their secrets out of what the release goes on to say.
    dataOf(given);
    const translated = await translate(given, version);
    if (translated.refusals.length > 0) throw refusal(version, translated.refusals);
    const settings = new Map(translated.settings).set("version", version);
    const { plugin } = await greeted(version);
    for (const { path, news } of CHECK_CONFIG) {
      const request = Buffer.concat([
        field(1, urn ?? `urn:pulumi:tfmux::tfmux::${providerToken(name)}::default`),
        field(news, encodeStruct(revealAll(settings) as Properties)),
      ]);
      const answer = await askIfImplemented(plugin, path, request);
      if (!answer) continue;
      const { inputs, failures } = rpc.checkConfig.responseDeserialize(answer);
      if (failures.length > 0)
        throw refusal(version, [
          `it refuses the configuration: ${failures.map(({ reason }) => reason).join("; ")}`,
        ]);
      return inputs?.length ? withSecrecyOf(settings, decodeStruct(inputs)) : settings;
    }
    return settings;
  }

  /** The engine's Configure for a release. All but the settings stay as the engine sent them. */
  async function configureRequest(request: Uint8Array, version: string): Promise<Uint8Array> {
    const args = readField(request, CONFIGURE.args) ?? new Uint8Array();
    const isAsGiven = version === sdk() && version === program();
    if (isAsGiven && unmarked(args) === args) return request;
    const given = decodeStruct(unmarked(args));
    const settings = isAsGiven
      ? given
      : await check(given, version, readField(request, CONFIGURE.urn)?.toString());
    const variables = [...settings]
      .filter(([key]) => key !== "version")
      .map(([key, item]) =>
        field(
          CONFIGURE.variables,
          Buffer.concat([field(1, `${name}:config:${key}`), field(2, settingText(item))]),
        ),
      );
    const rest = mapField(request, CONFIGURE.variables, () => undefined);
    return Buffer.concat([
      withField(rest, CONFIGURE.args, isAsGiven ? unmarked(args) : encodeStruct(settings)),
      ...variables,
    ]);
  }

  const configured = byVersion(async (version) => {
    const request = await configureRequest(configuring ?? new Uint8Array(), version);
    const { plugin, offers: atHandshake } = await greeted(version);
    const answer = capabilitiesIn(await ask(plugin, rpc.configure.path, request));
    return {
      plugin,
      atHandshake,
      offers: await remember(version, "configure", inEffect(atHandshake, answer)),
    };
  });

  const usable = byVersion(async (version): Promise<Callable> => {
    const { plugin, atHandshake, offers } = await configured(version);
    const lacking = told.filter((one) => !offers.includes(one));
    if (!servingReleases(pkg, sdk()).includes(version))
      return lacking.length === 0 ? plugin : withPlainValues(plugin, `${name} ${version}`, lacking);
    if (lacking.length === 0 && toldAtHandshake.every((one) => atHandshake.includes(one))) return plugin;
    throw refusal(version, [
      "it can do less than when tfmux last asked. That is noted now: run the command again.",
    ]);
  });

  return {
    sdk,
    program,
    translate,
    check,
    learn(settings) {
      named ??= versionIn(settings);
    },
    greeted: async (version) => (await greeted(version)).plugin,
    configured: async (version) => (configuring ? usable(version) : (await greeted(version)).plugin),
    async handshake(request) {
      greeting = request;
      // Without a launcher of its own, the release shows only in the configuration, whose answer says the same things.
      if (launched)
        toldAtHandshake = await commonWithOthers((await greeted(sdk())).offers, "handshake", greeted);
      if (toldAtHandshake.includes(ANSWERS)) return answerWith(toldAtHandshake);
      throw new GrpcError(Status.unimplemented, "Not every release has a handshake.");
    },
    async configure(request) {
      configuring = request;
      const common = await commonWithOthers((await configured(sdk())).offers, "configure", configured);
      told = inEffect(toldAtHandshake, common);
      return answerWith(common);
    },
    seesSecrets: () => told.includes(CAN.secrets),
    firstRelease: () => notesIn(readField(configuring, CONFIGURE.args))[KEYS.firstRelease],
  };
}
