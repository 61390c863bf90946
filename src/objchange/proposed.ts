import {
  attributeOf,
  distinct,
  equals,
  isArray,
  isMap,
  isNull,
  isUnknown,
  type ObjectValue,
  setOf,
  type Value,
} from "../cty/index.js";
import {
  type Attribute,
  type Block,
  emptyValue,
  hasFlag,
  impliedType,
  isSingle,
  type NestedBlock,
} from "../schema/index.js";
import { memberAt, priorMembers } from "./prior-members.js";

/**
 * The state that a provider is asked to plan from: the configuration, in which each computed attribute that is
 * left unset keeps its prior value. On create there is no prior, and those stay null. Sets keep the
 * configuration's order. With a null configuration there is nothing to merge, and the result is `prior`.
 */
export function proposedNew(block: Block, prior: Value, config: Value): Value {
  if (isMap(config)) return mergeObject(block, prior, config);
  return isNull(config) ? prior : (prior ?? emptyValue(block));
}

function mergeObject(block: Block, prior: Value, config: Value): ObjectValue {
  const merged = new Map<string, Value>();
  for (const [name, attribute] of block.attributes) {
    merged.set(name, mergeAttribute(attribute, attributeOf(prior, name), attributeOf(config, name)));
  }
  for (const [name, nested] of block.blocks) {
    merged.set(name, mergeNested(nested, attributeOf(prior, name), attributeOf(config, name), false));
  }
  return merged;
}

function mergeAttribute({ computed, optional, nested }: Attribute, prior: Value, config: Value): Value {
  if (computed && isNull(config)) return optional && nested && wasConfigured(nested, prior) ? config : prior;
  return nested ? mergeNested(nested, prior, config, true) : config;
}

/** Whether a nested value holds something that no provider computes, so that it was set and is now removed. */
function wasConfigured({ nesting, block }: NestedBlock, value: Value): boolean {
  const objects = isSingle(nesting) ? [value] : isArray(value) || isMap(value) ? [...value.values()] : [];
  return objects.filter(isMap).some((object) =>
    [...block.attributes].some(([name, { computed, nested }]) => {
      const member = attributeOf(object, name);
      return !isNull(member) && (!computed || (nested !== undefined && wasConfigured(nested, member)));
    }),
  );
}

function mergeNested(
  { nesting, block }: NestedBlock,
  prior: Value,
  config: Value,
  inAttribute: boolean,
): Value {
  if (!isArray(config) && !isMap(config)) return config;
  if (isSingle(nesting)) return mergeObject(block, prior, config);

  // Terraform spells out an unknown member of a nested attribute as an object of unknowns.
  const merge = (before: Value | undefined, member: Value): Value =>
    before !== undefined && (isMap(member) || (inAttribute && isUnknown(member)))
      ? mergeObject(block, before, member)
      : member;
  if (isMap(config))
    return new Map([...config].map(([key, item]) => [key, merge(memberAt(prior, key), item)]));
  if (nesting === "list") return config.map((item, index) => merge(memberAt(prior, index), item));

  const type = impliedType(block);
  if (equals(setOf(type), prior, config)) return config;
  const pairs = isArray(prior) && hasFlag(block, "computed") ? priorMembers(block, prior, config) : undefined;
  const members = config.map((item) => merge(pairs?.get(item) ?? null, item));
  return pairs?.size ? distinct(type, members) : members;
}
