import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { TfmuxError } from "../base/index.js";
import { createUnionMap } from "./union-map.js";

function fixture() {
  const first = new Map([
    ["a", "first's a"],
    ["shared", "first's shared"],
  ]);
  const second = new Map([
    ["b", "second's b"],
    ["shared", "second's shared"],
  ]);
  return {
    first,
    second,
    map: createUnionMap(
      new Map([
        ["first", first],
        ["second", second],
      ]),
    ),
  };
}

test("a key that two sub-maps hold has no value until it is assigned", () => {
  const { map } = fixture();
  expect([map.size, map.has("shared"), map.get("b"), map.get("none")]).toEqual([
    3,
    true,
    "second's b",
    undefined,
  ]);
  expect(map.conflicts()).toEqual(new Map([["shared", ["first", "second"]]]));
  expect(() => map.get("shared")).toThrow('"first" and "second"');
  expect(() => map.set("shared", "x")).toThrow('"first" and "second"');
  map.assign("shared", "second");
  expect([map.conflicts().size, map.get("shared"), map.ownerOf("shared")]).toEqual([
    0,
    "second's shared",
    "second",
  ]);
});

test("set writes to the owner, and never guesses one for a new key", () => {
  const { map, first, second } = fixture();
  map.set("b", "changed");
  expect([second.get("b"), first.has("b")]).toEqual(["changed", false]);
  expect(() => map.set("new", "x")).toThrow("No provider owns");
});

describe("clone", () => {
  test("writes a clone, and a clone of it, into the original's sub-map", () => {
    const { map, first, second } = fixture();
    map.clone("b", "b2");
    map.clone("b2", "b3");
    expect([second.get("b2"), second.get("b3"), map.ownerOf("b3")]).toEqual([
      "second's b",
      "second's b",
      "second",
    ]);
    expect([...first.keys()]).toEqual(["a", "shared"]);
  });

  test("can take the entry of a sub-map that lost the key", () => {
    const { map } = fixture();
    map.assign("shared", "second");
    map.clone("shared", "old", { from: "first" });
    expect([map.get("old"), map.ownerOf("old"), map.ownerOf("shared")]).toEqual([
      "first's shared",
      "first",
      "second",
    ]);
  });

  test.each([
    ["none", "x", "No provider owns"],
    ["shared", "x", "assigned to none"],
    ["b", "a", "is taken"],
    ["b", "b", "is taken"],
  ])("of %s as %s fails and changes nothing", (from, to, message) => {
    const { map, first, second } = fixture();
    expect(() => map.clone(from, to)).toThrow(message);
    expect([first, second]).toEqual([fixture().first, fixture().second]);
  });
});

const key = fc.constantFrom("a", "b", "c", "d", "e", "f", "__proto__");
const owner = fc.constantFrom("x", "y", "z");
const operation = fc.record({
  action: fc.constantFrom("set", "clone", "clone", "assign", "delete", "write beneath", "erase beneath"),
  key,
  other: key,
  owner,
});

test("after any operations, size and iteration agree with the sub-maps, whatever their order", () => {
  fc.assert(
    fc.property(fc.array(operation, { maxLength: 40, size: "max" }), (operations) => {
      const [forward, backward] = [
        ["x", "y", "z"],
        ["z", "y", "x"],
      ].map((names) => {
        const subMaps = new Map(names.map((name) => [name, new Map()]));
        const map = createUnionMap(subMaps);
        for (const [value, { action, key, other, owner }] of operations.entries()) {
          try {
            if (action === "set") map.set(key, value, owner);
            if (action === "assign") map.assign(key, owner);
            if (action === "delete") map.delete(key);
            if (action === "write beneath") subMaps.get(owner).set(key, value);
            if (action === "erase beneath") subMaps.get(owner).delete(key);
            if (action === "clone") {
              map.clone(key, other);
              expect([map.holdersOf(other), map.get(other)]).toEqual([[map.ownerOf(key)], map.get(key)]);
            }
          } catch (error) {
            if (!(error instanceof TfmuxError)) throw error;
          }
          const distinct = new Set([...subMaps.values()].flatMap((subMap) => [...subMap.keys()]));
          expect([...map.keys()].sort()).toEqual([...distinct].sort());
          expect(map.size).toBe(distinct.size);
        }
        for (const [key, [holder]] of map.conflicts()) map.assign(key, holder);
        const entries = [...map];
        expect(entries).toHaveLength(map.size);
        for (const [key, value] of entries) expect(subMaps.get(map.ownerOf(key)).get(key)).toBe(value);
        return new Map(entries);
      });
      expect(forward).toEqual(backward);
    }),
  );
});
