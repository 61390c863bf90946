import { PathSet } from "../cty/index.js";
import type { Muxer, Release, Target } from "../muxer/index.js";
import { NO_PRIVATE, type RawState, type Request, type Response } from "../shim/index.js";
import { describeRelease, type StoredState, schemaOf, upgradeState } from "../upgrade/index.js";
import type { Originals } from "./pending/originals.js";
import { type Stamp, takeStamp } from "./stamp.js";
import { asWritten } from "./union/stored.js";
import { upstreamVersion } from "./versions.js";

/** The engine keeps sensitive paths itself, and stores state exactly as it was returned. */
const FROM_ENGINE = { secrets: PathSet.none, exact: true };

/**
 * Answers UpgradeResourceState. It applies the manifest's `schemaVersions`, and reshapes state that the provider
 * rejects.
 */
export async function upgradeStored(
  originals: Originals,
  target: Target,
  request: Request<"upgradeState">,
): Promise<Response<"upgradeState">> {
  const stored = fromEngine(target, request);
  const upgraded = await upgradeState(target, stored);
  originals.note(target, stored, upgraded.instance.state);
  const diagnostics = [...upgraded.diagnostics];
  const { version } = schemaOf(target);
  if (stored.version < version) {
    const detail = `${describeRelease(target.owner.release)} stores it with schema version ${version}, in place of ${stored.version}, and the next apply saves that. Going back then needs the state from before: keep a copy from \`state pull\`.`;
    diagnostics.push({
      severity: "warning",
      summary: `The upgrade of this ${target.name} is one way`,
      detail,
    });
  }
  return { state: upgraded.instance.state, diagnostics };
}

/**
 * Turns state that the engine stored through tfmux into what the provider knows: its type name and its schema version.
 */
export function fromEngine(target: Target, given: RawState): StoredState {
  const { raw } = asWritten(undefined, given);
  const { version, renumbered } = upstreamVersion(target, raw.version);
  return {
    type: target.upstream,
    private: NO_PRIVATE,
    json: raw.json,
    version,
    ...FROM_ENGINE,
    ...(given.flatmap && { flatmap: given.flatmap }),
    ...(renumbered && { renumbered, release: target.owner.release }),
  };
}

/** The last `count` parts of an address. A mirror may be installed under any host. */
function tail(address: string, count: number): string {
  return address.toLowerCase().split("/").slice(-count).join("/");
}

/**
 * Answers MoveResourceState. A move between two names for one upstream type is only an upgrade, so the provider's mover
 * is not called. Otherwise it is called with the type names that it knows. `address` is the address that tfmux is
 * served under.
 */
export async function moveStored(
  muxer: Muxer,
  originals: Originals,
  address: string,
  target: Target,
  request: Request<"moveState">,
): Promise<Response<"moveState"> & { readonly stamp: Stamp }> {
  const { sourceAddress, sourceType, state } = request;
  // OpenTofu 1.11 sends only the first word of the type in place of an address.
  const isOurs = !sourceAddress.includes("/") || tail(sourceAddress, 2) === tail(address, 2);
  const source = isOurs ? muxer.target("resources", sourceType) : undefined;
  let release: Release = source?.owner.release ?? { address: sourceAddress, version: "", fingerprint: "" };
  // If tfmux stands in for the source's provider, the mover gets the address that it would have got without tfmux.
  if (tail(release.address, 1) === tail(address, 1)) release = { ...release, address: sourceAddress };
  const { own, stamp = {} } = takeStamp(request.private);
  const stored: StoredState = {
    ...state,
    ...FROM_ENGINE,
    ...(source && upstreamVersion(source, state.version)),
    type: source?.upstream ?? sourceType,
    release,
    private: own,
    identity: request.identity,
  };
  const upgraded = await upgradeState(target, stored);
  originals.note(target, stored, upgraded.instance.state);
  const writer = source && muxer.presumedWriter(source);
  const by = stamp.by ?? (writer && { release: writer.release, type: stored.type });
  return { ...upgraded.instance, diagnostics: upgraded.diagnostics, stamp: { ...stamp, by } };
}
