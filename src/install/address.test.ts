import { expect, test } from "vitest";
import { formatAddress, parseSourceAddress } from "./address.js";

test.each([
  ["random", "registry.opentofu.org/hashicorp/random"],
  ["DataDog/datadog", "registry.opentofu.org/datadog/datadog"],
  ["Example.COM:443/a/google-beta", "example.com/a/google-beta"],
  ["bücher.example:8443/a/b", "xn--bcher-kva.example:8443/a/b"],
])("%s is %s", (text, address) => {
  expect(formatAddress(parseSourceAddress(text))).toBe(address);
});

test.each([
  "",
  "a//b",
  "../a/b",
  "a/..",
  "https://example.com/a/b",
  "me@example.com/a/b",
  "a/b_c",
  "a/terraform-provider-b",
])("refuses %j", (text) => {
  expect(() => parseSourceAddress(text)).toThrow(/is not a provider address/);
});
