/** One step into a value: an attribute's name, a list or tuple index, or a map key. Set members have none. */
export type Step = string | number | { readonly key: string };

/** A position in a value, from its root. Paths are plain JSON data. */
export type Path = readonly Step[];

/** The name, key or index that a step selects. */
export function selectorOf(step: Step): string | number {
  return typeof step === "object" ? step.key : step;
}

/**
 * Writes a path as Terraform does: `rule[0].tags["a"]`. The keys of a secret map are secret too, so a key
 * is shown only if `isSecret` denies it for the map that holds the key.
 */
export function formatPath(path: Path, isSecret: (path: Path) => boolean = () => false): string {
  const steps = path.map((step, index) => {
    if (typeof step === "number") return `[${step}]`;
    const withheld = isSecret(path.slice(0, index));
    if (typeof step === "object") return withheld ? "[(secret)]" : `[${JSON.stringify(step.key)}]`;
    return `${index === 0 ? "" : "."}${withheld ? "(secret)" : step}`;
  });
  return steps.join("");
}
