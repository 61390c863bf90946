import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { attached, attachedFloor } from "./attached.js";
import { awsAdd, awsMany, awsPlan, awsPreview } from "./aws.js";
import { awsManyFloor, awsPlanFloor } from "./aws-floors.js";
import { commands } from "./commands.js";
import type { Result, Sample, Scenario } from "./measure.js";
import { tofuAws, tofuAwsPin, tofuFloor, tofuPin, tofuPlan, tofuUpgrade } from "./opentofu.js";
import { rehearseGrowth, rehearseRoot, rehearseStack } from "./rehearsals.js";
import { calls, callsFloor, preview } from "./resources.js";
import { scaling, sets } from "./shapes.js";
import { startup } from "./startup.js";
import { typescriptCalls, typescriptEngine, typescriptFloor } from "./typescript.js";

const SCENARIOS = new Map<string, Scenario>([
  ["startup", startup],
  ["commands", commands],
  ["calls", calls],
  ["calls-floor", callsFloor],
  ["preview", preview],
  ["typescript-calls", typescriptCalls],
  ["typescript-floor", typescriptFloor],
  ["typescript-engine", typescriptEngine],
  ["sets", sets],
  ["scaling", scaling],
  ["aws-plan", awsPlan],
  ["aws-plan-floor", awsPlanFloor],
  ["aws-add", awsAdd],
  ["aws-preview", awsPreview],
  ["aws-many", awsMany],
  ["aws-many-floor", awsManyFloor],
  ["tofu-plan", tofuPlan],
  ["tofu-upgrade", tofuUpgrade],
  ["tofu-floor", tofuFloor],
  ["tofu-pin", tofuPin],
  ["tofu-aws", tofuAws],
  ["tofu-aws-pin", tofuAwsPin],
  ["attached", attached],
  ["attached-floor", attachedFloor],
  ["rehearse-stack", rehearseStack],
  ["rehearse-root", rehearseRoot],
  ["rehearse-growth", rehearseGrowth],
]);

function line({ work, against, ours, baseline, time, memory, mib }: Result): string {
  const figures = ({ ms, mib: peak }: Sample): string =>
    `${(ms / 1000).toPrecision(3)} s, ${Math.round(peak)} MiB`;
  const ratio = (value: number, target: number | undefined): string =>
    value.toFixed(2) + (target === undefined ? "" : ` (${value <= target ? "within" : "MISSES"} ${target})`);
  const cap = mib === undefined ? "" : ` (${ours.mib <= mib ? "within" : "MISSES"} ${mib} MiB)`;
  const cells = [
    work,
    figures(ours) + cap,
    `${against}: ${figures(baseline)}`,
    ratio(ours.ms / baseline.ms, time),
    // A process that ends before the first sample has no figure for its memory.
    ours.mib > 0 && baseline.mib > 0 ? ratio(ours.mib / baseline.mib, memory) : "",
  ];
  return `| ${cells.join(" | ")} |`;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" } },
});
const chosen = (positionals.length > 0 ? positionals : [...SCENARIOS.keys()]).map((name) => {
  const scenario = SCENARIOS.get(name);
  if (!scenario)
    throw new Error(`There is no benchmark "${name}". Choose from: ${[...SCENARIOS.keys()].join(", ")}.`);
  return scenario;
});
console.log(
  `${cpus().length} cores (${cpus()[0]?.model}), Node ${process.version}, medians of ${values.runs}\n`,
);
console.log("| Work | tfmux | Against | Time ratio | Memory ratio |\n|---|---|---|---|---|");
for (const scenario of chosen)
  for (const result of await scenario(Number(values.runs))) console.log(line(result));
process.exit();
