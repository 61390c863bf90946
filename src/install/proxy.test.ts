import { expect, test } from "vitest";
import { proxyFor } from "./proxy.js";

/** The answers are those of Go's `http.ProxyFromEnvironment`. */
test.each([
  ["", "https://example.com", true],
  ["", "https://localhost", false],
  ["", "https://127.8.0.1:8443", false],
  ["", "https://[::1]", false],
  ["*", "https://example.com", false],
  ["a.test, *", "https://10.0.0.1", false],
  ["10.0.0.0/8", "https://10.1.2.3:8443", false],
  ["10.0.0.0/8", "https://11.1.2.3", true],
  ["10.0.0.0/8", "https://example.com", true],
  ["10.0.0.0/99", "https://10.0.0.0", true],
  ["fd00::/8", "https://[fd12::1]", false],
  ["fd00:0::1", "https://[fd00::1]", false],
  ["[fd00::1]:8443", "https://[fd00::1]", true],
  ["10.1.2.3:443", "https://10.1.2.3", false],
  ["2.3", "https://10.1.2.3", true],
  ["Example.com", "https://example.com", false],
  ["example.com", "https://a.example.com", false],
  ["example.com", "https://anexample.com", true],
  [".example.com", "https://example.com", true],
  ["*.example.com", "https://example.com", true],
  ["*.example.com", "https://a.example.com", false],
  ["example.com:8443", "https://example.com", true],
  ["a.test example.com", "https://example.com", true],
  ["bücher.test", "https://xn--bcher-kva.test", false],
])("with NO_PROXY=%j, %s is proxied: %s", (NO_PROXY, url, proxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy:3128", NO_PROXY })?.href).toBe(
    proxied ? "http://proxy:3128/" : undefined,
  );
});

test("each scheme has its own variable, and upper case wins", () => {
  const [secure, plain] = [new URL("https://example.com"), new URL("http://example.com")];
  expect(proxyFor(secure, { HTTP_PROXY: "a" })).toBeUndefined();
  expect(proxyFor(plain, { HTTPS_PROXY: "a" })).toBeUndefined();
  expect(proxyFor(plain, { HTTP_PROXY: "a", http_proxy: "b" })?.host).toBe("a");
  expect(() => proxyFor(secure, { HTTPS_PROXY: "ftp://me:secret@a" })).toThrow(
    /^HTTPS_PROXY is not an [^@]+$/,
  );
});
