import { beforeAll, expect, test, vi } from "vitest";
import { tempFolder } from "../../../../test/support/index.js";
import { earlierReleases, fetchRelease, openManifest } from "../../../inventory/manifest.js";
import { editManifest, manifestData } from "../../../manifest/index.js";
import { draftManifest } from "./draft.js";

beforeAll(() => void vi.stubEnv("XDG_CACHE_HOME", tempFolder().dir));

const source = (version) => `import { defineProvider, t } from "tfmux";
  const resource = { schema: { size: t.number().default(${version}) }, create() {} };
  export default defineProvider().resource("shop_a", resource).resource("shop_b", resource);`;

test.each([
  ["shop", { import: "./1.js", address: "hashicorp/shop" }],
  ["my_shop", { import: "./1.js" }],
])("a type of the local provider %s is pinned, and the next upgrade lifts the pin", async (key, pinned) => {
  const folder = tempFolder();
  for (const version of [1, 2]) folder.write(`${version}.js`, source(version));
  const file = folder.write(
    "tfmux.yaml",
    `name: a\nversion: 1.0.0\nproviders:\n  ${key}: { import: ./1.js }\n`,
  );
  async function upgrade(types) {
    const current = await openManifest({ manifest: file });
    await current.muxer.close();
    const { text, providers } = current;
    const to = await fetchRelease(current, key, folder.path("2.js"), {});
    const earlier = earlierReleases(current, key);
    const { data } = draftManifest(
      { data: manifestData(text, file), providers, key, to, earlier, mayLift: () => true },
      types.map((type) => ({ kind: "resources", type, release: providers.get(key) })),
    );
    folder.write("tfmux.yaml", editManifest(text, file, data));
    return data;
  }

  expect((await upgrade(["shop_a"])).providers[`${key}_old`]).toEqual(pinned);
  expect(await upgrade([])).toEqual({
    name: "a",
    version: "1.0.0",
    providers: { [key]: { import: "./2.js" } },
  });
});
