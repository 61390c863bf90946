import { expect, test } from "vitest";
import { link } from "../../src/testing/files.js";
import { isIntended, peerSchemaText, schemaDifferences } from "../fixtures/naming/peer-schema.js";
import type { Spec } from "../fixtures/naming/spec.js";
import { pulumiProject, tools } from "../support/index.js";

const released = [
  ["random", "3.9.0"],
  ["tls", "4.3.0"],
  ["time", "0.14.0"],
  ["local", "2.9.0"],
  ["archive", "2.8.0"],
  ["cloudinit", "2.4.0"],
  ["restapi", "3.0.0"],
  ["tls", "3.1.0"],
] as const;

async function schemaOf(binary: string, name: string) {
  const project = await pulumiProject();
  link(binary, project.path(`terraform-provider-${name}`));
  const { stdout, stderr } = await project.pulumi([
    "package",
    "get-schema",
    "tfmux",
    `./terraform-provider-${name}`,
  ]);
  expect(stderr).not.toMatch(/warning/i);
  return JSON.parse(stdout) as Spec;
}

test.each(released)("the schema of %s %s has the peer's tokens, names and shapes", async (name, version) => {
  const ours = await schemaOf(await tools.provider(name, version), name);
  const peers: Spec = JSON.parse(await peerSchemaText(name, version));
  expect(schemaDifferences(ours, peers).filter((line) => !isIntended(line, ours))).toEqual([]);
});

test("a difference from the peer would be seen", async () => {
  const text = await peerSchemaText("tls", "4.3.0");
  const changed = text.replace('"dnsNames": {', '"dnsName": {').replace('"secret": true', '"secret": false');
  expect(schemaDifferences(JSON.parse(changed), JSON.parse(text)).join("\n")).toMatch(
    /only we have dnsName\b.*secret/s,
  );
});

test("a list resource gives list inputs, and all that an ephemeral resource returns is secret", async () => {
  const { resources, functions } = await schemaOf(await tools.testProvider("fw"), "fw");
  expect(resources?.["fw:index/object:Object"]?.listInputs?.properties).toHaveProperty("prefix");
  expect(resources?.["fw:index/disk:Disk"]).not.toHaveProperty("listInputs");
  expect(functions?.["fw:index/ephemeralLease:ephemeralLease"]?.outputs?.properties).toMatchObject({
    name: { secret: true },
    token: { secret: true },
  });
});

test("the converter is told the same tokens and schema as by the peer", async () => {
  const project = await pulumiProject();
  const binary = project.path("terraform-provider-tls");
  link(await tools.provider("tls", "4.3.0"), binary);
  const mappingFrom = async (plugin: string) => {
    const args = ["package", "get-mapping", "terraform", plugin, "tls", "--", binary];
    const { provider, resources, dataSources } = JSON.parse((await project.pulumi(args)).stdout);
    const tokens = Object.entries<{ tok: string }>({ ...resources, ...dataSources }).map(
      ([type, { tok }]) => [type, tok],
    );
    const text = JSON.stringify([provider.resources, provider.dataSources], (key, value) =>
      ["deprecated", "minItems"].includes(key) ? undefined : value,
    );
    return { tokens: Object.fromEntries(tokens), schema: JSON.parse(text) };
  };
  expect(await mappingFrom("tfmux")).toEqual(await mappingFrom(await tools.peer()));
});
