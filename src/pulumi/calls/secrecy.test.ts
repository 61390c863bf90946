import { generateKeyPairSync } from "node:crypto";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { block, sensitive } from "../../../test/state/fakes.js";
import { dynamicType, fromPlain, listOf, mapOf, PathSet, setOf, stringType } from "../../cty/index.js";
import { decodeConfig } from "../../schema/index.js";
import { redact, rememberSecrets, SecretFinder } from "../../secrets/index.js";
import { createOperation } from "./operation.js";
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

const session = (...secrets) => ({ secrets: new Set(secrets), seen: new SecretFinder() });

/** Each says where a state with `copy` in it is secret. */
const SOURCES = {
  "a secret input": (secret, copy) =>
    secretsIn(session(), schema, object(copy), inputs({ given: secret }, [secret])),
  "a sensitive attribute": (secret, copy) =>
    secretsIn(session(), schema, object({ ...copy, password: secret }), inputs({})),
  "the provider's configuration": (secret, copy) =>
    secretsIn(session(secret), schema, object(copy), inputs({})),
  "the prior state": (secret, copy) =>
    secretsIn(session(), schema, object(copy), inputs({ given: "next" }), {
      state: object({ given: secret }),
      secrets: PathSet.of([["given"]]),
    }),
};
const bytes = (encoding) => (text) => Buffer.from(text).toString(encoding);
const gzip = (text) => gzipSync(text).toString("base64");
const wrap = (base64, width, end) => base64.replaceAll(new RegExp(`.{${width}}`, "g"), `$&${end}`);
/** With this before it, a secret lies at the end of a line. */
const PAD = "-".repeat(43);
const ENCODINGS = [
  String,
  (text) => text.toLowerCase(),
  (text) => encodeURIComponent(text).toLowerCase(),
  (text) => text.toUpperCase(),
  JSON.stringify,
  encodeURIComponent,
  (text) =>
    String(new URLSearchParams({ q: text }))
      .replaceAll("*", "%2A")
      .replaceAll("%7E", "~"),
  ...["base64", "base64url", "hex"].map(bytes),
  (text) => text.replaceAll("&", "&amp;").replaceAll('"', "&#34;"),
  (text) => wrap(bytes("base64")(PAD + text), 64, "\n"),
  (text) => JSON.stringify(wrap(bytes("base64")(PAD + text), 60, "\r\n  ")),
  gzip,
  (text) => wrap(gzip(`content: ${gzip(text)}`), 76, "\n"),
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
  fc.string({ unit: fc.constantFrom(...'QZ7 /+&="éßİΣ!*~😀'), minLength, maxLength });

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
  const state = object({ id: "my-test-bucket", list: ["ADMIN-db"] });
  const given = inputs({ name: "my-test-bucket, admin-db", given: "admin" }, ["admin"]);
  expect([...secretsIn(session("test"), schema, state, given)]).toEqual([["given"]]);
});

const isCopied = (secret, id) => SOURCES["a secret input"](secret, { id }).touches(["id"]);

test("a private key is found however it is wrapped, but its public key is not taken for it", () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const pem = privateKey.export({ type: "pkcs1", format: "pem" });
  const body = (text) => text.split("\n").slice(1, -2);
  const open = body(publicKey.export({ type: "spki", format: "pem" })).join("");
  expect(body(pem).some((line) => open.includes(line))).toBe(true);
  expect(isCopied(pem, open)).toBe(false);
  expect(isCopied(pem, body(pem).join(""))).toBe(true);
  expect(isCopied(pem, wrap(body(pem).join(""), 76, "\n    "))).toBe(true);
});

test("a JSON document is found as a provider normalises it", () => {
  const policy = JSON.stringify({ Version: "1", Statement: [{ b: "a&b", a: 1 }] }, null, 2);
  expect(isCopied(policy, '{"Version":"1","Statement":[{"b":"a&b","a":1}]}')).toBe(true);
  const sorted = '{"Statement":[{"a":1,"b":"a\\u0026b"}],"Version":"1"}';
  expect([sorted, encodeURIComponent(sorted)].map((copy) => isCopied(policy, copy))).toEqual([true, true]);
  expect(isCopied("[ not JSON", "[notJSON")).toBe(false);
});

test("a secret that is given in base64 is found decoded", () => {
  expect(isCopied(bytes("base64")("a password"), "is a password")).toBe(true);
});

test("packed text is no secret if it has none, unless it is too much to search", () => {
  expect(isCopied("password", gzip("other text"))).toBe(false);
  expect(isCopied("password", `H4sI${"A".repeat(2e7)}`)).toBe(false);
  expect(isCopied("password", gzip(`a password, ${PAD}and more`).slice(0, -16))).toBe(true);
  expect(isCopied("password", gzip(" ".repeat(2 ** 24 + 1)))).toBe(true);
});

test("a secret that one resource is given is secret where another of the run reads it back", () => {
  const run = { ...session(), pkg: { definition: {} } };
  createOperation(run, {}, inputs({ given: "hunter2-7319" }, ["hunter2-7319"]));
  const state = object({ name: "hunter2-7319", id: "db://hunter2-7319@host", given: "plain" });
  expect([...secretsIn(run, schema, state, inputs({ name: "hunter2-7319" }))]).toEqual([["id"]]);
});

test("an argument that the program gives in the clear becomes secret if another's secret is read into it", () => {
  const run = { ...session(), seen: new SecretFinder(["hunter2-7319"]) };
  const state = object({ name: "user:hunter2-7319" });
  expect([...secretsIn(run, schema, state, inputs({ name: "user" }))]).toEqual([["name"]]);
});
