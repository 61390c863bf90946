/**
 * Prepares a Terragrunt unit for planning. Terragrunt runs in the copy with a stand-in for the engine. The stand-in
 * reports the folder, arguments and environment of the unit's `init` and `plan`, and tfmux then runs those as for any
 * root.
 */
import { existsSync, readdirSync } from "node:fs";
import { rm, symlink } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { memoize, TfmuxError } from "../../../base/index.js";
import { bytesIn, isFile, NO_CHANGES } from "../../changeset/change-set.js";
import { type Copy, isWithin } from "../../changeset/copy.js";
import type { FoundFolder } from "../find.js";
import { type StandInCall, standInCallsIn, writeStandIn } from "../stand-in.js";
import type { Context } from "../unit.js";
import { argsFromEnv, type Engine, engineEnv } from "./engine.js";
import { keptFlags, type PrepareWorkdir, settingsFor, type Workdir } from "./workdir.js";

const CACHE = ".terragrunt-cache";

/**
 * These variables are removed. They would create a bucket, write inputs or plans to disk, run other units, or move the
 * cache out of the copy.
 */
const UNWANTED =
  /^(TG|TERRAGRUNT)_(BACKEND_BOOTSTRAP|DOWNLOAD|INPUTS_DEBUG|DEBUG|(JSON_)?OUT_DIR|ALL|GRAPH|PROVIDER_CACHE|WORKING_DIR|LOG|NO_AUTO_INIT|REPORT)/;

/**
 * Finds the state of a unit that has no backend. It lies in the unit's cache, in a folder whose name depends on the
 * unit's path.
 */
function cachedState(dir: string): string | undefined {
  const cache = join(dir, CACHE);
  const found = (existsSync(cache) ? readdirSync(cache, { recursive: true, encoding: "utf8" }) : []).filter(
    (path) => basename(path) === "terraform.tfstate" && !path.includes(".terraform"),
  );
  return found.length === 1 ? join(cache, found[0] ?? "") : undefined;
}

const usedIn = memoize((_: Copy) => new Set<string>());

export function terragruntWorkdir(found: FoundFolder, { scratch }: Context, engine: Engine): PrepareWorkdir {
  /**
   * The real folder of the unit's module. Null if the module is downloaded, and undefined until Terragrunt has been
   * asked.
   */
  let source: string | null | undefined;

  async function terragrunt(
    copy: Copy,
    env: NodeJS.ProcessEnv,
    args: readonly string[],
  ): Promise<{ stdout: string; stderr: string }> {
    const cwd = copy.path(found.dir);
    const standIn = await writeStandIn(scratch.folder(), engine.name, ["engine", engine.command, cwd]);
    const unwanted = Object.keys(env).filter((name) => UNWANTED.test(name));
    const ran = await scratch.run("terragrunt", args, {
      cwd,
      env: {
        ...engineEnv(env),
        ...Object.fromEntries(unwanted.map((name) => [name, undefined])),
        TG_TF_PATH: standIn,
        TG_NON_INTERACTIVE: "true",
        TG_NO_COLOR: "true",
        TG_TF_FORWARD_STDOUT: "true",
        TG_DISABLE_BUCKET_UPDATE: "true",
        TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
      },
    });
    const said = standInCallsIn(ran.stderr).rest.replaceAll(copy.prefix, "");
    if (!ran.ok) throw new TfmuxError("state", `Terragrunt failed.\n${said}`);
    if (/mock outputs/i.test(said))
      throw new TfmuxError(
        "state",
        "Terragrunt filled in mock_outputs for a dependency that has no outputs, so a plan proves nothing. Apply that dependency first, or give this unit `skip: true` in tfmux.units.yaml.",
      );
    return { stdout: ran.stdout.toString(), stderr: ran.stderr };
  }

  async function sourceOf(copy: Copy, env: NodeJS.ProcessEnv): Promise<string | null> {
    const { stdout } = await terragrunt(copy, env, ["render", "--json"]);
    const written: string = JSON.parse(stdout.slice(stdout.indexOf("{"))).terraform?.source ?? ".";
    const dir = resolve(copy.path(found.dir), written);
    return existsSync(dir) ? copy.original(dir) : null;
  }

  return async (copy, changes, workspace) => {
    const settings = settingsFor(found, workspace);
    await copy.apply(changes);
    // Other units' caches are removed. Terragrunt would think that a dependency with a cache is initialised, and fail
    // to read its outputs.
    for (const other of usedIn(copy))
      if (dirname(other) !== copy.path(found.dir)) await rm(other, { recursive: true, force: true });
    if (source === undefined) source = await sourceOf(copy, settings.env);
    const cache = join(copy.path(found.dir), CACHE);
    if (source) await rm(cache, { recursive: true, force: true });
    usedIn(copy).add(cache);
    const said = await terragrunt(copy, settings.env, ["run", "--", "plan"]);
    const told = standInCallsIn(`${said.stderr}\n${said.stdout}`).told;
    const [init, plan] = ["init", "plan"].map((name): StandInCall | undefined =>
      told.findLast(({ args }) => args[0] === name),
    );
    if (!plan)
      throw new TfmuxError(
        "state",
        "Terragrunt did not plan it. If it is excluded, give it `skip: true` in tfmux.units.yaml.",
      );

    const { cwd: dir } = plan;
    const state = cachedState(found.dir);
    if (state && !existsSync(join(dir, "terraform.tfstate")))
      await symlink(state, join(dir, "terraform.tfstate"));
    // An input such as get_terragrunt_dir() has to be the real path, or whatever stores it would seem to change.
    const env = Object.entries(plan.env).map(([name, value]) => [
      name,
      name.startsWith("TF_VAR_") ? value.replaceAll(copy.prefix, "") : value,
    ]);
    const original: Workdir["original"] = (path) => {
      const within = relative(dir, path);
      const own = [found.dir, source ?? []].flat().map((base) => resolve(base, within));
      const real = isFile(path)
        ? own.find((one) => bytesIn(changes, one)?.equals(bytesIn(NO_CHANGES, path) ?? Buffer.alloc(0)))
        : source && resolve(source, within);
      if (real && isWithin(cache, path)) return { path: real, origin: "local" };
      return {
        path: copy.original(path),
        origin: !isWithin(cache, path) ? "local" : source ? "generated" : "downloaded",
      };
    };
    const args = (name: string, own: StandInCall | undefined, given: readonly string[]): string[] => [
      ...argsFromEnv(plan.env, name),
      ...(own?.args ?? []),
      ...given,
    ];
    return {
      dir,
      cwd: dir,
      env: Object.fromEntries(env),
      ...keptFlags(args("init", init, settings.init), args("plan", plan, settings.plan)),
      original,
    };
  };
}
