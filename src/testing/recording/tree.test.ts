import { ExtData, encode } from "@msgpack/msgpack";
import { describe, expect, it } from "vitest";
import { differences, msgpackTree, parseExactly, toTree, type WireType } from "./tree.js";

const wire = (value: unknown, type: WireType) => msgpackTree(encode(value, { useBigInt64: true }), type);

describe("trees", () => {
  it("are equal for one number in any encoding", () => {
    expect(wire(2.5, "number")).toBe(wire("2.50", "number"));
    expect(wire(9007199254740993n, "number")).toBe(toTree(parseExactly("9007199254740993"), "number"));
  });

  it("tell apart what a provider would", () => {
    expect(wire(0.1, "number")).not.toBe(wire("0.1", "number"));
    expect(wire(2 ** 53, "number")).not.toBe(wire("9007199254740993", "number"));
    expect(wire("null", "string")).not.toBe(wire(null, "string"));
    expect(wire("(unknown)", "string")).not.toBe(wire(new ExtData(0, new Uint8Array(1)), "string"));
    expect(wire(["a", "b"], ["list", "string"])).not.toEqual(wire(["b", "a"], ["list", "string"]));
    expect(wire(["a", "a"], ["set", "string"])).not.toEqual(wire(["a"], ["set", "string"]));
  });

  it("ignore the order of a set, also within a dynamic value", () => {
    const type = ["set", "string"];
    expect(wire([Buffer.from(JSON.stringify(type)), ["b", "a"]], "dynamic")).toEqual(
      toTree({ type, value: ["a", "b"] }, "dynamic"),
    );
  });

  it("differ at a path, with both values", () => {
    expect(differences(toTree({ a: [{ "b.c": [] }], d: 1 }), toTree({ a: [{ "b.c": null }] }))).toEqual([
      { path: 'a[0]["b.c"]', expected: "[]", actual: "null" },
      { path: "d", expected: "1", actual: "(absent)" },
    ]);
  });
});
