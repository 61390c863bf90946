/** OpenTofu lets a provider add functions once it is configured, and asks for them when a name is not in the schema. */
import { TfmuxError } from "../base/index.js";
import type { Value } from "../cty/index.js";
import { relevance } from "./layers.js";
import type { AddedFunction, Member } from "./types.js";
import type { UnionMap } from "./union-map.js";

type Owners = Pick<UnionMap<unknown>, "keys" | "ownerOf" | "has">;

/**
 * Collects the functions that providers add. If several releases of a provider add one, the most relevant
 * release serves it.
 */
export async function findAddedFunctions(
  members: readonly Member[],
  { resources, functions }: { readonly resources: Owners; readonly functions: Owners },
  alias: Value | undefined,
  isReady: (member: Member) => Promise<boolean>,
): Promise<Map<string, AddedFunction>> {
  const weight = (member: Member): number => relevance(member, alias, resources);
  const added = new Map<string, AddedFunction>();
  for (const owner of members.toSorted((a, b) => weight(b) - weight(a))) {
    if (!owner.provider.addedFunctions || !(await isReady(owner))) continue;
    for (const [name, signature] of await owner.provider.addedFunctions()) {
      const first = added.get(name)?.owner;
      if (first && first.release.address !== owner.release.address) {
        const message = `The providers "${first.key}" and "${owner.key}" both add the function ${name}. Rename it in the configuration of one.`;
        throw new TfmuxError("config", message);
      }
      if (!first && !functions.has(name)) added.set(name, { owner, signature });
    }
  }
  return added;
}
