/** A provider's setting is renamed: `s3_force_path_style` becomes `s3_use_path_style`. */
import type { BrokenArgument, Candidate } from "../candidate.js";
import type { Link } from "../evidence/links.js";
import { areOpposite } from "../evidence/names.js";
import { conversions } from "./convert.js";
import { renames } from "./rename.js";

/**
 * A setting is moved as a resource's argument is. But it has no state and no plan, so no value can confirm a candidate,
 * and the rules accept one only if the two names agree with it.
 */
export async function settings(broken: BrokenArgument, link: Link): Promise<Candidate[]> {
  // Of `verify` and `skip_verify`, only the negation is worth suggesting.
  const isNegated = broken.field.type.kind === "bool" && areOpposite(broken.path, link.target);
  const candidates = [
    ...(isNegated ? [] : await renames(broken, link)),
    ...(await conversions(broken, link)),
  ];
  return candidates.map((one) => ({ ...one, kind: "setting" }));
}
