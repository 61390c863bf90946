import { TfmuxError } from "../../base/index.js";
import { parseToken, sharedPrefix } from "../../naming/index.js";
import { recordOf } from "../../pulumi/state/index.js";
import type { Catalog, Schema } from "../../schema/index.js";
import type { StateFile } from "./file.js";
import type { StackResource } from "./stack.js";
import { managedIn } from "./tfstate.js";

/**
 * The resource types of a provider that a state has resources of. Warns of resources that seem to belong to
 * the provider but match none of its types.
 */
export function typesInState(
  state: StateFile,
  resources: Catalog<Schema>,
  warn: (message: string) => void,
  nameOf?: (token: string) => string | undefined,
): Set<string> {
  const prefix = sharedPrefix(resources.keys()) ?? "";
  const squeeze = (text: string): string => text.replace(/[_-]/g, "").toLowerCase();
  const byStem = new Map([...resources.keys()].map((type) => [squeeze(type.slice(prefix.length)), type]));
  const types = new Set<string>();
  const unmatched = new Set<string>();
  const take = (type: string): void => {
    if (resources.has(type)) types.add(type);
    else if (type.startsWith(`${prefix}_`)) unmatched.add(type);
  };

  if (state.engine === "terraform") for (const { stored } of managedIn(state)) take(stored.type);
  for (const resource of state.engine === "pulumi" ? state.resources : []) {
    const recorded = nameOf?.(resource.token) ?? recordedType(resource);
    if (recorded !== undefined) {
      take(recorded);
      continue;
    }
    // Static packages put part of the name in the module, as in aws:s3/bucket:Bucket.
    const { packageName, module, member } = parseToken(resource.token);
    const guess = byStem.get(squeeze(module + member)) ?? byStem.get(squeeze(member));
    const isOwn = packageName === prefix || module === prefix;
    if (guess && (isOwn || module === "index")) types.add(guess);
    else if (isOwn || (!guess && resource.keys.outputs.includes("__tfmux"))) unmatched.add(resource.token);
  }

  if (unmatched.size > 0) {
    warn(
      `The old release has no type that matches ${[...unmatched].sort().join(", ")}, so the comparison leaves ` +
        "that out. Run it without --state too, or export a tfmux stack with --show-secrets, which names each type.",
    );
  }
  if (types.size === 0) {
    throw new TfmuxError(
      "usage",
      "The state has no resource of the old release's types. Check the order of the arguments, or leave out --state.",
    );
  }
  return types;
}

/**
 * The Terraform type that tfmux recorded in a resource's outputs. Undefined if there is no record, or its
 * secrets are encrypted.
 */
function recordedType(resource: StackResource): string | undefined {
  try {
    return recordOf(resource.open().outputs)?.type;
  } catch (error) {
    if (error instanceof TfmuxError) return undefined;
    throw error;
  }
}
