import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import writeFileAtomic from "write-file-atomic";
import { sha256 } from "../../../src/base/index.js";
import { obtain } from "../../../tools/obtain.js";
import { fromGo } from "../../../tools/sources.js";

const SOURCE = "test/fixtures/providers/faulty";

/** A release of the provider that fails on request. Its faults are the cases in its `faults.go`. */
export function faultyProvider(release: 1 | 2): Promise<string> {
  const dir = join(import.meta.dirname, "../../..", SOURCE);
  const sources = readdirSync(dir).map((file) => readFileSync(join(dir, file)));
  const file = `terraform-provider-faulty_v${release}.0.0`;
  return obtain({
    key: `${file}-${sha256(Buffer.concat(sources)).slice(0, 10)}`,
    sources: [fromGo(SOURCE, ".", file, `main.release=${release}`)],
    advice: "Install Go 1.26 or later.",
  });
}

/** An object on the remote side. */
interface RemoteObject {
  readonly serial: string;
  readonly name: string;
  readonly value: string;
  readonly zone: string;
  readonly tokenLength: number;
}

/** One run of the provider's executable. */
interface ProviderProcess {
  readonly pid: number;
  readonly parent: number;
  readonly folder: string;
  readonly variables: readonly string[];
}

/** The faulty provider's remote side, and the controls of its faults. Everything is by an object's name. */
export interface Remote {
  readonly env: { FAULTY_DIR: string };
  /** Sets a fault for a step, after `skip` calls of that step have passed. */
  inject(name: string, step: string, fault: string, skip?: number): void;
  /** The lines since the last `forget`: each call's step and fault, and the serial of each create that answered. */
  journal(name: string): string[][];
  /** Drops a name's journal, and its faults that did not strike. */
  forget(name: string): void;
  /** Waits until a fault has struck. */
  struck(name: string): Promise<void>;
  objects(name?: string): RemoteObject[];
  /** Changes an object behind the provider's back; without a value, deletes it. */
  drift(object: RemoteObject, value?: string): void;
  processes(): ProviderProcess[];
}

const STEPS = ["validate", "upgrade", "plan", "read", "create", "update", "delete", "go"];

export function createRemote(dir: string): Remote {
  for (const folder of ["objects", "faults", "journal", "processes"]) mkdirSync(join(dir, folder));
  const records = (folder: string): [string, object][] =>
    readdirSync(join(dir, folder))
      .filter((file) => !file.endsWith("~"))
      .flatMap((file): [string, object][] => {
        try {
          return [[file, JSON.parse(readFileSync(join(dir, folder, file), "utf8"))]];
        } catch {
          // A concurrent call has deleted it.
          return [];
        }
      });

  function journal(name: string): string[][] {
    const file = join(dir, "journal", name);
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => line.trim().split(" "));
  }

  return {
    env: { FAULTY_DIR: dir },
    inject: (name, step, fault, skip = 0) =>
      writeFileAtomic.sync(join(dir, "faults", `${name}.${step}`), ",".repeat(skip) + fault, {
        fsync: false,
      }),
    journal,
    forget(name) {
      rmSync(join(dir, "journal", name), { force: true });
      for (const step of STEPS) rmSync(join(dir, "faults", `${name}.${step}`), { force: true });
    },
    struck: (name) => until(`a fault of ${name}`, () => faultOf(journal(name)) !== undefined),
    objects: (name) =>
      records("objects")
        .map(([serial, object]) => ({ ...object, serial }) as RemoteObject)
        .filter((object) => name === undefined || object.name === name),
    drift(object, value) {
      const file = join(dir, "objects", object.serial);
      if (value === undefined) rmSync(file);
      else writeFileSync(file, JSON.stringify({ ...object, value }));
    },
    processes: () =>
      records("processes").map(([pid, rest]) => ({ ...rest, pid: Number(pid) }) as ProviderProcess),
  };
}

/** The fault that a journal shows to have struck. */
export function faultOf(journal: readonly string[][]): string | undefined {
  return journal.find(([step, fault]) => step !== "reported" && fault)?.[1];
}

/** Waits for something that another process does. */
export async function until(what: string, happened: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 60_000; !happened(); await setTimeout(10)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
  }
}

/** Whether a process still runs. One that has ended and only waits to be reaped does not. */
export function isRunning(pid: number): boolean {
  try {
    if (process.platform === "linux") return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
