import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { createFolder } from "../../testing/files.js";
import { defaultRelease, ensurePlugin, installedReleases } from "./install.js";

let home: ReturnType<typeof createFolder>;
const install = (version) => home.write(`plugins/resource-p-v${version}/pulumi-resource-p`, "");
const ensure = (version, sources) =>
  ensurePlugin({ name: "p", version }, { serverOf: async () => undefined, ...sources });
const commands = () => readFileSync(home.path("commands"), "utf8").trim().split("\n");

beforeEach(() => {
  home = createFolder(mkdtempSync(join(tmpdir(), "plugins-")));
  // This `pulumi` installs what it is asked for, and 2.0.0 for a project.
  const pulumi = `#!/bin/sh
echo "$*" >> "$PULUMI_HOME/commands"
dir="$PULUMI_HOME/plugins/resource-p-v\${5:-2.0.0}"
/bin/mkdir -p "$dir" && /bin/rm -f "$dir.partial" && : > "$dir/pulumi-resource-p"`;
  chmodSync(home.write("bin/pulumi", pulumi), 0o755);
  vi.stubEnv("PULUMI_HOME", home.dir).stubEnv("PATH", home.path("bin"));
  vi.stubEnv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "").stubEnv("PULUMI_IGNORE_AMBIENT_PLUGINS", "");
  return () => {
    vi.unstubAllEnvs();
    rmSync(home.dir, { recursive: true });
  };
});

test("releases are ordered by semver, and a program that names none gets no prerelease", () => {
  for (const version of ["7.0.0-alpha.2", "7.0.0-alpha.10", "6.10.0", "6.9.0", "8.0.0", "x"])
    install(version);
  home.write("plugins/resource-p-v8.0.0.partial", "");
  expect([installedReleases("p"), defaultRelease("p")]).toEqual([
    ["7.0.0-alpha.10", "7.0.0-alpha.2", "6.10.0", "6.9.0"],
    "6.10.0",
  ]);
  install("7.0.0");
  expect(installedReleases("p")[0]).toBe("7.0.0");
});

test("a half-installed release is fetched again, from the manifest's server", async () => {
  install("1.0.0");
  home.write("plugins/resource-p-v1.0.0.partial", "");
  await ensure("1.0.0", { server: "https://plugins.test", project: home.dir });
  expect(commands()).toEqual(["plugin install resource p 1.0.0 --exact --server https://plugins.test"]);
});

test("the project fetches its SDK's release, whose schema names the server of the others", async () => {
  await ensure("1.0.0", { project: home.dir, serverOf: async (version) => `https://of.test/${version}` });
  expect(commands()).toEqual([
    "plugin install --exact",
    "plugin install resource p 1.0.0 --exact --server https://of.test/2.0.0",
  ]);
});

test("nothing is fetched where the engine would not, and the advice has no credentials", async () => {
  vi.stubEnv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true");
  await expect(ensure("1.0.0", { server: "https://me:hunter2@plugins.test/x?key=hunter2" })).rejects.toThrow(
    "Run `pulumi plugin install resource p 1.0.0 --exact --server https://plugins.test/x`.",
  );
});

test("a plugin on the PATH stands in for a release that is not installed", async () => {
  const path = home.write("bin/pulumi-resource-p", "");
  expect(await ensure("1.0.0")).toEqual({ path, isAmbient: true });
  vi.stubEnv("PULUMI_IGNORE_AMBIENT_PLUGINS", "1");
  expect((await ensure("1.0.0")).isAmbient).toBe(false);
});

test("what is no release, or no executable, is refused", async () => {
  await expect(ensure("../1.0.0")).rejects.toThrow("followed by a full version");
  home.write("plugins/resource-p-v1.0.0/PulumiPlugin.yaml", "");
  await expect(ensure("1.0.0")).rejects.toThrow("source code");
});
