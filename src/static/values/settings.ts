/** Gives a release a stack's own provider settings, under the names and in the shapes that it expects. */
import { Unknown } from "../../cty/index.js";
import { ENGINE_KEYS } from "../../pulumi/calls/index.js";
import {
  formatPropertyPath,
  holdsSecret,
  identical,
  isList,
  isObject,
  openEnvelope,
  type Properties,
  type Property,
  reveal,
  revealAll,
  Secret,
} from "../../pulumi/values/index.js";
import type { Input, Inputs } from "../plugin/schema.js";
import { isInternal, type PropertyPath } from "./inputs.js";

/** A release, and the provider settings that it accepts. */
export interface ReleaseSettings {
  readonly version: string;
  readonly settings: Inputs;
}

/** What the manifest says about the release that receives the settings. */
export interface Overrides {
  /** How messages name the release's entry in the manifest. */
  readonly entry: string;
  /** The entry's `config`, as JSON text. */
  readonly config?: string | undefined;
  /** Maps the receiving release's name for a setting to the stack's name for it. */
  readonly renamed?: Readonly<Record<string, string>> | undefined;
}

export interface Translated {
  readonly settings: Properties;
  /**
   * The reasons why the release must not run, each with its way out. They name settings, but never show a
   * value.
   */
  readonly refusals: readonly string[];
}

function fromJson(text: string): Property {
  return JSON.parse(text, (_, value) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? openEnvelope(new Map(Object.entries(value)))
      : value,
  );
}

/** A setting as SDKs send it: a string as it is, and any other value as JSON text. */
export function settingText(value: Property): string {
  const plain = revealAll(value);
  return typeof plain === "string"
    ? plain
    : JSON.stringify(plain, (_, one) => (one instanceof Map ? Object.fromEntries(one) : one));
}

function decoded(value: Property, input: Input | undefined): Property {
  if (value instanceof Secret) return new Secret(decoded(value.value, input));
  if (typeof value !== "string" || !input || input.isText) return value;
  try {
    return fromJson(value);
  } catch {
    // The text is passed on, so that the release reports which type it expected.
    return value;
  }
}

const encoded = (value: Property): Property =>
  holdsSecret(value) ? new Secret(settingText(value)) : settingText(value);

/** Normalises a value for comparison, by dropping secrecy, nulls, and the difference between 1 and "1". */
function meaningOf(value: Property | undefined): Property {
  const content = reveal(value);
  if (isList(content)) return content.map(meaningOf);
  if (!isObject(content)) return typeof content === "object" ? content : String(content);
  const set = [...content].filter(([key, item]) => !isInternal(key) && reveal(item) !== null);
  return new Map(set.map(([key, item]) => [key, meaningOf(item)]));
}

const isSame = (a: Property | undefined, b: Property | undefined): boolean =>
  identical(meaningOf(a), meaningOf(b));

/** The name under which `to` has the setting that `from` calls `key`. */
function counterpart(key: string, from: Inputs | undefined, to: Inputs): string | undefined {
  const { terraformName } = from?.get(key) ?? {};
  const same = terraformName && [...to].find(([, input]) => input.terraformName === terraformName)?.[0];
  return same || (to.has(key) ? key : undefined);
}

/** Translates the settings of a stack whose SDK is `from` for the release `to`. */
export function translateSettings(
  given: Properties,
  from: ReleaseSettings,
  to: ReleaseSettings,
  { entry, config, renamed = {} }: Overrides,
): Translated {
  const refusals: string[] = [];
  const literals = fromJson(config ?? "{}") as Properties;
  const leaveOut = (key: string | number | undefined): string => `give ${entry} \`config: { ${key}: null }\``;

  function convert(value: Property, source: Input | undefined, target: Input, path: PropertyPath): Property {
    if (value instanceof Secret) return new Secret(convert(value.value, source, target, path));
    if (value === null || value instanceof Unknown) return value;
    const member = (item: Property): Property => convertObject(item, source?.fields(), target.fields(), path);
    if (target.nesting === "map")
      return isObject(value) ? new Map([...value].map(([key, item]) => [key, member(item)])) : value;
    if (target.nesting === "list")
      return isList(value) ? value.map(member) : source?.nesting === "single" ? [member(value)] : value;
    if (!isList(value) || source?.nesting !== "list") return member(value);
    if (value.length > 1)
      refusals.push(
        `it takes one ${formatPropertyPath(path)}, and this stack has ${value.length}. Leave one, or lift the pin.`,
      );
    return member(value[0] ?? null);
  }

  function convertObject(
    value: Property,
    source: Inputs | undefined,
    target: Inputs | undefined,
    path: PropertyPath,
  ): Property {
    if (value instanceof Secret) return new Secret(convertObject(value.value, source, target, path));
    if (!isObject(value) || !target) return value;
    const result = new Map<string, Property>();
    for (const [key, item] of value) {
      const own = counterpart(key, source, target);
      if (own) result.set(own, convert(item, source?.get(key), target.get(own) as Input, [...path, key]));
      else if (isInternal(key)) result.set(key, item);
      else if (reveal(item) !== null && item !== source?.get(key)?.default) {
        // A key that neither schema has may be part of a secret, so it is not named.
        const name = source?.has(key)
          ? formatPropertyPath([...path, key])
          : `for a key of ${formatPropertyPath(path)}`;
        refusals.push(
          `it has no setting ${name}, and would silently ignore it. Remove that from the stack's configuration, or lift the pin.`,
        );
      }
    }
    return result;
  }

  const settings = new Map<string, Property>();
  /** The stack's settings that the release lacks, and that the manifest leaves out with a `null`. */
  const dropped = new Map<string, Property>();
  const ownName = (key: string): string | undefined =>
    Object.keys(renamed).find((own) => renamed[own] === key && to.settings.has(own)) ??
    counterpart(key, from.settings, to.settings);
  for (const [key, item] of given) {
    const [own, source] = [ownName(key), from.settings.get(key)];
    const value = decoded(item, source ?? to.settings.get(key));
    if (ENGINE_KEYS.has(key) || isInternal(key)) settings.set(key, item);
    else if (reveal(value) === null) continue;
    else if (own) {
      const converted = convert(value, source, to.settings.get(own) as Input, [key]);
      if (own !== key && given.has(own) && ownName(own) === own)
        refusals.push(
          `this stack sets both ${key} and ${own}, which are the same setting in that release. Remove one.`,
        );
      if (identical(converted, value)) settings.set(own, item);
      else if (reveal(converted) !== null)
        settings.set(own, typeof reveal(item) === "string" ? encoded(converted) : converted);
    } else if (literals.get(key) === null) dropped.set(key, value);
    else if (!isSame(value, source?.default)) {
      refusals.push(
        `it has no setting ${key}, and would silently ignore it. If it has that setting under another name, give ${entry} ` +
          `\`renamed: { ITS_NAME: ${key} }\` in the manifest. If it does not need the setting, ${leaveOut(key)}.`,
      );
    }
  }

  // One manifest serves every stack, so its `config` may add only settings that a stack cannot set itself.
  const stackKeys = new Map([...from.settings.keys()].map((key) => [ownName(key), key]));
  const nulled = [...literals.keys()].filter(
    (key) => literals.get(key) === null && from.settings.has(key) && !ownName(key),
  );
  for (const [key, literal] of literals) {
    const [input, stackKey] = [to.settings.get(key), stackKeys.get(key)];
    const value = decoded(literal, input);
    const remove = `Remove \`${key}\` from the \`config\` of ${entry}`;
    if (!input) {
      if (literal !== null) refusals.push(`it has no setting ${key}. ${remove}.`);
    } else if (stackKey || settings.has(key)) {
      if (!isSame(value, decoded(settings.get(key) ?? null, input)))
        refusals.push(
          `the manifest's ${key} is not this stack's ${stackKey ?? key}. ${remove}: the release then gets each stack's own.`,
        );
    } else if (
      typeof value !== "boolean" &&
      value !== null &&
      nulled.length > 0 &&
      ![...dropped.values()].some((one) => isSame(one, value))
    ) {
      refusals.push(
        `the manifest's ${key} takes the place of ${nulled.join(" or ")}, and is not this stack's. ${remove}, and give it ` +
          `\`renamed: { ${key}: ${nulled[0]} }\`: the release then gets each stack's own.`,
      );
    } else if (value !== null) settings.set(key, encoded(value));
  }
  return { settings, refusals };
}
