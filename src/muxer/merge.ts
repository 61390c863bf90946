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
 * Merges a later layer of configuration into an earlier one. A key that is absent or null in the later layer
 * keeps its value, and `policy` decides for the others. Throws a `ValueError` if an object would merge with
 * an array.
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
    // The path is safe to show: both layers have it, and one of them is the manifest's, which holds no
    // secret.
    throw new ValueError(
      path,
      `the policy ${policy} cannot merge ${second} into ${first}. Write \`${formatPath(path)}\` the same way in both layers, or use Replace`,
    );
  }
  return later;
}
