/** Finds secrets in values. */
import {
  bare,
  dynamicType,
  isArray,
  isMap,
  isNumber,
  memberType,
  numberText,
  type Path,
  type PathSet,
  type Step,
  type Type,
  unwrap,
  type Value,
} from "../cty/index.js";
import { DISTINCTIVE } from "./forms.js";

/**
 * Collects the text of each string and number at a secret path, and the keys of secret maps, except short
 * ones such as `host`.
 */
export function secretTexts(
  type: Type,
  value: Value,
  secrets: PathSet,
  into = new Set<string>(),
): Set<string> {
  if (secrets.isEmpty) return into;
  const [own, content] = unwrap(type, value);
  if (isArray(content) || isMap(content)) {
    for (const [key, member] of content.entries()) {
      if (own.kind === "map" && secrets.isWhole && String(key).length >= DISTINCTIVE) into.add(String(key));
      secretTexts(memberType(own, key) ?? dynamicType, member, secrets.child(key), into);
    }
  } else if (secrets.isWhole && typeof content === "string" && content !== "") into.add(content);
  else if (secrets.isWhole && isNumber(content) && numberText(content).length >= 4)
    into.add(numberText(content));
  return into;
}

/** The strings that lie outside the secret paths. */
export function* plainTexts(value: Value, secrets: PathSet): Iterable<string> {
  const content = secrets.isWhole ? null : bare(value);
  if (typeof content === "string") yield content;
  else if (isArray(content) || isMap(content))
    for (const [key, member] of content.entries()) yield* plainTexts(member, secrets.child(key));
}

/**
 * Finds the paths in a value whose text `reveals` a secret. Providers copy inputs into other attributes, and
 * upgraders move them, so marking the original path is not enough.
 */
export function pathsRevealing(type: Type, value: Value, reveals: (text: string) => boolean): Path[] {
  const paths: Path[] = [];
  const visit = (slot: Type, item: Value, path: Step[], set: Path | undefined): void => {
    const [own, content] = unwrap(slot, item);
    if (typeof content === "string" || isNumber(content)) {
      if (reveals(typeof content === "string" ? content : numberText(content))) paths.push(set ?? [...path]);
    } else if (isArray(content) || isMap(content)) {
      const within = set ?? (own.kind === "set" ? [...path] : undefined);
      for (const [key, member] of content.entries()) {
        const isKey = typeof key === "string" && (own.kind === "map" || own !== slot);
        if (isKey && key.length >= 4 && reveals(key)) paths.push(within ?? [...path]);
        path.push(own.kind === "map" ? { key: String(key) } : key);
        visit(memberType(own, key) ?? dynamicType, member, path, within);
        path.pop();
      }
    }
  };
  visit(type, value, [], undefined);
  return paths;
}
