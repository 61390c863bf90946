/** Two releases of a TypeScript provider, and what they were asked to do. */
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import type { Folder } from "../../src/testing/files.js";

/** A manifest's entry for one release. */
export function shop(release: 1 | 2): { import: string; address: string } {
  return { import: resolve(`test/fixtures/upgrade/release-${release}.js`), address: "example.com/acme/shop" };
}

interface Entry {
  release: number;
  call: string;
  label: string;
  state: object;
}

/** The calls since the last time that this was asked. */
export function takeJournal(project: Folder): Entry[] {
  const file = "journal.jsonl";
  const lines = existsSync(project.path(file)) ? project.read(file).trim().split("\n") : [];
  rmSync(project.path(file), { force: true });
  return lines.map((line) => JSON.parse(line));
}
