/** One small provider, written for tfmux and as a dynamic provider of @pulumi/pulumi. */

import { chmodSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, resolve } from "node:path";
import { ResourceProvider as rpc } from "../src/wire/generated/pulumi_provider.js";
import { pulumiProject, runCommand, type TestProject } from "../test/support/index.js";
import { compare, measure, measureCommand, type Sample, type Scenario } from "./measure.js";
import {
  checkAndCreate,
  checkAndDiff,
  inFlight,
  launch,
  type Made,
  type Running,
  struct,
  tfmuxPlugin,
  urnOf,
} from "./plugin.js";
import { bundled } from "./resources.js";

const COUNT = 1000;
/** A dynamic provider needs `olds`, and our codec would leave an empty struct out. */
const NO_OLDS = struct({ __none: null });

const FOR_TFMUX = `
import { defineProvider, t } from "tfmux";
export default defineProvider().resource("notes_note", {
  schema: {
    id: t.string().computed(),
    title: t.string().required().forceNew(),
    text: t.string().default(""),
    bytes: t.number().recomputed(),
  },
  create: ({ config }) => ({ id: config.title, bytes: config.text.length }),
  update: ({ config }) => ({ bytes: config.text.length }),
});`;

const DYNAMIC = `{
  async check(_, { title, text = "" }) {
    return typeof title === "string" ? { inputs: { title, text } } : { failures: [{ property: "title", reason: "required" }] };
  },
  async diff(_, olds, news) {
    const replaces = olds.title === news.title ? [] : ["title"];
    return { changes: replaces.length > 0 || olds.text !== news.text, replaces };
  },
  create: async ({ title, text }) => ({ id: title, outs: { title, text, bytes: text.length } }),
  update: async (_, __, { title, text }) => ({ outs: { title, text, bytes: text.length } }),
}`;

async function tfmuxProject(): Promise<{ project: TestProject; parameter: Buffer }> {
  const manifest = { name: "notes", version: "1.0.0", providers: { notes: { import: "./notes.js" } } };
  const project = await pulumiProject({ files: { "notes.js": FOR_TFMUX }, manifest });
  const { parameterization } = JSON.parse((await project.tfmux(["schema"])).stdout);
  return { project, parameter: Buffer.from(parameterization.parameter, "base64") };
}

/** The plugin that comes with Pulumi's Node language host is a script that starts this same file. */
async function dynamicProject(): Promise<{ project: TestProject; executable: string }> {
  const project = await pulumiProject();
  const main = createRequire(import.meta.url).resolve("@pulumi/pulumi/cmd/dynamic-provider");
  const executable = project.write(
    "bin/pulumi-resource-pulumi-nodejs",
    `#!/bin/sh\nexec node "${main}" "$@"\n`,
  );
  chmodSync(executable, 0o755);
  project.env.PATH = [project.path("bin"), project.env.PATH].join(delimiter);
  return { project, executable };
}

/** Each phase starts a plugin, as a run of the engine does, and that start is timed too. */
async function createThenDiff(
  start: (watch: (pid: number) => void) => Promise<Running>,
  token: string,
  more: object,
): Promise<Sample[]> {
  const made: Made[] = [];
  const samples: Sample[] = [];
  for (const _ of ["create", "diff"]) {
    let running: Running | undefined;
    const sample = await measure(async (watch) => {
      const plugin = await start(watch);
      running = plugin;
      await inFlight(COUNT, async (index) => {
        const earlier = made[index];
        if (earlier) return checkAndDiff(plugin, earlier);
        const news = struct({ title: `note-${index}`, text: "Tea and bread", ...more });
        made[index] = await checkAndCreate(plugin, urnOf(token, `r${index}`), news, false, NO_OLDS);
      });
    });
    samples.push(sample);
    await running?.stop();
  }
  return samples;
}

const rows = (...works: string[]) =>
  works.map((work) => ({ work, against: "a dynamic provider", time: 0.5 }));

async function dynamicCalls(): Promise<() => Promise<Sample[]>> {
  const { executable, project } = await dynamicProject();
  async function start(watch: (pid: number) => void): Promise<Running> {
    const running = await launch(executable, project, watch);
    await running.client.unary(rpc.configure, { args: struct({ "test:unused": "" }) });
    return running;
  }
  return () =>
    createThenDiff(start, "pulumi-nodejs:dynamic:Resource", {
      __provider: `exports.handler = () => (${DYNAMIC});`,
    });
}

/** The same calls to `answers.ts`, which has only Node's start and the transport to pay for. */
export const typescriptFloor: Scenario = async (runs) => {
  const [executable, project] = [await bundled("answers.ts"), await pulumiProject()];
  return compare(
    rows("Start, Check and Create, by a plugin that does no work", "The same: start, Check and Diff"),
    runs,
    () => createThenDiff((watch) => launch(executable, project, watch), "notes:index/note:Note", {}),
    await dynamicCalls(),
  );
};

/** With no engine in the way. */
export const typescriptCalls: Scenario = async (runs) => {
  const ours = await tfmuxProject();
  async function startOurs(watch: (pid: number) => void): Promise<Running> {
    const running = await launch(await tfmuxPlugin(), ours.project, watch);
    await running.client.unary(rpc.parameterize, {
      value: { name: "notes", version: "1.0.0", value: ours.parameter },
    });
    await running.client.unary(rpc.configure, {});
    return running;
  }
  return compare(
    rows(
      "1,000 resources of a TypeScript provider, 16 in flight: start, Check and Create",
      "The same: start, Check and Diff",
    ),
    runs,
    () => createThenDiff(startOurs, "notes:index/note:Note", {}),
    await dynamicCalls(),
  );
};

/** Writes an inline program, and returns the measuring of an `up` from nothing and of a preview after it. */
function inlineProgram(project: TestProject, prelude: string, declare: string): () => Promise<Sample[]> {
  symlinkSync(resolve("node_modules"), project.path("node_modules"));
  project.write(
    "program.cjs",
    `const pulumi = require("@pulumi/pulumi");
    async function program() {
      ${prelude}
      for (let index = 0; index < ${COUNT}; index++) {
        const [name, props] = ["r" + index, { title: "note-" + index, text: "Tea and bread", bytes: undefined }];
        ${declare};
      }
    }
    pulumi.automation.LocalWorkspace.selectStack({ projectName: "test", stackName: "test", program }, { workDir: "." })
      .then((stack) => (process.argv[2] === "up" ? stack.up() : stack.preview({ expectNoChanges: true })));`,
  );
  const empty = project.checkpoint();
  const env = { ...project.env, PULUMI_SKIP_CHECKPOINTS: "true" };
  const run = (command: string): Promise<Sample> =>
    measureCommand((options) =>
      runCommand(process.execPath, ["program.cjs", command], { ...options, cwd: project.dir, env }),
    );
  return async () => {
    project.write(".state/.pulumi/stacks/test/test.json", empty);
    return [await run("up"), await run("preview")];
  };
}

/** The same, through the engine, from a Node program. */
export const typescriptEngine: Scenario = async (runs) => {
  const [ours, theirs] = [await tfmuxProject(), await dynamicProject()];
  const pkg = {
    baseProviderName: "tfmux",
    baseProviderVersion: (await ours.project.tfmux(["--version"])).stdout.trim(),
    baseProviderDownloadUrl: "",
    packageName: "notes",
    packageVersion: "1.0.0",
    base64Parameter: ours.parameter.toString("base64"),
  };
  return compare(
    rows("`pulumi up` of those 1,000", "No-change `pulumi preview` of them"),
    runs,
    inlineProgram(
      ours.project,
      `const ref = pulumi.runtime.registerPackage(${JSON.stringify(pkg)});`,
      'new pulumi.CustomResource("notes:index/note:Note", name, props, {}, false, ref)',
    ),
    inlineProgram(
      theirs.project,
      `const provider = ${DYNAMIC};`,
      "new pulumi.dynamic.Resource(provider, name, props)",
    ),
  );
};
