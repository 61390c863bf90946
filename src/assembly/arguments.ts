import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf, TfmuxError } from "../base/index.js";
import type { Origin } from "../manifest/index.js";
import { type Filter, quoteAll, TOP_LEVEL } from "../muxer/index.js";
import type { LoadedDefinition } from "./definition.js";
import { type LoadOptions, loadDefinition, lockManifest, typeInName } from "./load.js";
import { findBaseDir, portablePath } from "./paths.js";

const USAGE = `Usage:
  pulumi package add tfmux ./tfmux.yaml
  pulumi package add tfmux [HOST/]NAMESPACE/TYPE [VERSION] [-- FLAGS]
  pulumi package add tfmux ./terraform-provider-TYPE [-- FLAGS]
Flags: --provider-name NAME, --include TYPE,..., --exclude TYPE,...`;

function misuse(reason: string): never {
  throw new TfmuxError("usage", `${reason}\n${USAGE}`);
}

interface Arguments {
  readonly positionals: readonly string[];
  readonly name: string | undefined;
  readonly filter: Filter | undefined;
}

function readArguments(args: readonly string[]): Arguments {
  const list = { type: "string", multiple: true } as const;
  const options = { "provider-name": { type: "string" }, include: list, exclude: list } as const;
  const names = (given: string[] = []): string[] =>
    [...new Set(given.flatMap((text) => text.split(",").map((name) => name.trim())))].filter(Boolean).sort();
  try {
    const { values, positionals } = parseArgs({ args: [...args], options, allowPositionals: true });
    const [include, exclude] = [names(values.include), names(values.exclude)];
    const filter = include.length + exclude.length > 0 ? { include, exclude } : undefined;
    return { positionals, name: values["provider-name"], filter };
  } catch (error) {
    return misuse(messageOf(error).replace(/\. To specify a positional.*/s, "."));
  }
}

/**
 * Builds a package definition from the arguments of `pulumi package add tfmux`: a manifest, or a single
 * provider.
 */
export async function definitionFromArgs(
  args: readonly string[],
  cwd: string,
  options: LoadOptions = {},
): Promise<LoadedDefinition> {
  const { positionals, name: givenName, filter } = readArguments(args);
  const [subject = misuse("Name a manifest or a provider."), version, ...extra] = positionals;
  const baseDir = resolve(options.baseDir ?? findBaseDir(cwd));
  const isManifest = /\.(ya?ml|json)$/i.test(subject);
  const isFile = isManifest || subject.startsWith(".") || isAbsolute(subject);
  if (extra.length > 0 || (isFile && version !== undefined))
    misuse(`Too many arguments: ${quoteAll(positionals)}.`);
  const file = locateArgument(subject, cwd, baseDir);
  if (isManifest) {
    if (givenName !== undefined || filter)
      misuse("A manifest takes no flags: it has `name` and `exclude` of its own.");
    return loadDefinition(file, { ...options, baseDir });
  }

  const both = filter?.include.filter((name) => filter.exclude.includes(name)) ?? [];
  if (both.length > 0) misuse(`Both --include and --exclude name ${quoteAll(both)}.`);
  const [{ PACKAGE_NAME }, { parseSourceAddress }] = await Promise.all([
    import("../manifest/index.js"),
    import("../install/index.js"),
  ]);
  const origin: Origin = isFile
    ? { kind: "path", path: isAbsolute(subject) ? subject : portablePath(baseDir, file) }
    : { kind: "source", source: subject, version };
  const type = isFile ? typeInName(subject) : parseSourceAddress(subject).type;
  const name =
    givenName ?? type ?? misuse(`${subject} is not named terraform-provider-TYPE, so give --provider-name.`);
  if (!PACKAGE_NAME.test(name) || name === "pulumi") {
    misuse(
      `${JSON.stringify(name)} cannot name a package. Give --provider-name an ASCII letter followed by letters, digits, _ or -.`,
    );
  }
  const providers = [{ key: type ?? name, origin, module: TOP_LEVEL }];
  const locked = await lockManifest(
    { name, version: "0.0.0", providers, rules: [], aliases: [], checks: "error", shareTypes: true },
    baseDir,
    options,
  );
  const pin = locked.providers[0]?.pin;
  return {
    baseDir,
    definition: {
      ...locked,
      ...(pin?.kind === "source" && { version: pin.version }),
      ...(filter && { filter }),
    },
  };
}

/**
 * Resolves a path argument. Pulumi stores the arguments as they were typed, and repeats them in whichever
 * folder `pulumi install` runs. So a path that does not exist from the working folder is also tried from the
 * project's.
 */
function locateArgument(path: string, cwd: string, baseDir: string): string {
  const typed = resolve(cwd, path);
  return existsSync(typed) || !existsSync(resolve(baseDir, path)) ? typed : resolve(baseDir, path);
}
