/**
 * Keeps a module call on an earlier release by giving it an aliased `provider` block and a `providers`
 * argument that passes that block to it. Also removes both again.
 */
import {
  type Attribute,
  addition,
  applySplices,
  attributeOf,
  type Block,
  holderOf,
  literalOf,
  removal,
  removals,
  textAt,
} from "../../../../hcl/index.js";
import { hclString } from "../../../../install/index.js";
import { type ChangeSet, merged } from "../../../changeset/change-set.js";
import { blocksIn, type Module, reread, type SourceFile } from "../../../units/root/modules.js";
import { localNamesOf } from "../../../units/root/requirements.js";
import { type FileSplice, withSplices } from "./splices.js";

const ALIAS_KEY = "tfmux_alias";

interface BlockInFile {
  readonly file: SourceFile;
  readonly block: Block;
}

/** A `provider` block. */
interface ProviderBlock extends BlockInFile {
  /** How a `providers` argument refers to the block, such as `aws` or `aws.west`. */
  readonly reference: string;
  /** The value of its `tfmux_alias` argument, which selects one of the manifest's aliases. */
  readonly picks: string | undefined;
}

function providerBlocksIn(module: Module, provider: string): ProviderBlock[] {
  const names = localNamesOf(module, provider);
  return blocksIn(module, "provider", 1)
    .filter(({ block }) => names.includes(block.labels[0] ?? ""))
    .map(({ file, block }) => {
      const [alias, picks] = ["alias", ALIAS_KEY].map((name) => literalOf(attributeOf(block.body, name)));
      return { file, block, picks, reference: [block.labels[0], alias].filter(Boolean).join(".") };
    });
}

const callsNamed = (module: Module, name: string): BlockInFile[] =>
  blocksIn(module, "module", 1).filter(({ block }) => block.labels[0] === name);

/**
 * The entries of a module call's `providers` argument that pass a configuration of this provider. `start` is
 * where the reference to the configuration begins.
 */
function passedProviders(module: Module, provider: string, { file, block }: BlockInFile) {
  const listed = attributeOf(block.body, "providers")?.value;
  return (listed?.kind === "object" ? listed.members : []).flatMap((member) => {
    // The reference may stand in quotes or in parentheses.
    const match = /([\w-]+)(?:\.[\w-]+)?/.exec(textAt(file, member.value));
    const [reference = "", name = ""] = match ?? [];
    const start = member.value.start + (match?.index ?? 0);
    return localNamesOf(module, provider).includes(name) ? { member, reference, name, start } : [];
  });
}

/**
 * A root's modules, with the root module first, and the provider whose aliases are edited, as
 * `NAMESPACE/TYPE`.
 */
export interface AliasScope {
  readonly modules: readonly Module[];
  readonly provider: string;
  isOwn(file: SourceFile): boolean;
}

/** Maps the name of each module call that is given one of these manifest aliases to that alias. */
export function aliasedCalls(
  { modules: [root], provider }: AliasScope,
  aliases: readonly string[],
): Map<string, string> {
  const found = new Map<string, string>();
  if (!root) return found;
  const configurations = providerBlocksIn(root, provider);
  for (const call of blocksIn(root, "module", 1))
    for (const { reference } of passedProviders(root, provider, call)) {
      const picks = configurations.find((one) => one.reference === reference)?.picks;
      if (picks && aliases.includes(picks)) found.set(call.block.labels[0] ?? "", picks);
    }
  return found;
}

/**
 * The manifest aliases that any provider block selects, or undefined if some `tfmux_alias` is not a literal.
 */
export function aliasesInUse({ modules, provider }: AliasScope): Set<string> | undefined {
  const picking = modules
    .flatMap((module) => providerBlocksIn(module, provider))
    .filter(({ block }) => attributeOf(block.body, ALIAS_KEY));
  return picking.every(({ picks }) => picks) ? new Set(picking.map(({ picks = "" }) => picks)) : undefined;
}

/**
 * Whether tfmux can give a module call an alias and later remove it. The call and the provider blocks must be
 * in native-syntax files that only this root uses, and the called modules must not configure the provider
 * themselves.
 */
export function canAlias({ modules, provider, isOwn }: AliasScope, name: string): boolean {
  const [root] = modules as [Module];
  const [calls, configurations] = [callsNamed(root, name), providerBlocksIn(root, provider)];
  const within = modules.filter(({ address }) => `${address}.`.startsWith(`module.${name}.`));
  const listed = attributeOf(calls[0]?.block.body, "providers")?.value.kind ?? "object";
  return (
    calls.length === 1 &&
    listed === "object" &&
    new Set(configurations.map(({ reference }) => reference)).size === configurations.length &&
    [...calls, ...configurations].every(({ file }) => isOwn(file) && !file.isJson) &&
    within.every((module) => providerBlocksIn(module, provider).length === 0)
  );
}

/**
 * The text of an aliased provider block with the settings of `original`. A root that relies on the implied,
 * empty default configuration has no `original`.
 */
function copyOf(name: string, alias: string, picks: string, original: ProviderBlock | undefined): string {
  let settings = "";
  if (original) {
    const { file, block } = original;
    const own = block.body.attributes().filter((one) => ["alias", "version", ALIAS_KEY].includes(one.name));
    const inner = applySplices(file.text, removals(file, own));
    settings = inner
      .slice(block.body.start + 1, block.body.end - 1 - (file.text.length - inner.length))
      .trim();
  }
  const lines = [
    `# Added by tfmux, for modules on the earlier release. Keep its settings the same as those of ${original?.reference ?? name}.`,
    `alias       = ${hclString(alias)}`,
    `${ALIAS_KEY} = ${hclString(picks)}`,
  ];
  return `provider ${hclString(name)} {\n${lines.map((line) => `  ${line}\n`).join("")}${settings && `\n  ${settings}\n`}}`;
}

/**
 * The splices that make a module call use the manifest alias `picks`. The provider blocks that it needs are
 * collected in `copies`, so that several calls share them.
 */
function addingAlias(
  calls: AliasScope,
  name: string,
  picks: string,
  copies: Map<string, FileSplice>,
): FileSplice[] {
  const { modules, provider } = calls;
  const [root] = modules as [Module];
  const [call] = callsNamed(root, name) as [BlockInFile];
  const { file, block } = call;
  const configurations = providerBlocksIn(root, provider);

  function aliased(reference: string): string {
    const [local = "", own] = reference.split(".");
    let alias = own ? `${own}_${picks}` : picks;
    const taken = (): ProviderBlock | undefined =>
      configurations.find((one) => one.reference === `${local}.${alias}`);
    while (taken() && taken()?.picks !== picks) alias = `tfmux_${alias}`;
    if (!taken() && !copies.has(`${local}.${alias}`)) {
      const original = configurations.find((one) => one.reference === reference);
      const { file: at, block: above } = original ?? call;
      const text = `\n\n${copyOf(local, alias, picks, original)}`;
      const end = above.end + (/^[^\r\n]*/.exec(at.text.slice(above.end))?.[0].length ?? 0);
      copies.set(`${local}.${alias}`, { file: at, start: end, end, text });
    }
    return `${local}.${alias}`;
  }

  const handed = passedProviders(root, provider, call);
  const splices = handed.map(({ start, reference }) => ({
    start,
    end: start + reference.length,
    text: aliased(reference),
  }));
  if (!handed.some(({ member }) => !member.name.includes("."))) {
    const [local = ""] = localNamesOf(root, provider);
    const called = modules.find(({ address }) => address === `module.${name}`) as Module;
    const line = `${localNamesOf(called, provider)[0]} = ${aliased(local)}`;
    const body = holderOf(file, block.body);
    const [listed] = body.members.find((one) => one.name === "providers")?.holders ?? [];
    const source = body.members.findLast((one) => ["source", "version"].includes(one.name));
    splices.push(
      ...(listed
        ? addition(file, listed, () => line)
        : addition(file, body, () => `providers = { ${line} }`, source)),
    );
  }
  return splices.map((one) => ({ ...one, file }));
}

/**
 * The splices that point a module call back at the provider blocks from which its aliased ones were copied.
 */
function removingAlias({ modules, provider }: AliasScope, name: string, picks: string): FileSplice[] {
  const [root] = modules as [Module];
  const [call] = callsNamed(root, name) as [BlockInFile];
  const { file, block } = call;
  const configurations = providerBlocksIn(root, provider);
  const gone: Attribute[] = [];
  const splices = passedProviders(root, provider, call).flatMap(
    ({ member, reference, name: local, start }) => {
      if (configurations.find((one) => one.reference === reference)?.picks !== picks) return [];
      const copied = reference.replace(".tfmux_", ".").slice(0, -picks.length - 1);
      const original = configurations.some((one) => one.reference === copied && !one.picks) ? copied : local;
      if (member.name !== original || original.includes("."))
        return { start, end: start + reference.length, text: original };
      gone.push(member);
      return [];
    },
  );
  const listed = attributeOf(block.body, "providers") as Attribute;
  const isEmptied = listed.value.kind === "object" && listed.value.members.length === gone.length;
  return [...splices, ...(isEmptied ? [removal(file, listed)] : removals(file, gone))].map((one) => ({
    ...one,
    file,
  }));
}

/**
 * Removes the aliased provider blocks that select one of these manifest aliases, and that nothing refers to.
 */
function withoutUnused(
  base: ChangeSet,
  { modules, provider, isOwn }: AliasScope,
  aliases: readonly string[],
): ChangeSet {
  const root = reread(modules[0] as Module, base);
  const isUsed = (reference: string): boolean =>
    root.files.some(({ text }) =>
      new RegExp(`(?<![\\w.-])${reference.replace(".", "\\.")}(?![\\w-])`).test(text),
    );
  const unused = providerBlocksIn(root, provider).filter(
    ({ file, picks = "", reference }) =>
      aliases.includes(picks) && reference.includes(".") && isOwn(file) && !file.isJson && !isUsed(reference),
  );
  return withSplices(
    base,
    unused.map(({ file, block: { start, end } }) => {
      const before = file.text.slice(0, start);
      // The blank line above the block was added with it, so it is removed with it.
      const blank = /(\r?\n[ \t]*){2}$/.exec(before.slice(-80))?.[0].length;
      return { file, ...(blank ? { start: start - blank, end, text: "" } : removal(file, { start, end })) };
    }),
  );
}

/**
 * Returns the changes after which exactly the `wanted` module calls are given one of the manifest's
 * `aliases`. `wanted` maps a call's name to its alias. A call whose files tfmux cannot edit keeps the alias
 * that it has.
 */
export function withAliases(
  base: ChangeSet,
  given: AliasScope,
  aliases: readonly string[],
  wanted: ReadonlyMap<string, string>,
): ChangeSet {
  const calls = { ...given, modules: given.modules.map((module) => reread(module, base)) };
  const present = aliasedCalls(calls, aliases);
  const copies = new Map<string, FileSplice>();
  const splices = [
    ...[...wanted].flatMap(([name, picks]) =>
      present.has(name) ? [] : addingAlias(calls, name, picks, copies),
    ),
    ...[...present].flatMap(([name, picks]) =>
      wanted.has(name) || !canAlias(calls, name) ? [] : removingAlias(calls, name, picks),
    ),
  ];
  const first = withSplices(base, [...splices, ...copies.values()]);
  return merged(first, withoutUnused(merged(base, first), calls, aliases));
}
