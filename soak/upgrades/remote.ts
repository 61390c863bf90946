/** The remote side: the objects that exist, and every write to them. It is plain JSON, so a file can hold it. */
import { mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";

export type Fields = Record<string, string | null>;

export interface RemoteObject {
  /** The resource that it was made for. */
  readonly name: string;
  /** The release that made it. */
  readonly maker: number;
  readonly account: string;
  fields: Fields;
}

export interface Write {
  readonly op: "create" | "update" | "delete";
  readonly name: string;
  readonly id: string;
  readonly account: string;
  /** For an update, the fields that were sent. */
  readonly sent: readonly string[];
  readonly failed: boolean;
}

/** A call that fails for one resource, during one command. */
export interface Failure {
  /** `apply` is any write, and `delete` only that one. */
  readonly call: "read" | "plan" | "apply" | "delete";
  readonly name: string;
  /** An update fails only after it has written the size. */
  readonly isLate?: boolean | undefined;
}

export interface RemoteData {
  objects: Record<string, RemoteObject>;
  made: number;
  /** What the data source finds. */
  image: number;
  writes: Write[];
  failure?: Failure | undefined;
}

/** Runs `use` on the data, and keeps what it changes. */
export type Remote = <T>(use: (data: RemoteData) => T) => T;

export const noObjects = (): RemoteData => ({ objects: {}, made: 0, image: 1, writes: [] });

export function remoteInMemory(): Remote {
  const data = noObjects();
  return (use) => use(data);
}

export function copyOf(data: RemoteData): RemoteData {
  const objects = Object.entries(data.objects).map(([id, object]) => [
    id,
    { ...object, fields: { ...object.fields } },
  ]);
  return { ...data, objects: Object.fromEntries(objects), writes: [...data.writes] };
}

/** Gives the way back to the data as it is now. */
export function checkpointOf(remote: Remote): () => void {
  const saved = remote(copyOf);
  return () => void remote((data) => Object.assign(data, copyOf(saved)));
}

/** For real engines, whose plugins take turns by making a folder. */
export function remoteInFile(file: string): Remote {
  return (use) => {
    while (mkdirSync(`${file}.lock`, { recursive: true }) === undefined) pause(1);
    try {
      const text = readFileSync(file, "utf8");
      const data: RemoteData = JSON.parse(text);
      const result = use(data);
      if (JSON.stringify(data) !== text) writeFileSync(file, JSON.stringify(data));
      return result;
    } finally {
      rmdirSync(`${file}.lock`);
    }
  };
}

const pause = (ms: number): unknown => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
