import { chmodSync, readdirSync, readlinkSync, renameSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { snapshot } from "../../../test/support/estate.js";
import { runCommand, tempFolder } from "../../../test/support/index.js";
import { recover, refuseIfEdited, writeChanges } from "./write.js";

const FILES = { "a.tf": "a", "old/b.tf": "b", "sdk/index": "sdk" };
const CHANGES = { "a.tf": { content: "A" }, "old/b.tf": null, "new/c.tf": { content: "C" } };

function project() {
  const folder = tempFolder();
  for (const [name, text] of Object.entries(FILES)) folder.write(name, text);
  const changes = Object.entries(CHANGES).map(([name, file]) => [folder.path(name), file]);
  const write = (run) =>
    writeChanges(folder.dir, new Map(changes), new AbortController().signal, [
      { paths: [folder.path("sdk")], run },
    ]);
  return { ...folder, changes, writeAll: write };
}

test("files are written with the modes that they had, and no empty folder stays", async () => {
  const { dir, path, writeAll } = project();
  chmodSync(path("a.tf"), 0o600);
  await writeAll(async () => {});
  expect(snapshot(dir)).toEqual({ "a.tf": "A", "new/c.tf": "C", "sdk/index": "sdk" });
  expect([statSync(path("a.tf")).mode & 0o777, readdirSync(dir)]).toEqual([0o600, ["a.tf", "new", "sdk"]]);
});

test("a failure puts everything back", async () => {
  const { dir, write, writeAll } = project();
  const failing = writeAll(async () => {
    write("sdk/half", "");
    throw new Error("No SDK.");
  });
  await expect(failing).rejects.toThrow("No SDK.\nNothing was changed.");
  expect(snapshot(dir)).toEqual(FILES);
});

test("a failure keeps links, and puts back the files that they lead to", async () => {
  const { dir, path, writeAll } = project();
  for (const [name, moved, target] of [
    ["a.tf", "shared.tf", "shared.tf"],
    ["old/b.tf", "b.tf", "../b.tf"],
  ]) {
    renameSync(path(name), path(moved));
    symlinkSync(target, path(name));
  }
  const before = snapshot(dir);
  await expect(writeAll(() => Promise.reject(new Error("No SDK.")))).rejects.toThrow("Nothing was changed.");
  expect([snapshot(dir), readlinkSync(path("a.tf")), readlinkSync(path("old/b.tf"))]).toEqual([
    before,
    "shared.tf",
    "../b.tf",
  ]);
});

test("after SIGKILL the next run puts everything back, but never over an edit", async () => {
  const { dir, path, write, changes } = project();
  const script = `import { writeChanges } from ${JSON.stringify(resolve("src/rehearsal/changeset/write.ts"))};
    const finish = { paths: [${JSON.stringify(path("sdk"))}], run: () => process.kill(process.pid, "SIGKILL") };
    await writeChanges(${JSON.stringify(dir)}, new Map(${JSON.stringify(changes)}), new AbortController().signal, [finish]);`;
  await runCommand(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    allowFailure: true,
  });
  expect(snapshot(dir)).toMatchObject({ "a.tf": "A", "new/c.tf": "C" });

  write("a.tf", "mine");
  await expect(recover(dir)).rejects.toThrow(/a\.tf has been edited since/);
  write("a.tf", "A");
  expect(await recover(path("sdk"))).toContain(path("a.tf"));
  expect([snapshot(dir), await recover(dir)]).toEqual([FILES, []]);
});

test("a file that was saved during the rehearsal is not written over", () => {
  const { path, changes } = project();
  utimesSync(path("old/b.tf"), 1000, 1000);
  utimesSync(path("a.tf"), 3000, 3000);
  expect(() => refuseIfEdited(new Map(changes), 2_000_000)).toThrow(/^\S+a\.tf changed during the rehearsal/);
  expect(() => refuseIfEdited(new Map(changes), 4_000_000)).not.toThrow();
});
