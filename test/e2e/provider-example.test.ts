/** examples/typescript-provider, as its author would take it: tested, published, changed, and run under both engines. */
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startDesk } from "../../examples/typescript-provider/server.js";
import { platformName } from "../../src/install/index.js";
import {
  builtCli,
  pulumiProject,
  runCommand,
  tempFolder,
  terraformProject,
  tfmux,
} from "../support/index.js";
import { LONG } from "../support/long.js";

async function copyExample(folder) {
  cpSync("examples/typescript-provider", folder.dir, {
    recursive: true,
    filter: (path) => !path.endsWith("Pulumi.yaml"),
  });
  cpSync("test/fixtures/providers/tickets-1.js", folder.path("tickets-1.js"));
  folder.write(
    "first.js",
    'import make from "./tickets-1.js"; import { connect } from "./desk.js"; export default make(connect);',
  );
  const desk = await startDesk({ createMs: 50 });
  onTestFinished(desk.close);
  return desk;
}

const FIRST = { name: "tickets", version: "1.0.0", providers: { tickets: { import: "./first.js" } } };

test("its own tests pass on the built library", async () => {
  const folder = tempFolder();
  await copyExample(folder);
  folder.write("package.json", { type: "module" });
  const exports = { ".": "./dist/index.js", "./testing": "./dist/testing.js" };
  folder.write("node_modules/tfmux/package.json", { name: "tfmux", type: "module", exports });
  symlinkSync(dirname(await builtCli()), folder.path("node_modules/tfmux/dist"));
  symlinkSync(resolve("node_modules/tsx"), folder.path("node_modules/tsx"));
  const args = ["--import", "tsx", "--test", "--test-reporter=tap", "tickets.test.js"];
  expect((await runCommand(process.execPath, args, { cwd: folder.dir })).stdout).toContain(
    "# pass 3\n# fail 0",
  );
});

test("two releases are published, and a Pulumi that has no tfmux downloads them and upgrades", async () => {
  const author = tempFolder();
  const desk = await copyExample(author);
  const site = createServer(({ url }, response) => {
    const file = author.path(join("site", url));
    return existsSync(file) ? response.end(readFileSync(file)) : response.writeHead(404).end();
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const url = `http://127.0.0.1:${site.address().port}`;
  const publish = (manifest) => {
    author.write("tfmux.yaml", manifest);
    return tfmux(["build", "--for", "pulumi", "--zip", "--out", "site", "--platform", platformName()], {
      cwd: author.dir,
    });
  };
  const second = author.read("tfmux.yaml").replace(/https:.*/, url);
  await publish(FIRST);
  expect((await publish(second)).stdout).toContain(
    `pulumi plugin install resource tickets 2.0.0 --server '${url}'`,
  );
  expect(readdirSync(author.path("site"))).toEqual(
    ["1.0.0", "2.0.0"].map(
      (version) => `pulumi-resource-tickets-v${version}-${platformName().replace("_", "-")}.tar.gz`,
    ),
  );

  const user = await pulumiProject({ home: "empty", env: { XDG_CACHE_HOME: tempFolder().dir } });
  const install = (version) =>
    user.pulumi(["plugin", "install", "resource", "tickets", version, "--server", url]);
  await install("1.0.0");
  user.setConfig({ "tickets:url": desk.url, "tickets:apiToken": desk.token });
  const properties = { name: "sales", size: "8 seats", email: "sales@example.com" };
  user.setProgram({ resources: { sales: { type: "tickets:Queue", properties } } });
  await user.up();

  await install("2.0.0");
  expect(
    JSON.parse((await user.pulumi(["package", "get-schema", "tickets@2.0.0"])).stdout).pluginDownloadURL,
  ).toBe(url);
  user.setProgram(author.read("Main.yaml"));
  const { outputs, state } = await user.up();
  // It is the third queue, and so on the second page.
  expect(outputs.urgent).toEqual(["outages"]);
  expect(state.resource("sales")).toMatchObject({ id: "q-1", outputs: { seats: 8 } });
  expect([desk.queues.size, desk.queues.get("q-1").revision]).toEqual([3, 1]);
  await user.destroy();
  expect(desk.queues.size).toBe(0);
});

test.runIf(LONG)("under OpenTofu, its schema changes with no write", async () => {
  const project = await terraformProject("tofu", { TF_VAR_api_token: "demo-token" });
  const desk = await copyExample(project);
  const config = project.read("main.tf").replace("api_token = ", `url = "${desk.url}"\n$&`);
  async function release(manifest, text) {
    project.write("tfmux.yaml", manifest);
    project.setConfig(text);
    await tfmux(["build", "--for", "opentofu", "--out", "mirror", "--platform", platformName()], {
      cwd: project.dir,
    });
    await project.run(["init", "-upgrade", "-plugin-dir", "mirror"]);
    return project.apply();
  }
  const second = project.read("tfmux.yaml");
  await release(FIRST, config.replace(/timeouts \{[^}]*\}/, 'size = "5 seats"'));
  const { actions, state } = await release(second, config.replace(/timeouts \{[^}]*\}/, ""));
  expect(actions).toEqual({});
  expect(state.attributes("tickets_queue.support")).toMatchObject({
    id: "q-1",
    name: "Support",
    seats: 5,
    revision: 1,
  });
  await project.destroy();
  expect(desk.queues.size).toBe(0);
  project.setConfig(config);
  expect((await project.apply()).state.attributes("tickets_queue.support").id).toBe("q-2");
});
