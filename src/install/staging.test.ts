import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync, utimesSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { findInstalled } from "./cache.js";
import { withStaging } from "./staging.js";

test.concurrent("a lock that is dated in the future is named, and taken over once it stands still", async () => {
  const { dir, path } = tempFolder();
  mkdirSync(path(".lock"));
  utimesSync(path(".lock"), new Date(), new Date(Date.now() + 86_400_000));
  const warnings = [];
  expect(await withStaging(dir, { warn: (text) => warnings.push(text) }, async () => "ran")).toBe("ran");
  expect(warnings).toEqual([`Waiting for another tfmux, which holds ${path(".lock")}.`]);
});

test.concurrent("Ctrl-C leaves neither the scratch folder nor the lock", async () => {
  const { dir } = tempFolder();
  const script = `
    import { withStaging } from "./src/install/staging.ts";
    await withStaging(${JSON.stringify(dir)}, {}, async (scratch) => {
      (await import("node:fs")).writeFileSync(scratch + "/half", "written");
      process.kill(process.pid, "SIGINT");
      await new Promise((resolve) => setTimeout(resolve, 60_000));
    });`;
  const ran = promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", script]);
  expect([(await ran.catch((error) => error)).signal, readdirSync(dir)]).toEqual(["SIGINT", []]);
});

test("a cache that cannot be read is named as the cache", async () => {
  // Tests may run as root, whom no permission stops. A loop of links stops everyone.
  const cache = tempFolder().path("cache");
  symlinkSync(cache, cache);
  const build = { address: "example.com/acme/toy", version: "1.0.0", platform: "linux_amd64" };
  await expect(findInstalled(cache, build)).rejects.toThrow(/tfmux's cache: .*cache.*XDG_CACHE_HOME/);
});
