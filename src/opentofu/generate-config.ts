import { isMap, type Value } from "../cty/index.js";
import { absentBlock, type Block, mapObjects, nestedAt } from "../schema/index.js";

/** A configuration for an imported object whose provider cannot generate one: its state, without what cannot be set. */
export function generateConfig(block: Block, state: Value, top = true): Value {
  if (!isMap(state)) return state;
  const members = [...state].map(([name, value]): [string, Value] => {
    const attribute = block.attributes.get(name);
    const nested = nestedAt(block, name);
    if (attribute && !attribute.required) {
      // SDKv2 declares `id` as optional, and stores an unset string as an empty one.
      const unsettable = attribute.computed && (!attribute.optional || (top && name === "id"));
      if (unsettable || attribute.deprecated || value === "") return [name, null];
    }
    if (!nested) return [name, value];
    if (!attribute && nested.block.deprecated) return [name, absentBlock(nested)];
    return [name, mapObjects(nested, value, (object) => generateConfig(nested.block, object, false))];
  });
  return new Map(members);
}
