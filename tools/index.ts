/** The real programs that tests, the demo and benchmarks run. Each function returns an executable's path. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../src/base/index.js";
import { GO_PLATFORM } from "../src/testing/files.js";
import { obtain, type Source } from "./obtain.js";
import { fromConda, fromGo, fromPip, fromRelease } from "./sources.js";

const NODE_PLATFORM = `${process.platform}-${process.arch}`;
const DASHED_PLATFORM = GO_PLATFORM.replace("_", "-");
const INSTALL_GO = "Install Go 1.26 or later.";
const INSTALL_CONDA = "Install micromamba, mamba or conda.";

/** The version under which the peer is installed as a Pulumi plugin. */
export const PEER_VERSION = "1.1.0";

function github(repository: string, version: string): string {
  return `https://github.com/${repository}/releases/download/v${version}`;
}

/** A release laid out as HashiCorp's, OpenTofu's and most providers' are. */
function zipRelease(base: string, name: string, version: string, file: RegExp): Source {
  return fromRelease(base, `${name}_${version}_${GO_PLATFORM}.zip`, `${name}_${version}_SHA256SUMS`, file);
}

function pulumiRelease(version: string): Source {
  const archive = `pulumi-v${version}-${NODE_PLATFORM}.tar.gz`;
  return fromRelease(
    github("pulumi/pulumi", version),
    archive,
    `pulumi-${version}-checksums.txt`,
    /\/pulumi$/,
  );
}

/** A short digest of the files under a folder of this repository, so that an edit gives a new build. */
function digestOf(folder: string): string {
  const dir = join(import.meta.dirname, "..", folder);
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((f) => /\.(go|mod)$/.test(f));
  return sha256(Buffer.concat(files.sort().map((file) => readFileSync(join(dir, file))))).slice(0, 10);
}

/** The Pulumi CLI. */
export function pulumi(): Promise<string> {
  const version = "3.277.0";
  const variable = `github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${version}`;
  return obtain({
    key: `pulumi-${version}`,
    installed: { name: "pulumi", version: /^v3\.(27[7-9]|2[89]\d|[3-9]\d\d)\./ },
    sources: [
      fromGo("tools/go/pulumi", "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", "pulumi", variable),
      pulumiRelease(version),
    ],
    advice: `Install Pulumi ${version} or later, or Go 1.26.`,
  });
}

/** A Pulumi CLI from before parameterized packages. */
export function oldPulumi(): Promise<string> {
  const version = "3.125.0";
  return obtain({
    key: `pulumi-${version}`,
    sources: [fromConda(`pulumi-core=${version}`, /^bin\/pulumi$/), pulumiRelease(version)],
    advice: INSTALL_CONDA,
  });
}

/** Pulumi's YAML language host. */
export function yamlHost(): Promise<string> {
  const [name, version] = ["pulumi-language-yaml", "1.36.0"];
  const archive = `${name}-v${version}-${DASHED_PLATFORM}.tar.gz`;
  return obtain({
    key: `${name}-${version}`,
    sources: [
      fromGo("tools/go/peer", `github.com/pulumi/pulumi-yaml/cmd/${name}`, name),
      fromRelease(
        github("pulumi/pulumi-yaml", version),
        archive,
        `pulumi-yaml-${version}-checksums.txt`,
        /yaml$/,
      ),
    ],
    advice: INSTALL_GO,
  });
}

/** Pulumi's dynamic bridge, the `terraform-provider` plugin. */
export function peer(): Promise<string> {
  const pkg = "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic";
  const variable = `${pkg}/version.version=v${PEER_VERSION}`;
  return obtain({
    key: "pulumi-terraform-bridge-3.133.0",
    sources: [fromGo("tools/go/peer", pkg, "pulumi-resource-terraform-provider", variable)],
    advice: INSTALL_GO,
  });
}

/** Writes an SDK as a language host would: `sdkgen SCHEMA.json OUT_DIR nodejs|python|go`. Warnings go to stderr. */
export function sdkGenerator(): Promise<string> {
  return obtain({
    key: `sdkgen-${digestOf("tools/go/pulumi")}`,
    sources: [fromGo("tools/go/pulumi", "./sdkgen", "sdkgen")],
    advice: INSTALL_GO,
  });
}

/** OpenTofu. */
export function tofu(): Promise<string> {
  const version = "1.11.5";
  return obtain({
    key: `opentofu-${version}`,
    installed: { name: "tofu", version: /^OpenTofu v1\.11\./ },
    sources: [
      fromConda(`opentofu=${version}`, /^bin\/tofu$/),
      zipRelease(github("opentofu/opentofu", version), "tofu", version, /^tofu$/),
    ],
    advice: `Install OpenTofu ${version}, or micromamba.`,
  });
}

/** Terraform, which unlike OpenTofu carries resource identity, list resources and actions. */
export function terraform(): Promise<string> {
  const version = "1.15.5";
  return obtain({
    key: `terraform-${version}`,
    installed: { name: "terraform", version: /^Terraform v1\.15\./ },
    sources: [
      fromConda(`terraform=${version}`, /^bin\/terraform$/),
      zipRelease(`https://releases.hashicorp.com/terraform/${version}`, "terraform", version, /^terraform$/),
    ],
    advice: `Install Terraform ${version}, or micromamba.`,
  });
}

/** Terragrunt. */
export function terragrunt(): Promise<string> {
  const version = "1.0.6";
  return obtain({
    key: `terragrunt-${version}`,
    installed: { name: "terragrunt", version: /^terragrunt version v?1\./ },
    sources: [fromConda(`terragrunt=${version}`, /^bin\/terragrunt$/)],
    advice: `Install Terragrunt ${version}, or micromamba.`,
  });
}

/** A released provider, such as `provider("random", "3.9.0")`. */
export function provider(name: string, version: string): Promise<string> {
  const pkg = `terraform-provider-${name}`;
  const file = new RegExp(`(^|/)${pkg}(_v[^/]*)?$`);
  const base =
    name === "restapi"
      ? github(`Mastercard/${pkg}`, version)
      : `https://releases.hashicorp.com/${pkg}/${version}`;
  return obtain({
    key: `${pkg}-${version}`,
    sources: [fromConda(`${pkg}=${version}`, file), zipRelease(base, pkg, version, file)],
    advice: INSTALL_CONDA,
  });
}

/** The current long-term-support release of Node. */
export function nodeLts(): Promise<string> {
  const [major, version] = ["26", "26.10.0"];
  const archive = `node-v${version}-${NODE_PLATFORM}.tar.gz`;
  return obtain({
    key: `node-${major}`,
    installed: { name: "node", version: new RegExp(`^v${major}\\.`) },
    sources: [
      fromConda(`nodejs=${major}`, /^bin\/node$/, { dependencies: true }),
      fromRelease(`https://nodejs.org/dist/v${version}`, archive, "SHASUMS256.txt", /\/bin\/node$/),
    ],
    advice: `Install Node ${major}, or micromamba.`,
  });
}

/** One release of Node, for this machine or for Windows. */
export function nodePair(system: "here" | "windows"): Promise<string> {
  const spec = "nodejs=22.22.2";
  return obtain({
    key: `node-22.22.2-${system}`,
    sources: [
      system === "here"
        ? fromConda(spec, /^bin\/node$/, { dependencies: true })
        : fromConda(spec, /^node\.exe$/, { platform: "win-64" }),
    ],
    advice: INSTALL_CONDA,
  });
}

/** `moto_server`, an AWS emulator. */
export function moto(): Promise<string> {
  return obtain({
    key: "moto-5",
    sources: [fromPip("moto[server]>=5.1,<6", "moto_server")],
    advice: "Install Python 3 with its venv module.",
  });
}

/** A Python that has Pulumi's library. */
export function pulumiPython(): Promise<string> {
  return obtain({
    key: "pulumi-python-3",
    sources: [fromPip("pulumi>=3.248,<4", "python")],
    advice: "Install Python 3 with its venv module.",
  });
}

/** A provider of `test/providers`, whose version is `1.0.0` or `2.0.0` by its release. */
export function testProvider(name: "sdk" | "fw" | "raw" | "estate", release: 1 | 2 = 1): Promise<string> {
  const file = `terraform-provider-${name}_v${release}.0.0`;
  return obtain({
    key: `${file}-${digestOf("test/providers")}`,
    sources: [fromGo("test/providers", `./${name}`, file, `main.release=${release}`)],
    advice: INSTALL_GO,
  });
}

/** Three static packages in two releases each. It is whichever its plugin folder is named for: `shop`, `mall` or `cloud`. */
export function bridgedPlugin(): Promise<string> {
  return obtain({
    key: `bridged-${digestOf("tools/go/peer")}`,
    sources: [fromGo("tools/go/peer", "./bridged", "bridged")],
    advice: INSTALL_GO,
  });
}

/** The static package `depot`, which is not made from a Terraform provider. With the argument `echo`, a plain gRPC server. */
export function nativePlugin(): Promise<string> {
  return obtain({
    key: `native-${digestOf("tools/go/peer/native")}`,
    sources: [fromGo("tools/go/peer", "./native", "native")],
    advice: INSTALL_GO,
  });
}

/** A provider on the classic bridge, as static Pulumi packages are built. */
export function staticProvider(): Promise<string> {
  return obtain({
    key: `static-${digestOf("tools/go/peer")}`,
    sources: [fromGo("tools/go/peer", "./static", "pulumi-resource-sdk")],
    advice: INSTALL_GO,
  });
}
