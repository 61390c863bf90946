/**
 * Works out the manifest keys that let a root's provider blocks, as they are written, configure each pinned
 * release.
 */
import { type Holder, holderOf } from "../../../../hcl/index.js";
import type { Entry, ManifestData } from "../../../../manifest/index.js";
import type { Member } from "../../../../muxer/index.js";
import { type Block, nestedAt } from "../../../../schema/index.js";
import { blocksIn, type Module } from "../../../units/root/modules.js";
import { localNamesOf, shortAddress } from "../../../units/root/requirements.js";
import type { Root } from "../../../units/root/root.js";
import { typesIn } from "../state.js";

/** The bodies of a provider's blocks in all modules. */
function settingsOf(modules: readonly Module[], provider: string): Holder[] {
  return modules.flatMap((module) =>
    blocksIn(module, "provider", 1)
      .filter(({ block }) => localNamesOf(module, provider).includes(block.labels[0] ?? ""))
      .map(({ file, block }) => holderOf(file, block.body)),
  );
}

/** Whether any setting is written as a block, as `earlier` expects, where `next` expects an attribute. */
function isWrittenFor(written: readonly Holder[], earlier: Block, next: Block): boolean {
  return written
    .flatMap(({ members }) => members)
    .some(({ form, name }) => form !== "attribute" && earlier.blocks.has(name) && next.attributes.has(name));
}

/** The dotted paths of the written settings that `own` lacks and one of `others` has. */
function settingsMissing(written: readonly Holder[], own: Block, others: readonly Block[]): string[] {
  const has = (block: Block, name: string): boolean => block.attributes.has(name) || block.blocks.has(name);
  const names = written
    .flatMap(({ members }) => members)
    .flatMap(({ name, holders }) => {
      if (!has(own, name)) return others.some((other) => has(other, name)) ? [name] : [];
      const inner = nestedAt(own, name)?.block;
      const within = others.flatMap((other) => nestedAt(other, name)?.block ?? []);
      return inner ? settingsMissing(holders, inner, within).map((one) => `${name}.${one}`) : [];
    });
  return [...new Set(names)].sort();
}

/**
 * Whether a release serves one of these types, through a rule or an alias. `key` names the release that
 * serves every type that has no rule.
 */
function servesAny(data: ManifestData, member: Member, key: string, types: readonly string[]): boolean {
  const isPicked = Object.values(data.aliases ?? {}).some(({ provider }) => provider === member.key);
  const ownerOf = (type: string): unknown => data.resources?.[type]?.provider ?? key;
  return types.some(
    (type) => member.schema.resources.has(type) && (isPicked || ownerOf(type) === member.key),
  );
}

interface Subject {
  readonly root: Root;
  readonly modules: readonly Module[];
  readonly address: string;
  /** The manifest key of the provider that moves. */
  readonly key: string;
  /** Whether that key gets another release than it had. */
  readonly isNew: boolean;
}

/**
 * Sets `main` and `without` on each release of a provider. A release may run without a setting only if it
 * serves an existing resource in every state, because only then does the proof show that it still finds its
 * resources. Otherwise `without` is not set, and tfmux refuses the release when it is first used.
 */
export async function withSettings(
  data: ManifestData,
  members: readonly Member[],
  { root, modules, address, key, isNew }: Subject,
): Promise<{ data: ManifestData; notes: string[] }> {
  const written = settingsOf(modules, shortAddress(address));
  const blockOf = ({ schema }: Member): Block => schema.provider.block;
  const releases = members.filter(
    (one) => !one.isPatch && shortAddress(one.release.address) === shortAddress(address),
  );
  const next = releases.find((one) => one.key === key);
  // In a build that is served under an address of its own, the settings stay where the manifest's author put
  // them.
  if (!next) return { data, notes: [] };
  const main = releases.find((one) => isWrittenFor(written, blockOf(one), blockOf(next)));
  const [providers, notes]: [Record<string, Entry>, string[]] = [{ ...data.providers }, []];
  for (const member of releases) {
    const { main: _, without: before = [], ...entry } = providers[member.key] as Entry;
    // The settings that the previous release ran without say nothing about the new release.
    const kept = member === next && isNew ? [] : (before as string[]);
    const others = releases.filter((one) => one !== member).map(blockOf);
    const missing = settingsMissing(written, blockOf(member), others).filter((name) => !kept.includes(name));
    const types = missing.length > 0 ? (await root.states()).map((state) => typesIn(state, address)) : [];
    const isProven = types.length > 0 && types.every((own) => servesAny(data, member, key, own));
    const without = [...kept, ...(isProven ? missing : [])];
    if (isProven)
      notes.push(
        `${next.release.address} ${member.release.version} has no setting ${missing.join(" or ")}, so it runs without that. The plan shows that it still finds its resources. If it has the setting under another name, give that under \`config\` of "${member.key}" in tfmux.yaml.`,
      );
    providers[member.key] = {
      ...entry,
      ...(member === main && { main: true }),
      ...(without.length > 0 && { without }),
    };
  }
  return { data: { ...data, providers }, notes };
}
