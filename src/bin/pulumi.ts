import { embeddedPackage } from "./embedded.js";
import { run } from "./run.js";

run(async () => {
  const argv = process.argv.slice(2);
  // An attached package's launcher says which manifest it is for, and which release. A rehearsal adds its plan, as JSON.
  const [flag, manifest = "", release, ...rest] = argv;
  if (flag !== "--attached" && flag !== "--rehearsed")
    return (await import("../pulumi/index.js")).servePulumi({ argv, embedded: embeddedPackage() });
  const rehearsal = flag === "--rehearsed" ? JSON.parse(rest.shift() ?? "") : undefined;
  const { serveStatic } = await import("../static/serve.js");
  return serveStatic(manifest, release === "other" ? undefined : release, rest, rehearsal);
});
