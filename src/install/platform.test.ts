import { expect, test } from "vitest";
import { configPaths, platformName } from "./platform.js";

test("names machines as Go does", () => {
  expect([
    platformName("win32", "ia32"),
    platformName("darwin", "arm64"),
    platformName("linux", "x64"),
  ]).toEqual(["windows_386", "darwin_arm64", "linux_amd64"]);
});

test("finds the configuration on Windows", () => {
  expect(configPaths({ APPDATA: "C:\\Roaming" }, "win32")).toEqual({
    files: ["C:\\Roaming\\tofu.rc", "C:\\Roaming\\terraform.rc"],
    dirs: ["C:\\Roaming\\terraform.d"],
    pluginDirs: ["C:\\Roaming\\terraform.d\\plugins", "C:\\Roaming\\HashiCorp\\Terraform\\plugins"],
  });
});

test("finds implied mirrors on macOS", () => {
  expect(configPaths({ HOME: "/Users/u" }, "darwin").pluginDirs).toEqual([
    "/Users/u/.terraform.d/plugins",
    "/Users/u/Library/Application Support/io.terraform/plugins",
    "/Library/Application Support/io.terraform/plugins",
  ]);
});

test("follows the XDG variables on Linux", () => {
  expect(
    configPaths({ HOME: "/h", XDG_CONFIG_HOME: "/c", XDG_DATA_HOME: "/d", XDG_DATA_DIRS: "/s" }, "linux"),
  ).toEqual({
    files: ["/h/.tofurc", "/h/.terraformrc", "/c/opentofu/tofurc"],
    dirs: ["/h/.terraform.d", "/c/opentofu"],
    pluginDirs: [
      "/h/.terraform.d/plugins",
      "/d/opentofu/plugins",
      "/d/terraform/plugins",
      "/s/terraform/plugins",
    ],
  });
});
