import { memoize } from "../base/index.js";
import {
  attributeOf,
  isArray,
  isMap,
  isNull,
  type Path,
  PathSet,
  type Step,
  type Value,
} from "../cty/index.js";
import { secretTexts } from "../secrets/index.js";
import { type Attribute, type Block, isSingle, type NestedBlock, nestedAt } from "./schema.js";

/** Rebuilds the value of a block or nested attribute, passing each of its objects through `change`. */
export function mapObjects(
  { nesting }: NestedBlock,
  value: Value,
  change: (object: Value, steps: Path) => Value,
): Value {
  if (isSingle(nesting)) return isMap(value) ? change(value, []) : value;
  if (isArray(value)) return value.map((object, index) => change(object, [index]));
  return isMap(value) ? new Map([...value].map(([key, object]) => [key, change(object, [{ key }])])) : value;
}

type Flag = "sensitive" | "writeOnly" | "computed";

const flagsWithin: (block: Block) => ReadonlySet<Flag> = memoize((block: Block) => {
  const flags = new Set<Flag>();
  for (const name of [...block.attributes.keys(), ...block.blocks.keys()]) {
    const attribute = block.attributes.get(name);
    for (const flag of ["sensitive", "writeOnly", "computed"] as const)
      if (attribute?.[flag]) flags.add(flag);
    const nested = nestedAt(block, name);
    if (nested) for (const flag of flagsWithin(nested.block)) flags.add(flag);
  }
  return flags;
});

/** Whether any attribute, at any depth, has the flag. */
export function hasFlag(block: Block, flag: Flag): boolean {
  return flagsWithin(block).has(flag);
}

/** The paths of the non-null values whose attribute has the flag. One inside a set gives the set's path. */
export function flaggedPaths(block: Block, value: Value, flag: Flag): Path[] {
  const paths: Path[] = [];
  const visit = (schema: Block, object: Value, path: Step[], set: Path | undefined): void => {
    if (!isMap(object) || !hasFlag(schema, flag)) return;
    for (const [name, member] of object) {
      const nested = nestedAt(schema, name);
      if (schema.attributes.get(name)?.[flag]) {
        if (!isNull(member)) paths.push(set ?? [...path, name]);
      } else if (nested && hasFlag(nested.block, flag)) {
        const within = set ?? (nested.nesting === "set" ? [...path, name] : undefined);
        mapObjects(nested, member, (item, steps) => {
          visit(nested.block, item, [...path, name, ...steps], within);
          return item;
        });
      }
    }
  };
  visit(block, value, [], undefined);
  return paths;
}

/** Passes the value of each attribute with the flag, at any depth, through `change`. */
function mapFlagged(block: Block, object: Value, flag: Flag, change: (value: Value) => Value): Value {
  if (!isMap(object) || !hasFlag(block, flag)) return object;
  const members = [...object.keys()].map((name): [string, Value] => {
    const member = attributeOf(object, name);
    const nested = nestedAt(block, name);
    if (block.attributes.get(name)?.[flag]) return [name, change(member)];
    if (!nested) return [name, member];
    return [name, mapObjects(nested, member, (item) => mapFlagged(nested.block, item, flag, change))];
  });
  return new Map(members);
}

/** The object with its write-only attributes null, as every plan and state must have them. */
export function withoutWriteOnly(block: Block, object: Value): Value {
  return mapFlagged(block, object, "writeOnly", () => null);
}

/** The attributes that a path passes through, outermost first. */
export function attributesAlong(block: Block, path: Path): Attribute[] {
  const attributes: Attribute[] = [];
  let current: Block | undefined = block;
  for (const step of path) {
    if (typeof step !== "string" || !current) continue;
    const attribute = current.attributes.get(step);
    if (attribute) attributes.push(attribute);
    current = nestedAt(current, step)?.block;
  }
  return attributes;
}

/** Whether a path lies at or beneath a sensitive or write-only attribute. */
export function isSensitivePath(block: Block, path: Path): boolean {
  return attributesAlong(block, path).some((attribute) => attribute.sensitive || attribute.writeOnly);
}

/** The text of every sensitive and write-only value in the objects, added to `known`. */
export function sensitiveTexts(
  block: Block,
  objects: readonly Value[],
  known: Iterable<string> = [],
): Set<string> {
  const texts = new Set(known);
  const visit = (schema: Block, object: Value): Value => {
    if (!isMap(object) || !(hasFlag(schema, "sensitive") || hasFlag(schema, "writeOnly"))) return object;
    for (const [name, member] of object) {
      const [attribute, nested] = [schema.attributes.get(name), nestedAt(schema, name)];
      if (attribute?.sensitive || attribute?.writeOnly)
        secretTexts(attribute.type, member, PathSet.all, texts);
      else if (nested) mapObjects(nested, member, (item) => visit(nested.block, item));
    }
    return object;
  };
  for (const object of objects) visit(block, object);
  return texts;
}
