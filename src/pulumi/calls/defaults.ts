/** Inputs that no program set: a static package's defaults and generated names, which `__defaults` lists. */
import type { ObjectShape } from "../../naming/index.js";
import { DEFAULTS, isList, isObject, type Properties, type Property, reveal } from "../values/index.js";

/** The keys of an object that were defaulted. */
export function defaultedKeys(inputs: Properties): string[] {
  const listed = reveal(inputs.get(DEFAULTS));
  return isList(listed) ? listed.filter((key) => typeof key === "string") : [];
}

/** Adds an input that the program did not set. */
export function withDefault(inputs: Properties, property: string, value: Property): Properties {
  const keys = [...new Set([...defaultedKeys(inputs), property])].sort();
  return new Map(inputs).set(property, value).set(DEFAULTS, keys);
}

/** Copies the old inputs' defaults into the new inputs. The program never set them, so it has not removed them. */
export function keepDefaults(shape: ObjectShape, olds: Properties, news: Properties): Properties {
  return defaultedKeys(olds).reduce((result, key) => {
    const value = olds.get(key) ?? null;
    const keep =
      shape.properties.get(key)?.attribute && reveal(value) !== null && reveal(news.get(key)) === null;
    return keep ? withDefault(result, key, value) : result;
  }, news);
}

/** The old inputs as the program wrote them: without the defaults that the new inputs lack, at any depth. */
export function withoutDefaults(olds: Properties, news: Properties): Properties {
  return strip(olds, news) as Properties;
}

function strip(old: Property, now: Property | undefined): Property {
  const [content, other] = [reveal(old), reveal(now)];
  if (isList(content)) return content.map((item, at) => strip(item, isList(other) ? other[at] : null));
  if (!isObject(content)) return old;
  const member = (key: string): Property | undefined => (isObject(other) ? other.get(key) : undefined);
  const defaulted = defaultedKeys(content);
  const said = [...content].filter(([key]) => !defaulted.includes(key) || reveal(member(key)) !== null);
  return new Map(said.map(([key, item]) => [key, strip(item, member(key))]));
}
