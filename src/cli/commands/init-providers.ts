import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import { TfmuxError } from "../../base/index.js";
import {
  type LockEntry,
  parseConstraints,
  parseSourceAddress,
  readTerraformLock,
} from "../../install/index.js";

/** Entries for a manifest's `providers`, by name. */
export type WrittenProviders = Map<string, Record<string, string | undefined>>;

/** Reads `[NAME=]SOURCE[@VERSION]` and `[NAME=]PATH` arguments. Paths become relative to `dir`. */
export function providersFromArguments(args: readonly string[], dir: string): WrittenProviders {
  const providers: WrittenProviders = new Map();
  for (const argument of args) {
    const [, given, subject = ""] = /^(?:([\w.-]+)=)?(.*)$/s.exec(argument) ?? [];
    const [implied, entry] =
      subject.startsWith(".") || isAbsolute(subject) ? fromPath(subject, dir) : fromSource(subject);
    const name = given ?? implied;
    if (providers.has(name)) {
      throw new TfmuxError(
        "usage",
        `Two providers are named "${name}". Give one another name, as in other=${subject}.`,
      );
    }
    providers.set(name, entry);
  }
  return providers;
}

function fromSource(subject: string): [string, Record<string, string | undefined>] {
  const [, source = "", version] = /^([^@]*)(?:@(.*))?$/s.exec(subject) ?? [];
  if (/^v?\d+\.\d/.test(source) && !source.includes("/")) {
    throw new TfmuxError("usage", `Join a version to its provider, as in hashicorp/random@${source}.`);
  }
  parseConstraints(version);
  return [parseSourceAddress(source).type, { source, version }];
}

function fromPath(subject: string, dir: string): [string, Record<string, string>] {
  const within = relative(dir, resolve(subject)).replaceAll(sep, "/");
  const path = within.startsWith("../") || isAbsolute(within) ? within : `./${within}`;
  const name = basename(subject)
    .replace(/^terraform-provider-/, "")
    .replace(/[_.].*/, "");
  return [name, /\.[cm]?[jt]s$/.test(subject) ? { import: path } : { path }];
}

/** The providers of a `.terraform.lock.hcl`, and the pins that keep them at the same releases. */
export function providersFromLock(file: string): {
  providers: WrittenProviders;
  pins: Map<string, LockEntry>;
} {
  const locked = readTerraformLock(file).map((entry) => ({
    ...entry,
    ...parseSourceAddress(entry.pin.address),
  }));
  if (locked.length === 0) throw new TfmuxError("usage", `${file} locks no provider.`);
  const providers: WrittenProviders = new Map();
  const pins = new Map<string, LockEntry>();
  for (const { pin, constraints, type } of locked) {
    const alone = locked.filter((other) => other.type === type).length === 1;
    const name = alone ? type : pin.address.replace(/[/:]/g, "_");
    // Without hashes there can be no pin, so the manifest itself holds the version.
    providers.set(name, { source: pin.address, version: pin.hashes.length > 0 ? constraints : pin.version });
    if (pin.hashes.length > 0) pins.set(name, pin);
  }
  return { providers, pins };
}
