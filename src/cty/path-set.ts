import { type Path, type Step, selectorOf } from "./path.js";

/**
 * A set of positions in a value, each standing for all that lies beneath it. Secrecy travels beside a value
 * in this form. Set members have no address, so a secret anywhere in a set is recorded as the set's path.
 */
export class PathSet {
  static readonly none: PathSet = new PathSet();
  /** The whole value. */
  static readonly all: PathSet = PathSet.of([[]]);

  #whole = false;
  readonly #children = new Map<string | number, { step: Step; set: PathSet }>();

  private constructor() {}

  /** The set of the given paths. */
  static of(...groups: Iterable<Path>[]): PathSet {
    const root = new PathSet();
    for (const group of groups) for (const path of group) root.#add(path);
    return root;
  }

  #add(path: Path): void {
    let node: PathSet = this;
    for (const step of path) {
      if (node.#whole) return;
      const child = node.#children.get(selectorOf(step)) ?? { step, set: new PathSet() };
      node.#children.set(selectorOf(step), child);
      node = child.set;
    }
    node.#whole = true;
    node.#children.clear();
  }

  /** Whether the root itself is in the set. */
  get isWhole(): boolean {
    return this.#whole;
  }

  get isEmpty(): boolean {
    return !this.#whole && this.#children.size === 0;
  }

  /** The set as seen from one step down. */
  child(step: Step): PathSet {
    return this.#whole ? this : (this.#children.get(selectorOf(step))?.set ?? PathSet.none);
  }

  /** The set as seen from `path`. */
  at(path: Path): PathSet {
    return path.reduce<PathSet>((set, step) => set.child(step), this);
  }

  /** Whether `path` or one of its ancestors is in the set. */
  covers(path: Path): boolean {
    return this.at(path).#whole;
  }

  /** Whether the value at `path` is covered, or holds something that is. */
  touches(path: Path): boolean {
    return !this.at(path).isEmpty;
  }

  *[Symbol.iterator](): Generator<Path> {
    if (this.#whole) yield [];
    for (const { step, set } of this.#children.values()) for (const rest of set) yield [step, ...rest];
  }
}
