/** OpenTofu and tfmux install from the same mock registry, in the same environment, and must both succeed or both fail. */
import { once } from "node:events";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { readTerraformLock } from "../../src/install/index.js";
import { createSigner, startRegistry } from "../registry/index.js";
import { HERE, scene } from "../registry/scene.js";
import { runCommand, tempFolder, tools } from "../support/index.js";

/** A user who wants `source`, which by default is on the mock's own host. */
async function user(source?: string) {
  const s = await scene("1.0.0");
  const address = source ?? `${s.registry.host}/acme/toy`;
  const unset = Object.keys(process.env).filter((name) => /^(TF_|SSL_|XDG_|NETRC)|_PROXY$/i.test(name));
  async function tofu(args = ["init"], wanted = address) {
    const root = tempFolder();
    root.write("main.tf.json", { terraform: { required_providers: { toy: { source: wanted } } } });
    const env = { ...Object.fromEntries(unset.map((name) => [name, undefined])), ...s.env };
    return (await runCommand(await tools.tofu(), args, { cwd: root.dir, env, allowFailure: true })).ok;
  }
  async function tfmux(wanted = address) {
    s.emptyCache();
    return s.pin(undefined, { lockFile: undefined }, wanted);
  }
  /** Whether they install it. */
  async function both(wanted = address) {
    const failure = await tfmux(wanted).then(() => "", String);
    expect(failure === "", failure || "only tfmux installed it").toBe(await tofu(["init"], wanted));
    return failure === "";
  }
  return { ...s, tofu, tfmux, both };
}

async function otherServer(documents) {
  const other = await startRegistry();
  onTestFinished(other.close);
  for (const [path, document] of documents) other.documents.set(path, document);
  return other;
}

const demanding = (header: string, paths: RegExp) => (request, response) =>
  paths.test(request.url) && request.headers.authorization !== header && response.writeHead(401).end();

test("an authority is trusted once it is in a folder of the system's kind", async () => {
  const { both, env, registry } = await user();
  const store = tempFolder();
  store.write("subfolder/README", "");
  store.write("broken.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
  delete env.SSL_CERT_FILE;
  expect(await both()).toBe(false);
  copyFileSync(registry.caFile, store.path("corporate.crt"));
  env.SSL_CERT_DIR = `${store.path("absent")}:${store.dir}`;
  expect(await both()).toBe(true);
});

test("in OpenTofu's own file, a pattern with no host means OpenTofu's registry", async () => {
  const { both, configure, registry } = await user();
  configure(registry.asMirror('include = ["acme/*"]'));
  expect(await both("acme/toy")).toBe(true);
  expect(await both("registry.terraform.io/acme/toy")).toBe(false);
});

test("in Terraform's file, it means Terraform's registry too", async () => {
  const { tfmux, folder, env, registry } = await user();
  rmSync(folder.path(".tofurc"));
  env.TF_CLI_CONFIG_FILE = folder.write(".terraformrc", registry.asMirror('include = ["acme/*"]'));
  folder.write("main.tf.json", { terraform: { required_providers: { toy: { source: "acme/toy" } } } });
  await runCommand(await tools.terraform(), ["init"], {
    cwd: folder.dir,
    env: { ...env, CHECKPOINT_DISABLE: "1" },
  });
  const [{ pin }] = readTerraformLock(folder.path(".terraform.lock.hcl"));
  expect(await tfmux(pin.address)).toMatchObject({
    address: "registry.terraform.io/acme/toy",
    version: "1.0.0",
  });
});

describe("credentials", () => {
  test("a registry's token goes to the host that its discovery names", async () => {
    const { both, tfmux, configure, registry } = await user();
    const api = await otherServer(registry.documents);
    api.hooks.intercept = demanding("Bearer private", /^\/v1/);
    registry.documents.set("/.well-known/terraform.json", { "providers.v1": `${api.url}/v1/providers/` });
    expect(await both()).toBe(false);
    await expect(tfmux()).rejects.toThrow(`credentials "${registry.host}" block`);
    configure(`credentials "${registry.host}" { token = "private" }`);
    expect(await both()).toBe(true);
    expect(
      api.requests.filter(({ path, authorization }) => path.startsWith("/files") && authorization),
    ).toEqual([]);
  });

  test("only OpenTofu lets a token follow a redirect to another port, and tfmux says what to do", async () => {
    const { tofu, tfmux, configure, registry } = await user();
    const api = await otherServer(registry.documents);
    api.hooks.intercept = demanding("Bearer private", /^\/v1/);
    registry.hooks.intercept = ({ url }, response) =>
      url?.startsWith("/v1") && response.writeHead(302, { location: api.url + url }).end();
    const block = (host) => `credentials "${host}" { token = "private" }\n`;
    configure(block(registry.host));
    expect(await tofu()).toBe(true);
    await expect(tfmux()).rejects.toThrow(new RegExp(`Unlike OpenTofu.*credentials "${api.host}" block`));
    configure(block(registry.host) + block(api.host));
    await tfmux();
  });

  test("an archive behind a login in .netrc is fetched, as `tofu providers mirror` fetches it", async () => {
    const { tofu, tfmux, folder, registry } = await user();
    registry.hooks.intercept = demanding(`Basic ${btoa("me:pass#word")}`, /\.zip$/);
    const mirror = ["providers", "mirror", "out"];
    expect(await tofu(mirror)).toBe(false);
    await expect(tfmux()).rejects.toThrow(".netrc");
    folder.write(
      ".netrc",
      `# work\nmachine other login a password b\nmachine ${registry.host}\n  login me\n  password pass#word\n`,
    );
    expect(await tofu(mirror)).toBe(true);
    await tfmux();
  });

  test("a login in .netrc is not sent to a server that does not ask, as `tofu init` does not send it", async () => {
    const { both, folder, registry } = await user();
    folder.write(".netrc", `machine ${registry.host} login me password stale`);
    expect(await both()).toBe(true);
    expect(registry.requests.filter(({ authorization }) => authorization)).toEqual([]);
  });
});

test("every reply may be compressed", async () => {
  const { both, registry } = await user();
  registry.hooks.intercept = ({ url, headers }, response) => {
    const document = registry.documents.get(url ?? "");
    if (headers["accept-encoding"] !== "gzip") return response.writeHead(406).end();
    const bytes = document instanceof Uint8Array ? document : JSON.stringify(document);
    return response
      .writeHead(200, { "content-encoding": "gzip", "content-type": "application/json" })
      .end(gzipSync(bytes));
  };
  expect(await both()).toBe(true);
});

test("HTTPS_PROXY gets tunnels and HTTP_PROXY gets whole requests, each with its login", async () => {
  const { tofu, tfmux, registry, env, publish } = await user();
  const seen = new Set<string>();
  const note = ({ method, url, headers }) =>
    seen.add(`${method} ${url} ${atob(headers["proxy-authorization"]?.slice(6) ?? "")}`);
  const proxy = createServer((request, response) => {
    note(request);
    response.end(registry.documents.get(new URL(request.url ?? "").pathname));
  }).on("connect", (request, client) => {
    note(request);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("error", () => {})
      .pipe(connect(registry.port, "127.0.0.1").on("error", () => {}))
      .pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const at = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  Object.assign(env, {
    HTTPS_PROXY: `http://secure:1@${at}`,
    http_proxy: `plain:2@${at}`,
    NO_PROXY: "10.0.0.0/8, .registry.localhost",
  });
  const host = `registry.localhost:${registry.port}`;
  const archive = `http://${host}/files/terraform-provider-toy_1.0.0_${HERE}.zip`;
  await publish("1.0.0", { download: { download_url: archive } });

  for (const install of [() => tofu(["init"], `${host}/acme/toy`), () => tfmux(`${host}/acme/toy`)]) {
    seen.clear();
    expect(await install()).toBeTruthy();
    expect([...seen]).toEqual([`CONNECT ${host} secure:1`, `GET ${archive} plain:2`]);
  }
});

describe("signatures", () => {
  const { archive, sums, signed } = JSON.parse(readFileSync("test/registry/signatures.json", "utf8"));
  const bytes = Buffer.from(archive, "base64");

  test.each(Object.keys(signed))("%s", async (name) => {
    const { both, tfmux, registry, env } = await user();
    const signer = {
      publicKey: signed[name].key,
      sign: async () => Buffer.from(signed[name].signature, "base64"),
    };
    const download = { filename: "toy.zip", shasum: sha256(bytes), shasums_url: "/sums" };
    await registry.publish("acme/toy", "1.0.0", { [HERE]: bytes }, { signer, download });
    registry.documents.set("/sums", Buffer.from(sums));
    expect(await both()).toBe(!/MD5|RIPEMD/.test(name));
    if (name.includes("expired")) {
      env.OPENTOFU_ENFORCE_GPG_EXPIRATION = "true";
      expect(await both()).toBe(false);
    }
    registry.documents.set("/sums", Buffer.from(`${sums}\n`));
    await expect(tfmux()).rejects.toThrow("is not valid");
  });

  test("a key that cannot be read matters only if it is listed before the right one", async () => {
    const { both, publish } = await user();
    const signer = await createSigner();
    const listing = (...keys) =>
      publish("1.0.0", {
        signer,
        download: { signing_keys: { gpg_public_keys: keys.map((ascii_armor) => ({ ascii_armor })) } },
      });
    await listing(signer.publicKey, "no key");
    expect(await both()).toBe(true);
    await listing("no key", signer.publicKey);
    expect(await both()).toBe(false);
  });
});
