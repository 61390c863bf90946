import { memoize } from "../base/index.js";
import { describeType, sameType, stringType, type Type } from "../cty/index.js";
import {
  type Attribute,
  type Block,
  emptyBlock,
  isSingle,
  type NestedBlock,
  nestedType,
} from "../schema/index.js";
import { type Problem, quoteAll } from "./problems.js";
import { isSameProvider, releasesOf } from "./releases.js";
import type { Member } from "./types.js";

/** The configuration key that picks a provider alias. */
export const ALIAS_KEY = "tfmux_alias";

/** The `configKey` of providers whose configuration lies at the top level. */
export const TOP_LEVEL = "index";

/** Names that an engine reads for itself at the top level of a provider's configuration. */
const RESERVED = [ALIAS_KEY, "version", "alias"];

/**
 * Makes everything in a block optional, since one layer of configuration may be incomplete, and a provider
 * may be unused.
 */
export const relax: (block: Block) => Block = memoize((block: Block) => {
  const nested = (inner: NestedBlock): NestedBlock => ({ ...inner, minItems: 0, block: relax(inner.block) });
  const attribute = (declared: Attribute): Attribute => ({
    ...declared,
    ...(declared.required && { required: false, optional: true }),
    ...(declared.nested && { nested: nested(declared.nested) }),
  });
  return {
    ...block,
    attributes: new Map([...block.attributes].map(([name, declared]) => [name, attribute(declared)])),
    blocks: new Map([...block.blocks].map(([name, inner]) => [name, nested(inner)])),
  };
});

/** Whether it is a list or set of at most one block, which Pulumi shows as an object. */
export function holdsOne({ nesting, maxItems }: NestedBlock): boolean {
  return (nesting === "list" || nesting === "set") && maxItems === 1;
}

/** How the merged schema is built. */
export interface ConfigSchemaOptions {
  readonly aliases: readonly string[];
  /** Whether blocks are written as in HCL, where a limit of one item does not change their shape. */
  readonly hcl: boolean;
}

/** Merges the configuration schemas of all providers into one. Settings that clash are added to `problems`. */
export function mergeConfigSchemas(
  members: readonly Member[],
  { aliases, hcl }: ConfigSchemaOptions,
  problems: Problem[],
): Block {
  const byKey = new Map<string, Block>();
  // The main releases come first. If releases give a setting different shapes, programs then use the main
  // release's shape.
  const isMain = (member: Member): boolean => releasesOf(member, members)[0] === member;
  const ordered = [...members.filter(isMain), ...members.filter((member) => !isMain(member))];
  ordered.forEach((member, index) => {
    const own = relax(member.schema.provider.block);
    const { configKey, key } = member;
    for (const other of ordered.slice(0, index).filter((earlier) => earlier.configKey === configKey)) {
      if (isSameProvider(member, other)) continue;
      const place =
        configKey === TOP_LEVEL
          ? "the top level of the configuration"
          : `the configuration key "${configKey}"`;
      unite(relax(other.schema.provider.block), own, hcl, [], (path, first, second) => {
        problems.push({
          at: ["providers", key, "configKey"],
          message: `The providers "${other.key}" and "${key}" share ${place}, but \`${path.join(".")}\` is ${first} in "${other.key}" and ${second} in "${key}". Give one of them its own \`configKey\`.`,
        });
      });
    }
    byKey.set(
      configKey,
      unite(byKey.get(configKey) ?? emptyBlock, own, hcl, [], () => {}),
    );
  });

  const top = byKey.get(TOP_LEVEL) ?? emptyBlock;
  byKey.delete(TOP_LEVEL);
  for (const { key, configKey, schema } of members) {
    const at = ["providers", key, "configKey"];
    if (configKey === TOP_LEVEL) {
      if (!declares(schema.provider.block, ALIAS_KEY)) continue;
      problems.push({
        at,
        message: `The provider "${key}" has a setting "${ALIAS_KEY}" of its own. Give it a \`configKey\`.`,
      });
    } else if (RESERVED.includes(configKey)) {
      problems.push({
        at,
        message: `The configuration key "${configKey}" is reserved. Give the provider "${key}" another \`configKey\`.`,
      });
    } else if (declares(top, configKey)) {
      const others = members.filter(
        (other) => other.configKey === TOP_LEVEL && declares(other.schema.provider.block, configKey),
      );
      problems.push({
        at,
        message: `The configuration key "${configKey}" of the provider "${key}" is also a top-level setting of ${quoteAll(others.map((other) => other.key))}. Give one of them another \`configKey\`.`,
      });
    }
  }

  const choices = aliases.length > 0 ? `: ${aliases.join(", ")}` : "";
  const alias = {
    type: stringType,
    optional: true,
    description: `The provider alias to configure with${choices}.`,
  };
  return {
    ...top,
    attributes: new Map([...top.attributes, [ALIAS_KEY, alias]]),
    blocks: new Map([
      ...top.blocks,
      ...[...byKey].map(([key, block]) => [key, { nesting: "single", block }] as const),
    ]),
  };
}

function declares(block: Block, name: string): boolean {
  return block.attributes.has(name) || block.blocks.has(name);
}

type Clash = (path: readonly string[], first: string, second: string) => void;

/**
 * Merges two blocks into one that accepts the values of both. If that is impossible for a field, it reports a
 * clash and keeps the first.
 */
function unite(a: Block, b: Block, hcl: boolean, path: readonly string[], clash: Clash): Block {
  function nested(first: NestedBlock, second: NestedBlock, at: readonly string[]): NestedBlock {
    const block = unite(first.block, second.block, hcl, at, clash);
    const maxItems = first.maxItems && second.maxItems ? Math.max(first.maxItems, second.maxItems) : 0;
    const nesting =
      first.nesting === second.nesting ? first.nesting : isSingle(first.nesting) ? "single" : "list";
    return { nesting, block, maxItems };
  }

  function attribute(first: Attribute, second: Attribute, at: readonly string[]): Attribute | undefined {
    const flags = {
      ...first,
      optional: Boolean(first.optional || second.optional),
      sensitive: Boolean(first.sensitive || second.sensitive),
      deprecated: Boolean(first.deprecated && second.deprecated),
    };
    if (first.nested && second.nested) {
      if (shapeOf(first.nested, true) !== shapeOf(second.nested, true)) return undefined;
      const both = nested(first.nested, second.nested, at);
      return { ...flags, nested: both, type: nestedType(both) };
    }
    const type = first.nested || second.nested ? undefined : commonType(first.type, second.type);
    return type && { ...flags, type };
  }

  function describe(block: Block, name: string): string {
    const [inner, declared] = [block.blocks.get(name), block.attributes.get(name)];
    if (inner) return shapeOf(inner, hcl);
    return `${declared?.nested ? "a nested" : "an"} attribute of type ${declared ? describeType(declared.type) : ""}`;
  }

  const attributes = new Map(a.attributes);
  const blocks = new Map(a.blocks);
  for (const [name, second] of b.attributes) {
    const first = a.attributes.get(name);
    const both = first ? attribute(first, second, [...path, name]) : a.blocks.has(name) ? undefined : second;
    if (both) attributes.set(name, both);
    else clash([...path, name], describe(a, name), describe(b, name));
  }
  for (const [name, second] of b.blocks) {
    const first = a.blocks.get(name);
    if (!declares(a, name)) blocks.set(name, second);
    else if (first && shapeOf(first, hcl) === shapeOf(second, hcl))
      blocks.set(name, nested(first, second, [...path, name]));
    else clash([...path, name], describe(a, name), describe(b, name));
  }
  return { ...b, ...a, attributes, blocks };
}

function shapeOf(nested: NestedBlock, hcl: boolean): string {
  if (isSingle(nested.nesting)) return "a single block";
  if (nested.nesting === "map") return "a map of blocks";
  return holdsOne(nested) && !hcl ? "a block limited to one item" : "a list of blocks";
}

const isScalar = ({ kind }: Type): boolean => kind === "string" || kind === "number" || kind === "bool";

/** A type whose values convert to either of two, if the two have the same shape. */
function commonType(a: Type, b: Type): Type | undefined {
  if (sameType(a, b)) return a;
  if (isScalar(a) && isScalar(b)) return stringType;
  if (!("element" in a && "element" in b) || (a.kind === "map") !== (b.kind === "map")) return undefined;
  const element = commonType(a.element, b.element);
  return element && { kind: a.kind === b.kind ? a.kind : "list", element };
}
