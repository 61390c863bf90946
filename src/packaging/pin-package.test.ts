import { spawnSync } from "node:child_process";
import { chmodSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { loadPin, pinRecord } from "../assembly/index.js";
import { unpack } from "../install/archive.js";
import { manifestData } from "../manifest/index.js";
import { pinPackage, pinVersions } from "./pin-package.js";

const address = "registry.opentofu.org/hashicorp/tls";
const MANIFEST = `name: pins
version: 1.0.0
providers:
  tls: { source: hashicorp/tls, version: "~> 4.0" }
  tls_3: { source: hashicorp/tls, version: 3.1.0 }
  random: { source: hashicorp/random }
resources:
  tls_*: { provider: tls }
  tls_cert_request: { provider: tls_3 }
  random_*: { provider: random }
`;
const hash = (letter) => `zh:${letter.repeat(64)}`;
const LOCK = {
  tls: { address, version: "4.3.0", hashes: [hash("a")] },
  tls_3: { address, version: "3.1.0", hashes: [hash("b")] },
  random: { address: "registry.opentofu.org/hashicorp/random", version: "3.9.0", hashes: [hash("c")] },
};
const recordOf = (text = MANIFEST, lock = LOCK) =>
  pinRecord(address, ["tls_3", "tls"], manifestData(text, "tfmux.yaml"), new Map(Object.entries(lock)));

async function unpacked(platform = "linux_amd64") {
  const record = recordOf();
  const { zips, hashes } = await pinPackage(record, pinVersions("4.3.0", record)[0]);
  const folder = tempFolder();
  writeFileSync(folder.path("zip"), [...zips].find(([path]) => path.includes(platform))[1]);
  const [h1] = await unpack(folder.path("zip"), folder.path("package"));
  return { folder, h1, hashes, zips };
}

test("the digest and the hashes are frozen, since users' locks hold them", async () => {
  const { hashes, zips } = await unpacked();
  expect([pinVersions("4.3.0", recordOf()), hashes]).toMatchInlineSnapshot(`
    [
      [
        "4.3.1-tfmux.hd7c264e963bc",
        "4.3.0-tfmux.hd7c264e963bc",
      ],
      [
        "h1:+XG7iYTxR2C/5Hs8B2DT6/r4ZKqDKMLHjj+q4VO3VCE=",
        "h1:ydwEdfjALNsEUjQeFO8atOw16tk8ktEDAB5fN2rCO60=",
      ],
    ]
  `);
  expect([...zips.values()].reduce((sum, zip) => sum + zip.length, 0)).toBeLessThan(5000);
});

test.each(["darwin_arm64", "linux_arm64", "windows_amd64"])("the hashes cover %s", async (platform) => {
  const { h1, hashes } = await unpacked(platform);
  expect(hashes).toContain(h1);
});

test("the digest follows what is served, and not how the files are saved", () => {
  const { digest } = recordOf();
  const moreHashes = { ...LOCK, tls: { ...LOCK.tls, hashes: [hash("a"), hash("d")] } };
  const reordered = `# A comment\n${MANIFEST.replace(/^(.*\n)(.*\n)/, "$2$1")}`.replaceAll("\n", "\r\n");
  expect([recordOf(reordered).digest, recordOf(MANIFEST, moreHashes).digest]).toEqual([digest, digest]);
  expect(recordOf(MANIFEST.replace("cert_request", "private_key")).digest).not.toBe(digest);
  expect(recordOf(MANIFEST, { ...LOCK, tls: { ...LOCK.tls, version: "4.2.0" } }).digest).not.toBe(digest);
});

function root(manifest = MANIFEST, record = recordOf(manifest)) {
  const folder = tempFolder();
  folder.write("tfmux.yaml", manifest);
  folder.write("tfmux.lock.json", { formatVersion: 1, providers: LOCK });
  folder.write("a/tfmux.yaml", "name: other\nversion: 1.0.0\nproviders: {}\n");
  return { folder, load: (cwd = ".") => loadPin(folder.write("pin.json", record), folder.path(cwd)) };
}

test("a pin finds its own manifest above the working folder, and serves only its own providers", async () => {
  const { definition, isPart } = await root().load("a/b");
  expect(definition.providers.map(({ key, pin }) => [key, pin.version])).toEqual([
    ["tls", "4.3.0"],
    ["tls_3", "3.1.0"],
  ]);
  expect([isPart, definition.rules.map(({ pattern }) => pattern)]).toEqual([
    true,
    ["tls_*", "tls_cert_request"],
  ]);
});

test.each([
  [
    "an edited manifest",
    () => root(MANIFEST.replace("tls_3 }", "tls }"), recordOf()),
    "run `tfmux install` in its",
  ],
  ["a manifest of a later tfmux", () => root(`${MANIFEST}later: true\n`), "Install the latest tfmux"],
  ["a pin of a later tfmux", () => root(MANIFEST, { ...recordOf(), later: 1 }), "Install the latest tfmux"],
])("%s is refused", (_, make, advice) => expect(make().load()).rejects.toThrow(advice));

test("the launcher runs the cache's runtime, else the one that tfmux names, else says what to run", async () => {
  const { folder } = await unpacked();
  const launcher = folder.path("package/terraform-provider-tls");
  chmodSync(launcher, 0o755);
  folder.write("bin/.keep", "");
  symlinkSync(process.execPath, folder.path("bin/node"));
  const start = (env = {}) =>
    spawnSync(launcher, {
      env: { PATH: folder.path("bin"), HOME: folder.path("a home"), ...env },
      encoding: "utf8",
    }).stdout;
  const tfmux = (script) => chmodSync(folder.write("bin/tfmux", `#!/bin/sh\n${script}\n`), 0o755);
  const runtime = (path, word) =>
    folder.write(path, `console.log("${word}", process.argv.slice(2).join(" "))`);

  const advice = /^This provider is pinned with tfmux.*Install the latest tfmux.*tfmux install\n$/;
  expect(start()).toMatch(advice);
  tfmux("echo 'error: unknown command' >&2; exit 1");
  expect(start()).toMatch(advice);
  tfmux(`echo '${runtime("own.cjs", "own")}'`);
  expect(start()).toBe(`own --pin ${launcher}\n`);
  runtime("a home/Library/Caches/tfmux/runtime/pin-1.cjs", "mac");
  expect(start()).toMatch(/^mac /);
  runtime("xdg/tfmux/runtime/pin-1.cjs", "xdg");
  expect(start({ XDG_CACHE_HOME: folder.path("xdg") })).toMatch(/^xdg /);
  expect(start({ PATH: folder.path("xdg") })).toMatch(
    /^This provider.*Install Node, and put it on the PATH\.\n$/,
  );
});
