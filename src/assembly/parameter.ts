import { TfmuxError, VERSION } from "../base/index.js";
import { fromPlain, isMap, type Json, parseJson, stringifyJson, toPlain } from "../cty/index.js";
import { mapOptions, type OptionForm, POLICIES, RULE_KINDS } from "../muxer/index.js";
import { type Definition, FORMAT, type RetiredProvider } from "./definition.js";
import { arrayOf, boolean, type Check, count, matching, object, oneOf, string } from "./shape.js";

const strings = arrayOf(string);
const policy = oneOf(...POLICIES);
const path = matching(/^[^\0]+$/, "a path");

const config: Check = (data, at) => {
  matching(/^\{/, "the text of an object")(data, at);
  parseJson(data as string);
};

const names: Check = (data, at) => {
  object({})(data, at);
  strings(Object.values(data as object), at);
};

const lockedRelease = object({ address: string, version: string, hashes: strings });
const lockedFile = object({ path, sha256: matching(/^[0-9a-f]{64}$/, "a SHA-256 hash"), address: string });
const pin: Check = (data, at) => {
  object({ kind: oneOf("source", "path", "import") })(data, at);
  ((data as { kind: string }).kind === "source" ? lockedRelease : lockedFile)(data, at);
};

const settings = {
  module: string,
  configKey: string,
  config,
  policy,
  aliases: arrayOf(object({ name: string, config }, { policy })),
  serves: strings,
  without: strings,
  adoptedFrom: string,
  main: boolean,
};
const release = object({ address: string, version: string, fingerprint: string });
const retired = object({ key: string, pin, configKey: string, release }, settings);

const FORMS: Record<OptionForm, Check> = {
  flag: boolean,
  token: string,
  tokens: strings,
  types: strings,
  versions: arrayOf(object({ stored: count, presented: count })),
  renames: names,
  stopOrAllow: string,
  holdOrAllow: string,
};
const options = mapOptions((form) => (typeof form === "string" ? FORMS[form] : oneOf(...form)));
const rule = object(
  { kind: oneOf(...RULE_KINDS), pattern: string },
  { provider: string, type: string, exclude: boolean, ...options },
);

const definition = object(
  {
    format: oneOf(FORMAT),
    name: string,
    version: string,
    providers: arrayOf(object({ key: string, pin }, settings)),
    rules: arrayOf(rule),
    aliases: strings,
    checks: oneOf("off", "warn", "error"),
    shareTypes: boolean,
  },
  {
    manifestFile: path,
    pluginDownloadURL: string,
    filter: object({ include: strings, exclude: strings }),
    retired: arrayOf(retired),
  },
);

/** Encodes a definition as an SDK's parameter. The JSON is canonical, so equal definitions give equal bytes. */
export function encodeParameter(value: Definition): Uint8Array {
  // Passing through JSON drops the keys whose value is undefined.
  return Buffer.from(stringifyJson(fromPlain(JSON.parse(JSON.stringify(value))) as Json));
}

/** Decodes a parameter from an SDK or a state. Any malformed input gives a `TfmuxError`. */
export function decodeParameter(bytes: Uint8Array): Definition {
  let format: Json | undefined;
  try {
    const json = parseJson(new TextDecoder().decode(bytes));
    format = isMap(json) ? (json.get("format") as Json) : undefined;
    const data = toPlain(json);
    definition(data, "parameter");
    return data as Definition;
  } catch (cause) {
    if (!(cause instanceof TfmuxError)) throw cause;
    const message =
      typeof format === "number" && format > FORMAT
        ? `This package was made by a newer tfmux: its parameter has format ${format}, and tfmux ${VERSION} reads up to ${FORMAT}. Upgrade tfmux and run \`tfmux plugin install\`.`
        : `This package's parameter is damaged, or is not from tfmux: ${cause.message}. Run \`pulumi package add tfmux\` again.`;
    throw new TfmuxError("invalid-value", message, { cause });
  }
}

/** Validates a provider's record from the name history. */
export function parseRetiredProvider(data: unknown): RetiredProvider {
  retired(data, "provider");
  return data as RetiredProvider;
}
