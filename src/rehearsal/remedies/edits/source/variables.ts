/** What the code alone shows about input variables: which are never set, and which an edit leaves unused. */
import { memoize } from "../../../../base/index.js";
import {
  attributeOf,
  type Expression,
  type HclFile,
  type Member,
  nativeText,
  textAt,
} from "../../../../hcl/index.js";
import type { Declaration, SourceModule } from "./declarations.js";

/** What an expression is in every unit. `empty` is a collection with no elements. */
type Constant = "null" | "empty" | undefined;

const blocksNamed = ({ files }: SourceModule, type: string, name: string) =>
  files.flatMap((file) =>
    file.body.blocks(type, 1).flatMap(({ labels, body }) => (labels[0] === name ? { file, body } : [])),
  );

const agreed = (all: readonly Constant[]): Constant => (new Set(all).size === 1 ? all[0] : undefined);

/** A variable of a called module has its default, or what a `module` block passes. A root module's may have any value. */
function variable(module: SourceModule, name: string): Constant {
  if (module.isRoot) return undefined;
  const given = (within: SourceModule, type: string, label: string, argument: string): Constant[] =>
    blocksNamed(within, type, label).flatMap(({ file, body }) => {
      const attribute = attributeOf(body, argument);
      return attribute ? [constantOf(within, file, attribute.value)] : [];
    });
  const fallback = agreed(given(module, "variable", name, "default"));
  return agreed(
    module.callers.flatMap((call) => {
      const passed = given(call.module, "module", call.name, name);
      // With `nullable = false`, a null that is passed becomes the default.
      return passed.length === 0 ? [fallback] : passed.includes("null") ? [...passed, fallback] : passed;
    }),
  );
}

/** The usual ways to write a block only if a variable is set, each with the value for which there is no block. */
const OPTIONAL_BLOCKS: readonly (readonly [RegExp, Constant])[] = [
  [/^length\((?:keys\()?var\.([\w-]+)\)?\) *(?:>|!=) *0 *\?[^?]*: *(?:\[\]|\{\})$/, "empty"],
  [/^var\.([\w-]+) *!= *null *\?[^?]*: *(?:\[\]|\{\})$/, "null"],
  [/^var\.([\w-]+) *== *null *\? *(?:\[\]|\{\}) *:/, "null"],
];

function constantOf(module: SourceModule, file: HclFile, value: Expression): Constant {
  const text = nativeText(file, value) ?? "";
  if (text === "null") return "null";
  if (/^(\[\s*\]|\{\s*\})$/.test(text)) return "empty";
  const [, name] = /^var\.([\w-]+)$/.exec(text) ?? [];
  if (name) return variable(module, name);
  const isOff = OPTIONAL_BLOCKS.some(([pattern, off]) => {
    const [, tested] = pattern.exec(text) ?? [];
    return tested !== undefined && variable(module, tested) === off;
  });
  return isOff ? "empty" : undefined;
}

/** Whether an argument is null, or a dynamic block empty, in every unit and whatever `count` or `for_each` is. */
export function isNeverSet({ modules, file }: Declaration, member: Member): boolean {
  if (member.form === "block") return false;
  const [value, unset] = member.form === "dynamic" ? [member.forEach, "empty"] : [member.value, "null"];
  return modules.every((module) => constantOf(module, file, value) === unset);
}

const variablesIn = (text: string): string[] =>
  [...text.matchAll(/\bvar\.([\w-]+)/g)].map(([, name = ""]) => name);

/** The members that an edit takes out of a declaration. */
interface Removal {
  readonly declaration: Declaration;
  readonly members: readonly Member[];
}

/** For each removal, the variables in it that nothing uses once all the removals are made. */
export function variablesLeftUnused(removals: readonly Removal[]): string[][] {
  const countsIn = memoize(({ files }: SourceModule) => {
    const counts = new Map<string, number>();
    for (const name of files.flatMap(({ text }) => variablesIn(text)))
      counts.set(name, (counts.get(name) ?? 0) + 1);
    return counts;
  });
  const removedBy = ({ declaration, members }: Removal): string[] =>
    members.flatMap((one) => variablesIn(textAt(declaration.file, one)));
  for (const removal of removals)
    for (const counts of removal.declaration.modules.map(countsIn))
      for (const name of removedBy(removal)) counts.set(name, (counts.get(name) ?? 0) - 1);
  return removals.map((removal) =>
    [...new Set(removedBy(removal))].filter((name) =>
      removal.declaration.modules.every((module) => countsIn(module).get(name) === 0),
    ),
  );
}
