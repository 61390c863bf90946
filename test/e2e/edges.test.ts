/** Copied secrets, limits and the corners of the lifecycle, under the real engine. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { mirrorProvider, pulumiProject } from "../support/index.js";
import { LONG } from "../support/long.js";

const edge = (resources) =>
  pulumiProject({
    files: { "edges.js": readFileSync("test/fixtures/edges.js", "utf8") },
    manifest: { name: "edge", version: "1.0.0", providers: { edge: { import: "./edges.js" } } },
    program: { resources },
  });
const secret = (text) => ({ "fn::secret": text });

test("no copy of a secret is stored in the clear", async () => {
  const program = (word) => ({
    own: { type: "pulumi:providers:edge", properties: { defaultTag: secret("MARK-tag") } },
    copier: { type: "edge:Copier", properties: { word: secret(word) }, options: { provider: "${own}" } },
  });
  const project = await edge(program("MARK/1"));
  const created = await project.up();
  expect(created.state.resource("copier").outputs.url).toContain("MARK%2F1");
  expect(project.checkpoint() + created.output).not.toContain("MARK");
  project.setProgram({ resources: program("MARK/2") });
  const updated = await project.up();
  expect(updated.state.resource("copier").outputs.previous).toBe("was MARK/1");
  expect(project.checkpoint() + updated.output).not.toContain("MARK");
  expect((await project.preview()).ops.copier).toBe("same");
});

test("drift in an output that the program made secret reaches the stored inputs as a secret", async () => {
  const options = { additionalSecretOutputs: ["label"] };
  const project = await edge({
    router: { type: "edge:Router", properties: { name: "r", label: "open" }, options },
  });
  await project.up();
  project.write("r.json", { ...JSON.parse(project.read("r.json")), label: "MARK-drift" });
  const { state, output } = await project.refresh({ args: ["--diff"] });
  expect(state.resource("router").inputs.label).toBe("MARK-drift");
  expect(project.checkpoint() + output).not.toContain("MARK");
});

test("released providers keep secret what they pack a secret into, and a public key public", async () => {
  const releases = Object.entries({ tls: "4.3.0", cloudinit: "2.4.0" });
  for (const release of releases) await mirrorProvider(...release);
  const providers = releases.map(([name, version]) => [name, { source: `hashicorp/${name}`, version }]);
  const word = secret("a secret that is too long to lie within one line of a PEM block");
  const resources = {
    key: { type: "acme:tls/privateKey:PrivateKey", properties: { algorithm: "ECDSA", ecdsaCurve: "P521" } },
    request: {
      type: "acme:tls/certRequest:CertRequest",
      properties: { privateKeyPem: "${key.privateKeyPem}", subjects: [{ commonName: word }] },
    },
    init: { type: "acme:cloudinit/config:Config", properties: { parts: [{ content: word }] } },
  };
  const manifest = { name: "acme", version: "1.0.0", providers: Object.fromEntries(providers) };
  const project = await pulumiProject({ manifest, program: { resources } });
  const { state } = await project.up();
  const isStoredOpenly = (name, output) =>
    project.checkpoint().includes(JSON.stringify(state.resource(name).outputs[output]));
  expect(isStoredOpenly("init", "rendered")).toBe(false);
  expect(isStoredOpenly("request", "certRequestPem")).toBe(false);
  expect(isStoredOpenly("key", "publicKeyOpenssh")).toBe(true);
  expect(isStoredOpenly("key", "publicKeyPem")).toBe(true);
});

test("a value is either refused before the create, or stored and destroyed", async () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => ({ a: inner }), 1);
  const copier = (depth) => ({ type: "edge:Copier", properties: { word: "word", anything: nested(depth) } });
  const project = await edge({
    shallow: copier(200),
    deep: { ...copier(300), options: { dependsOn: ["${shallow}"] } },
  });
  const { errors, state } = await project.up({ allowFailure: true, args: ["--skip-preview"] });
  expect(errors.join()).toMatch(/could not be stored and read again.*Nothing was changed/);
  expect(state.resources.map(({ urn }) => urn).join()).not.toContain("::deep");
  expect((await project.destroy()).ops).toEqual({ shallow: "delete" });
});

test.runIf(LONG)(
  "ignored values stay with their members, a new ID reaches dependents, and a failed delete goes on",
  async () => {
    const routes = [
      { port: 1, to: "a" },
      { port: 2, to: "b" },
    ];
    const program = (label) => ({
      router: {
        type: "edge:Router",
        properties: { name: "r", label, routes },
        options: { ignoreChanges: ["routes[*].port"] },
      },
      user: { type: "edge:Router", properties: { name: "u", label: "${router.id}" } },
    });
    const project = await edge(program("first"));
    const remote = (name) => JSON.parse(project.read(`${name}.json`));
    await project.up();
    project.write("r.json", { ...remote("r"), route: [{ port: 3, to: "a" }, routes[1]] });
    project.setProgram({ resources: program("second") });
    await project.up({ args: ["--refresh"] });
    expect(Object.fromEntries(remote("r").route.map(({ to, port }) => [to, port]))).toEqual({ a: 3, b: 2 });
    await project.up({ args: ["--refresh"] });
    expect(remote("u").label).toBe("second");

    expect((await project.destroy({ allowFailure: true })).errors.join()).toContain(
      "partly deleted. Refresh",
    );
    expect((await project.destroy({ args: ["--refresh"] })).state.resources).toEqual([]);
  },
);

test("a required secret that cannot be read is imported under ignoreChanges", async () => {
  const options = { import: "ann", ignoreChanges: ["password"] };
  const project = await edge({
    user: { type: "edge:User", properties: { name: "ann", password: "a-password" }, options },
  });
  expect((await project.up()).ops).toEqual({ user: "import" });
  expect((await project.up()).ops).toEqual({ user: "same" });
});
