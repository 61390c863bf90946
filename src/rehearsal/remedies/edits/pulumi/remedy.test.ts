import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stored } from "../../../../../test/state/fakes.js";
import { publishPackage } from "../../../../pulumi/package/index.js";
import { writeState } from "../../../../pulumi/state/index.js";
import { Secret } from "../../../../pulumi/values/index.js";
import { NO_EDITS } from "../chosen.js";
import { reportEdits } from "../report.js";
import { editPrograms } from "./remedy.js";

const release = (schema, more = "") => `import { defineProvider, t } from "tfmux";
export default defineProvider({}).resource("shop_disk", { schema: { ${schema} }, create() {}, update() {}, ${more} });`;

test("a rename goes into the manifest, and another edit is printed in Pulumi's names", async () => {
  const dir = mkdtempSync(join(tmpdir(), "tfmux-edits-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  async function publish(file, source) {
    writeFileSync(join(dir, file), source);
    writeFileSync(
      join(dir, "tfmux.yaml"),
      `name: shop\nversion: 1.0.0\nproviders:\n  shop: { import: ./${file} }\n`,
    );
    const pkg = await publishPackage([join(dir, "tfmux.yaml")], dir);
    await pkg.muxer.close();
    return pkg;
  }
  const old = await publish("one.js", release("disk_key: t.string(), is_sealed: t.bool().default(false)"));
  const upgrader =
    "version: 1, upgrade: { 0: ({ disk_key, ...rest }) => ({ ...rest, volume_key: disk_key }) }";
  const next = await publish(
    "two.js",
    release("volume_key: t.string(), is_sealed: t.bool().default(true)", upgrader),
  );

  const [served] = old.resources();
  const provider = {
    name: "shop",
    urn: "p",
    config: () => new Map(),
    base: { plugin: "tfmux", parameter: old.parameter },
  };
  const outputs = writeState(
    served,
    stored({ disk_key: "abc", is_sealed: false }, { type: "shop_disk" }),
    new Map(),
  );
  const inputs = new Map([["diskKey", new Secret("abc")]]);
  const resource = {
    urn: "urn:pulumi:dev::p::shop:index/disk:Disk::data",
    token: served.token,
    provider,
    ignoreChanges: [],
    open: () => ({ id: "1", inputs, outputs }),
  };
  const project = {
    kind: "pulumi",
    stacks: [{ providers: [provider], resources: [resource] }],
    packages: [
      {
        kind: "own",
        name: "shop",
        current: { loaded: { baseDir: dir } },
        published: async () => ({ pkg: next }),
      },
    ],
    locate: () => ({ file: join(process.cwd(), "index.ts"), line: 3 }),
  };
  const trial = {
    choices: { edits: NO_EDITS },
    proposal: { obstacles: new Map() },
    results: new Map([[project, [{ findings: [{}] }]]]),
  };

  const { edits } = await editPrograms(trial, async (choices) => choices);
  expect(edits.programs.map(({ renamed }) => renamed)).toEqual([["disk_key", "volume_key"], undefined]);
  expect(reportEdits(edits, new Map())).toMatchObject({
    edits: [
      {
        resource: "data",
        location: { file: "index.ts", line: 3 },
        summary: expect.stringMatching(/^`diskKey` becomes `volumeKey`\. The manifest/),
        diff: ["-diskKey: (sensitive)", "+volumeKey: (sensitive)"],
      },
    ],
    deferredEdits: [{ diff: ["+isSealed: false"] }],
  });
});
