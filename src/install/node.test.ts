import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { expect, onTestFinished, test } from "vitest";
import { startRegistry, zip } from "../../test/registry/index.js";
import { tempFolder } from "../../test/support/index.js";
import { sha256 } from "../base/index.js";
import { fetchNode } from "./node.js";

function tarball(files) {
  const archive = pack();
  for (const [name, text] of Object.entries(files)) archive.entry({ name }, text);
  archive.finalize();
  return buffer(archive).then(gzipSync);
}

test.each([
  ["linux-x64.tar.gz", tarball, "bin/node"],
  ["win-x64.zip", zip, "node.exe"],
])("Node comes from a %s only with its pinned hash, and once", async (suffix, archive, binary) => {
  const host = await startRegistry();
  onTestFinished(() => host.close());
  const stem = `node-v1.2.3-${suffix.split(".")[0]}`;
  const bytes = await archive({
    [`${stem}/lib/x`]: "x",
    [`${stem}/${binary}`]: "node",
    [`${stem}/LICENSE`]: "terms",
  });
  host.documents.set(`/dist/v1.2.3/node-v1.2.3-${suffix}`, bytes);
  const { dir } = tempFolder();
  const env = {
    HOME: dir,
    XDG_CACHE_HOME: dir,
    NODEJS_ORG_MIRROR: `${host.url}/dist/`,
    SSL_CERT_FILE: host.caFile,
  };
  const get = (hash, offline) =>
    fetchNode("os_arch", { env, offline }, { version: "1.2.3", archives: { os_arch: [suffix, hash] } });

  await expect(get(sha256("other"))).rejects.toThrow("does not have the SHA-256");
  await get(sha256(bytes));
  const files = await get(sha256(bytes), true);
  expect([files.binary, files.licence].map((file) => readFileSync(file, "utf8"))).toEqual(["node", "terms"]);
});
