/** Projects on the static packages of tools/go/peer: `bridged` and `native`. */
import { join } from "node:path";
import { link } from "../../src/testing/files.js";
import { pulumiHome, pulumiProject, tools } from "./index.js";

export async function staticProject() {
  const [home, bridged, native] = [
    await pulumiHome(),
    await tools.bridgedPlugin(),
    await tools.nativePlugin(),
  ];
  for (const [name, binary] of Object.entries({
    shop: bridged,
    mall: bridged,
    cloud: bridged,
    depot: native,
  }))
    for (const version of ["1.0.0", "2.0.0", "3.0.0"])
      link(binary, join(home, "plugins", `resource-${name}-v${version}`, `pulumi-resource-${name}`));
  const project = await pulumiProject();
  project.env.BRIDGED_JOURNAL = project.write("journal", "");
  return {
    ...project,
    /** A YAML program has no SDK, so each resource says which release it would ask for. */
    setResources(
      version: string,
      resources: Record<string, { type: string; options?: object }>,
      more: object = {},
    ) {
      const versioned = Object.entries(resources).map(([name, one]) => [
        name,
        { ...one, options: { version, ...one.options } },
      ]);
      project.setProgram({ resources: Object.fromEntries(versioned), ...more });
    },
    /** The journal's lines since the last call, sorted, without generated suffixes. */
    journal(pattern = / (create|update|delete)/): string[] {
      const lines = project
        .read("journal")
        .replace(/-[0-9a-f]{7}\b/g, "")
        .split("\n");
      project.write("journal", "");
      return lines.filter((line) => pattern.test(line)).sort();
    },
  };
}
