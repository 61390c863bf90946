import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ZodError } from "zod";
import { decodeText, messageOf, TfmuxError } from "../../base/index.js";
import { parseJson, ValueError } from "../../cty/index.js";
import { readStack, type Stack } from "./stack.js";
import { readTfstate, type Tfstate } from "./tfstate.js";

/** An exported stack or a `.tfstate`. */
export type StateFile =
  ({ readonly engine: "pulumi" } & Stack) | ({ readonly engine: "terraform" } & Tfstate);

const EXPECTED = "Give the output of `pulumi stack export --show-secrets` or of `tofu state pull`.";

const unreadable = (name: string, reason: string): TfmuxError =>
  new TfmuxError("state", `Cannot read ${name}: ${reason}. ${EXPECTED}`);

/** Reads a state from a file, or from standard input if `file` is `-`. */
export async function readStateFile(file: string): Promise<StateFile> {
  const name = file === "-" ? "standard input" : file;
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error: unknown) => {
    throw unreadable(name, messageOf(error));
  });
  return parseState(bytes, name);
}

function whyNotJson(text: string): string {
  if (text.trim() === "") return "it is empty";
  if (!text.trimStart().startsWith("{")) return "it is not JSON, or other text comes before the JSON";
  if (!text.trimEnd().endsWith("}")) return "it is cut short, or other text comes after the JSON";
  try {
    // The message of JSON.parse quotes the text around the fault, and this one gives only its place.
    parseJson(text, Infinity);
  } catch (error) {
    if (error instanceof ValueError) return `it has ${error.reason}`;
  }
  return "it is not JSON";
}

/** Parses either engine's state. No error quotes the content, since it holds secrets. */
export function parseState(bytes: Uint8Array, name: string): StateFile {
  const text = decodeText(bytes, name, "state");
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    throw unreadable(name, whyNotJson(text));
  }
  const keys = new Set(Object.keys(data ?? {}));
  if (keys.has("encrypted_data")) throw unreadable(name, "OpenTofu encrypted it");
  if (keys.has("format_version"))
    throw unreadable(name, "it is from `show -json`, which leaves out what providers need");
  try {
    if (keys.has("deployment")) return { engine: "pulumi", ...readStack(data) };
    if (keys.has("lineage") || keys.has("terraform_version"))
      return { engine: "terraform", ...readTfstate(text) };
  } catch (error) {
    if (error instanceof TfmuxError) throw unreadable(name, error.message);
    if (!(error instanceof ZodError)) throw error;
    throw unreadable(name, `it is malformed at ${error.issues[0]?.path.join(".")}`);
  }
  throw unreadable(name, "it is neither an exported stack nor a Terraform state");
}
