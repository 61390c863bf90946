/** A type is renamed: a resource gets the new name and a `moved` block, if the provider can move it. */

import type { Value } from "../../../../cty/index.js";
import {
  addition,
  type HclFile,
  holderOf,
  indentUnit,
  membersAt,
  type Splice,
} from "../../../../hcl/index.js";
import type { Candidate } from "../candidate.js";
import { linkTo, messagesAbout, releasesOf } from "../evidence/links.js";
import { namesOffered, quoteMessage, shareAWord } from "../evidence/names.js";
import { createProbe, NO_CHANGE, type Probe } from "../evidence/probe.js";
import type { Declaration, RecordedInstance } from "../source/declarations.js";
import type { Reference } from "../source/references.js";

/** The type that has replaced one that is gone. `says` is the evidence, and `alternatives` are types that are as likely. */
export interface NewType {
  readonly type: string;
  readonly says: string;
  readonly alternatives: readonly string[];
}

/** For a resource, the type to which the new release can move its state. For a data source, the type that its deprecation names. */
export async function newTypeOf(
  declaration: Declaration,
  settings: (instance: RecordedInstance) => Value,
): Promise<NewType | undefined> {
  const { mode, type, schemas, instances, unit } = declaration;
  const kind = mode === "data" ? "dataSources" : "resources";
  const [before, after] = [schemas.before[kind], schemas.after[kind]];
  const own = createProbe(declaration, type, settings);
  let [named, message]: [string[], string] = [[], ""];
  for await (const release of releasesOf(own)) {
    const text = (await messagesAbout(own, release, [])).join(" ");
    [named, message] = [
      [...namesOffered(text)].filter((name) => after.has(name)),
      `${release.version} says of it: ${quoteMessage(text)}`,
    ];
    if (text) break;
  }
  if (mode === "data")
    return named[0] ? { type: named[0], says: message, alternatives: named.slice(1) } : undefined;
  const instance = instances.find(({ prior }) => prior.state !== null);
  if (!instance || !schemas.after.capabilities.moveResourceState) return undefined;
  const words = (name: string): string[] => name.split("_").slice(1);
  const movers: string[] = [];
  for (const other of after.keys()) {
    if (before.has(other) && !named.includes(other) && !shareAWord(words(type), words(other))) continue;
    if (await createProbe(declaration, other, settings).upgraded(instance, instance.prior.state))
      movers.push(other);
  }
  const [first, ...alternatives] = movers;
  return first
    ? {
        type: first,
        says: `${unit.after.version} has no \`${type}\`, and moves its state to \`${first}\``,
        alternatives,
      }
    : undefined;
}

function movedBlock({ file, block, address }: Declaration, to: string): Splice[] {
  if (!file.isJson) {
    const unit = indentUnit(file);
    const end = block.end + (/^[^\r\n]*/.exec(file.text.slice(block.end))?.[0].length ?? 0);
    return [{ start: end, end, text: `\n\nmoved {\n${unit}from = ${address}\n${unit}to   = ${to}\n}` }];
  }
  // In JSON the move joins an existing `moved` list if it can: the engines accept a repeated key, but other tools keep only the last.
  const top = holderOf(file, file.body);
  const [existing] = membersAt(top, ["moved"]);
  const object = `{ "from": "${address}", "to": "${to}" }`;
  if (existing?.form !== "attribute" || existing.value.kind !== "tuple" || existing.value.items.length === 0)
    return addition(file, top, () => `"moved": [${object}]`);
  const start = existing.value.start + 1;
  return [{ start, end: start, text: `${object}, ` }];
}

/** One candidate for the declaration's file, and one for each other file that refers to it. */
export function typeEdits(probe: Probe, found: NewType, references: readonly Reference[]): Candidate[] {
  const { declaration, type } = probe;
  const { file, block, address, mode } = declaration;
  const renamed = address.replace(declaration.type, type);
  const start = file.isJson
    ? file.text.lastIndexOf(`"${declaration.type}"`, block.start) + 1
    : file.text.indexOf(declaration.type, block.start);
  const byFile = new Map<HclFile, Splice[]>([
    [
      file,
      [
        { start, end: start + declaration.type.length, text: type },
        ...(mode === "resource" ? movedBlock(declaration, renamed) : []),
      ],
    ],
  ]);
  for (const reference of references)
    if (reference.path.length === 0) {
      const within = [...byFile.keys()].find(({ path }) => path === reference.file.path) ?? reference.file;
      byFile.set(within, [...(byFile.get(within) ?? []), { ...reference.nameAt, text: type }]);
    }
  const isTaken = declaration.modules.some(({ declarations }) => declarations.has(renamed));
  return [...byFile].map(([changed, splices]) => ({
    kind: "type",
    path: [],
    target: [type],
    summary:
      changed === file
        ? `\`${address}\` becomes \`${renamed}\`.`
        : `The references to \`${address}\` become \`${renamed}\`.`,
    evidence: found.says,
    link: linkTo([type], mode === "data" ? "deprecation" : "move", found.says),
    isConfirmed: true,
    alternatives: found.alternatives,
    change: NO_CHANGE,
    write: { file: changed, splices: isTaken ? undefined : splices },
  }));
}
