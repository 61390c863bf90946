/** Upgrades one estate, and judges tfmux's verdict by what the provider logs during the real applies. */
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import type { Folder } from "../../src/testing/files.js";
import { createFolder } from "../../src/testing/files.js";
import { takeWrites } from "../../test/support/estate.js";
import { tempFolder } from "../../test/support/index.js";
import type { Estate } from "./estate.js";
import type { Engine, World } from "./world.js";

export interface Judgement {
  /**
   * `wrong`: what tfmux called safe or wrote did more than was due. `failed`: it gave an error. `new values`: all that
   * differs is the values of objects and outputs which that apply had to make anew on either release.
   */
  readonly result: "safe" | "new values" | "true alarm" | "false alarm" | "wrong" | "failed";
  readonly verdict: string;
  readonly detail: string;
}

interface Applied {
  readonly ok: boolean;
  readonly said: string;
  readonly writes: readonly string[];
}

/**
 * Whether a line creates an object that `writes` create too, from the values of another such object, or is an output of
 * one. No update is excused.
 */
function followsNewObject({ edited }: Estate, writes: readonly string[]): (line: string) => boolean {
  const createdBy = (line: string): string | undefined => /^create \S+\/(\w+)/.exec(line)?.[1];
  const created = new Set<unknown>(writes.flatMap((line) => createdBy(line) ?? []));
  const dependents = edited.filter(({ name, link }) => created.has(name) && created.has(`r${link?.from}`));
  return (line) =>
    dependents.some(({ name }) => name === createdBy(line)) ||
    created.has(/^\s*"?(r\d+)(?:Out)?"? = /.exec(line)?.[1]);
}

export async function judgeEstate(engine: Engine, estate: Estate): Promise<Judgement> {
  const folders: Folder[] = [tempFolder()];
  const [home] = folders as [Folder];
  const remoteOf = (folder: Folder): Folder => createFolder(folder.path("remote"));
  async function twin(): Promise<readonly [Folder, World]> {
    const folder = tempFolder();
    folders.push(folder);
    cpSync(home.dir, folder.dir, { recursive: true, verbatimSymlinks: true });
    return [folder, await engine.open(folder, estate)];
  }
  try {
    await engine.create(home, estate);
    const world = await engine.open(home, estate);
    world.write(estate.deployed);
    const first = await world.apply();
    if (!first.ok) throw new Error(`The estate cannot be deployed:\n${first.said}`);
    const existing = new Set(takeWrites(remoteOf(home)).map((line) => line.split(" ")[1]));
    const deployed = existing.size;
    world.write(estate.edited);
    for (const account of readdirSync(home.path("remote")).filter((name) => name !== "writes.log"))
      for (const { name, isDeleted } of estate.drift) {
        const file = `remote/${account}/${name}.json`;
        if (!existsSync(home.path(file))) continue;
        if (isDeleted) existing.delete(`${account}/${name}`);
        if (isDeleted) rmSync(home.path(file));
        else home.write(file, { ...JSON.parse(home.read(file)), note: "DRIFT" });
      }

    /** A new object gets the new release's defaults, so its creation counts by its name alone. */
    async function apply([folder, own]: readonly [Folder, World]): Promise<Applied> {
      const applied = await own.apply();
      const writes = takeWrites(remoteOf(folder)).map((line) =>
        existing.has(line.split(" ")[1]) ? line : line.split(" ", 2).join(" "),
      );
      return { ...applied, writes };
    }
    const isPending =
      estate.drift.length > 0 || JSON.stringify(estate.deployed) !== JSON.stringify(estate.edited);
    const due = isPending ? await apply(await twin()) : { ...first, writes: [] };
    const beyond = ({ ok, said, writes }: Applied): string[] => [
      ...(ok ? said.split("\n").filter((line) => !due.said.split("\n").includes(line)) : [`failed: ${said}`]),
      ...writes.filter((line) => !due.writes.includes(line)),
    ];

    const unaided = await twin();
    const { code, stdout, output } = await world.upgrade([
      "estate@2",
      "--json",
      ...(estate.hasRemedies ? [] : ["--no-edit", "--no-pin"]),
    ]);
    // With every object deleted, tfmux cannot tell the account from a wrong one.
    if (code === 1 && existing.size < deployed && output.includes("finds none of its resources"))
      return { result: "false alarm", verdict: "error", detail: output };
    if (code !== 0 && code !== 2) return { result: "failed", verdict: "error", detail: output };
    const { verdict, files } = JSON.parse(stdout);
    const rehearsed = takeWrites(remoteOf(home));
    const harm = [
      ...rehearsed,
      ...(verdict === "held" && files.length === 0 ? [] : beyond(await apply([home, world]))),
    ];
    if (rehearsed.length === 0 && harm.length > 0 && harm.every(followsNewObject(estate, due.writes)))
      return { result: "new values", verdict, detail: `${harm.join("\n")}\n${stdout}` };
    if (harm.length > 0) return { result: "wrong", verdict, detail: `${harm.join("\n")}\n${stdout}` };
    if (verdict === "safe") return { result: "safe", verdict, detail: "" };
    await unaided[1].force();
    return {
      result: beyond(await apply(unaided)).length > 0 ? "true alarm" : "false alarm",
      verdict,
      detail: stdout,
    };
  } finally {
    if (!process.env.TFMUX_KEEP) for (const { dir } of folders) rmSync(dir, { recursive: true, force: true });
  }
}
