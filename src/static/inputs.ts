/** Rules for inputs that one release's SDK sends and another release takes. */
import {
  DEFAULTS,
  formatPropertyPath,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../pulumi/values/index.js";
import type { Input, Inputs } from "./schema.js";

export type Steps = readonly (string | number)[];

/** Keys such as `__defaults` belong to the bridge, or to tfmux. */
export const isInternal = (key: string): boolean => key.startsWith("__");

/** What is known of one object among the inputs. */
interface Place {
  readonly object: Properties;
  readonly path: Steps;
  /** The object at the same path of the earlier inputs; empty if there is none. */
  readonly earlier: Properties;
  /** What the two releases take there. */
  readonly own: Inputs;
  readonly other: Inputs;
  /** It lies within a secret. */
  readonly isSecret: boolean;
}

const NONE: Properties = new Map();

export function memberOf(collection: Property | undefined, step: string | number): Property | undefined {
  const content = reveal(collection);
  return isList(content) ? content[Number(step)] : isObject(content) ? content.get(String(step)) : undefined;
}

/** Passes every object whose type both releases know to `change`, outermost first, and puts the results in their places. */
function rewrite(place: Place, change: (place: Place) => Properties): Properties {
  function descend(
    value: Property,
    before: Property | undefined,
    at: Place,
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

const rootOf = (object: Properties, earlier: Properties, own: Inputs, other: Inputs): Place => ({
  object,
  earlier,
  own,
  other,
  path: [],
  isSecret: false,
});

/**
 * The inputs for a release that takes `serving`, from an SDK that sends `sdk`. A plugin would drop a property that it
 * has no place for without a word, so those are listed as `strays`. The SDK's own default for one is just left out.
 */
export function fitInputs(
  inputs: Properties,
  serving: Inputs,
  sdk: Inputs,
): { inputs: Properties; strays: string[] } {
  const strays = new Set<string>();
  const fitted = rewrite(rootOf(inputs, NONE, serving, sdk), ({ object, path, own, other, isSecret }) => {
    const kept = new Map(object);
    for (const [key, item] of object) {
      if (own.has(key) || isInternal(key) || reveal(item) === null) continue;
      if (item === other.get(key)?.default) kept.delete(key);
      // A key that is not in a schema may be part of the secret.
      else if (isSecret && !other.has(key)) strays.add(`a key of ${formatPropertyPath(path)}`);
      else strays.add(formatPropertyPath([...path, key]));
    }
    return kept;
  });
  return { inputs: fitted, strays: [...strays] };
}

export interface Kept {
  readonly inputs: Properties;
  /**
   * Makes the kept values secret in checked inputs. The engine restores secrecy from the program's inputs, which do not
   * have these, so a stored secret would otherwise be saved in the clear.
   */
  seal(checked: Properties): Properties;
}

/**
 * The inputs with the stored values that the serving release takes and the SDK can no longer send, since a program has
 * no way to keep those. Nothing if there are none.
 */
export function withUnsendable(
  inputs: Properties,
  stored: Properties,
  serving: Inputs,
  sdk: Inputs,
): Kept | undefined {
  let count = 0;
  const isUnsendable = ({ own, other }: Place, key: string): boolean => own.has(key) && !other.has(key);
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
 * The inputs as the earlier SDK would have sent them. An SDK sends its default as if the program had written it, so a
 * value that went from one SDK's default to the other's is taken for no edit, and put back.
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

/** The inputs with the defaults that an SDK adds for what is not set, as far as the serving release takes those. */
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
  /** Those whose value is the old SDK's default, and not the new one's. Nothing shows whether the program wrote it. */
  readonly defaults: readonly { readonly path: string; readonly value: string | number | boolean }[];
}

export function sdkChanges(stored: Properties, from: Inputs, to: Inputs): SdkChanges {
  const [lacking, defaults]: [string[], SdkChanges["defaults"][number][]] = [[], []];
  rewrite(rootOf(stored, NONE, from, to), ({ object, path, own, other }) => {
    const filled = reveal(object.get(DEFAULTS));
    for (const [key, { default: value }] of own) {
      const item = reveal(object.get(key));
      if (item === null || (isList(filled) && filled.includes(key))) continue;
      // A provider's settings are stored as text.
      const isDefault = value !== undefined && (item === value || item === String(value));
      if (!other.has(key) && !isDefault) lacking.push(formatPropertyPath([...path, key]));
      else if (other.has(key) && isDefault && other.get(key)?.default !== value)
        defaults.push({ path: formatPropertyPath([...path, key]), value });
    }
    return object;
  });
  return { lacking, defaults };
}
