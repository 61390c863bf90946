/**
 * Flattens a value into its leaves, the scalars and empty collections within it, so that two values can be compared
 * path by path.
 */

export interface Leaf {
  /** The leaf as JSON, or `UNKNOWN`. */
  readonly text: string;
  /**
   * If the leaf lies within a sensitive value, the path of that value. Not even the map keys below that path may be
   * shown.
   */
  readonly hiddenAt?: string | undefined;
}

/**
 * The leaves of a value by path, such as `rule[0].port`. A null has no leaf, so it equals an attribute that a release
 * lacks.
 */
export type Leaves = ReadonlyMap<string, Leaf>;

export const UNKNOWN = "(known after apply)";

export function pathTo(parent: string, step: string | number): string {
  if (typeof step === "number") return `${parent}[${step}]`;
  if (!/^[A-Za-z_][\w-]*$/.test(step)) return `${parent}[${JSON.stringify(step)}]`;
  return parent ? `${parent}.${step}` : step;
}

/** The paths that a path lies within, from the whole value down to itself. */
export function ancestorsOf(path: string): string[] {
  const steps = [...path.matchAll(/\.?[\w-]+|\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g)];
  return ["", ...steps.map(({ 0: step, index }) => path.slice(0, index + step.length))];
}

/** The path of the leaf which says that a part of a stack's output is secret. */
export const secrecyOf = (path: string): string => `${path} (is secret)`.trim();

/** The top-level attribute that a path lies in. */
export const topAttributeOf = (path: string): string => ancestorsOf(path)[1] ?? "";

/**
 * Reads one node of a value in an engine's own format. It gives the node's text or its members, and whether it is
 * sensitive.
 */
export type Reader<N> = (node: N) => {
  readonly isSensitive: boolean;
} & (
  | { readonly text: string | undefined }
  | { readonly members: readonly (readonly [string | number, N])[]; readonly empty: string }
);

export function leavesOf<N>(root: N, read: Reader<N>): Leaves {
  const leaves = new Map<string, Leaf>();
  function visit(node: N, path: string, within: string | undefined): void {
    const part = read(node);
    const hiddenAt = within ?? (part.isSensitive ? path : undefined);
    const text = "text" in part ? part.text : part.members.length === 0 ? part.empty : undefined;
    if (text !== undefined) leaves.set(path, { text, hiddenAt });
    for (const [step, member] of "members" in part ? part.members : [])
      visit(member, pathTo(path, step), hiddenAt);
  }
  visit(root, "", undefined);
  return leaves;
}

/** The members of a JSON array or object. Undefined for any other value. */
export function membersOf(data: unknown): [string | number, unknown][] | undefined {
  if (typeof data !== "object" || data === null) return undefined;
  return Array.isArray(data) ? [...data.entries()] : Object.entries(data);
}

/** The paths at which two values differ. */
export function changedPaths(a: Leaves, b: Leaves): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => a.get(path)?.text !== b.get(path)?.text);
}

/** Whether a leaf is null, or the zero value of its type. */
export const isBlank = (text: string | undefined): boolean =>
  text === undefined || ['""', "[]", "{}", "0", "false"].includes(text);

/** The attributes of an instance that the new release reads differently. Those in `added` had no value before. */
export function readDifferently(old: Leaves, next: Leaves): { changed: string[]; added: string[] } {
  // tfmux adds this attribute to a type that two releases offer.
  const paths = changedPaths(old, next).filter((path) => path !== "tfmux_release");
  const hadValue = (path: string): boolean => !isBlank(old.get(path)?.text);
  return { changed: paths.filter(hadValue), added: paths.filter((path) => !hadValue(path)) };
}

/** The strings and numbers within the sensitive parts of a value. */
export function secretsIn(leaves: Leaves): string[] {
  return [...leaves.values()].flatMap(({ text, hiddenAt }) =>
    hiddenAt === undefined || !/^["\d-]/.test(text) ? [] : text.startsWith('"') ? JSON.parse(text) : text,
  );
}
