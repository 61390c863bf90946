import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { parseRetiredProvider } from "../../assembly/index.js";
import { CONFLICT_ADVICE, conflictSides, messageOf, readText, sha256, TfmuxError } from "../../base/index.js";
import { compareText } from "../../cty/index.js";
import { entryOf, type History, type LayoutJson, mergeHistories } from "../../naming/index.js";

/** The name of the history, which lies beside the manifest. */
export const HISTORY_FILE = "tfmux.history.json";

/**
 * The newest format. It added `kept` and `names`, and a history that uses neither is still written as format
 * 1.
 */
const FORMAT = 2;

const layout: z.ZodType<LayoutJson> = z.lazy(() => z.record(z.string(), z.union([z.string(), layout])));
const shapes = { shapes: layout.optional(), pinned: layout.optional() };
const entries = z
  .record(
    z.string(),
    z.strictObject({
      token: z.string(),
      provider: z.string(),
      type: z.string().optional(),
      retired: z.literal(true).optional(),
      past: z.array(z.strictObject({ token: z.string(), major: z.int() })).optional(),
      ...shapes,
      kept: z.record(z.string(), z.string()).optional(),
      names: z.record(z.string(), z.string()).optional(),
    }),
  )
  .optional();
const provider = z.unknown().transform((data, context) => {
  try {
    return parseRetiredProvider(data);
  } catch (error) {
    context.addIssue(messageOf(error));
    return z.NEVER;
  }
});
const fileSchema = z.strictObject({
  format: z.literal([1, FORMAT]),
  packages: z.record(
    z.string(),
    z.strictObject({
      manifest: z.string(),
      major: z.int(),
      providers: z.record(z.string(), provider),
      config: z.strictObject(shapes).optional(),
      resources: entries,
      dataSources: entries,
      functions: entries,
      ephemeralResources: entries,
    }),
  ),
});

/** One package's part of a history file. Manifests in the same folder share the file. */
export interface HistoryFile {
  /** Absent until the package is first published. */
  readonly history: History | undefined;
  /** Whether the package's part is exactly this. */
  holds(history: History): boolean;
  /** Replaces the package's part. The file is left alone if that changes nothing. */
  save(history: History): Promise<void>;
}

/** Reads the history of a manifest's package: by its name, or by the manifest's if the package has been renamed. */
export async function openHistory(manifestFile: string, packageName: string): Promise<HistoryFile> {
  const file = join(dirname(manifestFile), HISTORY_FILE);
  const manifest = basename(manifestFile);
  const packages = await readPackages(file);
  const known = entryOf(packages, packageName)
    ? packageName
    : Object.keys(packages).find((name) => packages[name]?.manifest === manifest);
  const history = known === undefined ? undefined : packages[known];
  const holds = (next: History): boolean =>
    known === packageName && JSON.stringify({ manifest, ...next }) === JSON.stringify(history);
  return {
    history,
    holds,
    async save(next) {
      if (holds(next)) return;
      const own = { manifest, ...next };
      const others = Object.entries(packages).filter(([name]) => name !== known);
      await writePackages(file, [...others, [packageName, own]]);
    },
  };
}

/** A digest of all that `openHistory` reads for a manifest. Undefined if there is no history file. */
export function historyDigest(manifestFile: string): string | undefined {
  const text = textOf(join(dirname(manifestFile), HISTORY_FILE));
  return text && sha256(`${basename(manifestFile)}\n${text}`);
}

async function writePackages(file: string, all: [string, History][]): Promise<void> {
  const keepsAny = all.some(([, { resources }]) =>
    Object.values(resources ?? {}).some(({ kept, names }) => kept || names),
  );
  const content = {
    format: keepsAny ? FORMAT : 1,
    packages: Object.fromEntries(all.sort(([a], [b]) => compareText(a, b))),
  };
  await writeFileAtomic(file, `${JSON.stringify(content, null, 2)}\n`).catch((error: unknown) => {
    throw new TfmuxError("manifest", `Cannot update ${file}: ${messageOf(error)}`, { cause: error });
  });
}

/** Resolves a merge conflict in the history beside a manifest, and says whether there was one. */
export async function mergeHistoryFile(manifestFile: string): Promise<boolean> {
  const file = join(dirname(manifestFile), HISTORY_FILE);
  const sides = conflictSides(textOf(file) ?? "");
  if (!sides) return false;
  const merged = new Map<string, History>();
  for (const text of sides) {
    for (const [name, history] of Object.entries(
      parsePackages(text, `one side of the conflict in ${file}`),
    )) {
      const ours = merged.get(name);
      merged.set(name, ours ? mergeHistories(ours, history) : history);
    }
  }
  await writePackages(file, [...merged]);
  return true;
}

/** The resources that a package no longer serves, each with the tokens that stacks may have it under. */
export async function retiredRoutes(
  manifestFile: string,
  packageName: string,
): Promise<Map<string, string[]>> {
  const { history } = await openHistory(manifestFile, packageName);
  const retired = Object.entries(history?.resources ?? {}).filter(([, entry]) => entry.retired);
  return new Map(
    retired.map(([name, { token, past = [] }]) => [name, [token, ...past.map((one) => one.token)]]),
  );
}

/**
 * Removes retired resource types from the history. The releases that only they needed are removed when the
 * package is next published.
 */
export async function forgetRetired(
  manifestFile: string,
  packageName: string,
  isUnused: (name: string) => boolean,
): Promise<void> {
  const { history, save } = await openHistory(manifestFile, packageName);
  const kept = Object.entries(history?.resources ?? {}).filter(
    ([name, { retired }]) => !(retired && isUnused(name)),
  );
  if (history) await save({ ...history, resources: Object.fromEntries(kept) });
}

type Packages = z.infer<typeof fileSchema>["packages"];

function textOf(file: string): string | undefined {
  return existsSync(file) ? readText(file) : undefined;
}

async function readPackages(file: string): Promise<Packages> {
  const text = textOf(file);
  if (text === undefined) return {};
  if (conflictSides(text)) throw new TfmuxError("manifest", `${file} ${CONFLICT_ADVICE}`);
  return parsePackages(text, file);
}

function parsePackages(text: string, file: string): Packages {
  const unreadable = (reason: string): TfmuxError =>
    new TfmuxError(
      "manifest",
      `Cannot read ${file}: ${reason}. Restore it from version control; without it, renamed types lose their aliases.`,
    );
  let json: { format?: unknown } | null;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw unreadable(messageOf(error));
  }
  if (typeof json?.format === "number" && json.format > FORMAT) {
    throw new TfmuxError("manifest", `${file} has format ${json.format}, from a newer tfmux. Upgrade tfmux.`);
  }
  const { data, error } = fileSchema.safeParse(json);
  const [issue] = error?.issues ?? [];
  if (!data) throw unreadable(`at ${issue?.path.join(".") || "the top"}, ${issue?.message}`);
  return data.packages;
}
