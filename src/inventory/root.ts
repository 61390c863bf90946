/** An OpenTofu or Terraform root, as `init` left it. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { decodeParameter } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { type Pin, platformName, readTerraformLock } from "../install/index.js";

const LOCK = ".terraform.lock.hcl";

export interface Root {
  /** As the user gave it. */
  readonly name: string;
  readonly dir: string;
  readonly command: "tofu" | "terraform";
  /** What its lock lists. For a build of tfmux, `build` is the name of its package. */
  readonly providers: readonly (Pin & { readonly build: string | undefined })[];
}

export function isRoot(dir: string): boolean {
  return existsSync(dir) && readdirSync(dir).some((name) => /\.(tf|tofu)(\.json)?$/.test(name));
}

/** Where `init` keeps a root's providers and modules. */
export const dataDir = (dir: string): string => resolve(dir, process.env.TF_DATA_DIR || ".terraform");

/** Unless it `mayBeNew`, it has to have a lock. */
export function openRoot(name: string, { mayBeNew = false } = {}): Root {
  const dir = resolve(name);
  if (!isRoot(dir))
    throw new TfmuxError("usage", `${name} has no .tf files. Give --root the folder of a root module.`);
  const lock = join(dir, LOCK);
  if (!existsSync(lock) && mayBeNew) return { name, dir, command: "tofu", providers: [] };
  if (!existsSync(lock)) throw new TfmuxError("state", `${name} has no ${LOCK}. Run \`init\` there first.`);
  const providers = readTerraformLock(lock).map(({ pin }) => {
    const parameter = join(dataDir(dir), "providers", pin.address, pin.version, platformName(), "parameter");
    return {
      ...pin,
      build: existsSync(parameter) ? decodeParameter(readFileSync(parameter)).name : undefined,
    };
  });
  // Each engine signs the lock that it wrote.
  const command = readFileSync(lock, "utf8").includes('"terraform init"') ? "terraform" : "tofu";
  return { name, dir, command, providers };
}

/** Whether a name is a provider's address, or the end of it. */
export const isNamed = (address: string, name: string): boolean =>
  `/${address}`.endsWith(`/${name.toLowerCase()}`);

/** The addresses under which a root gets a package: its builds, or else the plain provider that they would replace. */
export function addressesIn({ name, providers }: Root, packageName: string, address: string): string[] {
  const builds = providers.filter(({ build }) => build === packageName);
  const plain = providers.filter((pin) => isNamed(pin.address, address.split("/").slice(-2).join("/")));
  const found = (builds.length > 0 ? builds : plain).map((pin) => pin.address);
  if (found.length > 0) return found;
  throw new TfmuxError(
    "usage",
    `${name} requires neither ${address} nor a build of ${packageName}. Run \`init\` there if it should.`,
  );
}
