/** tfmux in front of a static package that is not made from a Terraform provider, and whose first release can do little. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { expect, onTestFinished, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";
import { LONG } from "../support/long.js";
import { staticProject } from "../support/static.js";

const CRATE = "depot:index:Crate";
const manifest = (resources) => ({
  name: "depot",
  version: "1.0.0",
  providers: { sdk: { plugin: "depot" }, old: { plugin: "depot", version: "1.0.0" } },
  resources,
});

test("a pinned release that knows no secrets or previews gets neither, and its upgrade keeps the engine's flags", async () => {
  const project = await staticProject();
  project.write("tfmux.yaml", manifest({ [CRATE]: { provider: "old" } }));
  project.setResources("2.0.0", {
    crate: { type: CRATE, properties: { content: { "fn::secret": "MARK" } } },
  });
  await project.tfmux(["attach"]);
  await project.preview();
  expect(project.journal()).toEqual([]);
  await project.up();
  expect([project.journal(), project.checkpoint().includes("MARK")]).toEqual([["1.0.0 create crate"], false]);
  // This plugin refuses a Configure that lacks the engine's flags, so only the engine itself can rehearse it.
  if (LONG) expect(await project.tfmux(["upgrade", "depot@2.0.0", "--dry-run"])).toMatchObject({ code: 0 });

  project.write("tfmux.yaml", manifest({}));
  const { ops } = await project.up();
  expect([ops.crate, project.journal(), project.checkpoint().includes("MARK")]).toEqual([
    "update",
    [],
    false,
  ]);
  const saved = JSON.parse(project.checkpoint()).checkpoint.latest.resources.at(-1);
  expect(saved).toMatchObject({ refreshBeforeUpdate: true, outputs: { format: 2 } });
});

test("releases that are not installed come from the package's own server", async () => {
  const archive = pack();
  archive.entry({ name: "pulumi-resource-depot", mode: 0o755 }, readFileSync(await tools.nativePlugin()));
  archive.finalize();
  const [bytes, asked] = [gzipSync(await buffer(archive), { level: 0 }), []];
  const server = createServer((request, response) => {
    asked.push(/-v([\d.]+)-/.exec(request.url)?.[1]);
    response.setHeader("content-length", bytes.length).end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;

  const project = await pulumiProject({
    home: "empty",
    env: { DEPOT_SERVER: url, PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "false" },
  });
  project.write("tfmux.yaml", manifest({ [CRATE]: { provider: "old" } }));
  project.setProgram({
    resources: { crate: { type: CRATE, options: { version: "2.0.0", pluginDownloadURL: url } } },
  });
  await project.tfmux(["attach"]);
  expect(asked).toEqual(["2.0.0", "1.0.0"]);
  expect(project.read("Pulumi.yaml")).toMatch(/depot\/2\.0\.0.*depot\/1\.0\.0.*depot\/other/s);
});
