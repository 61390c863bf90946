import { readFile } from "node:fs/promises";
import { ZodError } from "zod";
import { messageOf, TfmuxError } from "../../base/index.js";
import { readStack, type StackResource } from "./stack.js";
import { readTfstate, type TerraformResource } from "./tfstate.js";

/** The managed resources of an exported stack or a `.tfstate`. */
export type StateFile =
  | { readonly engine: "pulumi"; readonly resources: readonly StackResource[] }
  | { readonly engine: "terraform"; readonly resources: readonly TerraformResource[] };

const EXPECTED = "Give the output of `pulumi stack export --show-secrets` or of `tofu state pull`.";

/** Reads either engine's state. No error quotes the file, which holds secrets. */
export async function readStateFile(file: string): Promise<StateFile> {
  const unreadable = (reason: string): TfmuxError =>
    new TfmuxError("state", `Cannot read ${file}: ${reason}. ${EXPECTED}`);
  let text: string;
  try {
    text = new TextDecoder().decode(await readFile(file));
  } catch (error) {
    throw unreadable(messageOf(error));
  }
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    throw unreadable("it is not JSON in UTF-8");
  }
  const keys = new Set(Object.keys(data ?? {}));
  if (keys.has("encrypted_data")) throw unreadable("OpenTofu encrypted it");
  try {
    if (keys.has("deployment")) return { engine: "pulumi", resources: readStack(data) };
    if (keys.has("lineage") || keys.has("terraform_version"))
      return { engine: "terraform", resources: readTfstate(text) };
  } catch (error) {
    if (error instanceof TfmuxError) throw unreadable(error.message);
    if (!(error instanceof ZodError)) throw error;
    throw unreadable(`it is malformed at ${error.issues[0]?.path.join(".")}`);
  }
  throw unreadable("it is neither an exported stack nor a Terraform state");
}
