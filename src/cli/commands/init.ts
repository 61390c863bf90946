import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import { stringify } from "yaml";
import { findBaseDir, projectFileOf } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import {
  LOCK_FILE,
  type LockEntry,
  lockOf,
  parseSourceAddress,
  readLock,
  writeLock,
} from "../../install/index.js";
import { manifestJsonSchema, parseManifest } from "../../manifest/index.js";
import { engineOfHost } from "../../packaging/index.js";
import { print, warn } from "../output.js";
import { providersFromArguments, providersFromLock, type WrittenProviders } from "./init-providers.js";

const SCHEMA_FILE = "tfmux.schema.json";

interface InitFlags {
  readonly manifest: string;
  readonly name?: string;
  readonly fromLock?: true | string;
  readonly fromState?: string;
  readonly force?: boolean;
}

/** A manifest's data, with what else `init` writes and says. */
interface Draft {
  readonly manifest: object;
  readonly pins?: ReadonlyMap<string, LockEntry>;
  readonly notes?: readonly string[];
  /** The commands that put it to use, if they are not Pulumi's. */
  readonly builds?: readonly string[];
}

/** `tfmux init`: writes a first manifest. */
export async function runInit(args: string[], flags: InitFlags): Promise<void> {
  const file = flags.manifest;
  if (existsSync(file) && !flags.force)
    throw new TfmuxError("usage", `${file} exists. Edit it, or add --force to start again.`);
  const dir = resolve(dirname(file));
  const { manifest, pins, notes = [], builds } = await draft(args, flags, dir);

  const installed = installedSchema(dir);
  const schema = installed ?? `./${SCHEMA_FILE}`;
  const text = file.endsWith(".json")
    ? `${JSON.stringify({ $schema: schema, ...manifest }, null, 2)}\n`
    : `# yaml-language-server: $schema=${schema}\n${stringify(manifest)}`;
  parseManifest(text, file);
  const place = lockOf(file);
  const lock = pins && new Map([...readLock(place), ...pins]);

  await mkdir(dir, { recursive: true });
  await writeFile(file, text);
  if (!installed)
    await writeFile(join(dir, SCHEMA_FILE), `${JSON.stringify(manifestJsonSchema(), null, 2)}\n`);
  if (lock) await writeLock(place, lock);

  print(
    `Wrote ${[file, lock && LOCK_FILE, !installed && `${SCHEMA_FILE} (for editors)`].filter(Boolean).join(", ")}.`,
  );
  for (const note of notes) print(note);
  const flag = file === "tfmux.yaml" ? "" : ` --manifest ${file}`;
  if (builds) print(`Next:\n${builds.map((build) => `  ${build}${flag}\n`).join("")}Or, for Pulumi:`);
  print(`${builds ? "  " : "Next: "}tfmux check${flag} && pulumi package add tfmux ${file}`);
}

async function draft(args: readonly string[], flags: InitFlags, dir: string): Promise<Draft> {
  const { name, fromLock, fromState } = flags;
  if ([args[0], fromLock, fromState].filter((given) => given !== undefined).length !== 1) {
    throw new TfmuxError(
      "usage",
      "Give one of: providers, as in `tfmux init hashicorp/random`; --from-lock; --from-state FILE.",
    );
  }
  const manifestOf = (providers: WrittenProviders, version = "1.0.0"): object => ({
    name: name ?? "tf",
    version,
    providers: Object.fromEntries(providers),
  });
  if (fromState !== undefined) {
    const { manifestFromState } = await import("../../inventory/index.js");
    return manifestFromState(fromState, { name, dir, warn });
  }
  if (fromLock === undefined) return { manifest: manifestOf(providersFromArguments(args, dir)) };
  const { providers, pins } = providersFromLock(fromLock === true ? ".terraform.lock.hcl" : fromLock);
  // The plain provider's state names no release, and the locked one is the release that has been applying it.
  for (const [key, entry] of providers)
    providers.set(key, { ...entry, adoptedFrom: pins.get(key)?.version ?? entry.version });
  if (projectFileOf(findBaseDir(dir))) return { manifest: manifestOf(providers), pins };

  // A lock spells out each host, and so tells which engine wrote it.
  const addresses = [...providers.values()].map(({ source = "" }) => source);
  const engine = addresses.map((address) => engineOfHost(parseSourceAddress(address).host)).find(Boolean);
  const builds = addresses.map(
    (address) => `tfmux build --for ${engine ?? "opentofu"} --out mirror --address ${address}`,
  );
  return { manifest: manifestOf(providers, "1.0.0-tfmux.1"), pins, builds };
}

/** The schema in the project's own copy of tfmux, which stays current, as a path that holds in any checkout. */
function installedSchema(dir: string): string | undefined {
  for (let at = dir; ; at = dirname(at)) {
    const file = join(at, "node_modules", "tfmux", "dist", SCHEMA_FILE);
    if (existsSync(file)) return `./${relative(dir, file).replaceAll(sep, "/")}`;
    if (dirname(at) === at) return undefined;
  }
}
