import { expect, test } from "vitest";
import { describeOrigin } from "./origin.js";

const of = (host, kind, fingerprint = "6.46.0") =>
  describeOrigin({
    kind,
    upstream: "aws_s3_bucket",
    owner: { release: { address: `${host}/hashicorp/aws`, version: "6.46.0", fingerprint } },
  });

test("a type with no description gets its name, its release and its page", () => {
  expect(of("registry.opentofu.org", "resources")).toBe(
    "The resource `aws_s3_bucket` of hashicorp/aws 6.46.0. See [its documentation](https://search.opentofu.org/provider/hashicorp/aws/v6.46.0/docs/resources/s3_bucket).",
  );
  expect(of("registry.opentofu.org", "dataSources")).toContain("/docs/datasources/s3_bucket)");
  expect(of("registry.terraform.io", "dataSources")).toContain(
    "(https://registry.terraform.io/providers/hashicorp/aws/6.46.0/docs/data-sources/s3_bucket)",
  );
});

test("no page is made up for a private registry or a file", () => {
  expect(of("example.com", "resources") + of("registry.opentofu.org", "resources", "ab12")).not.toContain(
    "http",
  );
});
