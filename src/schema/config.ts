import { didYouMean } from "../base/index.js";
import {
  bare,
  convert,
  describeValue,
  distinct,
  isArray,
  isMap,
  isNull,
  isWhollyKnown,
  type Path,
  Unknown,
  type Value,
  ValueError,
  withUnifiedMembers,
} from "../cty/index.js";
import { absentBlock, impliedType } from "./implied-type.js";
import { type Attribute, type Block, isSingle, type NestedBlock } from "./schema.js";

/** A configuration that conforms to its block, and what was wrong with it. Faulty parts are null. */
export interface DecodedConfig {
  readonly value: Value;
  readonly problems: readonly ValueError[];
}

/**
 * Does to loose data, under Terraform names, what Terraform does to a configuration before any provider sees
 * it: fills in what is absent, converts values, and checks required attributes and numbers of blocks.
 */
export function decodeConfig(block: Block, loose: Value): DecodedConfig {
  const problems: ValueError[] = [];

  function problem(path: Path, reason: string): null {
    problems.push(new ValueError(path, reason));
    return null;
  }

  function object(schema: Block, given: Value, path: Path): Value {
    if (given instanceof Unknown) return given;
    if (!isMap(given)) return problem(path, `expected an object, found ${describeValue(given)}`);
    const { attributes } = impliedType(schema);
    for (const name of given.keys()) {
      if (attributes.has(name)) continue;
      problem([...path, name], `there is no such attribute.${didYouMean(name, attributes.keys())}`);
    }
    const result = new Map<string, Value>();
    for (const [name, declared] of schema.attributes) {
      const member = given.get(name) ?? null;
      result.set(
        name,
        member === null && !declared.required ? null : attribute(declared, member, [...path, name]),
      );
    }
    for (const [name, nested] of schema.blocks) {
      result.set(name, blocks(nested, bare(given.get(name) ?? null), [...path, name]));
    }
    return result;
  }

  function attribute(declared: Attribute, given: Value, path: Path): Value {
    if (isNull(given)) return declared.required ? problem(path, "a value is required") : null;
    if (declared.computed && !declared.optional)
      return problem(path, "the provider sets this; it cannot be configured");
    if (declared.nested) return objects(declared.nested, bare(given), path, true);
    try {
      return withUnifiedMembers(declared.type, convert(declared.type, given, path), path);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      return problem(error.path, error.reason);
    }
  }

  function objects(
    { nesting, block: schema }: NestedBlock,
    given: Value,
    path: Path,
    nullable: boolean,
  ): Value {
    const member = (item: Value, at: Path): Value =>
      nullable && isNull(item) ? null : object(schema, bare(item), at);
    if (given instanceof Unknown || isSingle(nesting)) return object(schema, given, path);
    if (nesting === "map" && isMap(given)) {
      return new Map([...given].map(([key, item]) => [key.normalize(), member(item, [...path, { key }])]));
    }
    if (nesting === "map" || !isArray(given)) {
      return problem(path, `expected a ${nesting} of objects, found ${describeValue(given)}`);
    }
    const items = given.map((item, index) => member(item, [...path, index]));
    return nesting === "set" ? distinct(impliedType(schema), items) : items;
  }

  function blocks(nested: NestedBlock, given: Value, path: Path): Value {
    const { minItems = 0, maxItems = 0 } = nested;
    const before = problems.length;
    const value = (given === null ? null : objects(nested, given, path, false)) ?? absentBlock(nested);
    if (problems.length > before) return value;
    const count = isArray(value) ? value.length : value === null ? 0 : undefined;
    if (count !== undefined && count < minItems) {
      problem(path, minItems === 1 ? "a value is required" : `at least ${minItems} items are required`);
    } else if (count !== undefined && maxItems > 0 && count > maxItems) {
      // Members of a set that are not yet known may turn out to be the same.
      if (nested.nesting === "list" || isWhollyKnown(value)) problem(path, `at most ${maxItems} are allowed`);
    }
    return value;
  }

  return { value: object(block, loose ?? new Map(), []), problems };
}
