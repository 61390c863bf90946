/** The modules that a root calls, where `get` put them, and which releases each asks for. */
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { TfmuxError } from "../../base/index.js";
import { dataDir, isNamed, type Root } from "../../inventory/root.js";
import { type Declarations, readDeclarations } from "./declarations.js";

export interface Module extends Declarations {
  /** Such as `module.network.module.vpc`. */
  readonly address: string;
  /** The root's own call that leads to it, such as `module.network`. */
  readonly top: string;
  readonly dir: string;
}

const Installed = z.object({ Modules: z.array(z.object({ Key: z.string(), Dir: z.string() })) });

function installedIn(dir: string): Map<string, string> {
  try {
    const { Modules } = Installed.parse(
      JSON.parse(readFileSync(join(dataDir(dir), "modules", "modules.json"), "utf8")),
    );
    return new Map(Modules.map(({ Key, Dir }) => [Key, resolve(dir, Dir)]));
  } catch {
    // Missing or damaged, it has the same remedy.
    return new Map();
  }
}

/** Without the root itself. The engine's list keeps modules that are no longer called, so the calls are followed. */
export function modulesOf({ name, dir, command }: Pick<Root, "name" | "dir" | "command">): Module[] {
  const installed = installedIn(dir);
  const visit = (keys: readonly string[], at: string): Module[] => {
    const declarations = readDeclarations(at, command === "tofu");
    const address = keys.map((key) => `module.${key}`).join(".");
    const called = declarations.calls.flatMap((call) => {
      const found = installed.get([...keys, call].join("."));
      if (found && existsSync(found)) return visit([...keys, call], found);
      const missing = `${address && `${address}.`}module.${call}`;
      throw new TfmuxError(
        "state",
        `In ${name}, ${missing} is not installed. Run \`${command} get\` there first.`,
      );
    });
    return keys.length === 0
      ? called
      : [{ ...declarations, address, top: `module.${keys[0]}`, dir: at }, ...called];
  };
  return visit([], dir);
}

/** `NAMESPACE/TYPE`. A host is left out, since a module that names none follows its engine. */
export const shortAddress = (source: string): string => source.toLowerCase().split("/").slice(-2).join("/");

/** The provider behind each of a module's local names. */
export function providersOf({ required, blockVersions }: Declarations): Map<string, string> {
  const names = [...required.keys(), ...blockVersions.map(({ name }) => name)];
  return new Map(
    names.map((name) => [name, shortAddress(required.get(name)?.source ?? `hashicorp/${name}`)]),
  );
}

/** All that a module itself asks of a provider's version; empty if nothing. */
export function constraintOf(module: Declarations, provider: string): string {
  const providers = providersOf(module);
  return [...module.required.values(), ...module.blockVersions]
    .flatMap(({ name, version }) =>
      version?.trim() && isNamed(providers.get(name) ?? "", shortAddress(provider)) ? version : [],
    )
    .join(", ");
}
