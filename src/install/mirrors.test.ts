import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HERE, scene, toy } from "../../test/registry/scene.js";
import type { Folder } from "../testing/files.js";

const ADDRESS = "registry.opentofu.org/acme/toy";

function unpacked(folder: Folder, root: string, version: string, text = `toy ${version} ${HERE}`) {
  folder.write(`${root}/${ADDRESS}/${version}/${HERE}/terraform-provider-toy_v${version}`, text);
  folder.write(`${root}/${ADDRESS}/${version}/${HERE}/LICENSE`, "free");
}

const methods = (folder: Folder, mirror: string, rest = "") =>
  `provider_installation {\n filesystem_mirror {\n path = "${folder.path("mirror")}"\n${mirror}\n}\n${rest}\n}`;

test("a lock from the registry is met by a packed, an unpacked and a network mirror alike", async () => {
  const { pin, run, folder, configure, registry, emptyCache } = await scene("1.0.0", "2.0.0");
  const pins = [await pin("1.0.0"), await pin("2.0.0", { upgrade: true })];
  unpacked(folder, "mirror", "1.0.0");
  writeFileSync(
    folder.path(`mirror/${ADDRESS}/terraform-provider-toy_2.0.0_${HERE}.zip`),
    await toy("2.0.0"),
  );
  for (const config of [methods(folder, ""), registry.asMirror()]) {
    configure(config);
    emptyCache();
    registry.requests.length = 0;
    expect(await Promise.all(pins.map((pinned) => run(pinned)))).toEqual([
      `toy 1.0.0 ${HERE}`,
      `toy 2.0.0 ${HERE}`,
    ]);
    expect((await pin(undefined, { lockFile: undefined })).version).toBe("2.0.0");
    expect(registry.requests.filter(({ path }) => path.startsWith("/v1"))).toEqual([]);
  }
});

test("the newest version over all methods wins, unless include or exclude says otherwise", async () => {
  const { pin, folder, configure } = await scene("2.0.0");
  unpacked(folder, "mirror", "1.0.0");
  const version = async (mirror: string, rest: string) => {
    configure(methods(folder, mirror, rest));
    return (await pin(undefined, { lockFile: undefined })).version;
  };
  expect(await version("", "direct {}")).toBe("2.0.0");
  expect(await version('include = ["acme/*"]', 'direct { exclude = ["acme/toy"] }')).toBe("1.0.0");
  await expect(version('include = ["other/*"]', "")).rejects.toThrow(
    /No provider_installation method .* covers it/,
  );
});

test("a folder may be spelt as its publisher does", async () => {
  const { pin, folder, configure } = await scene();
  folder.write(`mirror/registry.opentofu.org/AcMe/toy/1.0.0/${HERE}/terraform-provider-toy`, "");
  configure(methods(folder, ""));
  expect((await pin(undefined, { offline: true })).version).toBe("1.0.0");
});

test("with no methods configured, a provider in ~/.terraform.d/plugins is not looked up", async () => {
  const { pin, folder, registry } = await scene("2.0.0");
  unpacked(folder, ".terraform.d/plugins", "1.0.0");
  expect((await pin()).version).toBe("1.0.0");
  expect(registry.requests).toEqual([]);
});

test("a network mirror's hashes are checked, and those of other platforms locked only if it is trusted", async () => {
  const { pin, configure, registry, emptyCache } = await scene("1.0.0");
  configure(registry.asMirror("trust_all_hashes = true"));
  expect((await pin()).hashes).toHaveLength(3);
  configure(registry.asMirror());
  expect((await pin(undefined, { lockFile: undefined })).hashes).toHaveLength(2);
  registry.documents.set(
    `/files/terraform-provider-toy_1.0.0_${HERE}.zip`,
    await toy("1.0.0", HERE, "changed"),
  );
  emptyCache();
  await expect(pin()).rejects.toThrow(/does not have the checksum that was published/);
});

test("OpenTofu's plugin cache saves a download only if it holds the locked bytes", async () => {
  const { pin, run, folder, configure, registry, emptyCache } = await scene("1.0.0");
  const pinned = await pin();
  configure('plugin_cache_dir = "$HOME/shared"');
  for (const [text, downloads] of [
    [undefined, 1],
    ["changed", 2],
  ] as const) {
    unpacked(folder, "shared", "1.0.0", text);
    emptyCache();
    expect([await run(pinned), registry.downloads()]).toEqual([`toy 1.0.0 ${HERE}`, downloads]);
  }
});

test("dev_overrides wins over any pin, warns, and leaves the lock alone", async () => {
  const { pin, run, folder, configure, warnings, lock } = await scene("1.0.0");
  const override = `provider_installation {\n dev_overrides { "acme/toy" = "${folder.path("dev")}" }\n direct {}\n}`;
  mkdirSync(folder.path("dev"));
  configure(override);
  await expect(pin()).rejects.toThrow(/holds no terraform-provider-toy/);
  folder.write("dev/terraform-provider-toy", "dev");
  const unreleased = await pin();
  expect([await run(unreleased), lock()]).toEqual(["dev", undefined]);
  expect(warnings[0]).toMatch(/dev_overrides is in effect/);

  configure("");
  await expect(run(unreleased)).rejects.toThrow(/came from dev_overrides/);
  const released = await pin();
  configure(override);
  expect([await pin(), await run(released)]).toEqual([released, "dev"]);
});

test("a folder called 1.0 holds 1.0.0", async () => {
  const { pin, run, folder, configure } = await scene();
  unpacked(folder, "mirror", "1.0");
  configure(methods(folder, ""));
  const pinned = await pin("1.0.0");
  expect([pinned.version, await run(pinned)]).toEqual(["1.0.0", `toy 1.0 ${HERE}`]);
});

test("an oci_mirror is refused for what it covers, and the next method is not asked", async () => {
  const { pin, configure, registry } = await scene("1.0.0");
  const config = (include) =>
    `provider_installation {\n oci_mirror { include = ["${include}"] }\n direct {}\n}`;
  configure(config("acme/*"));
  await expect(pin("1.0.0")).rejects.toThrow("oci_mirror, which tfmux cannot read");
  expect(registry.requests.filter(({ path }) => path.includes("download"))).toEqual([]);
  configure(config("other/*"));
  expect((await pin("1.0.0")).version).toBe("1.0.0");
});
