import { Argument, type Command, Option } from "commander";
import { PIN_FORMAT } from "../assembly/index.js";
import {
  allowsVersion,
  LOCK_FILE,
  lockOf,
  mergeLock,
  type Pin,
  type Requirement,
  readLock,
  resolvePins,
} from "../install/index.js";
import { openStatic } from "./open.js";
import { examples, jsonOption, manifestOption, print, printJson, printTable, warn } from "./shared.js";

interface InstallFlags {
  readonly manifest: string;
  readonly json?: boolean;
  readonly upgrade?: true | string[];
  readonly frozen?: boolean;
  readonly offline?: boolean;
  readonly platform?: string[];
}

/** `tfmux install`: brings the lock and the cache in line with the manifest. */
export function registerInstall(program: Command): void {
  program
    .command("install")
    .description(`fetch the providers that have a source, and write ${LOCK_FILE}`)
    .addOption(manifestOption())
    .option("--upgrade [name...]", "move these providers, or all, to the newest allowed version")
    .addOption(new Option("--frozen", "fail if the lock would change").conflicts("upgrade"))
    .option("--offline", "use only the cache and filesystem mirrors")
    .option("--platform <os_arch...>", "also lock the packages of these platforms")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "tfmux install --frozen",
        "tfmux install --upgrade aws",
        "tfmux install --platform darwin_arm64 linux_amd64",
      ),
    )
    .action(install);

  // A pin's launcher asks this which file to run. A tfmux that is too old for the pin fails.
  program
    .command("pin-runtime", { hidden: true })
    .addArgument(new Argument("<format>").choices([String(PIN_FORMAT)]))
    .action(async () => console.log((await import("../packaging/index.js")).ownPinRuntime()));
}

async function install(flags: InstallFlags): Promise<void> {
  const { readManifest } = await import("../manifest/index.js");
  const { manifest } = await readManifest(flags.manifest);
  // Pulumi fetches a static package's releases, and there is nothing to lock.
  const members = (await openStatic(flags))?.routes.members;
  if (members && !flags.json)
    return print(`Installed ${manifest.name} ${members.map(({ release }) => release.version).join(", ")}.`);
  const requirements = new Map<string, Requirement>();
  for (const { key, origin } of manifest.providers)
    if (origin.kind === "source") requirements.set(key, origin);

  const place = lockOf(flags.manifest);
  if (!flags.frozen) {
    const { HISTORY_FILE, mergeHistoryFile } = await import("../pulumi/package/index.js");
    const fits = (name: string, { version }: Pin): boolean =>
      allowsVersion(requirements.get(name)?.version, version);
    if (await mergeLock(place, fits)) warn(`Merged both sides of the conflict in ${LOCK_FILE}.`);
    if (await mergeHistoryFile(flags.manifest))
      warn(`Merged both sides of the conflict in ${HISTORY_FILE}. Add or build the package again.`);
  }
  const before = readLock(place);
  const { upgrade, frozen, offline, platform: platforms } = flags;
  const pins = await resolvePins(requirements, {
    ...place,
    upgrade,
    frozen,
    offline,
    platforms,
    prune: true,
    warn,
  });
  const providers = [...pins].map(([name, pin]) => ({
    name,
    ...pin,
    previousVersion: before.get(name)?.version ?? null,
  }));

  if (flags.json) return printJson({ providers });
  if (providers.length === 0) return print("No provider has a source, so there is nothing to fetch.");
  const moved = providers.filter(
    ({ version, previousVersion }) => previousVersion && previousVersion !== version,
  );
  printTable(
    ["PROVIDER", "SOURCE", "VERSION"],
    providers.map((row) => [
      row.name,
      row.address,
      moved.includes(row) ? `${row.version} (was ${row.previousVersion})` : row.version,
    ]),
  );
  if (moved.length > 0)
    print("\nAdd or build the package again. `tfmux upgrade` does all this, and rehearses it first.");
}
