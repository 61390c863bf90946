/** The override files that lift modules' version constraints. */
import { existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { TfmuxError } from "../../base/index.js";
import { hclString } from "../../install/index.js";
import { dataDir, type Root } from "../../inventory/root.js";
import { isOverride, type Module, OVERRIDE_FILE, readModules } from "../units/root/modules.js";
import { constraintOn, constraintsOf, requirementsOf, shortAddress } from "../units/root/requirements.js";

const HEADER = "# Written by `tfmux relax`, which also removes it. It lifts this module's constraints on: ";

/** A file that is not as it should be. With no text, it should not exist. */
export interface Override {
  readonly file: string;
  readonly text: string | undefined;
}

function present(dir: string): string | undefined {
  const file = join(dir, OVERRIDE_FILE);
  if (!existsSync(file)) return undefined;
  const text = new TextDecoder().decode(readFileSync(file)).replaceAll("\r\n", "\n");
  if (text.startsWith(HEADER)) return text;
  throw new TfmuxError(
    "usage",
    `tfmux did not write ${file}. Rename it, and run this again. Nothing was changed.`,
  );
}

/** The modules that a root calls, where `get` put them. */
export function modulesOf({ name, dir, command }: Pick<Root, "name" | "dir" | "command">): Module[] {
  const {
    modules,
    missing: [missing],
  } = readModules(dir, { isTofu: command === "tofu", dataDir: dataDir(dir) });
  if (!missing) return modules.slice(1);
  throw new TfmuxError(
    "state",
    `In ${name}, ${missing} is not installed. Run \`${command} get\` there first.`,
  );
}

/** The providers whose constraints are lifted already. */
export function liftedIn(modules: readonly Module[]): string[] {
  return modules.flatMap(({ dir }) => present(dir)?.slice(HEADER.length).split("\n")[0]?.split(", ") ?? []);
}

function overrideFor(module: Module, lifted: ReadonlySet<string>): string | undefined {
  const constraints = constraintsOf(module).filter(({ provider }) => lifted.has(provider));
  const isLifted = ({ name }: { name: string }): boolean =>
    constraints.some((one) => one.name === name && !one.block);
  const constrained = [...lifted].filter((provider) => constraintOn([module], provider)).sort();
  if (constrained.length === 0) return undefined;

  // An override replaces a whole entry, so the rest of it is repeated.
  const entries = [...requirementsOf(module).values()]
    .filter(isLifted)
    .map(({ name, source, aliases, file: { path } }) => {
      const file = basename(path);
      if (isOverride(file) && file > OVERRIDE_FILE) {
        throw new TfmuxError(
          "usage",
          `${join(module.dir, file)} is read after ${OVERRIDE_FILE}, so its constraint on ${name} cannot be lifted. Remove that constraint, or rename the file to override.tf. Nothing was changed.`,
        );
      }
      if (![name, ...aliases].every((word) => /^[\w.-]+$/.test(word)))
        throw new TfmuxError(
          "usage",
          `${join(module.dir, file)} has a provider name or alias that is not valid.`,
        );
      const settings = [
        `source = ${hclString(source ?? `hashicorp/${name}`)}`,
        ...(aliases.length > 0 ? ["", `configuration_aliases = [${aliases.join(", ")}]`] : []),
      ];
      return `    ${name} = {\n${settings.map((line) => (line ? `      ${line}\n` : "\n")).join("")}    }\n`;
    });
  const blocks = constraints
    .filter(({ block }) => block)
    .map(({ name, block }) => {
      const alias = block?.alias;
      const named = alias === undefined ? "" : `  alias   = ${hclString(alias)}\n`;
      return `provider ${hclString(name)} {\n${named}  version = ">= 0.0.0"\n}\n`;
    });
  const required =
    entries.length > 0 ? [`terraform {\n  required_providers {\n${entries.join("")}  }\n}\n`] : [];
  return [`${HEADER}${constrained.join(", ")}\n`, ...required, ...blocks].join("\n");
}

/** What has to change so that exactly these providers' constraints are lifted. */
export function overridesFor(modules: readonly Module[], providers: readonly string[]): Override[] {
  const lifted = new Set(providers.map(shortAddress));
  return [...new Map(modules.map((module) => [module.dir, module])).values()].flatMap((module) => {
    const text = overrideFor(module, lifted);
    return text === present(module.dir) ? [] : { file: join(module.dir, OVERRIDE_FILE), text };
  });
}

export async function writeOverrides(overrides: readonly Override[]): Promise<void> {
  for (const { file, text } of overrides) await (text === undefined ? rm(file) : writeFileAtomic(file, text));
}
