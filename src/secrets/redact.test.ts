import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";

let keepSecrets, redact, rememberSecrets, withSecrets;
beforeEach(async () => {
  vi.resetModules();
  ({ keepSecrets, redact, rememberSecrets, withSecrets } = await import("./redact.js"));
});

test.each([
  ["plain", 'a<"b"\x07 c'],
  ["JSON", 'a<\\"b\\"\\u0007 c'],
  ["Go's JSON", 'a\\u003c\\"b\\"\\u0007 c'],
  ["Go's %q", 'a<\\"b\\"\\a c'],
  ["JSON in JSON", 'a<\\\\\\"b\\\\\\"\\\\u0007 c'],
  ["base64", "YTwiYiIHIGM="],
  ["a query string", "a%3C%22b%22%07+c"],
])("removes a secret written as %s", (_, form) => {
  rememberSecrets(['a<"b"\x07 c']);
  expect(redact(`got ${form}!`)).toBe("got [secret]!");
});

test("removes overlapping secrets whole, and one line of a long secret", () => {
  rememberSecrets(["abcdef", "defghi", "abcd", "first-line\nsecond-line\n"]);
  expect(redact("<abcdefghi> <abcd> second-line")).toBe("<[secret]> <[secret]> [secret]");
});

test("leaves text alone that is too short to be told from chance", () => {
  rememberSecrets(["the"]);
  expect(redact("the end")).toBe("the end");
});

test("forgets old secrets, but not those that recur or are kept", () => {
  keepSecrets(["credential"]);
  rememberSecrets(["ancient"]);
  for (let count = 0; count < 10_000; count++) {
    rememberSecrets([`token-${count}.`]);
    if (count % 1000 === 0) rememberSecrets(["recurring"]);
  }
  expect(redact("credential recurring token-9000. ancient")).toBe("[secret] [secret] [secret] ancient");
});

test("no remembered secret survives", () => {
  const text = (minLength) =>
    fc.string({ unit: fc.constantFrom("x", "y", '"', "\n", "é", "\ud800"), minLength });
  fc.assert(
    fc.property(text(4), text(0), text(0), (secret, before, after) => {
      rememberSecrets([secret]);
      expect(redact(before + secret + after)).not.toContain(secret);
    }),
  );
});

test("nothing is forgotten while a call that met it is under way", async () => {
  const many = (prefix) => Array.from({ length: 5000 }, (_, index) => `${prefix}-${index}.`);
  await withSecrets(async () => {
    rememberSecrets(many("entry"));
    for (const other of "abcd") await withSecrets(async () => rememberSecrets(many(other)));
    expect(redact("entry-0.")).toBe("[secret]");
  });
  for (const other of "ef") rememberSecrets(many(other));
  expect(redact("entry-0.")).toBe("entry-0.");
});
