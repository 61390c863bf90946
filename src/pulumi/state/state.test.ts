import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  block,
  fakeTarget,
  json,
  properties,
  release,
  resourceOf,
  sensitive,
} from "../../../test/state/fakes.js";
import { TfmuxError } from "../../base/index.js";
import {
  convert,
  dynamicType,
  fromPlain,
  mapOf,
  numberType,
  PathSet,
  setOf,
  stringType,
} from "../../cty/index.js";
import { impliedType } from "../../schema/index.js";
import { storeState, upgradeState } from "../../upgrade/index.js";
import {
  decodeStruct,
  encodeStruct,
  isList,
  isObject,
  type Property,
  reveal,
  Secret,
  toProperties,
} from "../values/index.js";
import { readState, recordOf, sameView, writeState } from "./index.js";

const schema = block({
  name: stringType,
  serial: numberType,
  api_key: sensitive,
  zone: setOf(stringType),
  tags: mapOf(stringType),
  anything: dynamicType,
  rule: { nesting: "list", maxItems: 1, block: block({ from_port: numberType }) },
});
const target = fakeTarget(schema, {
  version: 2,
  identity: { version: 1, block: block({ name: stringType }) },
});
const resource = resourceOf(target);

function save(data: object) {
  const state = convert(impliedType(schema), fromPlain({ rule: [], ...data }));
  const instance = {
    state,
    private: new TextEncoder().encode("private-marker"),
    identity: json({ name: "a" }),
  };
  const stored = storeState(target, instance, PathSet.of([["tags", { key: "k" }]]));
  const view = toProperties(resource.mapping.shape, state, stored.secrets);
  return { stored, view, outputs: writeState(resource, stored, view) };
}

const read = (outputs) => readState(resource, { id: "a", outputs, inputs: new Map() });
const comparable = (stored) => ({ ...stored, secrets: [...stored.secrets].map(String).sort() });
const sample = save({
  name: "a",
  serial: 9007199254740993n,
  api_key: "key-marker",
  zone: ["x", "y"],
  tags: { k: "tag-marker" },
  rule: [{ from_port: 80 }],
});
const edit = (changes: object) => new Map([...sample.outputs, ...properties(changes)]);

describe("the record", () => {
  test("gives back all that was stored", () => {
    const stored = { ...sample.stored, tainted: true, renumbered: true };
    const result = read(writeState(resource, stored, sample.view));
    expect(comparable(result.stored)).toEqual(comparable(stored));
    expect(result.warnings).toEqual([]);
  });

  test("leaves nothing secret or private in the plain, and the schema version for other bridges", () => {
    const plain = (item: Property): unknown =>
      item instanceof Secret ? null : isObject(item) || isList(item) ? [...item.values()].map(plain) : item;
    expect(JSON.stringify(plain(sample.outputs))).not.toMatch(/marker|cHJpdmF0/);
    expect(sample.outputs.get("__meta")).toBe('{"schema_version":"2"}');
  });

  test("of format 1 is written and read as it always was", () => {
    const text = readFileSync("test/fixtures/formats/record-v1.json", "utf8");
    expect(reveal(sample.outputs.get("__tfmux"))).toBe(JSON.stringify(JSON.parse(text)));
    const { stored, warnings } = read(edit({ __tfmux: text }));
    expect(warnings).toEqual([]);
    expect(stored).toMatchObject({ release: release("2.0.0"), type: "x_thing", version: 2, exact: true });
    expect(stored.json).toContain('"serial":9007199254740993');
  });

  test("of a newer format is refused, and so is a damaged one", () => {
    expect(() => recordOf(edit({ __tfmux: '{"format":3}' }))).toThrow(/newer tfmux.*format 3.*Upgrade tfmux/);
    expect(() => read(edit({ __tfmux: '{"format":1,"type":' }))).toThrow(/damaged.*delete that output/);
  });

  test("that is mangled in any way gives only our own errors, which never quote it", async () => {
    const text = reveal(sample.outputs.get("__tfmux")) as string;
    const fields = JSON.parse(text);
    const mangled = fc.oneof(
      fc
        .tuple(fc.nat(text.length), fc.nat(8), fc.string({ maxLength: 3 }))
        .map(([at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut)),
      fc
        .tuple(fc.constantFrom(...Object.keys(fields)), fc.jsonValue())
        .map(([key, value]) => JSON.stringify({ ...fields, [key]: value })),
      fc.json(),
    );
    await fc.assert(
      fc.asyncProperty(mangled, async (record) => {
        try {
          await upgradeState(target, read(edit({ __tfmux: record })).stored);
        } catch (error) {
          expect(error).toBeInstanceOf(TfmuxError);
          expect(error.message).not.toContain("marker");
        }
      }),
    );
  });

  test("carries an attribute of 50 MB", async () => {
    const name = `"${"x".repeat(97)}"\n`.repeat(500_000);
    const { stored, warnings } = read(decodeStruct(encodeStruct(save({ name }).outputs)));
    const { instance, outcome } = await upgradeState(target, stored);
    expect([warnings, outcome, instance.state.get("name") === name]).toEqual([[], "unchanged", true]);
  });
});

describe("the engine's round trip", () => {
  /** Drops nulls, reverses keys and makes every object member secret. */
  const roundTrip = (property: Property): Property => {
    const content = reveal(property);
    if (isList(content)) return content.map(roundTrip);
    if (!isObject(content)) return content;
    const entries = [...content].filter(([, item]) => item !== null).reverse();
    return new Map(entries.map(([key, item]) => [key, new Secret(roundTrip(item))]));
  };

  test("is no edit", () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.dictionary(fc.string(), fc.option(fc.string())), (anything, tags) => {
        const { outputs, stored, view } = save({ anything, tags });
        const returned = decodeStruct(encodeStruct(roundTrip(outputs) as never));
        expect(read(returned)).toMatchObject({ stored: { json: stored.json, exact: true }, warnings: [] });
        expect(sameView(returned, view)).toBe(true);
      }),
    );
  });

  test("makes an output of additionalSecretOutputs a secret of the state", () => {
    expect(read(edit({ name: new Secret("a") })).stored.secrets.covers(["name"])).toBe(true);
  });
});

describe("an edit", () => {
  test("wins with a warning, and the other attributes stay exact", () => {
    const { stored, warnings } = read(edit({ zones: ["x"], rule: null, name: null, anything: [1] }));
    expect(warnings[0].summary).toBe("The stored outputs were edited: anything, name, rule, zones");
    expect(stored.json).toBe(
      '{"anything":{"type":["tuple",["number"]],"value":[1]},"api_key":"key-marker","name":null,"rule":[],' +
        '"serial":9007199254740993,"tags":{"k":"tag-marker"},"zone":["x"]}',
    );
    expect(stored).toMatchObject({ exact: false, version: 2, private: sample.stored.private });
  });

  test("does not take a value's secrecy away", () => {
    const { secrets } = read(edit({ apiKey: "other", tags: { renamed: "tag-marker" } })).stored;
    expect([...secrets]).toEqual([["api_key"], ["tags"]]);
  });

  test("to an attribute that the schema has since lost still reaches the upgrader", () => {
    const later = resourceOf(fakeTarget(block({}), { version: 3 }));
    const { stored } = readState(later, { id: "a", outputs: edit({ zones: ["z"] }), inputs: new Map() });
    expect(JSON.parse(stored.json).zone).toEqual(["z"]);
  });
});

test.each([
  ["a changed value", { a: 1 }, { a: 2 }],
  ["a new property", { a: 1 }, { a: 1, b: 1 }],
  ["a lost property", { a: { b: 1, c: 1 } }, { a: { b: 1 } }],
  ["a shorter list", { a: [1, 2] }, { a: [1] }],
  ["a value that has become secret", { a: ["x"] }, { a: [new Secret("x")] }],
])("sameView sees %s", (_, outputs, view) => {
  expect(sameView(properties(outputs), properties(view))).toBe(false);
});
