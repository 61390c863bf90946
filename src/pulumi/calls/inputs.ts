import type { PathSet, Value, ValueError } from "../../cty/index.js";
import { Unknown } from "../../cty/index.js";
import type { Secrecy } from "../../lifecycle/index.js";
import type { Mapping, Shape } from "../../naming/index.js";
import { decodeConfig, hasFlag, sensitiveTexts } from "../../schema/index.js";
import { rememberSecrets } from "../../secrets/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { fromProperties, isList, isObject, type Properties, type Property, Secret } from "../values/index.js";

/** A program's inputs as a Terraform configuration. */
export interface Inputs extends Secrecy {
  readonly config: Value;
  readonly paths: PathSet;
  /** What Terraform would refuse before asking the provider. Those parts of `config` are null. */
  readonly errors: readonly Diagnostic[];
}

/**
 * The input that lists the required attributes that an import could not read. Under `ignoreChanges`, the engine sends
 * no value for an attribute that the stored inputs lack, so validation must not require these.
 */
export const UNREAD = "__tfmuxUnread";

export function unreadIn(properties: Properties): string[] {
  const names = properties.get(UNREAD) ?? null;
  return isList(names) ? names.filter((name) => typeof name === "string") : [];
}

/** Translates inputs, and from then on keeps their secrets out of every message. */
export function decodeInputs({ block, shape }: Mapping, properties: Properties): Inputs {
  const { value, secrets, texts, strays } = fromProperties(shape, properties);
  const { value: config, problems } = decodeConfig(block, value);
  const allTexts = sensitiveTexts(block, [config], texts);
  rememberSecrets(allTexts);
  const unread = unreadIn(properties);
  const excused = ({ path }: ValueError): boolean => path.length === 1 && unread.includes(String(path[0]));
  const errors = [...strays, ...problems.filter((problem) => !excused(problem))].map(
    ({ path, reason }): Diagnostic => ({ severity: "error", path, summary: reason }),
  );
  return { config, paths: secrets, texts: allTexts, errors };
}

/** Inputs with each sensitive or write-only value made a secret, so that the engine stores none in the clear. */
export function sealSensitive({ block, shape }: Mapping, properties: Properties): Properties {
  if (!hasFlag(block, "sensitive") && !hasFlag(block, "writeOnly")) return properties;
  const sealed = seal(shape, properties);
  return isObject(sealed) ? sealed : properties;
}

function seal(shape: Shape, property: Property): Property {
  if (shape.kind === "flattened") return seal(shape.element, property);
  if (isList(property))
    return "element" in shape ? property.map((item) => seal(shape.element, item)) : property;
  if (!isObject(property)) return property;
  const members = [...property].map(([key, item]): [string, Property] => {
    const field = shape.kind === "object" ? shape.properties.get(key) : undefined;
    if (field?.attribute?.sensitive || field?.attribute?.writeOnly) {
      return [
        key,
        item === null || item instanceof Secret || item instanceof Unknown ? item : new Secret(item),
      ];
    }
    const member = field?.shape ?? ("element" in shape ? shape.element : undefined);
    return [key, member ? seal(member, item) : item];
  });
  return new Map(members);
}
