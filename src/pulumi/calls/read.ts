import { isReserved, sameView } from "../state/index.js";
import { importResource } from "./import.js";
import { refresh } from "./refresh.js";
import type { Resource, Stored } from "./resource.js";

/** The engine has one call for three jobs. An import sends no outputs, and `.get()` sends its arguments as both. */
export function read(resource: Resource, saved: Stored, timeout: number): Promise<Stored | undefined> {
  const { id, outputs, inputs } = saved;
  const isLookup = outputs.size === 0 || (![...outputs.keys()].some(isReserved) && sameView(outputs, inputs));
  if (isLookup) return importResource(resource, id, outputs);
  return resource.session.refreshes.run(() => refresh(resource, saved, timeout));
}
