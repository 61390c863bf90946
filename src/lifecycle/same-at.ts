import { dynamicType, equals, isWhollyKnown, type Path, type Value, valueAt } from "../cty/index.js";
import { type Block, impliedType } from "../schema/index.js";

/** Whether the value at a path is certainly the same in two objects; `undefined` if neither has the path. */
export function sameAt(block: Block, a: Value, b: Value, path: Path): boolean | undefined {
  const [before, after] = [valueAt(impliedType(block), a, path), valueAt(impliedType(block), b, path)];
  if (!before && !after) return undefined;
  const value = after?.value ?? null;
  return isWhollyKnown(value) && equals((before ?? after)?.type ?? dynamicType, before?.value ?? null, value);
}
