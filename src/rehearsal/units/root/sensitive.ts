/**
 * Finds what a root's files declare as sensitive. A provider's error may quote such a value, and the engine prints it
 * unhidden.
 */
import { join, resolve } from "node:path";
import { attributeOf, type Expression, literalOf, parseHcl } from "../../../hcl/index.js";
import { NO_CHANGES, namesIn, textIn } from "../../changeset/change-set.js";
import { blocksIn, type Module } from "./modules.js";
import type { Workdir } from "./workdir.js";

const REFERENCE = /\b(?:var|local|module)\.[\p{L}\p{N}_-]+|\bsensitive(?=\()|(?<![\w.-])ephemeral(?=\.)/gu;

/** No plan holds an ephemeral value, so it cannot be found and hidden within a message. */
type Mark = "sensitive" | "ephemeral";
const MARKS: readonly Mark[] = ["sensitive", "ephemeral"];

const markedWith =
  (marks: readonly Mark[]) =>
  ({ block }: ReturnType<typeof blocksIn>[number]): boolean =>
    marks.some((key) => literalOf(attributeOf(block.body, key)) === "true");

/**
 * A test for whether an expression may hold a sensitive value, however that was computed. It follows variables through
 * locals, module arguments and outputs by their names alone, so it errs towards hiding.
 */
export function sensitiveExpressions(
  modules: readonly Module[],
  marks = MARKS,
): (expression: string) => boolean {
  const [names, isMarked] = [new Set<string>(marks), markedWith(marks)];
  const users = new Map<string, string[]>();
  function link(text: string, { start, end }: Expression, name: string): void {
    for (const [source] of text.slice(start, end).matchAll(REFERENCE))
      users.get(source)?.push(name) ?? users.set(source, [name]);
  }
  for (const module of modules) {
    const call = `module.${module.address.split(".").at(-1)}`;
    for (const { block } of blocksIn(module, "variable", 1).filter(isMarked))
      names.add(`var.${block.labels[0]}`);
    if (blocksIn(module, "output", 1).some(isMarked)) names.add(call);
    for (const [type, labels, prefix] of [
      ["locals", 0, "local"],
      ["module", 1, "var"],
      ["output", 1, ""],
    ] as const)
      for (const { file, block } of blocksIn(module, type, labels))
        for (const { name, value } of block.body.attributes())
          link(file.text, value, prefix ? `${prefix}.${name}` : call);
  }
  for (const name of names) for (const user of users.get(name) ?? []) names.add(user);
  return (expression) => [...expression.matchAll(REFERENCE)].some(([name]) => names.has(name));
}

function textsIn(value: Expression, source: string): string[] {
  if (value.kind === "tuple") return value.items.flatMap((item) => textsIn(item, source));
  if (value.kind === "object") return value.members.flatMap((member) => textsIn(member.value, source));
  if (value.kind === "string" || value.kind === "number") return [value.value];
  // Any other expression, such as a heredoc, is taken as its source text. Redaction looks for each of its lines.
  return value.kind === "other" ? [source.slice(value.start, value.end)] : [];
}

/**
 * The values of the sensitive variables, from defaults, the environment, files and flags, and the secret backend
 * settings.
 */
export function sensitiveValues(
  modules: readonly Module[],
  { dir, env, variables, backend }: Workdir,
): string[] {
  const declared = modules.flatMap((module) => blocksIn(module, "variable", 1).filter(markedWith(MARKS)));
  const names = new Set(declared.map(({ block }) => block.labels[0]));
  const given = (text: string): string[] => {
    const value = /^\s*[[{]/.test(text) && attributeOf(parseHcl(`x=${text}`, "x").body, "x")?.value;
    return [text, ...(value ? textsIn(value, `x=${text}`) : [])];
  };
  const files = [
    ...namesIn(NO_CHANGES, dir).flatMap((name) => (/\.tfvars(\.json)?$/.test(name) ? join(dir, name) : [])),
    ...variables.flatMap((arg) =>
      arg.startsWith("-var-file=") ? resolve(dir, arg.slice("-var-file=".length)) : [],
    ),
  ];
  return [
    ...declared.flatMap(({ file, block }) => {
      const value = attributeOf(block.body, "default")?.value;
      return [...(value ? textsIn(value, file.text) : []), ...given(env[`TF_VAR_${block.labels[0]}`] ?? "")];
    }),
    ...files.flatMap((file) => {
      const { body, text } = parseHcl(textIn(NO_CHANGES, file) ?? "", file);
      return body.attributes().flatMap(({ name, value }) => (names.has(name) ? textsIn(value, text) : []));
    }),
    ...[...variables, ...backend].flatMap((arg) => {
      const [, flag, name = "", value = ""] = /^-(var|backend-config)=([^=]*)=(.*)$/s.exec(arg) ?? [];
      const isSecret = flag === "var" ? names.has(name) : /secret|password|token|conn_str|_key/.test(name);
      return isSecret ? given(value) : [];
    }),
  ];
}
