import {
  dynamicType,
  isArray,
  isMap,
  isNull,
  type Json,
  memberType,
  type Path,
  PathSet,
  selectorOf,
  type Type,
  unwrap,
  type Value,
} from "../cty/index.js";
import { pathsRevealing, SecretFinder, secretTexts } from "../secrets/index.js";
import { dynamicContent, isBlank, isJsonArray, isJsonObject, type JsonObject, sameData } from "./json.js";

/** What stored JSON holds at a path, looking through dynamic slots. */
function storedAt(json: Json, path: Path): Json {
  const [step, ...rest] = path;
  if (step === undefined) return json;
  const selector = selectorOf(step);
  let member: Json | undefined;
  if (isJsonObject(json) && typeof selector === "string") member = json.get(selector);
  else if (isJsonArray(json) && typeof selector === "number") member = json[selector];
  if (member !== undefined) return storedAt(member, rest);
  const content = dynamicContent(json);
  return content === undefined ? null : storedAt(content, path);
}

/** The text of everything at the secret paths of stored JSON, whose type is no longer known. */
export function storedSecretTexts(json: Json, secrets: Iterable<Path>): Set<string> {
  const texts = new Set<string>();
  for (const path of secrets) secretTexts(dynamicType, storedAt(json, path), PathSet.all, texts);
  return texts;
}

/** Fits a stored path to a value. A path into a set ends at the set. Returns nothing if the path leads to no data. */
function anchor(type: Type, value: Value, path: Path): Path | undefined {
  const steps: Path[number][] = [];
  let [own, content] = unwrap(type, value);
  for (const step of path) {
    if (own.kind === "set") break;
    const selector = selectorOf(step);
    let member: Value | undefined;
    if (isMap(content) && typeof selector === "string") member = content.get(selector);
    else if (isArray(content) && typeof selector === "number") member = content[selector];
    if (member === undefined) return undefined;
    steps.push(own.kind === "map" ? { key: String(selector) } : selector);
    [own, content] = unwrap(memberType(own, selector) ?? dynamicType, member);
  }
  return isNull(content) ? undefined : steps;
}

/** The stored secret paths that lead to data in a state. */
export function anchorSecrets(type: Type, state: Value, secrets: PathSet): PathSet {
  if (secrets.isEmpty) return secrets;
  return PathSet.of(
    [...secrets].map((path) => anchor(type, state, path)).filter((path) => path !== undefined),
  );
}

/**
 * The secret paths of a state that an upgrader changed. A secret stays secret where it was and wherever its text
 * has gone. If one has left without a trace it may have been reworked, as "10GB" into 10, so then every
 * attribute that the upgrader changed is secret.
 */
export function followSecrets(
  type: Type,
  state: Value,
  secrets: PathSet,
  json: { readonly before: JsonObject; readonly after: JsonObject },
): PathSet {
  if (secrets.isEmpty) return secrets;
  const changed = new Map(
    [...json.after].filter(([name, item]) => !isBlank(item) && !sameData(json.before.get(name), item)),
  );
  const finder = new SecretFinder(storedSecretTexts(json.before, secrets));
  const copies = pathsRevealing(type, state, (text) => finder.reveals(text));
  const present = secretTexts(dynamicType, changed, PathSet.all);
  const untraced = [...secrets].some((path) => {
    const was = storedAt(json.before, path);
    if (isBlank(was) || was === "" || (typeof was === "string" && present.has(was))) return false;
    const kept = anchor(type, state, path);
    return kept === undefined || isBlank(storedAt(json.after, kept));
  });
  return PathSet.of(
    anchorSecrets(type, state, secrets),
    copies.filter(([name]) => typeof name === "string" && changed.has(name)),
    untraced ? [...changed.keys()].map((name) => [name]) : [],
  );
}
