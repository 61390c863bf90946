/**
 * `pulumi up --replace` asks for no Diff, and creates before it deletes. Where a name is fixed and creating is
 * idempotent, the "new" object is the old one, and deleting the old one would leave nothing. So Delete is told which
 * objects live on. After a change of the package's version it goes to another process, hence the files.
 */
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { log, messageOf, sha256 } from "../../base/index.js";

export interface Survivors {
  /** Notes the object that a resource is now: `created` is from its record. Another process learns it if `share`. */
  note(urn: string, object: string, created: string | undefined, share?: boolean): void;
  /** Whether another create than `created` has taken the resource's place, and if so, with this object. */
  successor(urn: string, object: string, created: string | undefined): "same" | "other" | undefined;
  close(): void;
}

/** `run` is the same in all plugins of one engine run, and in no others. Without it, nothing is shared. */
export function createSurvivors(run: () => string | undefined): Survivors {
  const known = new Map<string, string>();
  const folder = (): string | undefined => {
    const key = run();
    return key && join(tmpdir(), `tfmux-created-${sha256(key).slice(0, 24)}`);
  };
  let written: string | undefined;

  function shared(): string[] {
    const dir = folder();
    try {
      const others = dir ? readdirSync(dir).filter((name) => name !== String(process.pid)) : [];
      return others.flatMap((name) => readFileSync(join(dir ?? "", name), "utf8").split("\n"));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
      throw error;
    }
  }

  return {
    note(urn, object, created, share) {
      if (created === undefined) return void known.delete(urn);
      const line = `${sha256(urn)} ${sha256(object)} ${created}`;
      known.set(urn, line);
      const dir = share && folder();
      if (!dir) return;
      try {
        if (!written) mkdirSync(dir, { recursive: true, mode: 0o700 });
        written = dir;
        appendFileSync(join(dir, String(process.pid)), `${line}\n`);
      } catch (error) {
        // The object exists, and its state has to reach the engine.
        log.warn({ error: messageOf(error) }, "other plugins cannot be told of a create");
      }
    },
    successor(urn, object, created) {
      const own = known.get(urn);
      const lines = (own ? [own] : shared()).map((line) => line.split(" "));
      const others = lines.filter(([name, , other]) => name === sha256(urn) && other !== created);
      if (others.length === 0) return void known.delete(urn);
      return others.some(([, key]) => key === sha256(object)) ? "same" : "other";
    },
    close() {
      if (!written) return;
      rmSync(join(written, String(process.pid)), { force: true });
      if (readdirSync(written).length === 0) rmdirSync(written);
      written = undefined;
    },
  };
}
