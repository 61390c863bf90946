import { lstatSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { zip } from "../../test/registry/index.js";
import { tempFolder } from "../../test/support/index.js";
import { unpack } from "./archive.js";
import { filesUnder, hashFiles } from "./hashes.js";

function open(bytes: Buffer) {
  const folder = tempFolder();
  writeFileSync(folder.path("a.zip"), bytes);
  return { folder, done: unpack(folder.path("a.zip"), folder.path("out")) };
}

/** No zip writer makes such names, so they are patched in. */
async function withName(name: string) {
  const stand = "Q".repeat(name.length);
  return Buffer.from(
    (await zip({ first: "", [stand]: "x" })).toString("latin1").replaceAll(stand, name),
    "latin1",
  );
}

test("hashes a package alike packed and unpacked, and keeps only the executable bit", async () => {
  const { folder, done } = open(
    await zip({ "docs/": "", "docs/é": "e", tool: "t" }, { "docs/é": 0o100666, tool: 0o104777 }),
  );
  const [h1, withFolders] = await done;
  expect(h1).toBe(await hashFiles(folder.path("out"), await filesUnder(folder.path("out"))));
  expect(withFolders).not.toBe(h1);
  expect(["docs/é", "tool"].map((name) => lstatSync(folder.path(`out/${name}`)).mode & 0o7122)).toEqual([
    0, 0o100,
  ]);
});

test.each(["../escape", "a/../../escape", "..\\escape", "C:/escape", "line\nbreak", "first"])(
  "refuses the name %j",
  async (name) => {
    const { folder, done } = open(await withName(name));
    await expect(done).rejects.toThrow(/invalid relative path|absolute path|line break|EEXIST/);
    expect(readdirSync(folder.dir)).toEqual(["a.zip", "out"]);
  },
);

test("makes no links, so nothing can be written through one", async () => {
  const { folder, done } = open(await zip({ up: "..", "up/escape": "x" }, { up: 0o120777 }));
  await expect(done).rejects.toThrow(/EEXIST|ENOTDIR/);
  expect(lstatSync(folder.path("out/up")).isFile()).toBe(true);
  expect(readdirSync(folder.dir)).toEqual(["a.zip", "out"]);
});

test("refuses an archive that expands without measure, or understates its size", async () => {
  const bomb = await zip({ zeros: Buffer.alloc(48 << 20) });
  await expect(open(bomb).done).rejects.toThrow(/unpacks to more than/);
  bomb.writeUInt32LE(100, bomb.lastIndexOf("PK\x01\x02") + 24);
  await expect(open(bomb).done).rejects.toThrow(/too many bytes/);
});
