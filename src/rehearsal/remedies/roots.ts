/** The files of an upgrade for all roots together, since they may share modules. */
import type { ChangeSet } from "../changeset/change-set.js";
import type { Bystander } from "../units/bystanders.js";
import type { Root } from "../units/root/root.js";
import type { Context } from "../units/unit.js";
import { raise } from "./raise.js";
import type { Decision, Proposal } from "./remedy.js";

/** `staying` are the roots of the repository that are left or not rehearsed. The result includes `base`. */
export async function proposeRoots(
  decisions: ReadonlyMap<Root, Decision>,
  staying: () => readonly Bystander[],
  base: ChangeSet,
  _context: Context,
): Promise<Omit<Proposal, "sharers">> {
  return { ...raise([...decisions.keys()], staying, base), finishes: [], gated: new Set(), todo: [] };
}
