import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { parseRetiredProvider } from "../../assembly/index.js";
import { messageOf, TfmuxError } from "../../base/index.js";
import { compareText } from "../../cty/index.js";
import { entryOf, type History, type LayoutJson } from "../../naming/index.js";

/** The name of the history, which lies beside the manifest. */
export const HISTORY_FILE = "tfmux.history.json";

/** The newest format. Format 1, which has no kept outputs, is written while there are none. */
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
  return {
    history,
    async save(next) {
      const own = { manifest, ...next };
      if (known === packageName && JSON.stringify(own) === JSON.stringify(history)) return;
      const all = [
        ...Object.entries(packages).filter(([name]) => name !== known),
        [packageName, own] as const,
      ];
      const content = {
        format: all.some(([, { resources }]) => Object.values(resources ?? {}).some(({ kept }) => kept))
          ? FORMAT
          : 1,
        packages: Object.fromEntries(all.sort(([a], [b]) => compareText(a, b))),
      };
      await writeFileAtomic(file, `${JSON.stringify(content, null, 2)}\n`).catch((error: unknown) => {
        throw new TfmuxError("manifest", `Cannot update ${file}: ${messageOf(error)}`, { cause: error });
      });
    },
  };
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

/** Takes retired resources out of the history. The releases that only they needed go when it is next published. */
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

async function readPackages(file: string): Promise<z.infer<typeof fileSchema>["packages"]> {
  const unreadable = (reason: string): TfmuxError =>
    new TfmuxError(
      "manifest",
      `Cannot read ${file}: ${reason}. Restore it from version control; without it, renamed types lose their aliases.`,
    );
  let json: { format?: unknown } | null;
  try {
    json = JSON.parse(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return {};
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
