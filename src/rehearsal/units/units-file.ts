/** `tfmux.units.yaml`, in which people say how their roots are planned. */
import { existsSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { LineCounter, parseDocument } from "yaml";
import * as z from "zod";
import { readText, TfmuxError } from "../../base/index.js";
import { explainingPaste } from "../../manifest/pasted.js";

export const UNITS_FILE = "tfmux.units.yaml";

const texts = z.union([z.array(z.string()), z.string().transform((one) => [one])]);
const Entry = z.strictObject({
  root: z.string(),
  varFiles: texts.default([]),
  backendConfig: texts.default([]),
  env: z.record(z.string(), z.string()).default({}),
  workspaces: texts.optional(),
  skip: z.stringbool().default(false),
});
const File = z.strictObject({ units: z.array(Entry) });

export interface UnitEntry extends z.infer<typeof Entry> {
  /** Whether the entry's `root` pattern matches a folder. */
  matches(dir: string): boolean;
  /** Whether the entry's `root`, taken as a plain path, exists. */
  exists(): boolean;
}

/** `*` stands for any part of one folder's name, and `**` for any number of folders. */
function patternOf(glob: string): RegExp {
  const parts = glob.split("/").filter((part) => part !== "" && part !== ".");
  const source = parts.map((part) =>
    part === "**" ? "(/[^/]+)*" : `/${part.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", "[^/]*")}`,
  );
  return new RegExp(`^${source.join("")}$`);
}

export function readUnitsFile(file: string): UnitEntry[] {
  const text = readText(file);
  return explainingPaste(text, file, () => entriesIn(text, file));
}

function entriesIn(text: string, file: string): UnitEntry[] {
  const lineCounter = new LineCounter();
  // Every value is text, so that an account's number keeps its leading zeros.
  const document = parseDocument(text, { lineCounter, schema: "failsafe", merge: true });
  const refusal = (offset: number, problem: string): TfmuxError =>
    new TfmuxError("config", `${file}:${lineCounter.linePos(offset).line}: ${problem}`);
  const [error] = document.errors;
  if (error) throw refusal(error.pos[0], error.message.replace(/ at line.*/s, "."));
  const { data, error: invalid } = File.safeParse(document.toJS());
  if (!data) {
    const { path = [], message } = invalid.issues[0] ?? {};
    const node = document.getIn(path.slice(0, 2), true) as { range?: readonly number[] } | undefined;
    throw refusal(
      node?.range?.[0] ?? 0,
      `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}. The file has a list \`units\`, whose entries take ${Object.keys(Entry.shape).join(", ")}.`,
    );
  }
  return data.units.map((entry) => {
    const pattern = patternOf(entry.root.replaceAll("\\", "/"));
    const pathOf = (dir: string): string => relative(dirname(resolve(file)), dir).replaceAll(sep, "/");
    return {
      ...entry,
      exists: () => existsSync(resolve(dirname(file), entry.root)),
      matches: (dir) => pattern.test(pathOf(dir) && `/${pathOf(dir)}`),
    };
  });
}
