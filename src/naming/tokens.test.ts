import { expect, test } from "vitest";
import { defaultToken, sharedPrefix, tokenKey } from "./tokens.js";

test.each([
  ["resources", "acme_foo_bar", "acme:index/fooBar:FooBar"],
  ["resources", "acme_foo-bar", "acme:index/fooBar:FooBar"],
  ["resources", "acme_3d_model", "acme:index/threeDModel:ThreeDModel"],
  ["resources", "acme_provider", "acme:index/acmeProvider:AcmeProvider"],
  ["resources", "random_pet", "acme:random/pet:Pet"],
  ["resources", "my-cloud_vm", "acme:myCloud/vm:Vm"],
  ["dataSources", "acme_foo", "acme:index/getFoo:getFoo"],
  ["dataSources", "acme_3d_model", "acme:index/get3dModel:get3dModel"],
  ["dataSources", "http", "acme:http/getHttp:getHttp"],
  ["ephemeralResources", "random_password", "acme:random/ephemeralPassword:ephemeralPassword"],
  ["functions", "parse_arn", "acme:index/parseArn:parseArn"],
  ["functions", "pulumi", "acme:index/pulumiFunction:pulumiFunction"],
] as const)("%s %s is %s", (kind, name, token) => {
  expect(defaultToken({ packageName: "acme", kind, name })).toBe(token);
});

test("a provider's module wins over the prefix, and a function takes its provider's prefix", () => {
  const packageName = "acme";
  expect(defaultToken({ packageName, kind: "resources", name: "random_pet", module: "index" })).toBe(
    "acme:index/pet:Pet",
  );
  expect(defaultToken({ packageName, kind: "functions", name: "unix_parse", prefix: "time" })).toBe(
    "acme:time/unixParse:unixParse",
  );
});

test("a prefix is shared only if every name with an underscore has it", () => {
  expect(sharedPrefix(["x_a", "odd", "x_b"])).toBe("x");
  expect(sharedPrefix(["x_a", "xy_b"])).toBeUndefined();
});

test("tokens that differ in case or file name have one key", () => {
  expect(tokenKey("a:m/abC:AbC")).toBe(tokenKey("a:m:ABc"));
  expect(tokenKey("a:m/abC:AbC")).not.toBe(tokenKey("a:n/abC:AbC"));
});
