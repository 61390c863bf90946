import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A JSON object, as programs, configurations and states are written. */
export type JsonObject = { [key: string]: unknown };

/** A folder that a test owns. Names are relative to it. */
export interface Folder {
  readonly dir: string;
  /** The absolute path of a file in the folder. */
  path(name: string): string;
  /** Writes text as it is, and anything else as JSON, which is also YAML. Returns the absolute path. */
  write(name: string, content: string | object): string;
  read(name: string): string;
}

/** Makes the folder, if need be. */
export function createFolder(dir: string): Folder {
  mkdirSync(dir, { recursive: true });
  const path = (name: string): string => join(dir, name);
  return {
    dir,
    path,
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
      return path(name);
    },
    read: (name) => readFileSync(path(name), "utf8"),
  };
}

/** Points `path` at `target`, replacing what was there. */
export function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const temporary = `${path}.${process.pid}`;
  symlinkSync(target, temporary);
  renameSync(temporary, path);
}

/** Puts a provider's binary into a filesystem mirror, under `HOST/NAMESPACE/TYPE`. */
export function addToMirror(mirror: string, source: string, version: string, binary: string): void {
  const file = `terraform-provider-${source.split("/").at(-1)}_v${version}`;
  link(binary, join(mirror, source, version, GO_PLATFORM, file));
}

/** A CLI configuration under which providers come from that mirror and from nowhere else. */
export function mirrorOnlyConfig(mirror: string): string {
  return `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`;
}

/** Parses one JSON value a line. */
export function parseLines<T>(text: string): T[] {
  return text
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line) as T);
}

/** This machine, as Go and provider mirrors name it. */
export const GO_PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
