/** A random estate on test/providers/estate, for either engine: its resources, how they depend on each other, and what is pending. */
import fc from "fast-check";

/** The second release leaves the first of these alone. Whether it disturbs the others depends on their arguments and users. */
const CALM = ["plain", "upgraded", "blanked"];
const DEPENDS = ["respelled", "grown", "hidden", "strict", "cased"];
const DISTURBED = ["guarded", "tiered", "lost"];

export type Through = "itself" | "base64" | "json" | "split";

/** An argument that is computed from an earlier resource or from a data source. */
export interface Link {
  readonly into: "key" | "note";
  readonly from: number | "steady" | "moving";
  readonly through: Through;
}

export interface Thing {
  readonly type: string;
  readonly name: string;
  readonly values: Readonly<Record<string, string>>;
  readonly link: Link | undefined;
  /** Whether only the last workspace or stack has it. */
  readonly isOnlyInLast: boolean;
  readonly output: Through | undefined;
}

export interface Estate {
  /** As deployed, and with the edits that are not applied yet. */
  readonly deployed: readonly Thing[];
  readonly edited: readonly Thing[];
  /** The objects that were changed or deleted behind the engine's back. */
  readonly drift: readonly { readonly name: string; readonly isDeleted: boolean }[];
  readonly layout: "one" | "workspaces" | "roots";
  /** Whether tfmux may edit and pin, or only judge. */
  readonly hasRemedies: boolean;
}

const weighted = <const T>(...entries: readonly (readonly [number, ...T[]])[]): fc.Arbitrary<T> =>
  fc.oneof(...entries.map(([weight, ...values]) => ({ weight, arbitrary: fc.constantFrom(...values) })));
const through = fc.constantFrom<Through>("itself", "base64", "json", "split");

const drawn = fc.record({
  type: weighted([12, ...CALM], [7, ...DEPENDS], [1, ...DISTURBED]),
  note: fc.constantFrom("", "quiet", "LOUD"),
  size: fc.constantFrom("", "small", "medium", "legacy"),
  source: weighted([4, "none"], [5, "resource"], [1, "steady", "moving"]),
  pick: fc.nat(99),
  into: fc.constantFrom("key", "note"),
  through,
  isOnlyInLast: weighted([3, false], [1, true]),
  output: fc.option(through, { freq: 2, nil: undefined }),
  pending: weighted([14, "none"], [6, "note", "key", "add", "remove", "drift", "deleted"]),
});

const estate = fc
  .record({
    all: fc.array(drawn, { minLength: 2, maxLength: 7 }),
    layout: fc.constantFrom("one", "workspaces", "roots"),
    hasRemedies: weighted([2, false], [1, true]),
  })
  .map(({ all, layout, hasRemedies }): Estate => {
    const links = all.map(({ source, pick, into, through: how }, index): Link | undefined => {
      if (source === "none" || (source === "resource" && index === 0)) return undefined;
      return { into, through: how, from: source === "resource" ? pick % index : source };
    });
    const isUsed = (index: number): boolean => links.some((link) => link?.from === index);
    const things = all.map(({ type, note, size, isOnlyInLast, output, pick }, index): Thing => {
      const own: Record<string, string> =
        type !== "strict" || !size ? {} : size === "legacy" ? { legacy: "x" } : { size };
      const isApart = isOnlyInLast && index > 0 && !isUsed(index);
      const values: Record<string, string> = { ...(note && { note }), ...own };
      return {
        type,
        name: `r${index}`,
        values,
        link: links[index],
        isOnlyInLast: isApart,
        output: isApart || pick % 2 ? undefined : output,
      };
    });
    const pending = (index: number): string => all[index]?.pending ?? "none";
    const comesOrGoes = (index: number, how: string): boolean =>
      pending(index) === how && index > 0 && !isUsed(index);
    return {
      layout,
      hasRemedies,
      deployed: things.filter((_, index) => !comesOrGoes(index, "add")),
      edited: things
        .map((thing, index) =>
          ["note", "key"].includes(pending(index))
            ? { ...thing, values: { ...thing.values, [pending(index)]: "edited" } }
            : thing,
        )
        .filter((_, index) => !comesOrGoes(index, "remove")),
      drift: things.flatMap(({ name }, index) =>
        ["drift", "deleted"].includes(pending(index))
          ? { name, isDeleted: pending(index) === "deleted" }
          : [],
      ),
    };
  });

/** The same number gives the same estate. */
export const drawEstate = (seed: number): Estate =>
  fc.sample(estate, { seed, numRuns: 1, unbiased: true })[0] as Estate;
