import fc from "fast-check";
import { expect, test } from "vitest";
import { block, sensitive } from "../../../test/state/fakes.js";
import { redact, rememberSecrets } from "../../base/index.js";
import { dynamicType, fromPlain, listOf, mapOf, PathSet, setOf, stringType } from "../../cty/index.js";
import { decodeConfig } from "../../schema/index.js";
import { secretsIn } from "./secrecy.js";

const schema = block({
  name: stringType,
  given: stringType,
  password: sensitive,
  id: stringType,
  list: listOf(stringType),
  set: setOf(stringType),
  map: mapOf(stringType),
  anything: dynamicType,
});
const object = (data) => decodeConfig(schema, fromPlain(data)).value;
const inputs = (data, texts = []) => ({
  config: object(data),
  paths: PathSet.of(texts.length > 0 ? [["given"]] : []),
  texts: new Set(texts),
});

/** Each says where a state with `copy` in it is secret. */
const SOURCES = {
  "a secret input": (secret, copy) =>
    secretsIn({ secrets: new Set() }, schema, object(copy), inputs({ given: secret }, [secret])),
  "a sensitive attribute": (secret, copy) =>
    secretsIn({ secrets: new Set() }, schema, object({ ...copy, password: secret }), inputs({})),
  "the provider's configuration": (secret, copy) =>
    secretsIn({ secrets: new Set([secret]) }, schema, object(copy), inputs({})),
  "the prior state": (secret, copy) =>
    secretsIn({ secrets: new Set() }, schema, object(copy), inputs({ given: "next" }), {
      state: object({ given: secret }),
      secrets: PathSet.of([["given"]]),
    }),
};
const bytes = (encoding) => (text) => Buffer.from(text).toString(encoding);
const ENCODINGS = [
  String,
  JSON.stringify,
  encodeURIComponent,
  (text) =>
    String(new URLSearchParams({ q: text }))
      .replaceAll("*", "%2A")
      .replaceAll("%7E", "~"),
  ...["base64", "base64url", "hex"].map(bytes),
];
const DESTINATIONS = [
  (text) => ({ id: text }),
  (text) => ({ list: ["other", text] }),
  (text) => ({ set: [text] }),
  (text) => ({ map: { key: text } }),
  (text) => ({ map: { [text]: "value" } }),
  (text) => ({ anything: { deep: [{ er: text }] } }),
];
const text = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...'QZ7 /+&="é!*~😀'), minLength, maxLength });

test.each(Object.keys(SOURCES))("a secret of %s stays one, however long, encoded and placed", (source) => {
  const drawn = [
    text(4, 40),
    text(0, 5),
    text(0, 5),
    fc.constantFrom(...ENCODINGS),
    fc.constantFrom(...DESTINATIONS),
  ];
  fc.assert(
    fc.property(...drawn, (secret, before, after, encode, place) => {
      const encoded = encode(before + secret + after);
      const copy = place(encoded);
      expect(SOURCES[source](secret, copy).touches(Object.keys(copy))).toBe(true);
      rememberSecrets([secret]);
      expect(redact(`got ${encoded}`)).toContain("[secret]");
    }),
  );
});

test("text that the program also gives in the clear is not taken for a copy of a short secret or a setting", () => {
  const state = object({ id: "my-test-bucket", list: ["admin-db"] });
  const given = inputs({ name: "my-test-bucket, admin-db", given: "admin" }, ["admin"]);
  expect([...secretsIn({ secrets: new Set(["test"]) }, schema, state, given)]).toEqual([["given"]]);
});
