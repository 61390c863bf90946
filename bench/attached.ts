import { staticProject } from "../test/support/static.js";
import { compare, measureCommand, type Sample, type Scenario } from "./measure.js";

async function previewing(isAttached: boolean): Promise<() => Promise<Sample[]>> {
  const project = await staticProject();
  const topic = { type: "shop:Topic", properties: { title: "a" } };
  project.setResources(
    "1.0.0",
    Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`r${index}`, topic])),
  );
  if (isAttached) await project.tfmux(["attach", "shop"]);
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
        time: 1.2,
      },
    ],
    runs,
    await previewing(true),
    await previewing(false),
  );
