import {
  type CaseProvider,
  type CrossCase,
  type CrossTestOptions,
  crossTest,
} from "../../src/testing/index.js";
import { builtCli, pulumiHome, sharedEnv, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

/** Runs a case with this repository's tools and a fresh build. */
export async function cross(testCase: CrossCase, options: CrossTestOptions) {
  return crossTest(testCase, {
    engine: await (options.reference === "tofu" ? tools.tofu() : tools.terraform()),
    pulumi: await tools.pulumi(),
    yamlHost: await tools.yamlHost(),
    cli: await builtCli(),
    pulumiHome: await pulumiHome(),
    dir: tempFolder().dir,
    env: sharedEnv(),
    ...options,
  });
}

/** Released providers, from their versions by name. */
export async function released(versions: Record<string, string>): Promise<Record<string, CaseProvider>> {
  const providers: Record<string, CaseProvider> = {};
  for (const [name, version] of Object.entries(versions)) {
    providers[name] = { version, path: await tools.provider(name, version) };
  }
  return providers;
}

/** One of the providers in test/providers. */
export async function testProvider(name: "sdk" | "fw" | "raw", release: 1 | 2 = 1): Promise<CaseProvider> {
  return { version: `${release}.0.0`, path: await tools.testProvider(name, release) };
}

/** The ways to run tfmux in a case: both in a long run, and otherwise the one that the case says most about. */
export const subjects = (usual: "pulumi" | "engine"): CrossTestOptions["subjects"] =>
  LONG ? ["pulumi", "engine"] : [usual];

/**
 * What a case is compared with. Terraform always runs identity.test.ts; the other cases take it another two minutes, so
 * it runs them only if `TFMUX_CROSS_TERRAFORM` is set.
 */
export function comparisons(usual: "pulumi" | "engine"): CrossTestOptions[] {
  const terraform = process.env.TFMUX_CROSS_TERRAFORM
    ? [{ reference: "terraform", subjects: ["engine"] }]
    : [];
  return [{ reference: "tofu", subjects: subjects(usual) }, ...terraform];
}
