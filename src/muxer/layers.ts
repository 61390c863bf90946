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
import { describeGap, type Gap, releasesOf, settingsIn, withoutSettings } from "./releases.js";
import type { Member } from "./types.js";
import type { UnionMap } from "./union-map.js";

const NOTHING: ObjectValue = new Map();

/**
 * Gives the settings that one layer has for exactly this provider, without those that it shares with other
 * releases.
 */
type Written = (member: Member) => ObjectValue;

function layerOf(block: Block, json: string | undefined): ObjectValue {
  const parsed = json === undefined ? NOTHING : parseJson(json);
  return isMap(parsed) ? asLayer(block, parsed) : NOTHING;
}

const blockOf = ({ schema }: Member): Block => schema.provider.block;
const inConfig: Written = (member) => layerOf(blockOf(member), member.layers?.config);
const aliasOf = ({ layers }: Member, alias: Value) => layers?.aliases?.find(({ name }) => name === alias);
const inAlias =
  (alias: Value): Written =>
  (member) =>
    layerOf(blockOf(member), aliasOf(member, alias)?.config);

/** The settings that a provider gets from one layer: those of its main release, overridden by its own. */
function shared(member: Member, [main = member]: readonly Member[], written: Written): ObjectValue {
  const block = blockOf(member);
  const inherited = main === member ? NOTHING : asLayer(block, declaredPart(block, written(main)));
  return withoutSettings(block, overlay(inherited, written(member)), member.layers?.without ?? []);
}

/**
 * Finds the settings in one layer that another release gets and `missing` does not. `isApart` says whether
 * the other release has its own place in that layer.
 */
function gapsIn(
  missing: Member,
  releases: readonly Member[],
  written: Written,
  isApart: (other: Member) => boolean = () => true,
): Gap[] {
  const received = settingsIn(blockOf(missing), shared(missing, releases, written));
  const own = settingsIn(blockOf(missing), written(missing));
  const gaps = new Map<string, Gap>();
  for (const given of releases) {
    for (const setting of given === missing ? [] : settingsIn(blockOf(given), written(given))) {
      const isWithin = (outer: string): boolean => `${setting}.`.startsWith(`${outer}.`);
      // If the provider has its own value for a block, no setting inside that block counts as missing.
      const answered = [...(missing.layers?.without ?? []), ...gaps.keys(), ...(isApart(given) ? own : [])];
      if (!received.has(setting) && !answered.some(isWithin)) gaps.set(setting, { setting, given, missing });
    }
  }
  return [...gaps.values()];
}

/**
 * Merges the provider's `config` with the chosen alias. If the alias is unknown, so is every setting that any
 * alias sets.
 */
function manifestLayers(member: Member, releases: readonly Member[], alias: Value): ObjectValue {
  const base = shared(member, releases, inConfig);
  if (isUnknown(alias)) {
    const names = releases.flatMap(({ layers }) => layers?.aliases ?? []).map(({ name }) => name);
    const keys = names.flatMap((name) => [...shared(member, releases, inAlias(name)).keys()]);
    return overlay(base, new Map(keys.map((key) => [key, unknown])));
  }
  const policy = releases.map((release) => aliasOf(release, alias)?.policy).find(Boolean);
  return overlay(base, shared(member, releases, inAlias(alias)), policy);
}

/** A provider's part of the configuration that the program gives. */
export function programLayer({ schema, configKey }: Member, program: ObjectValue, hcl: boolean): ObjectValue {
  const { block } = schema.provider;
  const own = configKey === TOP_LEVEL ? program : bare(program.get(configKey) ?? null);
  if (isUnknown(own)) return new Map([...impliedType(block).attributes.keys()].map((key) => [key, unknown]));
  if (!isMap(own)) return NOTHING;
  const declared = declaredPart(block, own);
  return asLayer(block, hcl ? withoutAbsentBlocks(block, declared) : declared);
}

/**
 * Like `programLayer`, for any release of a provider. A setting that has another shape in the main release is
 * read in that shape, and then converted.
 */
function inProgram([main]: readonly Member[], program: ObjectValue, hcl: boolean): Written {
  return (release) => {
    if (!main || main === release || main.configKey !== release.configKey)
      return programLayer(release, program, hcl);
    const read = programLayer(main, program, hcl);
    const isReshaped = (name: string): boolean =>
      blockOf(main).blocks.has(name) !== blockOf(release).blocks.has(name) && read.has(name);
    const reshaped = new Map([...read].filter(([name]) => isReshaped(name)));
    const block = blockOf(release);
    return new Map([
      ...programLayer(release, program, hcl),
      ...asLayer(block, declaredPart(block, reshaped)),
    ]);
  };
}

/** Merges layers and decodes the result. A failure to merge is returned as a problem. */
function decode(block: Block, merged: () => ObjectValue): ReturnType<typeof decodeConfig> {
  try {
    return decodeConfig(block, asConfig(block, merged()));
  } catch (error) {
    if (error instanceof ValueError) return { value: null, problems: [error] };
    throw error;
  }
}

/** The inputs from which a provider's configuration is merged. */
export interface Layering {
  /** All of the manifest's providers, including the other releases of this one. */
  readonly members: readonly Member[];
  readonly program: ObjectValue;
  readonly hcl: boolean;
  /** Accept missing required settings, since the provider may never be used. */
  readonly partial?: boolean;
}

/**
 * A provider's whole configuration: its `config`, then the alias, then the program's settings, decoded by its
 * own schema.
 */
export function configOf(
  member: Member,
  { members, program, hcl, partial }: Layering,
): ReturnType<typeof decodeConfig> {
  const block = blockOf(member);
  const releases = releasesOf(member, members);
  const alias = bare(program.get(ALIAS_KEY) ?? null);
  return decode(partial ? relax(block) : block, () =>
    overlay(
      manifestLayers(member, releases, alias),
      shared(member, releases, inProgram(releases, program, hcl)),
      member.layers?.policy ?? releases[0]?.layers?.policy,
    ),
  );
}

/** The settings, in any layer, that another release of its provider gets and this member would go without. */
export function gapsOf(member: Member, { members, program, hcl }: Layering): Gap[] {
  const releases = releasesOf(member, members);
  return [
    ...gapsIn(member, releases, inConfig),
    ...gapsIn(member, releases, inAlias(bare(program.get(ALIAS_KEY) ?? null))),
    ...gapsIn(
      member,
      releases,
      inProgram(releases, program, hcl),
      ({ configKey }) => configKey !== member.configKey,
    ),
  ];
}

/** Whether an alias picks this provider to serve every type that it offers. */
export const isPicked = ({ layers }: Member, alias: Value | undefined): boolean =>
  layers?.serves?.some((name) => name === alias) === true;

/** Ranks a provider's releases. The one that the alias picks is highest, and then the one that serves most types. */
export function relevance(
  member: Member,
  alias: Value | undefined,
  resources: Pick<UnionMap<unknown>, "keys" | "ownerOf">,
): number {
  if (isPicked(member, alias)) return Number.MAX_SAFE_INTEGER;
  return [...resources.keys()].filter((name) => resources.ownerOf(name) === member.key).length;
}

/** The error message if the program picks an alias that does not exist. */
export function aliasFault(program: ObjectValue, aliases: readonly string[]): string | undefined {
  const alias = bare(program.get(ALIAS_KEY) ?? null);
  if (isNull(alias) || isUnknown(alias) || aliases.some((name) => name === alias)) return undefined;
  const known =
    aliases.length > 0 ? `The manifest has ${quoteAll(aliases, 20)}.` : "The manifest has no `aliases`.";
  // The name itself is not repeated: a program may hold it as a secret.
  return `There is no provider alias of that name. ${known}${typeof alias === "string" ? didYouMean(alias, aliases) : ""}`;
}

/** Checks what the manifest sets for a member against its schema, alone and under each alias. */
export function checkLayers(member: Member, members: readonly Member[], problems: Problem[]): void {
  const releases = releasesOf(member, members);
  const { key, schema, layers = {} } = member;
  const block = relax(schema.provider.block);

  function check(json: string | undefined, at: ManifestPath, subject: string, alias: string | null): boolean {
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
    const faults =
      alone.problems.length > 0 ? alone : decode(block, () => manifestLayers(member, releases, alias));
    for (const { path, reason } of faults.problems) report(path, reason);
    for (const gap of gapsIn(member, releases, alias === null ? inConfig : inAlias(alias))) {
      const { key: giver } = gap.given;
      const layer = alias === null ? ["providers", giver, "config"] : ["aliases", alias, "config", giver];
      problems.push({ at: [...layer, ...gap.setting.split(".")], message: describeGap(gap) });
    }
    return problems.length === before;
  }

  const subject = `In the configuration of "${key}"`;
  if (!check(layers.config, ["providers", key, "config"], subject, null)) return;
  for (const name of new Set(
    releases.flatMap((one) => one.layers?.aliases ?? []).map((alias) => alias.name),
  )) {
    const at = ["aliases", name, "config", key];
    check(aliasOf(member, name)?.config, at, `${subject} under the alias "${name}"`, name);
  }
}
