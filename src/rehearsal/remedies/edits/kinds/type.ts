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
import { messagesAbout, releasesOf } from "../evidence/links.js";
import { cited, namesOffered, shareAWord } from "../evidence/names.js";
import { createTrial, type Trial } from "../evidence/trial.js";
import type { Proposal } from "../proposal.js";
import type { Declaration, Observed } from "../source/declarations.js";
import type { Use } from "../source/references.js";

/** Where a type has gone, and what shows it. */
export interface NewType {
  readonly type: string;
  readonly says: string;
  readonly rivals: readonly string[];
}

/** The type that takes a declaration's state, or for a data source the one that its deprecation names. */
export async function newTypeOf(
  declaration: Declaration,
  settings: (instance: Observed) => Value,
): Promise<NewType | undefined> {
  const { mode, type, schemas, instances, unit } = declaration;
  const kind = mode === "data" ? "dataSources" : "resources";
  const [before, after] = [schemas.before[kind], schemas.after[kind]];
  const own = createTrial(declaration, type, settings);
  let [named, message]: [string[], string] = [[], ""];
  for await (const release of releasesOf(own)) {
    const text = (await messagesAbout(own, release, [])).join(" ");
    [named, message] = [
      [...namesOffered(text)].filter((name) => after.has(name)),
      `${release.version} says of it: ${cited(text)}`,
    ];
    if (text) break;
  }
  if (mode === "data")
    return named[0] ? { type: named[0], says: message, rivals: named.slice(1) } : undefined;
  const instance = instances.find(({ prior }) => prior.state !== null);
  if (!instance || !schemas.after.capabilities.moveResourceState) return undefined;
  const words = (name: string): string[] => name.split("_").slice(1);
  const movers: string[] = [];
  for (const other of after.keys()) {
    if (before.has(other) && !named.includes(other) && !shareAWord(words(type), words(other))) continue;
    if (await createTrial(declaration, other, settings).upgraded(instance, instance.prior.state))
      movers.push(other);
  }
  const [first, ...rivals] = movers;
  return first
    ? {
        type: first,
        says: `${unit.after.version} has no \`${type}\`, and moves its state to \`${first}\``,
        rivals,
      }
    : undefined;
}

function movedBlock({ file, block, address }: Declaration, to: string): Splice[] {
  if (!file.isJson) {
    const unit = indentUnit(file);
    const end = block.end + (/^[^\r\n]*/.exec(file.text.slice(block.end))?.[0].length ?? 0);
    return [{ start: end, end, text: `\n\nmoved {\n${unit}from = ${address}\n${unit}to   = ${to}\n}` }];
  }
  // The engines read each of several keys of one name, but other tools keep only the last.
  const top = holderOf(file, file.body);
  const [existing] = membersAt(top, ["moved"]);
  const object = `{ "from": "${address}", "to": "${to}" }`;
  if (existing?.form !== "attribute" || existing.value.kind !== "tuple" || existing.value.items.length === 0)
    return addition(file, top, () => `"moved": [${object}]`);
  const start = existing.value.start + 1;
  return [{ start, end: start, text: `${object}, ` }];
}

/** One proposal for the declaration, and one for each other file that refers to it. */
export function types(trial: Trial, found: NewType, uses: readonly Use[]): Proposal[] {
  const { declaration, type } = trial;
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
  for (const use of uses)
    if (use.path.length === 0)
      byFile.set(use.file, [...(byFile.get(use.file) ?? []), { ...use.nameAt, text: type }]);
  const isTaken = declaration.module.declarations.has(renamed);
  return [...byFile].map(([changed, splices]) => ({
    kind: "type",
    path: [],
    target: [type],
    summary:
      changed === file
        ? `\`${address}\` becomes \`${renamed}\`.`
        : `The references to \`${address}\` become \`${renamed}\`.`,
    evidence: found.says,
    link: { by: mode === "data" ? "deprecation" : "move", target: [type], named: [type], says: found.says },
    isConfirmed: true,
    rivals: found.rivals,
    change: (config) => config,
    write: { file: changed, splices: isTaken ? undefined : splices },
  }));
}
