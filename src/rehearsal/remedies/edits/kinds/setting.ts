/** A provider's setting is renamed: `s3_force_path_style` becomes `s3_use_path_style`. */
import type { Link } from "../evidence/links.js";
import type { Broken, Proposal } from "../proposal.js";
import { CONVERSIONS } from "./convert.js";
import { carry, UNCHANGED } from "./rename.js";

/**
 * A setting has no state and no plan, so no value can show what it means. Only the ways that keep its meaning are
 * proposed, and the rules take one only if the names agree.
 */
export async function settings(broken: Broken, link: Link): Promise<Proposal[]> {
  const carriers = [
    ...(link.by === "name" ? [] : [UNCHANGED]),
    ...CONVERSIONS.filter(({ keepsMeaning }) => keepsMeaning),
  ];
  return (
    await Promise.all(carriers.map((carrier) => carry(broken, link, { ...carrier, kind: "setting" })))
  ).flat();
}
