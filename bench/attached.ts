import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pulumiHome } from "../test/support/index.js";
import { staticProject } from "../test/support/static.js";
import { compare, measureCommand, type Sample, type Scenario } from "./measure.js";
import { bundled } from "./resources.js";

const LAUNCHER = "pulumi-resource-shop";

async function previewing(how: "attached" | "detached" | "piped"): Promise<() => Promise<Sample[]>> {
  const project = await staticProject();
  const topic = { type: "shop:Topic", properties: { title: "a" } };
  project.setResources(
    "1.0.0",
    Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`r${index}`, topic])),
  );
  if (how !== "detached") await project.tfmux(["attach", "shop"]);
  if (how === "piped") {
    project.env.PIPED_PLUGIN = join(await pulumiHome(), "plugins/resource-shop-v1.0.0", LAUNCHER);
    const script = `#!/bin/sh\nexec node '${await bundled("pipe.ts")}' "$@"\n`;
    for (const file of readdirSync(project.dir, { recursive: true, encoding: "utf8" }))
      if (basename(file) === LAUNCHER) writeFileSync(project.path(file), script);
  }
  await project.up({ env: { PULUMI_SKIP_CHECKPOINTS: "true" } });
  return async () => [
    await measureCommand((options) => project.pulumi(["preview", "--expect-no-changes"], options)),
  ];
}

export const attached: Scenario = async (runs) =>
  compare(
    [
      {
        work: "No-change preview of 1,000 resources of a static package, attached",
        against: "detached",
        time: 1.3,
      },
    ],
    runs,
    await previewing("attached"),
    await previewing("detached"),
  );

export const attachedFloor: Scenario = async (runs) =>
  compare(
    [{ work: "That preview, through a plugin that only pipes bytes", against: "detached" }],
    runs,
    await previewing("piped"),
    await previewing("detached"),
  );
