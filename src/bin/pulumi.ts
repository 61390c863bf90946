import { embeddedPackage } from "./embedded.js";
import { run } from "./run.js";

run(async () => {
  const argv = process.argv.slice(2);
  // An attached package's launcher says which manifest it is for, and which release.
  const [flag, manifest = "", release, ...rest] = argv;
  if (flag !== "--attached")
    return (await import("../pulumi/index.js")).servePulumi({ argv, embedded: embeddedPackage() });
  return (await import("../static/serve.js")).serveStatic(
    manifest,
    release === "other" ? undefined : release,
    rest,
  );
});
