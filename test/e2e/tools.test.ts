import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { obtain, type Source } from "../../tools/obtain.js";
import { fromRelease } from "../../tools/sources.js";
import { runCommand, tempFolder } from "../support/index.js";

const advice = "Install it yourself.";
const failing: Source = { how: "by luck", get: () => Promise.reject(new Error("no luck")) };
const making = () => ({
  how: "by making it",
  get: vi.fn(async (dir: string) => {
    mkdirSync(dir);
    return dir;
  }),
});

beforeEach(() => {
  vi.stubEnv("TFMUX_TOOLS_DIR", tempFolder().dir);
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe("getting a tool", () => {
  it("falls back to the next source, and gets it once for callers at the same time", async () => {
    const source = making();
    const paths = await Promise.all(
      [1, 2, 3].map(() => obtain({ key: "a", sources: [failing, source], advice })),
    );
    expect(new Set(paths).size).toBe(1);
    expect(source.get).toHaveBeenCalledTimes(1);
    expect(process.stderr.write).toHaveBeenCalledWith("Getting a by making it\n");
  });

  it("takes one from PATH only if its version will do", async () => {
    const bin = tempFolder();
    chmodSync(bin.write("thing", "#!/bin/sh\necho v2.0\n"), 0o755);
    vi.stubEnv("PATH", bin.dir);
    const wanting = (key: string, version: RegExp) =>
      obtain({ key, installed: { name: "thing", version }, sources: [making()], advice });
    expect(await wanting("two", /^v2/)).toBe(bin.path("thing"));
    expect(await wanting("three", /^v3/)).toMatch(/three$/);
  });

  it("says what failed and what to install", async () => {
    await expect(obtain({ key: "a", sources: [failing], advice })).rejects.toThrow(
      "Could not get a.\n- by luck: no luck\nInstall it yourself.",
    );
  });
});

describe("a maker's download", () => {
  const files = new Map<string, string | Buffer>();
  const server = createServer(({ url = "" }, response) =>
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
  );
  const get = (sums: string) => {
    const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return obtain({ key: "thing", sources: [fromRelease(base, "thing.tar.gz", sums, /\/thing$/)], advice });
  };

  beforeAll(async () => {
    const release = tempFolder();
    release.write("bin/thing", "#!/bin/sh\necho downloaded\n");
    await runCommand("tar", ["-czf", "thing.tar.gz", "bin"], { cwd: release.dir });
    const archive = readFileSync(release.path("thing.tar.gz"));
    files.set("/thing.tar.gz", archive);
    files.set("/right", `${sha256("other")}  other.tar.gz\n${sha256(archive)}  thing.tar.gz\n`);
    files.set("/wrong", `${sha256("other")}  thing.tar.gz\n`);
    files.set("/silent", `${sha256(archive)}  other.tar.gz\n`);
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  afterAll(() => server.close());

  it("is unpacked and runs", async () => {
    expect((await runCommand(await get("right"), [])).stdout).toBe("downloaded\n");
  });

  it.each([
    ["wrong", "does not have the checksum"],
    ["silent", "does not list thing.tar.gz"],
    ["absent", "answered 404"],
  ])("is refused if the list of sums is %s", async (sums, reason) => {
    await expect(get(sums)).rejects.toThrow(reason);
    expect(existsSync(`${process.env.TFMUX_TOOLS_DIR}/thing`)).toBe(false);
  });
});
