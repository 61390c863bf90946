import { attributeOf, isArray, isMap, type Value, withAttribute } from "../cty/index.js";
import { type Block, emptyValue, isSingle, nestedAt } from "../schema/index.js";
import type { Instance } from "../shim/index.js";

export type TimedStep = "create" | "read" | "update" | "delete";

const BLOCK = "timeouts";

/** Where the legacy SDK keeps timeouts in its private JSON, in nanoseconds. Its reads and deletes look there. */
const SDK_TIMEOUTS = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";

/** Whether the type's `timeouts` block can limit the step. */
export function acceptsTimeout(block: Block, step: TimedStep): boolean {
  return nestedAt(block, BLOCK)?.block.attributes.get(step)?.type.kind === "string";
}

/** A configuration or state with one timeout set, for a type that accepts it. */
export function withTimeout(block: Block, object: Value, step: TimedStep, seconds: number): Value {
  const nested = nestedAt(block, BLOCK);
  if (!nested || !isMap(object)) return object;
  const stored = attributeOf(object, BLOCK);
  const current = isArray(stored) ? stored[0] : stored;
  const duration = seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
  const timeouts = withAttribute(isMap(current) ? current : emptyValue(nested.block), step, duration);
  return withAttribute(object, BLOCK, isSingle(nested.nesting) ? timeouts : [timeouts]);
}

/** An instance that a read or a delete will take the timeout from, whichever SDK the provider is built on. */
export function timedInstance(block: Block, instance: Instance, step: TimedStep, seconds: number): Instance {
  const text = Buffer.from(instance.private).toString();
  const limit = new RegExp(`("${SDK_TIMEOUTS}":\\{[^}]*"${step}":)\\d+`);
  const bytes = limit.test(text)
    ? Buffer.from(text.replace(limit, (_, lead) => `${lead}${Math.round(seconds * 1e9)}`))
    : instance.private;
  return { ...instance, state: withTimeout(block, instance.state, step, seconds), private: bytes };
}

/**
 * A state with the `timeouts` of `original`. An engine gives a timeout to one call only, so state that kept it
 * would differ from every later configuration.
 */
export function withTimeoutsOf(original: Value, state: Value): Value {
  return isMap(state) ? withAttribute(state, BLOCK, attributeOf(original, BLOCK)) : state;
}
