/**
 * Keeps `pulumi up --replace` from deleting the object that it has just created. That command asks for no Diff, and
 * creates before it deletes. If the name is fixed and creating is idempotent, the new object is the old one. So each
 * create is noted, and Delete checks the notes. After a change of the package's version, Delete goes to another
 * process, which is why the notes are also kept in files.
 */
import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, statSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { groupBy } from "../../base/group-by.js";
import { lazy, log, messageOf, sha256 } from "../../base/index.js";
import { removeAtExit } from "../../shim/index.js";
import { memoryOf } from "../state/index.js";
import type { Properties } from "../values/index.js";
import { type Likeness, likenessOf, mayBeSame } from "./likeness.js";

/** `object` is an `objectKey`, and `outputs` are those that were stored with it. */
export interface Survivors {
  /** Notes the object that a resource now stands for. */
  note(urn: string, object: string, outputs: Properties): void;
  /**
   * Nothing if no later create has replaced the resource. Otherwise, whether that create may have made this same
   * object.
   */
  successor(urn: string, object: string, outputs: Properties): "same" | "other" | undefined;
  close(): void;
}

interface Survivor extends Likeness {
  /** The digest of its URN. */
  readonly name: string;
  readonly created: string;
}

/** `run` is the same in all plugins of one engine run, and in no others. Without it, nothing is shared. */
export function createSurvivors(run: () => string | undefined): Survivors {
  const known = new Map<string, () => Survivor>();
  const folder = (): string | undefined => {
    const key = run();
    return key && join(tmpdir(), `tfmux-created-${sha256(key).slice(0, 24)}`);
  };
  // Under `tfmux debug`, one process holds several plugins.
  const ownName = randomUUID();
  let own: { readonly file: number; remove(): void } | undefined;
  let theirs = { sizes: "", byName: new Map<string, Survivor[]>() };

  function share(survivor: () => Survivor): void {
    try {
      if (!own) {
        const dir = folder();
        if (!dir) return;
        mkdirSync(dir, { recursive: true, mode: 0o700 });
        const path = join(dir, ownName);
        own = { file: openSync(path, "a"), remove: removeAtExit(path) };
      }
      writeSync(own.file, `${JSON.stringify(survivor())}\n`);
    } catch (error) {
      // The create must not fail for this: the object exists, and its state has to reach the engine.
      log.warn({ error: messageOf(error) }, "other plugins cannot be told of a create");
    }
  }

  function shared(name: string): Survivor[] {
    const dir = folder();
    try {
      const files = (dir ? readdirSync(dir) : [])
        .filter((file) => file !== ownName)
        .map((file) => join(dir ?? "", file));
      const sizes = files.map((file) => statSync(file).size).join();
      if (sizes !== theirs.sizes) {
        const lines = files.flatMap((file) => readFileSync(file, "utf8").split("\n").slice(0, -1));
        const all = lines.map((line): Survivor => ({ forms: [], ...JSON.parse(line) }));
        theirs = { sizes, byName: new Map(groupBy(all, (one) => [one.name])) };
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
    return theirs.byName.get(name) ?? [];
  }

  return {
    note(urn, object, outputs) {
      const { created } = memoryOf(outputs);
      if (created === undefined) return void known.delete(urn);
      const survivor = lazy(() => ({ ...likenessOf(object, outputs), name: sha256(urn), created }));
      known.set(urn, survivor);
      share(survivor);
    },
    successor(urn, object, outputs) {
      const { created } = memoryOf(outputs);
      const noted = known.get(urn);
      const others = (noted ? [noted()] : shared(sha256(urn))).filter((one) => one.created !== created);
      if (others.length === 0) return void known.delete(urn);
      return others.some((one) => mayBeSame(one, likenessOf(object, outputs))) ? "same" : "other";
    },
    close() {
      if (!own) return;
      closeSync(own.file);
      own.remove();
      own = undefined;
    },
  };
}
