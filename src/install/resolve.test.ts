import { appendFileSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ELSEWHERE, HERE, scene, toy } from "../../test/registry/scene.js";
import { sha256 } from "../base/index.js";
import { hashFiles } from "./hashes.js";
import { ensureInstalled } from "./index.js";

vi.mock("./hashes.js", { spy: true });

describe("the lock", () => {
  test("pins the newest allowed release, with the zh: of every platform and the h1: of this one", async () => {
    const { pin, run, lock } = await scene("1.0.0", "1.1.0", "1.2.0-rc.1", "2.0.0");
    const pinned = await pin("~> 1.0");
    expect(await run(pinned)).toBe(`toy 1.1.0 ${HERE}`);
    const zh = [`zh:${sha256(await toy("1.1.0"))}`, `zh:${sha256(await toy("1.1.0", ELSEWHERE))}`].sort();
    expect(pinned).toEqual({
      address: "registry.opentofu.org/acme/toy",
      version: "1.1.0",
      hashes: [expect.stringMatching(/^h1:/), ...zh],
    });
    expect(JSON.parse(lock() ?? "").providers).toEqual({ toy: pinned });
  });

  test("holds two releases of one address, and moves only those named for upgrade", async () => {
    const { resolve, publish } = await scene("1.0.0");
    await resolve({ old: ">= 1" });
    await publish("2.0.0");
    const wanted = { old: ">= 1", new: ">= 1" };
    const versions = async (more = {}) =>
      Object.values(await resolve(wanted, more)).map((pin) => pin.version);
    expect(await versions()).toEqual(["1.0.0", "2.0.0"]);
    await publish("3.0.0");
    expect(await versions()).toEqual(["1.0.0", "2.0.0"]);
    expect(await versions({ upgrade: ["new"] })).toEqual(["1.0.0", "3.0.0"]);
    expect(await versions({ upgrade: true })).toEqual(["3.0.0", "3.0.0"]);
    await expect(versions({ upgrade: ["neu"] })).rejects.toThrow('Did you mean "new"?');
  });

  test("does not follow a changed constraint, or a renamed provider, to another version", async () => {
    const { pin, resolve, publish, lock } = await scene("1.0.0");
    await pin();
    await publish("2.0.0");
    await expect(pin("2.0.0")).rejects.toThrow(/locked at .* 1\.0\.0.*tfmux install --upgrade toy/);
    expect((await resolve({ renamed: undefined }, { prune: true })).renamed?.version).toBe("1.0.0");
    expect(Object.keys(JSON.parse(lock() ?? "").providers)).toEqual(["renamed"]);
  });

  test("is left alone when frozen, in a dry run, and when one provider fails", async () => {
    const { pin, resolve, lock, emptyCache } = await scene("1.0.0");
    await expect(pin(undefined, { frozen: true })).rejects.toThrow(/frozen.*"toy"/);
    await pin(undefined, { dryRun: true });
    await expect(resolve({ good: "1.0.0", bad: "9.0.0" })).rejects.toThrow(
      /No version of .* meets "9.0.0"; the newest are 1.0.0/,
    );
    expect(lock()).toBeUndefined();
    const pinned = await pin();
    emptyCache();
    expect(await pin(undefined, { frozen: true })).toEqual(pinned);
    await expect(resolve({}, { frozen: true, prune: true })).rejects.toThrow(/frozen/);
  });

  test("refuses a release that was published again with other bytes, also on upgrade", async () => {
    const { pin, run, registry, emptyCache, lock } = await scene("1.0.0");
    const pinned = await pin();
    const before = lock();
    await registry.publish("acme/toy", "1.0.0", { [HERE]: await toy("1.0.0", HERE, "changed") });
    emptyCache();
    await expect(run(pinned)).rejects.toThrow(/matches none of its locked hashes/);
    await expect(pin(undefined, { upgrade: true })).rejects.toThrow(/matches none of its locked hashes/);
    expect(lock()).toBe(before);
    // Another project may accept the new bytes; they still do not satisfy this pin.
    expect(await run(await pin(undefined, { lockFile: undefined }))).toBe("changed");
    await expect(run(pinned)).rejects.toThrow(/matches none of its locked hashes/);
  });

  test("gains the hashes of other platforms on request, and says when nothing vouched for them", async () => {
    const { pin, configure, registry, warnings } = await scene("1.0.0");
    configure(registry.asMirror());
    expect((await pin()).hashes).toHaveLength(2);
    expect((await pin(undefined, { platforms: [HERE, ELSEWHERE] })).hashes).toHaveLength(4);
    expect(warnings).toEqual([expect.stringContaining(ELSEWHERE)]);
    await expect(pin(undefined, { platforms: ["aix_ppc"] })).rejects.toThrow(/no package of .*aix_ppc/);
  });
});

describe("the cache", () => {
  test("serves a locked provider with no request and no hashing", async () => {
    const { pin, run, registry } = await scene("1.0.0");
    const pinned = await pin();
    registry.requests.length = 0;
    vi.mocked(hashFiles).mockClear();
    await run(await pin());
    expect(registry.requests).toEqual([]);
    expect(hashFiles).not.toHaveBeenCalled();
    expect(await pin()).toEqual(pinned);
  });

  test("serves it without loading the libraries that fetching needs", async () => {
    const { pin, options } = await scene("1.0.0");
    const pinned = await pin();
    vi.resetModules();
    for (const name of ["undici", "yauzl", "openpgp", "zod", "proper-lockfile"]) {
      vi.doMock(name, () => expect.unreachable(`${name} was loaded`));
      onTestFinished(() => vi.doUnmock(name));
    }
    const fresh = await import("./session.js");
    expect(await fresh.ensureInstalled(pinned, options)).toMatch(/terraform-provider-toy_v1\.0\.0$/);
  });

  test("hashes once, and downloads nothing, after its files were only touched", async () => {
    const { pin, run, registry, options } = await scene("1.0.0");
    const pinned = await pin();
    utimesSync(await ensureInstalled(pinned, options), 1, 1);
    vi.mocked(hashFiles).mockClear();
    await run(pinned);
    await run(pinned);
    expect([vi.mocked(hashFiles).mock.calls.length, registry.downloads()]).toEqual([1, 1]);
  });

  test.each<[string, (binary: string) => void]>([
    ["a changed binary", (binary) => appendFileSync(binary, "!")],
    ["a missing file", (binary) => rmSync(join(dirname(binary), "LICENSE"))],
    [
      "a truncated receipt",
      (binary) => writeFileSync(join(dirname(binary), "../receipt.json"), '{"format":1,'),
    ],
  ])("replaces an entry with %s", async (_, damage) => {
    const { pin, registry, options } = await scene("1.0.0");
    const pinned = await pin();
    damage(await ensureInstalled(pinned, options));
    const binary = await ensureInstalled(pinned, options);
    expect([readFileSync(binary, "utf8"), statSync(binary).mode & 0o100, registry.downloads()]).toEqual([
      `toy 1.0.0 ${HERE}`,
      0o100,
      2,
    ]);
  });

  test("is all that offline mode uses", async () => {
    const { pin, run, registry, emptyCache, publish } = await scene("1.0.0");
    const pinned = await pin();
    await publish("2.0.0");
    registry.requests.length = 0;
    expect(await pin(undefined, { offline: true, lockFile: undefined })).toEqual(pinned);
    emptyCache();
    await expect(run(pinned, { offline: true })).rejects.toThrow(
      /Looked in the cache\. Run once without --offline/,
    );
    expect(registry.requests).toEqual([]);
  });

  test("takes no path from a pin", async () => {
    const { run } = await scene();
    await expect(run({ address: "acme/toy", version: "../..", hashes: ["zh:0"] })).rejects.toThrow(
      /is not a version/,
    );
  });

  test("names the way out when it cannot be written", async () => {
    const { pin, env, folder } = await scene("1.0.0");
    env.XDG_CACHE_HOME = folder.write("a-file", "");
    await expect(pin()).rejects.toThrow(/ENOTDIR.*XDG_CACHE_HOME moves the cache/);
  });
});
