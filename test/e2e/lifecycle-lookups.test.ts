import { beforeAll, describe, expect, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";

const PASSWORD = "an-imported-password";
const call = (name, args, more = {}) => ({
  "fn::invoke": { function: `acme:${name}`, arguments: args, ...more },
});

describe("finding what exists", () => {
  let project;
  let imported;
  let found;
  let warnings;

  beforeAll(async () => {
    const providers = {
      sdk: { path: await tools.testProvider("sdk") },
      fw: { path: await tools.testProvider("fw") },
      random: { path: await tools.provider("random", "3.9.0") },
      local: { path: await tools.provider("local", "2.9.0") },
    };
    project = await pulumiProject({ manifest: { name: "acme", version: "1.0.0", providers } });
    const provider = { type: "pulumi:providers:acme" };
    const own = {
      attributes: {
        type: "acme:sdk:Attributes",
        properties: { name: "attributes", text: "t", port: 0, tags: { a_b: "c" } },
      },
      blocks: {
        type: "acme:sdk:Blocks",
        properties: { name: "blocks", sets: [{ value: "v" }], one: { value: "w" } },
      },
      object: { type: "acme:fw:Object", properties: { name: "object", value: "v" } },
    };
    project.setProgram({ resources: { provider, ...own } });
    const { state } = await project.up();

    const resources = [
      { name: "password", type: "acme:random/password:Password", id: PASSWORD },
      { name: "byId", type: "acme:sdk/attributes:Attributes", id: "attributes" },
      { name: "nested", type: "acme:sdk/blocks:Blocks", id: "blocks" },
      { name: "byIdentity", type: "acme:fw/object:Object", id: '{"name": "object"}' },
    ];
    const file = project.write("import.json", {
      nameTable: { provider: state.resource("provider").urn },
      resources: resources.map((resource) => ({ ...resource, provider: "provider" })),
    });
    ({ state: imported, warnings } = await project.import({
      args: ["--file", file, "--generate-code=false"],
    }));

    const adopted = resources.map(({ name, type }) => [
      name,
      { type, properties: imported.resource(name).inputs, options: { provider: "${provider}" } },
    ]);
    project.write("secret.txt", "in-a-sensitive-file");
    project.setProgram({
      resources: {
        provider,
        ...own,
        ...Object.fromEntries(adopted),
        got: { type: "acme:fw:Object", get: { id: "object" } },
      },
      outputs: {
        got: "${got.value}",
        lease: call("fw/ephemeralLease:ephemeralLease", { name: "lease" }, { return: "token" }),
        file: call(
          "local/getSensitiveFile:getSensitiveFile",
          { filename: "secret.txt" },
          { return: "content" },
        ),
      },
    });
    found = await project.up();
  });

  test("an import ID that holds a secret gets a warning, and no other does", () => {
    expect(warnings.filter((text) => text.includes("Change that secret"))).toHaveLength(1);
  });

  test("an import gives small inputs", () => {
    const inputs = (name) => imported.resource(name).inputs;
    expect(inputs("password")).toEqual({ length: PASSWORD.length });
    expect(inputs("byId")).toMatchObject({ name: "attributes", text: "t", port: 0, tags: { a_b: "c" } });
    expect(Object.keys(inputs("byId"))).not.toContain("integer");
    expect(inputs("byIdentity")).toEqual({ name: "object", value: "v" });
  });

  test("those inputs are valid, and plan no change", () => {
    expect(found.ops).toMatchObject({ password: "same", byId: "same", nested: "same", byIdentity: "same" });
  });

  test("get reads an object", () => {
    expect(found.outputs.got).toBe("v");
  });

  test("an ephemeral resource is secret, and closed within the run", () => {
    expect(found.outputs.lease).toBe("token-for-lease");
    expect(project.checkpoint()).not.toContain("token-for-lease");
    expect(JSON.parse(project.read("remote/lease.json")).closed).toBe(true);
  });

  test("a data source's sensitive result is a secret", () => {
    expect(found.outputs.file).toBe("in-a-sensitive-file");
    expect(project.checkpoint()).not.toContain("in-a-sensitive-file");
  });

  test("a refresh shows an outside change once", async () => {
    project.write("remote/attributes.json", {
      ...JSON.parse(project.read("remote/attributes.json")),
      text: "drift",
    });
    expect((await project.refresh()).ops).toMatchObject({
      attributes: "update",
      blocks: "same",
      password: "same",
    });
    expect((await project.refresh()).ops.attributes).toBe("same");
  });
});
