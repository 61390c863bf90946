/**
 * Writes the override file that replaces a module's version constraints where tfmux may not edit the module's
 * own files.
 */
import { basename, join } from "node:path";
import { TfmuxError } from "../../../../base/index.js";
import { hclString } from "../../../../install/index.js";
import { type ChangeSet, textIn } from "../../../changeset/change-set.js";
import { isOverride, type Module, OVERRIDE_FILE } from "../../../units/root/modules.js";
import { constraintsOf, localNamesOf, requirementsOf } from "../../../units/root/requirements.js";

const HEADER = "# Written by `tfmux relax`, which also removes it. It lifts this module's constraints on: ";

/** The providers, as `NAMESPACE/TYPE`, whose constraints the override file in a folder lifts. */
export function liftedIn(changes: ChangeSet, dir: string): string[] {
  const file = join(dir, OVERRIDE_FILE);
  const text = textIn(changes, file)?.replace(/^\ufeff/, "");
  if (text === undefined) return [];
  if (text.startsWith(HEADER)) return text.slice(HEADER.length).split(/\r?\n/)[0]?.split(", ") ?? [];
  throw new TfmuxError("usage", `tfmux did not write ${file}. Rename it, and run this again.`);
}

function entryFor(module: Module, name: string, version: string | undefined): string {
  const { source = `hashicorp/${name}`, aliases = [], file } = requirementsOf(module).get(name) ?? {};
  if (file && isOverride(file.path) && basename(file.path) > OVERRIDE_FILE)
    throw new TfmuxError(
      "usage",
      `${file.path} is read after ${OVERRIDE_FILE}, so its constraint on ${name} cannot be lifted. Remove that constraint, or rename the file to override.tf.`,
    );
  if (![name, ...aliases].every((word) => /^[\w.-]+$/.test(word)))
    throw new TfmuxError("usage", `${file?.path} has a provider name or alias that is not valid.`);
  // An override replaces the whole entry in `required_providers`, so the entry's other keys are repeated.
  const settings = [
    ...(version
      ? [`source  = ${hclString(source)}`, `version = ${hclString(version)}`]
      : [`source = ${hclString(source)}`]),
    ...(aliases.length > 0 ? ["", `configuration_aliases = [${aliases.join(", ")}]`] : []),
  ];
  return `    ${name} = {\n${settings.map((line) => (line ? `      ${line}\n` : "\n")).join("")}    }\n`;
}

/**
 * The text of a module's override file, or undefined if it needs none. `lifted` maps each `NAMESPACE/TYPE` to
 * the version that replaces the module's constraints, or to undefined if they are only removed.
 */
function overrideText(module: Module, lifted: ReadonlyMap<string, string | undefined>): string | undefined {
  const [entries, blocks, named]: [string[], string[], string[]] = [[], [], []];
  for (const [provider, version] of [...lifted].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const constraints = constraintsOf(module).filter((one) => one.provider === provider);
    const names = version
      ? localNamesOf(module, provider)
      : constraints.flatMap((one) => (one.block ? [] : one.name));
    if (constraints.length + names.length > 0) named.push(provider);
    entries.push(...names.map((name) => entryFor(module, name, version)));
    for (const { name, block } of constraints) {
      const alias = block?.alias === undefined ? "" : `  alias   = ${hclString(block.alias)}\n`;
      if (block) blocks.push(`provider ${hclString(name)} {\n${alias}  version = ">= 0.0.0"\n}\n`);
    }
  }
  const required =
    entries.length > 0 ? [`terraform {\n  required_providers {\n${entries.join("")}  }\n}\n`] : [];
  return named.length > 0 ? [`${HEADER}${named.join(", ")}\n`, ...required, ...blocks].join("\n") : undefined;
}

/**
 * The change after which the override file in `dir` lifts exactly these constraints. A file that differs only
 * in its line endings is left alone.
 */
export function withOverride(
  base: ChangeSet,
  module: Module,
  lifted: ReadonlyMap<string, string | undefined>,
  dir: string = module.dir,
): ChangeSet {
  const [file, text] = [join(dir, OVERRIDE_FILE), overrideText(module, lifted)];
  // This throws if the file exists and tfmux did not write it.
  liftedIn(base, dir);
  if (textIn(base, file)?.replaceAll("\r\n", "\n") === text) return new Map();
  return new Map([[file, text === undefined ? null : { content: text }]]);
}
