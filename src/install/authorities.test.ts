import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { authorities } from "./authorities.js";

test("the system's first bundle and its folders are trusted, unless a variable names others in their place", () => {
  const root = tempFolder();
  const put = (name: string) =>
    root.write(name, `-----BEGIN CERTIFICATE-----\r\n${name}\r\n-----END CERTIFICATE-----`);
  const system = { bundles: [root.path("absent"), put("first"), put("second")], dirs: [root.path("certs")] };
  put("certs/corporate");
  put("mine/own");
  const extra = (env) =>
    authorities(env, system)
      .slice(rootCertificates.length)
      .map((pem) => pem.split("\r\n")[1]);
  expect(extra({})).toEqual(["first", "certs/corporate"]);
  expect(extra({ SSL_CERT_FILE: put("named") })).toEqual(["named", "certs/corporate"]);
  expect(extra({ SSL_CERT_DIR: root.path("mine") })).toEqual(["first", "mine/own"]);
});
