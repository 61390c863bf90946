import { rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { shop, takeJournal } from "../state/shop.js";
import { mirrorProvider, pulumiProject } from "../support/index.js";

const of = (token, properties) => ({ type: `acme:${token}`, properties });
const resources = {
  password: of("random/password:Password", { length: 20 }),
  key: of("tls/privateKey:PrivateKey", { algorithm: "ECDSA" }),
  ca: of("tls/selfSignedCert:SelfSignedCert", {
    keyAlgorithm: "ECDSA",
    privateKeyPem: "${key.privateKeyPem}",
    subjects: [{ commonName: "ca.test" }],
    isCaCertificate: true,
    validityPeriodHours: 1000,
    allowedUses: ["cert_signing"],
  }),
  gate: of("shop/gate:Gate", { label: "gate", rules: [{ port: 80 }, { port: 443 }] }),
  queue: of("shop/queue:Queue", { label: "queue" }),
  server: of("shop/server:Server", { label: "server" }),
};

const release = (name, version) => ({ source: `hashicorp/${name}`, version });
const before = { random: release("random", "3.9.0"), tls: release("tls", "3.1.0"), shop: shop(1) };
const after = { random: release("random", "3.1.0"), tls: release("tls", "4.3.0"), shop: shop(2) };

describe("upgrades that need a decision", () => {
  let project, decided, journal;
  const refusals: Record<string, string> = {};

  beforeAll(async () => {
    for (const { source, version } of [before.random, before.tls, after.random, after.tls]) {
      await mirrorProvider(source.split("/")[1], version);
    }
    project = await pulumiProject({
      manifest: { name: "acme", version: "1.0.0", providers: before },
      program: { resources },
    });
    await project.up();
    takeJournal(project);

    const manifest = { name: "acme", version: "2.0.0", providers: after };
    rmSync(project.path("tfmux.lock.json"));
    await project.useManifest(manifest);
    // Release 4 works the algorithm out itself.
    const ca = { ...resources.ca, properties: { ...resources.ca.properties, keyAlgorithm: undefined } };
    const program = { ...resources, ca, gate: of("shop/gate:Gate", { label: "gate", rule: { port: 80 } }) };
    // The engine stops at the first refusal, so each is provoked by a program of its own.
    for (const name of ["password", "ca", "gate", "queue", "server"]) {
      project.setProgram({
        resources: { ...(name === "ca" && { key: program.key }), [name]: program[name] },
      });
      refusals[name] = (await project.preview({ allowFailure: true })).errors.join("\n");
    }

    // A pin for each type whose state cannot move, and a decision on each of the others.
    rmSync(project.path("tfmux.lock.json"));
    await project.useManifest({
      ...manifest,
      version: "3.0.0",
      dataSources: { "tls_*": { provider: "tls" } },
      providers: { ...after, random_old: before.random, tls_old: before.tls, shop_old: shop(1) },
      resources: {
        "random_*": { provider: "random_old" },
        "tls_*": { provider: "tls_old" },
        "shop_*": { provider: "shop" },
        shop_gate: { provider: "shop_old" },
        shop_queue: { schemaVersions: { 3: 0 } },
        shop_server: { upgradeReplace: "allow" },
      },
    });
    project.setProgram({ resources });
    takeJournal(project);
    decided = await project.up();
    journal = takeJournal(project);
  });

  test("a downgrade is refused, naming both versions", () => {
    expect(refusals.password).toMatch(
      /random 3\.1\.0\): hashicorp\/random 3\.9\.0 stored it with schema version 3/,
    );
  });

  test("a CA certificate is not reissued unasked", () => {
    expect(refusals.ca).toMatch(/would replace this tls_self_signed_cert.*upgradeReplace: 4\.3\.0/s);
  });

  test("two items for what is now one object are refused, naming the path", () => {
    expect(refusals.gate).toContain("rule cannot be reshaped: it holds 2 items");
  });

  test("a reset numbering is an error that offers schemaVersions, and with that nothing changes", () => {
    expect(refusals.queue).toContain("schemaVersions: {3: 0}");
    expect(journal.filter(({ label, call }) => label === "queue" && call !== "read")).toEqual([]);
    expect(decided.state.resource("queue").outputs.__meta).toBe('{"schema_version":"0"}');
  });

  test("a replacement that a read does not prevent shows both values, and happens once it is allowed", () => {
    expect(refusals.server).toMatch(/region: null => "north"/);
    expect(decided.ops.server).toBe("replace");
  });

  test("pins keep those resources as they are", () => {
    expect(decided.ops).toMatchObject({ password: "same", gate: "same", ca: "same" });
  });
});
