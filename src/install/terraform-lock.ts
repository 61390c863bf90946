import { readText } from "../base/index.js";
import { addressOf } from "./cli-config.js";
import { isVersion } from "./constraints.js";
import { isHash, mergeHashes } from "./hashes.js";
import { childOf, childrenOf, invalid, parseHcl, stringOf, stringsOf } from "./hcl.js";
import type { LockEntry } from "./types.js";

/** A provider of a `.terraform.lock.hcl`: the release that was chosen, and the constraint that it was chosen under. */
export interface TerraformLockEntry {
  readonly pin: LockEntry;
  readonly constraints: string | undefined;
}

/** Reads the dependency lock of OpenTofu or Terraform. */
export function readTerraformLock(file: string): TerraformLockEntry[] {
  return parseHcl(readText(file), file)
    .entries.filter(({ key }) => key === "provider")
    .flatMap(childrenOf)
    .map((block) => {
      const [version, constraints] = ["version", "constraints"].map((key) => {
        const entry = childOf(block, key);
        return entry && stringOf(entry);
      });
      if (!version || !isVersion(version)) throw invalid(block, "needs an exact version");
      const hashes = mergeHashes(stringsOf(childOf(block, "hashes")).filter(isHash));
      return { pin: { address: addressOf(block), version, hashes }, constraints };
    });
}
