import { expect, test } from "vitest";
import { packageOf, schemaOf } from "../../test/support/static-front.js";
import { createRoutes, servingReleases } from "./routes.js";

const [BUCKET, V2, EIP, TOPIC, SUBJECT] = [
  "p:s3/b:Bucket",
  "p:s3/b:BucketV2",
  "p:ec2/e:Eip",
  "p:sns/t:Topic",
  "p:sns/t:Subject",
];
const SCHEMAS = {
  "6.0.0": { [BUCKET]: "p_bucket_legacy", [V2]: "p_bucket", [EIP]: "p_eip", [TOPIC]: "p_topic" },
  "7.0.0": { [BUCKET]: "p_bucket", [V2]: "p_bucket_legacy", [EIP]: "p_eip", [SUBJECT]: "p_topic" },
};
const schema = async (version) =>
  schemaOf({
    types: Object.fromEntries(Object.entries(SCHEMAS[version]).map(([token, name]) => [token, { name }])),
  });
const OLD = { old: { version: "6.0.0" } };
const pin = { provider: "old" };
const routesOf = (resources, providers = OLD, sdk = "7.0.0") =>
  createRoutes(packageOf(providers, { resources }), sdk, schema);
const pinned = (routes) =>
  [BUCKET, V2, EIP, SUBJECT].filter((token) => routes.of("resources", token).owner.key === "old");

test.each([
  [{ [BUCKET]: pin }, [BUCKET]],
  [{ [V2]: pin }, [V2]],
  [{ p_bucket: pin }, [V2]],
  [{ p_bucket_legacy: pin }, [BUCKET]],
  [{ "p:s3/*": pin, [V2]: { provider: "sdk" } }, [BUCKET]],
  [{ "p_*": pin, "p:s3/*": { provider: "sdk" }, p_eip: { provider: "sdk" } }, [SUBJECT]],
  [{ [TOPIC]: pin }, [SUBJECT]],
])("the rules %j pin %j", async (rules, tokens) => {
  const routes = await routesOf(rules);
  expect([pinned(routes), routes.problems()]).toEqual([tokens, []]);
});

test("a release gets the program's token if it has it, and else the one with the same Terraform name", async () => {
  const routes = await routesOf({ "*": pin });
  expect([BUCKET, SUBJECT].map((token) => routes.of("resources", token))).toMatchObject([
    { token: BUCKET, upstream: "p_bucket_legacy" },
    { token: TOPIC, upstream: "p_topic" },
  ]);
});

test("a name that is another type in each release is ambiguous, until a token settles it", async () => {
  const ambiguous = async (rules) =>
    (await routesOf(rules)).all().flatMap(({ name, ambiguity }) => (ambiguity ? name : []));
  expect(await ambiguous({ p_bucket: pin, p_eip: pin })).toEqual([BUCKET]);
  expect(await ambiguous({ p_bucket: pin, [BUCKET]: { provider: "sdk" } })).toEqual([]);
});

test("each option comes from the most specific rule that sets it", async () => {
  const routes = await routesOf({
    "*": { upgradeUpdate: "allow", upgradeReplace: "allow" },
    p_eip: { upgradeReplace: "error" },
  });
  expect(routes.of("resources", EIP).options).toEqual({ upgradeUpdate: "allow", upgradeReplace: "error" });
});

test("a release with `sdk` pins only for those SDKs", async () => {
  const providers = { old: { version: "6.0.0", sdk: "<7" } };
  expect(pinned(await routesOf({ [EIP]: pin }, providers))).toEqual([]);
  const pkg = packageOf(providers, { resources: { [EIP]: pin } });
  expect([servingReleases(pkg, "6.5.0"), servingReleases(pkg, "7.0.0")]).toEqual([
    ["6.5.0", "6.0.0"],
    ["7.0.0"],
  ]);
});

test("with no entry for the SDK's release, the newest serves", async () => {
  const routes = await routesOf({}, { sdk: undefined, ...OLD, new: { version: "7.0.0" } }, "6.0.0");
  expect(routes.of("resources", EIP).owner.key).toBe("new");
});

test("rules that match nothing, or tie, are problems", async () => {
  const rules = {
    p_eipp: pin,
    "p:s3*": pin,
    "p:*/b*": { provider: "sdk" },
    "pulumi:providers:p": { upgradeReplace: "allow" },
  };
  expect((await routesOf(rules)).problems().map(({ message }) => message)).toEqual([
    expect.stringMatching(/"p_eipp" matches no type of p 6.0.0.*p_eip/),
    expect.stringContaining("equally specific"),
  ]);
});
