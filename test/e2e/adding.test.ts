import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Registry, startRegistry, zip } from "../registry/index.js";
import { HERE } from "../registry/scene.js";
import { pulumiProject, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

let registry: Registry;

async function publish(version: string) {
  const binary = readFileSync(await tools.provider("random", version));
  await registry.publish("hashicorp/random", version, {
    [HERE]: await zip({ "terraform-provider-random": binary }),
  });
}

beforeAll(async () => {
  registry = await startRegistry();
  await publish("3.1.0");
});
afterAll(() => registry.close());

/** A machine that has never run tfmux. */
function newMachine(files: Record<string, string | object> = {}) {
  const env = {
    TF_CLI_CONFIG_FILE: tempFolder().write("cli.tfrc", registry.asDefault),
    SSL_CERT_FILE: registry.caFile,
    XDG_CACHE_HOME: tempFolder().dir,
  };
  return pulumiProject({ home: "empty", env, files });
}

test("a fresh clone needs only `tfmux plugin install` and `pulumi install`, and gets the locked release", async () => {
  const author = await newMachine();
  await author.tfmux(["plugin", "install"]);
  await author.useManifest({
    name: "acme",
    version: "1.0.0",
    providers: { random: { source: "hashicorp/random" } },
  });
  author.setProgram({
    resources: { password: { type: "acme:random/password:Password", properties: { length: 8 } } },
  });
  await publish("3.9.0");

  const committed = ["Pulumi.yaml", "Main.yaml", "tfmux.yaml", "tfmux.lock.json", "tfmux.history.json"];
  const teammate = await newMachine(Object.fromEntries(committed.map((name) => [name, author.read(name)])));
  await teammate.tfmux(["plugin", "install"]);
  await teammate.pulumi(["install"]);
  expect(committed.map(teammate.read)).toEqual(committed.map(author.read));

  // The SDK alone is enough for a machine with no cache to fetch the same release.
  const { outputs } = (await teammate.up({ env: { XDG_CACHE_HOME: tempFolder().dir } })).state.resource(
    "password",
  );
  expect(outputs.result).toHaveLength(8);
  expect(outputs.bcryptHash).toBeUndefined();
  expect(registry.requests.filter(({ path }) => path.includes("3.9.0"))).toEqual([]);
});

test.runIf(LONG)("`pulumi package add tfmux` takes the peer's arguments", async () => {
  await publish("3.9.0");
  const project = await newMachine();
  await project.tfmux(["plugin", "install"]);
  const args = ["tfmux", "hashicorp/random", "3.9.0", "--", "--provider-name", "dice"];
  await project.pulumi(["package", "add", ...args, "--include", "random_pet,random_id"]);
  project.setProgram({ resources: { pet: { type: "dice:index/pet:Pet", properties: { length: 3 } } } });
  expect((await project.up()).state.resource("pet").id).toMatch(/^\w+-\w+-\w+$/);
  project.setProgram({ resources: { uuid: { type: "dice:index/uuid:Uuid" } } });
  expect((await project.preview({ allowFailure: true })).output).toMatch(
    /unable to find resource type "dice:index\/uuid:Uuid"/,
  );

  const schema = JSON.parse(
    (await project.pulumi(["package", "get-schema", ...args, "--exclude", "random_pet"])).stdout,
  );
  expect(schema.version).toBe("3.9.0");
  expect(["pet:Pet", "uuid:Uuid"].map((name) => `dice:index/${name}` in schema.resources)).toEqual([
    false,
    true,
  ]);
});
