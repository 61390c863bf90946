import { isReserved, sameView } from "../state/index.js";
import { importResource } from "./import.js";
import { refresh } from "./refresh.js";
import type { Resource, Stored } from "./resource.js";

/**
 * The engine's Read does three jobs. A refresh sends the stored outputs, an import sends none, and `.get()` sends its
 * arguments as both inputs and outputs.
 */
export function read(resource: Resource, saved: Stored, timeout: number): Promise<Stored | undefined> {
  const { id, outputs, inputs } = saved;
  const isLookup = outputs.size === 0 || (![...outputs.keys()].some(isReserved) && sameView(outputs, inputs));
  if (isLookup) return importResource(resource, id, outputs);
  return resource.session.refreshes.run(() => refresh(resource, saved, timeout));
}
