import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { startRegistry } from "../../test/registry/index.js";
import { HERE, scene } from "../../test/registry/scene.js";

describe("tokens", () => {
  test("come from the environment, else a credentials block, else the helper", async () => {
    const { pin, registry, configure, env, folder } = await scene("1.0.0");
    const sent = async () => {
      await pin(undefined, { lockFile: undefined });
      return registry.requests.findLast(({ path }) => path.endsWith("/versions"))?.authorization;
    };
    const helper = 'credentials_helper "test" { args = ["helped"] }\n';
    chmodSync(
      folder.write(
        ".terraform.d/plugins/terraform-credentials-test",
        '#!/bin/sh\necho "{\\"token\\": \\"$*\\"}"',
      ),
      0o755,
    );
    configure(helper);
    expect(await sent()).toBe("Bearer helped get registry.opentofu.org");
    configure(`${helper}credentials "registry.opentofu.org" { token = "from-block" }`);
    expect(await sent()).toBe("Bearer from-block");
    env.TF_TOKEN_registry_opentofu_org = "from-env";
    expect(await sent()).toBe("Bearer from-env");
  });

  test("go only to their own host's protocol endpoints, and not across a redirect", async () => {
    const { pin, registry, configure } = await scene("1.0.0");
    const other = await startRegistry();
    onTestFinished(other.close);
    other.documents.set("/elsewhere", { versions: [{ version: "1.0.0" }] });
    configure(`credentials "${registry.host}" { token = "private" }`);
    registry.hooks.intercept = ({ url }, response) => {
      const location = { "/v1/providers/acme/toy/versions": "/moved", "/moved": `${other.url}/elsewhere` }[
        url ?? ""
      ];
      return location && response.writeHead(302, { location }).end();
    };
    await pin(undefined, {}, `${registry.host}/acme/toy`);
    expect(other.requests).toEqual([{ path: "/elsewhere", authorization: undefined }]);
    expect(
      registry.requests.map(({ path, authorization }) => `${path.split("/")[1]} ${authorization}`),
    ).toEqual([
      ".well-known Bearer private",
      "v1 Bearer private",
      "moved Bearer private",
      "v1 Bearer private",
      ...Array(3).fill("files undefined"),
    ]);
  });

  test("are asked for by name, and never shown", async () => {
    const { pin, registry, configure } = await scene("1.0.0");
    registry.hooks.intercept = (_, response) => response.writeHead(401).end();
    await expect(pin()).rejects.toThrow("Set TF_TOKEN_registry_opentofu_org, or add a credentials");
    configure(`credentials "${registry.host}" { token = "private" }`);
    await expect(pin()).rejects.toThrow(/status 401\. The token for \S+ was refused; renew it\.$/);
    configure(registry.asMirror().replace("https://", "https://user:private@"));
    await expect(pin()).rejects.toThrow(/^https:\/\/localhost:\d+\/mirror\S+ answered with status 401/);
    expect(registry.requests.at(-1)?.authorization).toBe(`Basic ${btoa("user:private")}`);
  });
});

describe("a bad network", () => {
  test("a download survives a 503 and a connection that breaks half-way", async () => {
    const { pin, run, registry } = await scene("1.0.0");
    registry.hooks.intercept = ({ url }, response) => {
      if (!url?.endsWith(".zip")) return false;
      if (registry.downloads() === 1) return response.writeHead(503).end();
      if (registry.downloads() > 2) return false;
      response.writeHead(200, { "content-length": 9999 }).write("PK", () => response.destroy());
      return true;
    };
    expect([await run(await pin()), registry.downloads()]).toEqual([`toy 1.0.0 ${HERE}`, 3]);
  });

  test("retries end, at the configured count", async () => {
    const { pin, registry, configure } = await scene("1.0.0");
    configure(registry.asMirror("download_retry_count = 1"));
    registry.hooks.intercept = ({ url }, response) => url?.endsWith(".zip") && response.writeHead(502).end();
    await expect(pin()).rejects.toThrow(/status 502\. Tried 2 times/);
  });

  test("a silent server can be timed out, or cancelled", async () => {
    const { pin, registry, env } = await scene("1.0.0");
    const controller = new AbortController();
    registry.hooks.intercept = () => !void controller.abort();
    await expect(pin(undefined, { signal: controller.signal })).rejects.toMatchObject({ code: "cancelled" });
    env.TF_REGISTRY_CLIENT_TIMEOUT = "1";
    await expect(pin()).rejects.toThrow(/Timeout/);
  });

  test("a login page, a loop, a downgrade and an unknown authority are each named", async () => {
    const { pin, registry, env } = await scene("1.0.0");
    registry.hooks.intercept = (_, response) => response.end("<html>");
    await expect(pin()).rejects.toThrow(/did not answer with JSON/);
    registry.hooks.intercept = (_, response) => response.writeHead(307, { location: "/again" }).end();
    await expect(pin()).rejects.toThrow(/redirects more than 10 times/);
    registry.hooks.intercept = (_, response) =>
      response.writeHead(302, { location: `http://${registry.host}/` }).end();
    await expect(pin()).rejects.toThrow(/redirects to an unencrypted URL/);
    delete env.SSL_CERT_FILE;
    await expect(pin()).rejects.toThrow(/name its file in SSL_CERT_FILE/);
  });
});

test("HTTPS_PROXY carries every request, but for loopback", async () => {
  const { pin, registry, env } = await scene("1.0.0");
  const tunnels = new Set<string | undefined>();
  const proxy = createServer().on("connect", (request, client) => {
    tunnels.add(request.url);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("error", () => {})
      .pipe(connect(registry.port, "127.0.0.1").on("error", () => {}))
      .pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  env.https_proxy = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;

  await pin();
  expect(tunnels.size).toBe(0);
  env[`TF_TOKEN_registry_localhost:${registry.port}`] = "private";
  await pin(undefined, {}, `registry.localhost:${registry.port}/acme/toy`);
  expect([...tunnels]).toEqual([`registry.localhost:${registry.port}`]);
  expect(registry.requests.findLast(({ path }) => path.endsWith("/versions"))?.authorization).toBe(
    "Bearer private",
  );
});
