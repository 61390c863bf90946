/** Recognises an OpenTofu or Terraform root, for the commands that only read its state. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readText, TfmuxError } from "../base/index.js";

const LOCK = ".terraform.lock.hcl";

export function isRoot(dir: string): boolean {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return false;
  return readdirSync(dir).some((name) => /\.(tf|tofu)(\.json)?$/.test(name));
}

/** The command of the engine that initialised a root. Throws if `dir` is not a root, or has not been initialised. */
export function engineCommandOf(dir: string): "tofu" | "terraform" {
  if (!isRoot(dir))
    throw new TfmuxError("usage", `${dir} has no .tf files. Give --root the folder of a root module.`);
  const lock = join(dir, LOCK);
  if (!existsSync(lock)) throw new TfmuxError("state", `${dir} has no ${LOCK}. Run \`init\` there first.`);
  // Each engine names itself in the comment at the top of a lock that it wrote.
  return readText(lock, "state").includes('"terraform init"') ? "terraform" : "tofu";
}
