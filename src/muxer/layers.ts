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

const NOTHING: ObjectValue = new Map();

/** What one layer says for a member alone. */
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

/** One layer as a member gets it: what is written for its provider's main release, and over that its own. */
function shared(member: Member, [main = member]: readonly Member[], written: Written): ObjectValue {
  const block = blockOf(member);
  const inherited = main === member ? NOTHING : asLayer(block, declaredPart(block, written(main)));
  return withoutSettings(block, overlay(inherited, written(member)), member.layers?.without ?? []);
}

/** The settings of one layer that reach another release and not this member. `isApart`: the two are written apart. */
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
      // A block that the member has a value of its own for is the member's, whole.
      const answered = [...(missing.layers?.without ?? []), ...gaps.keys(), ...(isApart(given) ? own : [])];
      if (!received.has(setting) && !answered.some(isWithin)) gaps.set(setting, { setting, given, missing });
    }
  }
  return [...gaps.values()];
}

/** The provider's `config` under the chosen alias. While the choice is unknown, so is all that an alias sets. */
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

/** A member's part of the program's layer. */
export function programLayer({ schema, configKey }: Member, program: ObjectValue, hcl: boolean): ObjectValue {
  const { block } = schema.provider;
  const own = configKey === TOP_LEVEL ? program : bare(program.get(configKey) ?? null);
  if (isUnknown(own)) return new Map([...impliedType(block).attributes.keys()].map((key) => [key, unknown]));
  if (!isMap(own)) return NOTHING;
  const declared = declaredPart(block, own);
  return asLayer(block, hcl ? withoutAbsentBlocks(block, declared) : declared);
}

/** The same, for any of a provider's releases. What is written in the main release's shapes is first read by those. */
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
  /** The manifest's providers, among which a member's other releases are. */
  readonly members: readonly Member[];
  readonly program: ObjectValue;
  readonly hcl: boolean;
  /** Overlook what is required but not set: the provider may never be used. */
  readonly partial?: boolean;
}

/** A member's configuration: its `config`, then the alias, then the program's layer, decoded by its own schema. */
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
