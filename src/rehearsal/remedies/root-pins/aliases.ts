/** The provider blocks and `providers` lines by which a root's module call stays on an earlier release. */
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
} from "../../../hcl/index.js";
import { hclString } from "../../../install/index.js";
import { type ChangeSet, merged } from "../../changeset/change-set.js";
import { blocksIn, type Module, reread, type SourceFile } from "../../units/root/modules.js";
import { localNamesOf } from "../../units/root/requirements.js";
import { edited, type FileSplice } from "./edit.js";

const ALIAS_KEY = "tfmux_alias";

interface Written {
  readonly file: SourceFile;
  readonly block: Block;
}

/** A `provider` block. */
interface Configuration extends Written {
  /** Such as `aws` or `aws.west`. */
  readonly reference: string;
  /** The manifest's alias that it picks. */
  readonly picks: string | undefined;
}

function configurationsIn(module: Module, provider: string): Configuration[] {
  const names = localNamesOf(module, provider);
  return blocksIn(module, "provider", 1)
    .filter(({ block }) => names.includes(block.labels[0] ?? ""))
    .map(({ file, block }) => {
      const [alias, picks] = ["alias", ALIAS_KEY].map((name) => literalOf(attributeOf(block.body, name)));
      return { file, block, picks, reference: [block.labels[0], alias].filter(Boolean).join(".") };
    });
}

const callsNamed = (module: Module, name: string): Written[] =>
  blocksIn(module, "module", 1).filter(({ block }) => block.labels[0] === name);

/** The entries of a call's `providers` that hand down a configuration of this provider. */
function handedDown(module: Module, provider: string, { file, block }: Written) {
  const listed = attributeOf(block.body, "providers")?.value;
  return (listed?.kind === "object" ? listed.members : []).flatMap((member) => {
    const [reference = "", name = ""] = /([\w-]+)(?:\.[\w-]+)?/.exec(textAt(file, member.value)) ?? [];
    return localNamesOf(module, provider).includes(name) ? { member, reference, name } : [];
  });
}

/** A root's modules, and the provider in question as `NAMESPACE/TYPE`. */
export interface Calls {
  readonly modules: readonly Module[];
  readonly provider: string;
  isOwn(file: SourceFile): boolean;
}

/** By the name of each call that is given one of these aliases of the manifest: that alias. */
export function aliasedCalls(
  { modules: [root], provider }: Calls,
  aliases: readonly string[],
): Map<string, string> {
  const found = new Map<string, string>();
  if (!root) return found;
  const configurations = configurationsIn(root, provider);
  for (const call of blocksIn(root, "module", 1))
    for (const { reference } of handedDown(root, provider, call)) {
      const picks = configurations.find((one) => one.reference === reference)?.picks;
      if (picks && aliases.includes(picks)) found.set(call.block.labels[0] ?? "", picks);
    }
  return found;
}

/** The manifest's aliases that any provider block picks. Nothing, if one of them takes evaluating. */
export function aliasesInUse({ modules, provider }: Calls): Set<string> | undefined {
  const picking = modules
    .flatMap((module) => configurationsIn(module, provider))
    .filter(({ block }) => attributeOf(block.body, ALIAS_KEY));
  return picking.every(({ picks }) => picks) ? new Set(picking.map(({ picks = "" }) => picks)) : undefined;
}

/** Whether the files let tfmux give a call an alias, and take it away again. */
export function canAlias({ modules, provider, isOwn }: Calls, name: string): boolean {
  const [root] = modules as [Module];
  const [calls, configurations] = [callsNamed(root, name), configurationsIn(root, provider)];
  const within = modules.filter(({ address }) => `${address}.`.startsWith(`module.${name}.`));
  const listed = attributeOf(calls[0]?.block.body, "providers")?.value.kind ?? "object";
  return (
    calls.length === 1 &&
    listed === "object" &&
    new Set(configurations.map(({ reference }) => reference)).size === configurations.length &&
    [...calls, ...configurations].every(({ file }) => isOwn(file) && !file.isJson) &&
    within.every((module) => configurationsIn(module, provider).length === 0)
  );
}

/** A provider block with the settings of `original`, which is absent for the empty default configuration. */
function copyOf(name: string, alias: string, picks: string, original: Configuration | undefined): string {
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

function handingDown(
  calls: Calls,
  name: string,
  picks: string,
  copies: Map<string, FileSplice>,
): FileSplice[] {
  const { modules, provider } = calls;
  const [root] = modules as [Module];
  const [call] = callsNamed(root, name) as [Written];
  const { file, block } = call;
  const configurations = configurationsIn(root, provider);

  function aliased(reference: string): string {
    const [local = "", own] = reference.split(".");
    let alias = own ? `${own}_${picks}` : picks;
    const taken = (): Configuration | undefined =>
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

  const handed = handedDown(root, provider, call);
  const splices = handed.map(({ member: { value }, reference }) => ({
    start: value.start,
    end: value.start + reference.length,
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

function takingBack({ modules, provider }: Calls, name: string, picks: string): FileSplice[] {
  const [root] = modules as [Module];
  const [call] = callsNamed(root, name) as [Written];
  const { file, block } = call;
  const configurations = configurationsIn(root, provider);
  const gone: Attribute[] = [];
  const splices = handedDown(root, provider, call).flatMap(({ member, reference, name: local }) => {
    if (configurations.find((one) => one.reference === reference)?.picks !== picks) return [];
    const copied = reference.replace(".tfmux_", ".").slice(0, -picks.length - 1);
    const original = configurations.some((one) => one.reference === copied && !one.picks) ? copied : local;
    const { start } = member.value;
    if (member.name !== original) return { start, end: start + reference.length, text: original };
    if (original.includes(".")) return { start, end: start + reference.length, text: original };
    gone.push(member);
    return [];
  });
  const listed = attributeOf(block.body, "providers") as Attribute;
  const isEmptied = listed.value.kind === "object" && listed.value.members.length === gone.length;
  return [...splices, ...(isEmptied ? [removal(file, listed)] : removals(file, gone))].map((one) => ({
    ...one,
    file,
  }));
}

/** Removes the aliased provider blocks that pick one of these aliases, and that nothing refers to. */
function withoutUnused(
  base: ChangeSet,
  { modules, provider, isOwn }: Calls,
  aliases: readonly string[],
): ChangeSet {
  const root = reread(modules[0] as Module, base);
  const isUsed = (reference: string): boolean =>
    root.files.some(({ text }) =>
      new RegExp(`(?<![\\w.-])${reference.replace(".", "\\.")}(?![\\w-])`).test(text),
    );
  const unused = configurationsIn(root, provider).filter(
    ({ file, picks = "", reference }) =>
      aliases.includes(picks) && reference.includes(".") && isOwn(file) && !file.isJson && !isUsed(reference),
  );
  return edited(
    base,
    unused.map(({ file, block: { start, end } }) => {
      const before = file.text.slice(0, start);
      // It takes the blank line above it along, as it came.
      const blank = /(\r?\n[ \t]*){2}$/.exec(before.slice(-80))?.[0].length;
      return { file, ...(blank ? { start: start - blank, end, text: "" } : removal(file, { start, end })) };
    }),
  );
}

/** After these changes exactly the `wanted` calls are given one of `aliases`, as far as the files can be edited. */
export function withAliases(
  base: ChangeSet,
  given: Calls,
  aliases: readonly string[],
  wanted: ReadonlyMap<string, string>,
): ChangeSet {
  const calls = { ...given, modules: given.modules.map((module) => reread(module, base)) };
  const present = aliasedCalls(calls, aliases);
  const copies = new Map<string, FileSplice>();
  const splices = [
    ...[...wanted].flatMap(([name, picks]) =>
      present.has(name) ? [] : handingDown(calls, name, picks, copies),
    ),
    ...[...present].flatMap(([name, picks]) =>
      wanted.has(name) || !canAlias(calls, name) ? [] : takingBack(calls, name, picks),
    ),
  ];
  const first = edited(base, [...splices, ...copies.values()]);
  return merged(first, withoutUnused(merged(base, first), calls, aliases));
}
