import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { connect as connectSocket, type Socket } from "node:net";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { decodeStruct, type Property, Secret } from "../../src/pulumi/values/index.js";
import { COOKIE } from "../../src/shim/process/handshake.js";
import { ResourceProvider as Rpc } from "../../src/wire/generated/pulumi_provider.js";
import { arm, findPoints, type Point, prepare, type Rig } from "../support/faults/matrix.js";
import {
  addPackage,
  faultyManifest,
  type Package,
  type Plugin,
  startPlugin,
} from "../support/faults/plugin.js";
import { createRemote, faultyProvider } from "../support/faults/remote.js";
import { createResource, failureOf, secret, struct } from "../support/faults/resource.js";
import { tempFolder } from "../support/index.js";
import { LONG } from "../support/long.js";

// Every secret begins with this, including those that the provider makes up and those in its private bytes.
const MARK = "MARK-";
const FAULTS = [
  "error",
  "partial",
  "status",
  "warning",
  "garbage",
  "mistyped",
  "unknown",
  "contradict",
  "exit",
  "panic",
];
const CREDENTIALS = { PULUMI_CONFIG_PASSPHRASE: "MARK-passphrase", PULUMI_ACCESS_TOKEN: "MARK-access-token" };

const remote = createRemote(tempFolder().dir);
const [temporary, cache] = [tempFolder().dir, tempFolder().dir];
const env = {
  ...remote.env,
  ...CREDENTIALS,
  TMPDIR: temporary,
  XDG_CACHE_HOME: cache,
  TFMUX_LOG: "trace",
  FAULTY_GOSSIP: "1",
};
const config = struct({ faulty: { apiKey: "MARK-api-key", endpoint: secret("MARK-endpoint") } });

/** A marker in each kind of position: sensitive by the schema, write-only, or secret by the program. */
const dress = ({ value, zone }: { value: string; zone: string }) => ({
  zone,
  value: secret(`MARK-value-${value}`),
  password: "MARK-password",
  token: "MARK-token",
  vault: { "MARK-vault-key": 'MARK-vault "quoted"\nMARK-second-line', [`MARK-vault-${value}`]: "x" },
  labels: secret({ "MARK-label-key": "MARK-label", [`MARK-label-${value}`]: "y" }),
  words: ["open", secret(`MARK-word-${value}`)],
  anything: { list: [secret("MARK-dynamic")], object: secret({ "MARK-dynamic-key": 1 }) },
  login: { user: secret("MARK-user"), key: "MARK-login" },
  grants: [{ user: "open", key: `MARK-grant-${value}` }],
});

let packages: Package[];
let rig: Rig;
let points: Point[];
/** Everything that the plugins have answered, but for what they marked as secret. */
const answers: string[] = [];

function inTheClear(property: Property): unknown {
  if (property instanceof Secret) return "[secret]";
  if (property instanceof Map) return [...property].map(([key, member]) => [key, inTheClear(member)]);
  return Array.isArray(property) ? property.map(inTheClear) : property;
}

function watched(plugin: Plugin): Plugin {
  const open = (_key: string, value: unknown) =>
    (value as { type?: string } | null)?.type === "Buffer"
      ? inTheClear(decodeStruct(Buffer.from((value as { data: number[] }).data)))
      : value;
  return {
    ...plugin,
    async call(method, request) {
      const response = await plugin.call(method, request);
      answers.push(`${method.path} ${JSON.stringify(response, open)}`);
      return response;
    },
  };
}

const leaksIn = (text: string) =>
  [...text.matchAll(new RegExp(MARK, "g"))]
    .slice(0, 3)
    .map(({ index }) => text.slice(Math.max(0, index - 120), index + 40));

function expectNoLeak(label: string, ...more: (string | undefined)[]) {
  const printed = Object.values(rig.plugins).map((plugin) => plugin.takeOutput());
  expect(leaksIn([...answers.splice(0), ...printed, ...more].join("\n")), label).toEqual([]);
}

beforeAll(async () => {
  packages = [
    await addPackage(await faultyManifest(1, ["a"]), env),
    await addPackage(await faultyManifest(2, ["a"]), env),
  ];
  const [earlier, current] = (await Promise.all(packages.map((one) => startPlugin(one, env, config)))).map(
    watched,
  );
  rig = { remote, dress, plugins: { earlier, current } as Rig["plugins"] };
});

afterAll(() => Promise.all(Object.values(rig.plugins).map((plugin) => plugin.kill())));

describe("no marker is in the clear", () => {
  test("when all goes well, although the provider prints all that it is given", async () => {
    points = await findPoints(rig, "a");
    const printed = rig.plugins.current.takeOutput();
    expect(printed).toMatch(/gossip: .*"password.*\[secret\]/);
    expectNoLeak("success", printed);
  });

  test.each(FAULTS)("when the provider answers with %s, at any step", async (fault) => {
    // The other points repeat these calls, so only a long run tries them.
    const isFirst = ({ operation, step, skip }: Point) =>
      skip === 0 && operation !== "replace" && (operation === "create" || step !== "validate");
    // A provider that ends has to be started again, so a short run has it do that in one operation only.
    const isCheap = ({ operation }: Point) => !["exit", "panic"].includes(fault) || operation === "update";
    for (const point of LONG ? points : points.filter(isFirst).filter(isCheap)) {
      const { resource, run } = await arm(rig, point, "a", fault);
      const message = await failureOf(run(rig.plugins.current));
      const { id, outputs } = resource.entry ?? { id: "", outputs: struct({}) };
      expectNoLeak(resource.name, message, id, JSON.stringify(inTheClear(decodeStruct(outputs))));
    }
  });

  test("when a new process meets secrets first in stored state", async () => {
    for (const [operation, step] of [
      ["delete", "upgrade"],
      ["delete", "delete"],
      ["read", "read"],
    ] as const) {
      const { run } = await arm(rig, { operation, step, skip: 0 }, "a", "panic");
      const plugin = await startPlugin(packages[1] as Package, env, config);
      const message = await failureOf(run(plugin));
      await plugin.shutDown();
      expect(message).toContain("injected panic");
      expectNoLeak(step, message, plugin.takeOutput());
    }
  });

  test.each(["error", "panic"])("when configuring ends in %s", async (fault) => {
    remote.inject("provider", "configure", fault);
    const plugin = await startPlugin(packages[1] as Package, env, config);
    const message = await failureOf(createResource("a", "unconfigured").up(plugin, {}));
    await plugin.shutDown();
    expect(message).toContain(`injected ${fault}`);
    expectNoLeak(fault, message, plugin.takeOutput());
  });

  test("when inputs are refused", async () => {
    const refused = [
      { size: secret("MARK-not-a-number") },
      { password: ["MARK-in-a-list"] },
      { vault: { "MARK-bad-key": ["MARK-nested"] } },
      { labels: secret({ "MARK-bad-label": {} }) },
      { login: secret({ "MARK-no-such-attribute": 1 }) },
      { grants: [{ key: { a: "MARK-in-a-set" } }] },
      { token: { a: "MARK-write-only" } },
    ];
    for (const inputs of refused) {
      const message = await failureOf(createResource("a", "refused").up(rig.plugins.current, inputs));
      expect(message).toContain(Object.keys(inputs)[0]);
      expectNoLeak(JSON.stringify(inputs), message);
    }
  });

  test("when state is refused: a downgrade, or an upgrade that would replace", async () => {
    const { current, earlier } = rig.plugins;
    const newer = await prepare(rig, "update", "a", "downgraded");
    const downgrade = await failureOf(newer.run(earlier));
    expect(downgrade).toMatch(/2\.0\.0/);
    const older = await prepare(rig, "upgrade", "a", "replaced");
    remote.inject("replaced", "upgrade", "rekeyed");
    remote.inject("replaced", "read", "rekeyed");
    const replacement = await failureOf(older.run(current));
    expect(replacement).toMatch(/would replace[\s\S]*password/);
    expectNoLeak("state", downgrade, replacement);
  });

  test("in a preview, or from a data source", async () => {
    const { current } = rig.plugins;
    const args = struct({ name: "looked", ...dress({ value: "v", zone: "a" }) });
    const urn = "urn:pulumi:test::test::acme:a/thing:Thing::looked";
    await current.call(Rpc.create, { urn, properties: args, preview: true });
    const lookup = () => current.call(Rpc.invoke, { tok: "acme:a/getLookup:getLookup", args });
    expect(decodeStruct((await lookup()).result).get("generated")).toBeInstanceOf(Secret);
    for (const fault of ["error", "panic"]) {
      remote.inject("looked", "lookup", fault);
      expectNoLeak(fault, await failureOf(lookup()));
    }
  });

  test.each(["password", "value"])("in the ID of a type whose id is its %s", async (idFrom) => {
    const resource = createResource("a", `id-${idFrom}`);
    await resource.up(rig.plugins.current, { ...dress({ value: "v", zone: "a" }), idFrom });
    const { id } = resource.entry ?? {};
    await resource.refresh(rig.plugins.current);
    expect(resource.entry?.id).toBe(id);
    await resource.destroy(rig.plugins.current);
    expect(remote.objects(resource.name)).toEqual([]);
    expectNoLeak(idFrom, id);
  });

  test("in the cache, the project or a temporary file", () => {
    const files = [cache, temporary, ...packages.map(({ dir }) => dir)]
      .flatMap((dir) =>
        readdirSync(dir, { recursive: true, encoding: "utf8" }).map((file) => join(dir, file)),
      )
      .filter((file) => statSync(file).isFile() && !file.includes("terraform-provider-faulty"));
    expect(files.length).toBeGreaterThan(4);
    expect(files.filter((file) => readFileSync(file).includes(MARK))).toEqual([]);
  });
});

test("a write-only value reaches the provider, and is in neither the outputs nor the record", async () => {
  const { resource } = await prepare(rig, "read", "a", "write-only");
  expect(remote.objects("write-only")).toMatchObject([{ tokenLength: "MARK-token".length }]);
  expect(resource.output("__tfmux")).toContain("MARK-password");
  expect(Buffer.from(resource.entry?.outputs ?? []).includes("MARK-token")).toBe(false);
});

describe("connections", () => {
  const running = () => {
    const found = remote
      .processes()
      .find(({ parent, folder }) => parent === rig.plugins.current.pid && existsSync(folder));
    if (!found) throw new Error("No provider is running.");
    return { ...found, path: join(found.folder, readdirSync(found.folder)[0] ?? "") };
  };

  /** A gRPC server opens with an HTTP/2 frame of type 4, SETTINGS. */
  function isServed(socket: Socket) {
    socket.on("error", () => {}).write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    return new Promise((resolve) => {
      socket.once("data", (chunk: Buffer) => resolve(chunk[3] === 4)).once("close", () => resolve(false));
    }).finally(() => socket.destroy());
  }

  test("a provider's socket lies in a folder that only its owner can enter", () => {
    expect(statSync(running().path).isSocket()).toBe(true);
    expect(statSync(running().folder).mode & 0o777).toBe(0o700);
  });

  test.each([
    ["in plain text", () => connectSocket(running().path)],
    [
      "without our certificate",
      () => connectTls({ path: running().path, rejectUnauthorized: false, ALPNProtocols: ["h2"] }),
    ],
  ])("a provider refuses a client %s", async (_name, createConnection) => {
    expect(await isServed(createConnection())).toBe(false);
  });

  test("the same provider does serve a client in plain text when it is started without TLS", async () => {
    const variables = { ...remote.env, [COOKIE.name]: COOKIE.value, TMPDIR: "/tmp" };
    const child = spawn(await faultyProvider(2), { env: variables });
    const path = String(await once(child.stdout, "data")).split("|")[3] ?? "";
    const served = await isServed(connectSocket(path));
    child.kill();
    rmSync(path, { force: true });
    expect(served).toBe(true);
  });

  test("providers inherit the environment, but not Pulumi's passphrase or access token", () => {
    expect(running().variables).toContain("FAULTY_GOSSIP");
    expect(running().variables.filter((name) => name in CREDENTIALS)).toEqual([]);
  });

  test.runIf(process.platform === "linux")("the plugin listens on loopback only", () => {
    const port = rig.plugins.current.port.toString(16).toUpperCase().padStart(4, "0");
    const tables = ["/proc/net/tcp", "/proc/net/tcp6"]
      .filter(existsSync)
      .map((file) => readFileSync(file, "utf8"));
    const listening = tables.join("").match(new RegExp(`\\w+(?=:${port} \\w+:0000 0A)`, "g"));
    expect(listening).toEqual(["0100007F"]);
  });
});
