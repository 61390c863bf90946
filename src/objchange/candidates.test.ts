import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  anyBlock,
  anyValue,
  block,
  blocks,
  computed,
  defaulted,
  optional,
  value,
} from "../../test/fixtures/blocks.js";
import { distinct, inSetOrder, isArray, isMap, type Type, unknown, type Value } from "../cty/index.js";
import { type Block, impliedType } from "../schema/index.js";
import { candidateGroups } from "./candidates.js";
import { canBecome } from "./check-applied.js";
import { checkPlan, pairCompatible, proposedNew } from "./index.js";
import { knownColumns } from "./known-columns.js";
import { couldProduce, priorMembers } from "./prior-members.js";

/** The value with some of its parts, chosen by `dice`, replaced by `gap`. */
function withGaps(object: Value, gap: Value, dice: Iterator<number>): Value {
  if (isArray(object)) return object.map((member) => withGaps(member, gap, dice));
  if (!isMap(object)) return object;
  return new Map(
    [...object].map(([key, member]) => [key, dice.next().value === 0 ? gap : withGaps(member, gap, dice)]),
  );
}

/** A schema with two sets of its objects: known ones, and ones that are partly the same but for gaps. */
const setsWith = (gap: Value) =>
  anyBlock().chain((schema) => {
    const type = impliedType(schema);
    const members = (unknowns: boolean, maxLength: number) =>
      fc.array(anyValue(type, unknowns), { maxLength, size: "max" });
    return fc
      .tuple(members(false, 10), members(true, 2), fc.infiniteStream(fc.nat(3)))
      .map(([known, others, dice]) => ({
        schema,
        type,
        known: distinct(type, known),
        partial: distinct(type, [...known.map((member) => withGaps(member, gap, dice)), ...others].reverse()),
      }));
  });

function firstFits(left: readonly Value[], right: readonly Value[], fits: (a: Value, b: Value) => boolean) {
  const taken = new Set<number>();
  return left.map((a) => {
    const index = right.findIndex((b, at) => !taken.has(at) && fits(a, b));
    taken.add(index);
    return index < 0 ? undefined : index;
  });
}

describe("hashing gives what trying every pair gives", () => {
  test("for the prior members of a proposal", () => {
    fc.assert(
      fc.property(setsWith(null), ({ schema, type, known, partial }) => {
        const [config, prior] = [inSetOrder(type, partial), inSetOrder(type, known)];
        const pairs = priorMembers(schema, known, partial);
        const found = config.map((member) =>
          pairs.has(member) ? prior.indexOf(pairs.get(member) ?? null) : undefined,
        );
        expect(found).toEqual(firstFits(config, prior, (a, b) => couldProduce(schema, a, b)));
      }),
    );
  });

  test("for a result against its plan", () => {
    fc.assert(
      fc.property(setsWith(unknown), fc.boolean(), ({ schema, type, known, partial }, asBlocks) => {
        const own = asBlocks ? schema : undefined;
        const fits = (a: Value, b: Value) => canBecome(type, own, a, b);
        // Leaving out the two strangers makes most pairs of sets compatible.
        for (const planned of [partial, partial.slice(2), partial.slice(1)]) {
          const expected =
            planned.length >= known.length &&
            planned.every((a) => known.some((b) => fits(a, b))) &&
            known.every((b) => planned.some((a) => fits(a, b)));
          expect(canBecome({ kind: "set", element: type }, own, planned, known)).toBe(expected);
        }
        const groups = candidateGroups(partial, known, knownColumns(type, own));
        for (const [p, a] of partial.entries()) {
          for (const [k, b] of known.entries()) {
            if (fits(a, b))
              expect(groups.filter(({ left, right }) => left.includes(p) && right.includes(k))).toHaveLength(
                1,
              );
          }
        }
      }),
    );
  });

  test("for pairing one to one", () => {
    fc.assert(
      fc.property(setsWith(unknown), ({ type, known, partial }) => {
        expect(pairCompatible(type, partial, known)).toEqual(
          firstFits(partial, known, (a, b) => canBecome(type, undefined, a, b)),
        );
      }),
    );
  });
});

test("a proposal to create is a valid plan", () => {
  const configs = anyBlock().chain((schema) =>
    fc.tuple(fc.constant(schema), anyValue(impliedType(schema), true)),
  );
  fc.assert(
    fc.property(configs, ([schema, config]) => {
      expect(checkPlan(schema, { prior: null, config, planned: proposedNew(schema, null, config) })).toEqual(
        [],
      );
    }),
  );
});

describe("3,000 members leave one candidate each", () => {
  const inner = { name: optional(), id: computed() };
  const bits = [...Array(12).keys()];
  test.each<[string, Block, (index: number, id: unknown) => object]>([
    [
      "told apart by one attribute",
      block({ ...inner, port: defaulted() }),
      (index, id) => ({ name: `n${index}`, id, port: index % 2 ? id : "1" }),
    ],
    [
      "told apart only by many together",
      block({ id: computed(), ...Object.fromEntries(bits.map((bit) => [`b${bit}`, optional()])) }),
      (index, id) => ({ id, ...Object.fromEntries(bits.map((bit) => [`b${bit}`, `${(index >> bit) & 1}`])) }),
    ],
    [
      "told apart inside a nested list",
      block({ y: blocks("list", inner) }),
      (index, id) => ({ y: [{ name: `n${index}`, id }] }),
    ],
    [
      "told apart inside a nested set",
      block({ y: blocks("set", inner) }),
      (index, id) => ({
        y: [
          { name: `n${index}`, id },
          { name: "all", id },
        ],
      }),
    ],
  ])("%s", (_, schema, member) => {
    const type: Type = impliedType(schema);
    const side = (id: (index: number) => unknown) =>
      Array.from({ length: 3000 }, (_, index) => value(schema, member(index, id(index))));
    const groups = candidateGroups(
      side(() => unknown),
      side((index) => `i${index}`),
      knownColumns(type, schema),
    );
    expect(groups.reduce((pairs, { left, right }) => pairs + left.length * right.length, 0)).toBe(3000);
  });
});
