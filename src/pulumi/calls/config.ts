import { sha256 } from "../../base/index.js";
import {
  BigNumber,
  isArray,
  isMap,
  isWhollyKnown,
  type Json,
  type ObjectValue,
  parseJson,
  stringifyJson,
  type Type,
  unknown,
  ValueError,
} from "../../cty/index.js";
import { type SettingNames, TOP_LEVEL } from "../../muxer/index.js";
import { configMapping, type Mapping, type Shape } from "../../naming/index.js";
import type { Block } from "../../schema/index.js";
import { keepSecrets } from "../../secrets/index.js";
import type { DiffKind } from "../diff/index.js";
import type { Package } from "../package/index.js";
import { sameView } from "../state/index.js";
import {
  formatPropertyPath,
  fromProperties,
  holdsSecret,
  isObject,
  memberShape,
  openEnvelope,
  type Properties,
  type Property,
  propertyPath,
  revealAll,
  Secret,
  type Translated,
  withPulumiNames,
} from "../values/index.js";
import type { Checked } from "./check.js";
import type { Difference } from "./diff.js";
import { sealSensitive } from "./inputs.js";
import { toFailures } from "./operation.js";
import type { Session } from "./session.js";

/** The engine never shows DiffConfig the parameter, so the checked configuration carries its digest. */
const DIGEST = "__tfmuxParameter";

/** Keys that the engine itself puts among a provider's configuration. */
export const ENGINE_KEYS: ReadonlySet<string> = new Set(["version", "pluginDownloadURL"]);

function fromJson(json: Json): Property {
  if (json instanceof BigNumber) return json.text;
  if (isArray(json)) return (json as readonly Json[]).map(fromJson);
  if (!isMap(json)) return json as Property;
  return openEnvelope(new Map([...json].map(([key, item]) => [key, fromJson(item as Json)])));
}

/** SDKs and stack files give a value that is not a string as JSON text. */
function decodeSetting(type: Type | undefined, property: Property): Property {
  if (property instanceof Secret) return new Secret(decodeSetting(type, property.value));
  if (typeof property !== "string" || type?.kind === "string") return property;
  try {
    return fromJson(parseJson(property));
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    // Text that is not JSON is kept, so that validation reports it with the type that it should have had.
    return property;
  }
}

/** The program's own keys, decoded, with sensitive values made secret. */
function decode(mapping: Mapping, config: Properties): Properties {
  const own = [...config].filter(([key]) => !ENGINE_KEYS.has(key) && !key.startsWith("__"));
  const decoded = own.map(
    ([key, item]) => [key, decodeSetting(mapping.shape.properties.get(key)?.shape.type, item)] as const,
  );
  return sealSensitive(mapping, new Map(decoded));
}

/** A program may still configure a provider that the manifest has dropped, so that its resources can be deleted. */
async function mappingFor({ config, muxer }: Package, given: Properties): Promise<Mapping> {
  if ([...decode(config, given).keys()].every((key) => config.shape.properties.has(key))) return config;
  let block: Block = config.block;
  for (const retired of muxer.retired) {
    const own = (await retired.member()).schema.provider.block;
    const added: Block =
      retired.configKey === TOP_LEVEL
        ? own
        : {
            attributes: new Map(),
            blocks: new Map([[retired.configKey, { nesting: "single", block: own }]]),
          };
    block = {
      attributes: new Map([...added.attributes, ...block.attributes]),
      blocks: new Map([...added.blocks, ...block.blocks]),
    };
  }
  return block === config.block ? config : configMapping(block);
}

/** The program's layer of configuration, whose secrets are kept out of every message from now on. */
function layerOf(mapping: Mapping, decoded: Properties): Translated<ObjectValue> {
  const layer = fromProperties(mapping.shape, decoded);
  keepSecrets(layer.texts);
  return layer;
}

/**
 * Makes a setting secret as a whole. An object becomes JSON text, since the engine drops the secret around an object
 * that CheckConfig returns.
 */
function sealWhole(property: Property): Secret {
  if (!isObject(property)) return new Secret(property);
  const plain = revealAll(property) as Json;
  return new Secret(isWhollyKnown(plain) ? stringifyJson(plain) : unknown);
}

/** Checks a provider's configuration against the schemas, without starting any provider. */
export async function checkConfig(
  { pkg, reporter }: Session,
  urn: string,
  news: Properties,
): Promise<Checked> {
  const mapping = await mappingFor(pkg, news);
  const decoded = decode(mapping, news);
  const { value, secrets, strays } = layerOf(mapping, decoded);
  const diagnostics = pkg.muxer.checkConfig(value);
  for (const { severity, summary } of diagnostics)
    if (severity === "warning") reporter.report(severity, urn, summary);
  const errors = [
    ...strays.map(({ path, reason }) => ({ severity: "error" as const, path, summary: reason })),
    ...diagnostics.filter(({ severity }) => severity === "error"),
  ];

  // Values are stored as they came, perhaps as JSON text, so one that holds a secret is secret as a whole.
  const inputs = new Map(news).set(DIGEST, sha256(pkg.parameter));
  for (const [key, item] of news) {
    if (!(item instanceof Secret) && holdsSecret(decoded.get(key) ?? null)) inputs.set(key, sealWhole(item));
  }
  return { inputs, failures: toFailures(mapping.shape, secrets, errors) };
}

/** Reports what changed, and never a replacement, which would replace every resource of the provider. */
export function diffConfig({ pkg }: Session, olds: Properties, news: Properties): Difference {
  const [before, after] = [decode(pkg.config, olds), decode(pkg.config, news)];
  const detail = new Map<string, DiffKind>();
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const only = (config: Properties): Properties => new Map([[key, config.get(key) ?? null]]);
    if (sameView(only(before), only(after))) continue;
    detail.set(formatPropertyPath([key]), !before.has(key) ? "add" : after.has(key) ? "update" : "delete");
  }
  if (detail.size > 0) return { changes: "some", detail };
  const kept = [DIGEST, ...ENGINE_KEYS].every((key) => olds.get(key) === news.get(key));
  return { changes: kept ? "none" : "some" };
}

/** Hands the configuration to the muxer, which configures each provider when it is first used. */
export async function configure(
  { pkg, secrets }: Pick<Session, "pkg" | "secrets">,
  args: Properties,
): Promise<void> {
  const mapping = await mappingFor(pkg, args);
  const { value, texts } = layerOf(mapping, decode(mapping, args));
  for (const text of texts) secrets.add(text);
  pkg.muxer.configure(value, undefined, settingNames(mapping.shape));
}

/** Names settings as a Pulumi program does. `shape` is that of the package's whole configuration. */
function settingNames(shape: Shape): SettingNames {
  return {
    path: ({ configKey }, path) => propertyPath(shape, configKey === TOP_LEVEL ? path : [configKey, ...path]),
    text: ({ configKey }, text) =>
      withPulumiNames((configKey !== TOP_LEVEL && memberShape(shape, configKey)) || shape, text),
  };
}
