import { TfmuxError } from "../base/index.js";
import { formatPath, type Path, parseJson, ValueError } from "../cty/index.js";
import type { Release, Route } from "../muxer/index.js";
import { flaggedPaths, hasFlag, isSensitivePath } from "../schema/index.js";
import { rememberSecrets } from "../secrets/index.js";
import { type Diagnostic, scrubbed } from "../shim/index.js";
import { storedSecretTexts } from "./secrecy.js";
import { isSameRelease, type StoredState, schemaOf } from "./stored.js";

/** A release as people know it, such as `hashicorp/random 3.9.0`. */
export function describeRelease({ address, version }: Release): string {
  return `${address.split("/").slice(-2).join("/")} ${version}`.trim();
}

/** A path for a message. Secrets move during an upgrade, so state that has any shows no map key. */
export function showPath(target: Route, { secrets }: StoredState, path: Path): string {
  const { block } = schemaOf(target);
  return formatPath(path, (parent) => {
    const isKey = typeof path[parent.length] === "object";
    return (isKey && !secrets.isEmpty) || secrets.covers(parent) || isSensitivePath(block, parent);
  });
}

/** Makes the stored secrets known to `redact`, before a provider can print them, quote them or crash on them. */
export function rememberStoredSecrets(target: Route, stored: StoredState): void {
  const { block } = schemaOf(target);
  if (stored.secrets.isEmpty && !hasFlag(block, "sensitive")) return;
  try {
    const json = stored.flatmap ?? parseJson(stored.json);
    const paths = [...stored.secrets, ...flaggedPaths(block, json, "sensitive")];
    rememberSecrets(storedSecretTexts(json, paths));
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
  }
}

/** A provider's errors, as one text. */
export function quoteErrors(target: Route, stored: StoredState, diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.map(scrubbed).filter(({ severity }) => severity === "error");
  const lines = errors.map(({ summary, detail, path }) =>
    [path?.length ? showPath(target, stored, path) : "", summary, detail?.trim()].filter(Boolean).join(": "),
  );
  return lines.join("; ").replace(/\.?$/, ".");
}

/** Advises pinning the type to the release that wrote the state, unless that is the release that fails. */
export function pinAdvice(target: Route, stored: StoredState): string {
  if (isSameRelease(target, stored)) {
    return "Nothing was changed. Run it again, and if this recurs, report it to the provider's maintainers";
  }
  const { release } = stored;
  const writer = release?.version ? describeRelease(release) : "the release that wrote it";
  return `Pin ${target.name} to ${writer} in the manifest`;
}

/** The error for state that the serving release cannot take. Nothing has been changed by then. */
export function blocked(target: Route, stored: StoredState, cause: string, wayOut: string): TfmuxError {
  const verb = stored.type === target.upstream ? "read by" : `moved to ${target.upstream} by`;
  const reader = `provider "${target.owner.key}" (${describeRelease(target.owner.release)})`;
  return new TfmuxError(
    "upgrade",
    `The state of this ${stored.type} cannot be ${verb} ${reader}: ${cause} ${wayOut}`,
  );
}

/** The cause of a refused downgrade, naming both versions. */
export function newerThan(what: string, stored: StoredState, had: number, has: number): string {
  const writer = stored.release?.version ? describeRelease(stored.release) : "a newer release";
  return `${writer} stored it with ${what} version ${had}, and this release has version ${has}. State cannot be downgraded.`;
}
