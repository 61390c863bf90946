import { didYouMean } from "../base/index.js";
import {
  bare,
  formatPath,
  isMap,
  isNull,
  isUnknown,
  type ObjectValue,
  type Path,
  parseJson,
  selectorOf,
  unknown,
  type Value,
  ValueError,
} from "../cty/index.js";
import { type Block, decodeConfig, flaggedPaths, impliedType } from "../schema/index.js";
import { ALIAS_KEY, relax, TOP_LEVEL } from "./config-schema.js";
import { asConfig, asLayer, declaredPart, withoutAbsentBlocks } from "./config-values.js";
import { overlay } from "./merge.js";
import { type ManifestPath, type Problem, quoteAll } from "./problems.js";
import type { Member } from "./types.js";

const NOTHING: ObjectValue = new Map();

function layerOf(block: Block, json: string | undefined): ObjectValue {
  const parsed = json === undefined ? NOTHING : parseJson(json);
  return isMap(parsed) ? asLayer(block, parsed) : NOTHING;
}

/** The provider's `config` under the chosen alias. While the choice is unknown, so is all that an alias sets. */
function manifestLayers({ schema, layers = {} }: Member, alias: Value): ObjectValue {
  const { block } = schema.provider;
  const base = layerOf(block, layers.config);
  if (isUnknown(alias)) {
    const keys = (layers.aliases ?? []).flatMap(({ config }) => [...layerOf(block, config).keys()]);
    return overlay(base, new Map(keys.map((key) => [key, unknown])));
  }
  const chosen = layers.aliases?.find(({ name }) => name === alias);
  return chosen ? overlay(base, layerOf(block, chosen.config), chosen.policy) : base;
}

/** A member's part of the program's layer. */
export function programLayer({ schema, configKey }: Member, program: ObjectValue, hcl: boolean): ObjectValue {
  const { block } = schema.provider;
  const own = configKey === TOP_LEVEL ? program : bare(program.get(configKey) ?? null);
  if (isUnknown(own)) return new Map([...impliedType(block).attributes.keys()].map((key) => [key, unknown]));
  if (!isMap(own)) return NOTHING;
  const declared = declaredPart(block, own);
  return asLayer(block, hcl ? withoutAbsentBlocks(block, declared) : declared);
}

/** Runs a merge and decodes its result; a merge that fails is one more problem. */
function decode(block: Block, merged: () => ObjectValue): ReturnType<typeof decodeConfig> {
  try {
    return decodeConfig(block, asConfig(block, merged()));
  } catch (error) {
    if (error instanceof ValueError) return { value: null, problems: [error] };
    throw error;
  }
}

/** How a member's configuration is put together. */
export interface Layering {
  readonly program: ObjectValue;
  readonly hcl: boolean;
  /** Overlook what is required but not set: the provider may never be used. */
  readonly partial?: boolean;
}

/** A member's configuration: its `config`, then the alias, then the program's layer, decoded by its own schema. */
export function configOf(
  member: Member,
  { program, hcl, partial }: Layering,
): ReturnType<typeof decodeConfig> {
  const { block } = member.schema.provider;
  const alias = bare(program.get(ALIAS_KEY) ?? null);
  return decode(partial ? relax(block) : block, () =>
    overlay(manifestLayers(member, alias), programLayer(member, program, hcl), member.layers?.policy),
  );
}

/** Whether an alias has this member serve whatever it offers. */
export const isPicked = ({ layers }: Member, alias: Value | undefined): boolean =>
  layers?.serves?.some((name) => name === alias) === true;

/** Why the alias that the program's layer picks cannot be used, if it cannot. */
export function aliasFault(program: ObjectValue, aliases: readonly string[]): string | undefined {
  const alias = bare(program.get(ALIAS_KEY) ?? null);
  if (isNull(alias) || isUnknown(alias) || aliases.some((name) => name === alias)) return undefined;
  const known =
    aliases.length > 0 ? `The manifest has ${quoteAll(aliases, 20)}.` : "The manifest has no `aliases`.";
  // The name itself is not repeated: a program may hold it as a secret.
  return `There is no provider alias of that name. ${known}${typeof alias === "string" ? didYouMean(alias, aliases) : ""}`;
}

/** Checks what the manifest sets for a member against its schema, alone and under each alias. */
export function checkLayers(member: Member, problems: Problem[]): void {
  const { key, schema, layers = {} } = member;
  const block = relax(schema.provider.block);

  function check(json: string, at: ManifestPath, subject: string, alias: string | null): boolean {
    const before = problems.length;
    const report = (path: Path, reason: string): void => {
      problems.push({
        at: [...at, ...path.map(selectorOf)],
        message: `${subject}, \`${formatPath(path)}\`: ${reason}`,
      });
    };
    const alone = decode(block, () => layerOf(block, json));
    for (const path of [
      ...flaggedPaths(block, alone.value, "sensitive"),
      ...flaggedPaths(block, alone.value, "writeOnly"),
    ]) {
      report(
        path,
        "this is sensitive, and the manifest ends up in SDKs and state. Set it in the program, as a secret.",
      );
    }
    const faults = alone.problems.length > 0 ? alone : decode(block, () => manifestLayers(member, alias));
    for (const { path, reason } of faults.problems) report(path, reason);
    return problems.length === before;
  }

  const subject = `In the configuration of "${key}"`;
  if (layers.config !== undefined && !check(layers.config, ["providers", key, "config"], subject, null))
    return;
  for (const { name, config } of layers.aliases ?? []) {
    check(config, ["aliases", name, "config", key], `${subject} under the alias "${name}"`, name);
  }
}
