import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { link } from "../../src/testing/files.js";
import { pulumiProject, runCommand, tools } from "../support/index.js";

const PROGRAM = `
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import * as acme from "./sdk";

// The generator is newer than the last Pulumi library that runs on Node 20, which lacks this one function.
declare module "@pulumi/pulumi/runtime" {
  function existsResource(...args: unknown[]): never;
}

async function program() {
  const provider = new acme.Provider("explicit", { x: { token: "t0ken" } });
  const options = { provider };
  const password = new acme.random.Password("password", { length: 12 }, options);
  const odd = new acme.x.Odd(
    "odd",
    { acmeUrn: "u", pulumiInfo: "p", pair: ["a", { innerValue: 1 }], port1: 1, port1V2: 2, rule: [{ match: { path: "/" } }] },
    options,
  );
  return {
    password: password.result,
    pet: new acme.names.Pet("pet", { prefix: "my" }, options).id,
    clashing: [new acme.x.ABc("first", {}, options).id, new acme.x.AbCV2("second", {}, options).id],
    generated: new acme.x.AcmeProvider("named", {}, options).name,
    odd: [odd.acmeUrn, odd.pulumiInfo, odd.pair, odd.port1, odd.port1V2, odd.rule.apply((rules) => rules?.[0]?.match?.path)],
    size: acme.x.getOddOutput({ urn: "four" }, options).size,
    joined: acme.x.oddV2Output("-", "a", ["b", "c"], options),
    left: acme.x.splitPairOutput("k=v", options).leftPart,
  };
}

(async () => {
  const stack = await LocalWorkspace.selectStack({ projectName: "test", stackName: "test", program }, { workDir: "." });
  console.log(JSON.stringify((await stack.up()).outputs));
})();
`;

test("a TypeScript SDK binds with no warning, compiles and deploys, awkward names and all", async () => {
  const project = await pulumiProject({
    files: {
      "x.js": readFileSync("test/fixtures/naming/awkward.js", "utf8"),
      "tfmux.yaml": {
        name: "acme",
        version: "1.0.0",
        providers: {
          x: { import: "./x.js", configKey: "x" },
          random: { path: await tools.provider("random", "3.9.0") },
        },
        resources: { random_pet: { token: "acme:names:Pet" } },
      },
      "Pulumi.yaml": "name: test\nruntime: nodejs\n",
      "main.ts": PROGRAM,
      "tsconfig.json": {
        compilerOptions: {
          strict: true,
          module: "node16",
          target: "es2022",
          skipLibCheck: true,
          types: ["node"],
        },
        files: ["main.ts"],
      },
    },
  });
  const schema = project.write("schema.json", (await project.tfmux(["schema"])).stdout);
  expect((await runCommand(await tools.sdkGenerator(), [schema, project.path("sdk"), "nodejs"])).stderr).toBe(
    "",
  );

  link(resolve("node_modules"), project.path("node_modules"));
  const node = (...args: string[]) =>
    runCommand(process.execPath, args, { cwd: project.dir, env: project.env });
  await node("node_modules/typescript/bin/tsc");
  const plain = (value: unknown) => ({ value, secret: false });
  expect(JSON.parse((await node("main.js")).stdout)).toEqual({
    password: { value: expect.stringMatching(/^.{12}$/), secret: true },
    pet: plain(expect.stringMatching(/^my-/)),
    clashing: plain(["x_a_bc", "x_ab_c"]),
    generated: plain(expect.stringMatching(/^named-[0-9a-f]{7}$/)),
    odd: plain(["u", "p", ["a", { innerValue: 1 }], 1, 2, "/"]),
    size: plain(4),
    joined: plain("a-b-c"),
    left: plain("k"),
  });
});
