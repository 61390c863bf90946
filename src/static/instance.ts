/**
 * One provider resource of a stack. The engine sees a single plugin, so its Handshake and Configure are
 * passed on to each release behind it.
 */
import type { StaticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { decodeStruct, encodeStruct, type Properties, reveal, revealAll } from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { field, GrpcError, mapField, readField, Status, withField } from "../wire/index.js";
import {
  answerWith,
  CAN,
  type Capabilities,
  capabilitiesIn,
  commonTo,
  IMPLEMENTED,
  inEffect,
  withPlainValues,
  withSecrecyOf,
} from "./plugin/capabilities.js";
import { ask, askIfImplemented, type Callable } from "./plugin/process.js";
import { byVersion, type Releases } from "./plugin/releases.js";
import { providerToken, servingReleases } from "./routes.js";
import { dataOf } from "./values/cty.js";
import { KEYS, notesIn, unmarked } from "./values/notes.js";
import { settingText, type Translated, translateSettings } from "./values/settings.js";

/**
 * The two forms of CheckConfig, with the numbers of their fields. The engine tries the second form first.
 * Both have the URN in field 1, and have the same answer.
 */
export const CHECK_CONFIG = [
  { path: rpc.checkConfig.path, olds: 2, news: 3 },
  { path: `${rpc.checkConfig.path}2`, olds: 4, news: 5 },
] as const;

/** The fields of ConfigureRequest. `variables` repeats the settings of `args` as text. */
const CONFIGURE = { variables: 1, args: 2, urn: 8 } as const;
/** The fields of the Handshake request that name the plugin's own folder. */
const FOLDERS = [2, 3];

export interface Instance {
  /** Notes the `version` in a provider's settings, which names the release when no launcher does. */
  noteVersion(settings: Uint8Array | undefined): void;
  /**
   * The release that serves every type without a pin. It is `program()`, except in a rehearsal, where it is
   * the new release.
   */
  sdk(): string;
  /** The release that the engine asks for, which is that of the program's SDK. */
  program(): string;
  /** A release that has been started and sent the engine's Handshake. */
  afterHandshake(version: string): Promise<Callable>;
  /** A release that has also been configured. Rejects if it cannot be given exactly the stack's settings. */
  configured(version: string): Promise<Callable>;
  /** Whether a configured release says that it supports previews of Create and Update. */
  previews(version: string): Promise<boolean>;
  /** Converts the stack's settings to the names and shapes that a release expects. */
  translate(settings: Properties, version: string): Promise<Translated>;
  /** Passes settings through a release's CheckConfig. Rejects if the release refuses them. */
  check(settings: Properties, version: string, urn?: string): Promise<Properties>;
  /** Answers the engine's Handshake with only the capabilities that every serving release has. */
  handshake(request: Uint8Array): Promise<Uint8Array>;
  /** Answers the engine's Configure in the same way. */
  configure(request: Uint8Array): Promise<Uint8Array>;
  /** Whether the engine marks which values are secret. */
  seesSecrets(): boolean;
  /** The release that this provider had before its first upgrade, if there has been one. */
  firstRelease(): string | undefined;
}

export function versionIn(settings: Uint8Array | undefined): string | undefined {
  const version = settings && reveal(decodeStruct(settings).get("version"));
  return typeof version === "string" && version !== "" ? version.replace(/^v/, "") : undefined;
}

/** Makes tfmux serve a program as it will be served once its SDK has moved. `tfmux upgrade` passes this. */
export interface Rehearsal {
  /** Maps each release that the engine asks for to the release that serves in its place. */
  readonly moves: Readonly<Record<string, string>>;
  /** Whether the program's language has an SDK, which sends the defaults of its schema. YAML has none. */
  readonly hasSdk: boolean;
  /** True for the preview on the new release, and false for the baseline on the deployed one. */
  readonly isProof: boolean;
}

/** `launched` is the release that the engine meant to start. It is undefined under the fallback launcher. */
export function createInstance(
  pkg: StaticPackage,
  releases: Releases,
  launched: string | undefined,
  rehearsal?: Rehearsal,
): Instance {
  const { name, providers } = pkg;
  let named: string | undefined;
  let [handshakeRequest, engineConfigure]: [Uint8Array?, Uint8Array?] = [];
  /** The capabilities that the engine was told of by Handshake, and those in effect after Configure. */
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

  /**
   * Caches the capabilities that a release has offered on every run, so that a later run need not start it to
   * ask.
   */
  async function remember(version: string, step: string, offered: Capabilities): Promise<Capabilities> {
    const known = await recall(version, step);
    const least = known ? commonTo([known, offered]) : offered;
    if (least.length !== known?.length) await releases.remember(version, step, JSON.stringify(least));
    return offered;
  }

  /**
   * The capabilities among `own` that all other serving releases have too. A release that cannot be started
   * or configured counts as having none, and fails the first call that needs it.
   */
  async function commonWithOthers(
    own: Capabilities,
    step: string,
    live: (version: string) => Promise<{ offers: Capabilities }>,
  ) {
    const offerOf = async (version: string) => (await recall(version, step)) ?? (await live(version)).offers;
    const others = servingReleases(pkg, sdk()).slice(1);
    return commonTo([own, ...(await Promise.all(others.map((version) => offerOf(version).catch(() => []))))]);
  }

  const afterHandshake = byVersion(async (version) => {
    const plugin = await releases.running(version);
    if (!handshakeRequest) return { plugin, offers: [] };
    const folder = await releases.folder(version);
    const request = FOLDERS.reduce(
      (bytes, number) => mapField(bytes, number, () => folder),
      handshakeRequest,
    );
    const offers = capabilitiesIn(await askIfImplemented(plugin, rpc.handshake.path, request));
    return { plugin, offers: await remember(version, "handshake", offers) };
  });

  async function translate(settings: Properties, version: string): Promise<Translated> {
    const source = version === sdk() ? program() : sdk();
    if (source === version) return { settings, refusals: [] };
    const settingsOf = async (one: string) => ({
      version: one,
      settings: (await releases.schema(one)).settings,
    });
    const [entry, earlier] = [version, source].map((one) =>
      providers.find((provider) => provider.version === one),
    );
    // In a rehearsal the stack's settings still have the earlier release's names, so its `renamed` applies
    // backwards.
    const backwards = Object.entries(earlier?.renamed ?? {}).map(([own, theirs]) => [theirs, own]);
    return translateSettings(settings, await settingsOf(source), await settingsOf(version), {
      entry: entry
        ? `the provider "${entry.key}"`
        : `a provider \`{ plugin: ${name}, version: ${version} }\``,
      config: entry?.config,
      renamed: { ...Object.fromEntries(backwards), ...entry?.renamed },
    });
  }

  /**
   * tfmux runs CheckConfig itself because Configure ignores a key that it does not know, and because the
   * engine checks nothing before a refresh or a destroy.
   */
  async function check(given: Properties, version: string, urn?: string): Promise<Properties> {
    // Converting the settings registers their secrets, so that those are hidden in the release's messages.
    dataOf(given);
    const translated = await translate(given, version);
    if (translated.refusals.length > 0) throw refusal(version, translated.refusals);
    const settings = new Map(translated.settings).set("version", version);
    const { plugin } = await afterHandshake(version);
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

  /**
   * The engine's Configure request, with the settings translated for a release. All other fields stay as they
   * were sent.
   */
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
    const request = await configureRequest(engineConfigure ?? new Uint8Array(), version);
    const { plugin, offers: atHandshake } = await afterHandshake(version);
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
      return lacking.length === 0 ? plugin : withPlainValues(plugin, `${name} ${version}`, offers, lacking);
    if (lacking.length === 0 && toldAtHandshake.every((one) => atHandshake.includes(one))) return plugin;
    throw refusal(version, [
      "it has fewer capabilities than tfmux had cached for it. The cache is now corrected: run the command again.",
    ]);
  });

  return {
    sdk,
    program,
    translate,
    check,
    noteVersion(settings) {
      named ??= versionIn(settings);
    },
    afterHandshake: async (version) => (await afterHandshake(version)).plugin,
    configured: async (version) =>
      engineConfigure ? usable(version) : (await afterHandshake(version)).plugin,
    previews: async (version) =>
      engineConfigure !== undefined && (await configured(version)).offers.includes(CAN.preview),
    async handshake(request) {
      handshakeRequest = request;
      // Under the fallback launcher, the release is not known until the settings arrive. Handshake is then
      // reported as unimplemented, and the answer to Configure declares the capabilities.
      if (launched)
        toldAtHandshake = await commonWithOthers(
          (await afterHandshake(sdk())).offers,
          "handshake",
          afterHandshake,
        );
      if (toldAtHandshake.includes(IMPLEMENTED)) return answerWith(toldAtHandshake);
      throw new GrpcError(Status.unimplemented, "Not every release has a handshake.");
    },
    async configure(request) {
      engineConfigure = request;
      const common = await commonWithOthers((await configured(sdk())).offers, "configure", configured);
      told = inEffect(toldAtHandshake, common);
      return answerWith(common);
    },
    seesSecrets: () => told.includes(CAN.secrets),
    firstRelease: () => notesIn(readField(engineConfigure, CONFIGURE.args))[KEYS.firstRelease],
  };
}
