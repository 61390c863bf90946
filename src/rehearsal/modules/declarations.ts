/** What a module's files say of its providers, and which modules they call. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { childOf, childrenOf, type HclEntry, parseHcl, stringOf, stringsOf } from "../../install/index.js";
import { statementsOf } from "./statements.js";

export const OVERRIDE_FILE = "tfmux_override.tf";

/** A provider under its local name. */
export interface Requirement {
  readonly name: string;
  /** As written; absent for the default, `hashicorp/NAME`. */
  readonly source?: string | undefined;
  readonly version?: string | undefined;
  readonly aliases: readonly string[];
  /** The file that has the last word on it. */
  readonly file: string;
}

/** A `version` in a `provider` block, as modules had before Terraform 0.13. */
export interface BlockVersion {
  readonly name: string;
  readonly alias: string | undefined;
  readonly version: string;
}

export interface Declarations {
  readonly required: ReadonlyMap<string, Requirement>;
  readonly blockVersions: readonly BlockVersion[];
  readonly calls: readonly string[];
}

export const isOverride = (file: string): boolean => /(^|_)override\.(tf|tofu)(\.json)?$/.test(file);

/** In the order in which the engine reads them, without the one that `tfmux relax` writes. */
function filesIn(dir: string, isTofu: boolean): string[] {
  const names = readdirSync(dir).filter(
    (name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name) && name !== OVERRIDE_FILE,
  );
  const isRead = (name: string): boolean => {
    const preferred = name.replace(/\.tf(\.json)?$/, ".tofu$1");
    return isTofu ? preferred === name || !names.includes(preferred) : preferred !== name;
  };
  return names
    .filter(isRead)
    .sort((a, b) => Number(isOverride(a)) - Number(isOverride(b)) || (a < b ? -1 : 1));
}

/** The parts of a file that matter here, as the literals that they have to be. */
function entriesIn(file: string): readonly HclEntry[] {
  const text = new TextDecoder().decode(readFileSync(file));
  if (file.endsWith(".json")) return parseHcl(text, file).entries;
  const literal = (head: string, body: string): readonly HclEntry[] =>
    parseHcl(`${head} {${body}}`, file, { references: true }).entries;
  return statementsOf(text).flatMap(({ head, body = "" }) => {
    if (/^module[\s"]/.test(head)) return literal(head, "");
    if (/^provider[\s"]/.test(head)) {
      const own = statementsOf(body).filter((one) => /^(alias|version)\s*=\s*"/.test(one.head));
      return literal(head, own.map((one) => `${one.head}\n`).join(""));
    }
    if (head !== "terraform") return [];
    const blocks = statementsOf(body).filter((one) => one.head === "required_providers");
    return blocks.flatMap((one) => literal("terraform required_providers", one.body ?? ""));
  });
}

export function readDeclarations(dir: string, isTofu: boolean): Declarations {
  const required = new Map<string, Requirement>();
  const blockVersions = new Map<string, BlockVersion>();
  const calls = new Set<string>();
  const text = (entry: HclEntry, key: string): string | undefined => {
    const child = childOf(entry, key);
    return child && stringOf(child);
  };
  for (const file of filesIn(dir, isTofu)) {
    const entries = entriesIn(join(dir, file));
    const within = (parents: readonly HclEntry[], key: string): HclEntry[] =>
      parents
        .filter((entry) => entry.key === key)
        .flatMap(childrenOf)
        .filter((entry) => entry.key !== "//");
    for (const { key } of within(entries, "module")) calls.add(key);
    for (const entry of within(within(entries, "terraform"), "required_providers")) {
      const { key: name, value } = entry;
      required.set(name, {
        name,
        file,
        ...(typeof value === "string"
          ? { version: value, aliases: [] }
          : {
              source: text(entry, "source"),
              version: text(entry, "version"),
              aliases: stringsOf(childOf(entry, "configuration_aliases")),
            }),
      });
    }
    for (const { value, ...provider } of within(entries, "provider")) {
      for (const block of [value].flat()) {
        const [alias, version] = ["alias", "version"].map((key) => text({ ...provider, value: block }, key));
        if (version) blockVersions.set(`${provider.key}.${alias}`, { name: provider.key, alias, version });
      }
    }
  }
  return { required, blockVersions: [...blockVersions.values()], calls: [...calls] };
}
