/** Adapts a resource's inputs between an SDK of one release and a plugin of another. */
import {
  DEFAULTS,
  formatPropertyPath,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../../pulumi/values/index.js";
import type { Input, Inputs } from "../plugin/schema.js";

export type PropertyPath = readonly (string | number)[];

/** Keys such as `__defaults` belong to Pulumi's bridge or to tfmux, and not to the program. */
export const isInternal = (key: string): boolean => key.startsWith("__");

/** One object among a resource's inputs, at any depth, with what is known about it. */
interface InputObject {
  readonly object: Properties;
  readonly path: PropertyPath;
  /** The object at the same path in the stored inputs. It is empty if they have none. */
  readonly earlier: Properties;
  /** The properties that the object can have in the first of the two schemas. */
  readonly own: Inputs;
  /** The properties that it can have in the second. */
  readonly other: Inputs;
  /**
   * Whether the object lies inside a secret. `path` then ends at that secret, so that it reveals none of its
   * map keys.
   */
  readonly isSecret: boolean;
}

const NONE: Properties = new Map();

export function memberOf(collection: Property | undefined, step: string | number): Property | undefined {
  const content = reveal(collection);
  return isList(content) ? content[Number(step)] : isObject(content) ? content.get(String(step)) : undefined;
}

/** Replaces each object whose type both schemas know with the result of `change`, outermost first. */
function rewrite(place: InputObject, change: (place: InputObject) => Properties): Properties {
  function descend(
    value: Property,
    before: Property | undefined,
    at: InputObject,
    nesting: Input["nesting"],
  ): Property {
    if (value instanceof Secret)
      return new Secret(descend(value.value, before, { ...at, isSecret: true }, nesting));
    const member = (item: Property, step: string | number): Property =>
      descend(
        item,
        memberOf(before, step),
        { ...at, path: at.isSecret ? at.path : [...at.path, step] },
        "single",
      );
    if (isList(value)) return value.map(member);
    if (!isObject(value)) return value;
    if (nesting === "map") return new Map([...value].map(([key, item]) => [key, member(item, key)]));
    const earlier = reveal(before);
    return rewrite({ ...at, object: value, earlier: isObject(earlier) ? earlier : NONE }, change);
  }
  return new Map(
    [...change(place)].map(([key, item]) => {
      const [input, other] = [place.own.get(key), place.other.get(key)?.fields()];
      const own = input?.fields();
      if (!input || !own || !other) return [key, item];
      return [
        key,
        descend(
          item,
          place.earlier.get(key),
          { ...place, own, other, path: [...place.path, key] },
          input.nesting,
        ),
      ];
    }),
  );
}

const rootOf = (object: Properties, earlier: Properties, own: Inputs, other: Inputs): InputObject => ({
  object,
  earlier,
  own,
  other,
  path: [],
  isSecret: false,
});

/**
 * Adapts inputs from an SDK that sends `sdk` to a release that accepts `serving`. A plugin silently drops a
 * property that it does not know, so such properties are listed as `unsupported`, unless the value is only
 * the SDK's default.
 */
export function fitInputs(
  inputs: Properties,
  serving: Inputs,
  sdk: Inputs,
): { inputs: Properties; unsupported: string[] } {
  const unsupported = new Set<string>();
  const fitted = rewrite(rootOf(inputs, NONE, serving, sdk), ({ object, path, own, other, isSecret }) => {
    const kept = new Map(object);
    for (const [key, item] of object) {
      if (own.has(key) || isInternal(key) || reveal(item) === null) continue;
      if (item === other.get(key)?.default) kept.delete(key);
      // A key that neither schema has may be part of the secret, so it is not named.
      else if (isSecret && !other.has(key)) unsupported.add(`a key of ${formatPropertyPath(path)}`);
      else unsupported.add(formatPropertyPath([...path, key]));
    }
    return kept;
  });
  return { inputs: fitted, unsupported: [...unsupported] };
}

export interface KeptInputs {
  readonly inputs: Properties;
  /**
   * Marks the kept values as secret in the checked inputs. The engine restores secrecy from the program's
   * inputs, which lack these values, so a stored secret would otherwise be saved in the clear.
   */
  seal(checked: Properties): Properties;
}

/**
 * Adds the stored values that the serving release accepts and the SDK can no longer send, since the program
 * has no way to keep those itself. Returns undefined if there are none.
 */
export function withUnsendable(
  inputs: Properties,
  stored: Properties,
  serving: Inputs,
  sdk: Inputs,
): KeptInputs | undefined {
  let count = 0;
  const isUnsendable = ({ own, other }: InputObject, key: string): boolean => own.has(key) && !other.has(key);
  const result = rewrite(rootOf(inputs, stored, serving, sdk), (place) => {
    const [all, defaulted] = [new Map(place.object), reveal(place.earlier.get(DEFAULTS))];
    for (const [key, item] of place.earlier) {
      if (!isUnsendable(place, key) || all.has(key) || reveal(item) === null) continue;
      if (isList(defaulted) && defaulted.includes(key)) continue;
      all.set(key, item);
      count++;
    }
    return all;
  });
  const seal = (checked: Properties): Properties =>
    rewrite(rootOf(checked, result, serving, sdk), (place) => {
      const isKept = (key: string): boolean => isUnsendable(place, key) && place.earlier.has(key);
      return new Map(
        [...place.object].map(([key, item]) => [key, isKept(key) ? new Secret(reveal(item)) : item]),
      );
    });
  return count > 0 ? { inputs: result, seal } : undefined;
}

/**
 * The inputs as the earlier SDK would have sent them. An SDK sends its default as if the program had written
 * it. So a value that went from the earlier SDK's default to the new one's is not treated as an edit, and is
 * put back.
 */
export function withEarlierDefaults(
  inputs: Properties,
  stored: Properties,
  sdk: Inputs,
  earlierSdk: Inputs,
): Properties {
  return rewrite(rootOf(inputs, stored, sdk, earlierSdk), ({ object, earlier, own, other }) => {
    const all = new Map(object);
    for (const key of new Set([...object.keys(), ...earlier.keys()])) {
      const [before, after] = [other.get(key)?.default ?? null, own.get(key)?.default ?? null];
      if (before === after || reveal(earlier.get(key)) !== before || reveal(object.get(key)) !== after)
        continue;
      if (before === null) all.delete(key);
      else all.set(key, before);
    }
    return all;
  });
}

/** Adds the defaults that an SDK sends for unset inputs, where the serving release accepts those inputs. */
export function withDefaults(inputs: Properties, sdk: Inputs, serving: Inputs): Properties {
  return rewrite(rootOf(inputs, NONE, sdk, serving), ({ object, own, other }) => {
    const added = [...own].flatMap(([key, input]) =>
      input.default !== undefined && other.has(key) && !object.has(key)
        ? [[key, input.default] as const]
        : [],
    );
    return new Map([...object, ...added]);
  });
}

/** What a move from one SDK to another does to a program, as far as its stored inputs show. */
export interface SdkChanges {
  /** The arguments that have a value, and that the new SDK lacks. */
  readonly lacking: readonly string[];
  /**
   * The arguments whose value is the old SDK's default, where the new SDK has another. The stored inputs do
   * not show whether the program wrote that value itself.
   */
  readonly defaults: readonly { readonly path: string; readonly value: string | number | boolean }[];
}

export function sdkChanges(stored: Properties, from: Inputs, to: Inputs): SdkChanges {
  const [lacking, defaults]: [string[], SdkChanges["defaults"][number][]] = [[], []];
  rewrite(rootOf(stored, NONE, from, to), ({ object, path, own, other }) => {
    const filled = reveal(object.get(DEFAULTS));
    for (const [key, { default: value }] of own) {
      const item = reveal(object.get(key));
      if (item === null || (isList(filled) && filled.includes(key))) continue;
      // A provider's settings are stored as text, whatever their type.
      const isDefault = value !== undefined && (item === value || item === String(value));
      if (!other.has(key) && !isDefault) lacking.push(formatPropertyPath([...path, key]));
      else if (other.has(key) && isDefault && other.get(key)?.default !== value)
        defaults.push({ path: formatPropertyPath([...path, key]), value });
    }
    return object;
  });
  return { lacking, defaults };
}
