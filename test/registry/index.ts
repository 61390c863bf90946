/** A provider registry and network mirror on loopback. `test/e2e/install.test.ts` has real OpenTofu install from it. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { lazy, sha256 } from "../../src/base/index.js";
import { tempFolder } from "../support/index.js";
import { createSigner, type Signer } from "./packages.js";

export { createSigner, zip } from "./packages.js";

const certificate = lazy(() => {
  const folder = tempFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost";
  const names = "-addext subjectAltName=DNS:localhost,DNS:registry.localhost,IP:127.0.0.1";
  execFileSync("openssl", `${request} ${names} -keyout key -out cert`.split(" "), {
    cwd: folder.dir,
    stdio: "pipe",
  });
  return {
    file: folder.path("cert"),
    cert: readFileSync(folder.path("cert")),
    key: readFileSync(folder.path("key")),
  };
});
const defaultSigner = lazy(createSigner);

interface PublishOptions {
  /** Null for an unsigned release. */
  signer?: Signer | null;
  /** Laid over each download document. */
  download?: object;
}

export type Registry = Awaited<ReturnType<typeof startRegistry>>;

/** Serves the registry protocol under `/v1/providers/`, and the mirror protocol, for any host, under `/mirror/`. */
export async function startRegistry() {
  /** What is served, by path: bytes as they are, anything else as JSON. */
  const documents = new Map<string, object>([
    ["/.well-known/terraform.json", { "providers.v1": "/v1/providers/" }],
  ]);
  const versions = new Map<string, string[]>();
  const requests: { path: string; authorization: string | undefined }[] = [];
  const hooks: { intercept?: (request: IncomingMessage, response: ServerResponse) => unknown } = {};

  const server = createServer(certificate(), (request, response) => {
    const path = request.url?.split("?")[0] ?? "";
    requests.push({ path, authorization: request.headers.authorization });
    if (hooks.intercept?.(request, response)) return;
    const document = documents.get(path.replace(/^\/mirror\/[^/]+/, "/mirror"));
    if (!document) response.writeHead(404).end();
    else if (document instanceof Uint8Array) response.end(document);
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(document));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const url = `https://localhost:${port}`;

  return {
    port,
    url,
    host: `localhost:${port}`,
    caFile: certificate().file,
    documents,
    requests,
    /** `intercept` sees each request first, and returns something truthy if it has answered. */
    hooks,
    /** CLI configuration under which this server stands in for the default registry. */
    asDefault: `host "registry.opentofu.org" {\n  services = { "providers.v1" = "${url}/v1/providers/" }\n}\n`,
    /** CLI configuration under which everything comes from this server's mirror. */
    asMirror: (more = "") =>
      `provider_installation {\n  network_mirror {\n    url = "${url}/mirror/"\n${more}\n  }\n}\n`,

    /** Publishes `NAMESPACE/TYPE`, from its zips by platform. */
    async publish(name: string, version: string, zips: Record<string, Buffer>, options: PublishOptions = {}) {
      const { signer = await defaultSigner(), download } = options;
      const stem = `terraform-provider-${name.split("/")[1]}_${version}`;
      const builds = Object.entries(zips).map(([platform, bytes]) => {
        const [os, arch] = platform.split("_");
        return { platform, os, arch, bytes, filename: `${stem}_${platform}.zip`, shasum: sha256(bytes) };
      });
      const sums = builds.map(({ shasum, filename }) => `${shasum}  ${filename}\n`).join("");
      documents.set(`/files/${stem}_SHA256SUMS`, Buffer.from(sums));
      if (signer) documents.set(`/files/${stem}_SHA256SUMS.sig`, await signer.sign(sums));
      for (const { os, arch, bytes, filename, shasum } of builds) {
        documents.set(`/files/${filename}`, bytes);
        documents.set(`/v1/providers/${name}/${version}/download/${os}/${arch}`, {
          protocols: ["5.0"],
          os,
          arch,
          filename,
          shasum,
          download_url: `/files/${filename}`,
          shasums_url: `/files/${stem}_SHA256SUMS`,
          shasums_signature_url: `/files/${stem}_SHA256SUMS.sig`,
          signing_keys: { gpg_public_keys: signer ? [{ ascii_armor: signer.publicKey }] : [] },
          ...download,
        });
      }
      const archives = builds.map((build) => [
        build.platform,
        { url: `/files/${build.filename}`, hashes: [`zh:${build.shasum}`] },
      ]);
      documents.set(`/mirror/${name}/${version}.json`, { archives: Object.fromEntries(archives) });

      const all = [...new Set([...(versions.get(name) ?? []), version])];
      versions.set(name, all);
      documents.set(`/v1/providers/${name}/versions`, {
        versions: all.map((version) => ({ version, protocols: ["5.0"] })),
      });
      documents.set(`/mirror/${name}/index.json`, {
        versions: Object.fromEntries(all.map((version) => [version, {}])),
      });
    },
    downloads: () => requests.filter(({ path }) => path.endsWith(".zip")).length,
    close() {
      server.close().closeAllConnections();
    },
  };
}
