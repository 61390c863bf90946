import {
  formatPropertyPath,
  isList,
  isObject,
  type Property,
  reveal,
  Secret,
} from "../pulumi/values/index.js";
import { type Block, nestedAt } from "../schema/index.js";

/** The properties that are set and that a release has no place for. A plugin would drop them without a word. */
export function straysIn(block: Block, object: Property, path: readonly (string | number)[] = []): string[] {
  const content = reveal(object);
  if (isList(content)) return content.flatMap((item, index) => straysIn(block, item, [...path, index]));
  if (!isObject(content)) return [];
  const found = [...content].flatMap(([key, item]) => {
    const [attribute, nested] = [block.attributes.get(key), nestedAt(block, key)];
    if (key.startsWith("__") || reveal(item) === null) return [];
    if (!attribute?.optional && !attribute?.required) return formatPropertyPath([...path, key]);
    const inner = reveal(item);
    const members = nested?.nesting === "map" && isObject(inner) ? [...inner.values()] : [item];
    return nested ? members.flatMap((member) => straysIn(nested.block, member, [...path, key])) : [];
  });
  // The keys of a secret are secret too.
  return object instanceof Secret && found.length > 0 ? [`a key of ${formatPropertyPath(path)}`] : found;
}
