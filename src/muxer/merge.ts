import {
  bare,
  formatPath,
  isArray,
  isMap,
  isNull,
  type ObjectValue,
  type Path,
  type Value,
  ValueError,
} from "../cty/index.js";
import type { Policy } from "./types.js";

/**
 * Lays one layer of configuration over another. Keys that the later does not set (absent or null) are kept; for
 * a key that it sets, the policy decides. Throws a `ValueError` where an object would merge with an array.
 */
export function overlay(
  earlier: ObjectValue,
  later: ObjectValue,
  policy: Policy = "Replace",
  path: Path = [],
): ObjectValue {
  const result = new Map(earlier);
  for (const [key, value] of later) {
    if (isNull(value)) continue;
    result.set(
      key,
      policy === "Replace" ? value : merge(earlier.get(key) ?? null, value, policy, [...path, key]),
    );
  }
  return result;
}

function merge(earlier: Value, later: Value, policy: Policy, path: Path): Value {
  const [a, b] = [bare(earlier), bare(later)];
  if (isMap(a) && isMap(b)) return overlay(a, b, policy, path);
  if (isArray(a) && isArray(b)) return policy === "MergeObjectsAppendArrays" ? [...a, ...b] : later;
  if ((isMap(a) && isArray(b)) || (isArray(a) && isMap(b))) {
    const [first, second] = isMap(a) ? ["an object", "an array"] : ["an array", "an object"];
    // Both layers have this path, and one of them is the manifest's, so no step of it is secret.
    throw new ValueError(
      path,
      `the policy ${policy} cannot merge ${second} into ${first}. Write \`${formatPath(path)}\` the same way in both layers, or use Replace`,
    );
  }
  return later;
}
