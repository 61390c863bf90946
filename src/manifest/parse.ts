import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import type * as z from "zod";
import { decodeText, didYouMean, messageOf, TfmuxError } from "../base/index.js";
import { type Problem, refuse } from "../muxer/index.js";
import { MAX_SIZE, readDocument } from "./document.js";
import { normalise } from "./normalise.js";
import { explainingPaste } from "./pasted.js";
import { manifestSchema } from "./schema.js";
import type { ParsedManifest } from "./types.js";

const EXPECTED = new Map([
  ["object", "a map of keys"],
  ["record", "a map of keys"],
  ["array", "a list"],
  ["string", "text"],
  ["boolean", "true or false"],
]);

/** The message for a zod issue that has none in the schema. */
function reasonOf(issue: z.core.$ZodRawIssue): string {
  if (issue.code === "invalid_key") return issue.issues[0]?.message ?? "this key is not allowed.";
  if (issue.code === "invalid_value") {
    const values = issue.values.map(String);
    return `expected one of ${values.join(", ")}.${typeof issue.input === "string" ? didYouMean(issue.input, values) : ""}`;
  }
  return `expected ${(issue.code === "invalid_type" && EXPECTED.get(issue.expected)) || "a whole number, 0 or more"}.`;
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const path = issue.path.map((step) => (typeof step === "number" ? step : String(step)));
  const problem = (at: typeof path, reason: string): Problem => ({
    at,
    message: `${at.length > 0 ? `\`${at.join(".")}\`` : "The manifest"}: ${reason}`,
  });
  if (issue.code === "unrecognized_keys") {
    const reasons = issue.message.split("\n");
    return issue.keys.map((key, index) => problem([...path, key], reasons[index] ?? ""));
  }
  return [problem(path, issue.input === undefined ? "this key is required." : issue.message)];
}

/** Finds keys named `__proto__`, which zod skips. Such a key is allowed only within a `config`. */
function unseenKeys(data: unknown, at: readonly string[] = []): Problem[] {
  if (typeof data !== "object" || data === null || at[2] === "config") return [];
  return Object.entries(data).flatMap(([key, value]) => {
    const path = [...at, key];
    return key === "__proto__"
      ? [{ at: path, message: `\`${path.join(".")}\`: this key is not allowed.` }]
      : unseenKeys(value, path);
  });
}

/** Validates a manifest's text. Each error gives `file`, line and column. */
export const parseManifest = (text: string, file: string): ParsedManifest =>
  explainingPaste(text, file, () => validate(text, file));

function validate(text: string, file: string): ParsedManifest {
  const { data, locate } = readDocument(text, file);
  const result = manifestSchema.safeParse(data ?? {}, { error: reasonOf, reportInput: true });
  refuse(result.error?.issues.flatMap(problemsOf) ?? unseenKeys(data), locate);
  const problems: Problem[] = [];
  // zod's copy supplies the defaults. It drops any key named `__proto__`, which a `config` may have, so the
  // original is used for the rest.
  const manifest = normalise({ ...result.data, ...(data as z.output<typeof manifestSchema>) }, problems);
  refuse(problems, locate);
  return { manifest: JSON.parse(JSON.stringify(manifest)), locate };
}

/** Reads and validates a manifest. `shownAs` is how messages name the file. */
export async function readManifest(file: string, shownAs: string = file): Promise<ParsedManifest> {
  const bytes = await buffer(createReadStream(file, { end: MAX_SIZE })).catch(
    (cause: NodeJS.ErrnoException) => {
      const reason =
        cause.code === "ENOENT"
          ? "there is no such file. Name another, or write one with `tfmux init`."
          : messageOf(cause);
      throw new TfmuxError("manifest", `Cannot read the manifest ${shownAs}: ${reason}`, { cause });
    },
  );
  if (bytes.length > MAX_SIZE) {
    throw new TfmuxError(
      "limit",
      `${shownAs} has over ${MAX_SIZE} bytes, the most for a manifest. Patterns can stand for many rules.`,
    );
  }
  return parseManifest(decodeText(bytes, shownAs, "manifest"), shownAs);
}
