import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { createBinaryProvider } from "../../src/shim/index.js";
import { HERE } from "../registry/scene.js";
import { runCommand, tempFolder, tfmux, tools } from "../support/index.js";

test("the .exe is reproducible, serves its provider, and ends when its parent does", async () => {
  const folder = tempFolder();
  folder.write("x.js", readFileSync("test/fixtures/naming/awkward.js", "utf8"));
  folder.write("tfmux.yaml", { name: "x", version: "1.0.0", providers: { x: { import: "./x.js" } } });
  const [here, windows] = [await tools.nodePair("here"), await tools.nodePair("windows")];
  const build = async (out, ...more) => {
    const args = [
      "--self-contained",
      "--platform",
      "windows_amd64",
      "--node",
      `windows_amd64=${windows}`,
      ...more,
    ];
    await tfmux(["build", "--for", "opentofu", "--out", out, ...args], { cwd: folder.dir });
    return folder.path(`${out}/tfmux.local/local/x/1.0.0/windows_amd64/terraform-provider-x_v1.0.0.exe`);
  };
  await expect(build("none")).rejects.toThrow(`give it with --node ${HERE}=FILE`);
  const [exe, again] = [
    await build("a", "--node", `${HERE}=${here}`),
    await build("b", "--node", `${HERE}=${here}`),
  ];
  expect(sha256(readFileSync(exe))).toBe(sha256(readFileSync(again)));

  const env = { WINEPREFIX: folder.path("wine"), WINEDEBUG: "-all" };
  await runCommand("wine", ["winecfg", "-v", "win10"], { env });
  onTestFinished(() => runCommand("wineserver", ["-k"], { env, allowFailure: true }));
  // Wine cannot hand a Unix pipe or socket to Node, so a second Node stands between, as an engine would.
  const parent = folder.write(
    "parent.cjs",
    `const fs = require("fs");
     const child = require("child_process").spawn(process.argv[2], { detached: true, stdio: ["ignore", "pipe", "ignore"] });
     child.stdout.once("data", (line) => fs.writeFileSync(process.argv[3], line));
     setInterval(() => fs.existsSync(process.argv[3] + ".end") && process.exit(), 100);`,
  );
  const line = folder.path("handshake");
  const launcher = folder.write(
    "launch",
    `#!/bin/sh\nexport WINEPREFIX='${env.WINEPREFIX}' WINEDEBUG=-all\nwine '${windows}' '${parent}' 'Z:${exe}' 'Z:${line}' </dev/null >'${line}.log' 2>&1 &\n` +
      `until [ -s '${line}' ]; do sleep 0.2; done\ncat '${line}'\nexec sleep 600\n`,
  );
  await runCommand("chmod", ["+x", launcher]);
  const provider = createBinaryProvider({
    name: "x",
    executable: async () => launcher,
    cacheDir: folder.path("cache"),
  });
  onTestFinished(() => provider.close());
  const call = () => provider.call("callFunction", { type: "is_odd", arguments: [3] });
  expect((await call()).result).toBe(true);
  expect(folder.read("handshake")).toMatch(/^1\|6\|tcp\|127\.0\.0\.1:\d+\|grpc\|/);

  const running = async () =>
    /^Z:\S+terraform-provider-x_v1\.0\.0\.exe/m.test((await runCommand("ps", ["-eo", "args"])).stdout);
  expect(await running()).toBe(true);
  folder.write("handshake.end", "");
  await expect.poll(running, { timeout: 20_000, interval: 1000 }).toBe(false);
});
