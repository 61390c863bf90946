import { PathSet } from "../cty/index.js";
import type { Muxer, Release, Target } from "../muxer/index.js";
import { NO_PRIVATE, type Request, type Response } from "../shim/index.js";
import { type StoredState, upgradeState } from "../upgrade/index.js";
import type { Gate } from "./gate.js";
import { takeStamp } from "./stamp.js";
import { asWritten } from "./union/stored.js";
import { upstreamVersion } from "./versions.js";

/** The engine keeps sensitive paths itself, and stores state exactly as it was returned. */
const FROM_ENGINE = { secrets: PathSet.none, exact: true };

/** UpgradeResourceState, with `schemaVersions`, and the classic coercion if upstream rejects the state. */
export async function upgradeStored(
  gate: Gate,
  target: Target,
  request: Request<"upgradeState">,
): Promise<Response<"upgradeState">> {
  const stored = fromEngine(target, { ...request, ...FROM_ENGINE, private: NO_PRIVATE });
  const upgraded = await upgradeState(target, stored);
  const diagnostics = [...upgraded.diagnostics, ...gate.upgraded(target, stored, upgraded)];
  return { state: upgraded.instance.state, diagnostics };
}

/** State that an engine stored through a build, under the type's name and numbering upstream. */
export function fromEngine(target: Target, stored: StoredState): StoredState {
  const { raw } = asWritten(undefined, stored);
  const { version, renumbered } = upstreamVersion(target, raw.version);
  return {
    ...stored,
    json: raw.json,
    type: target.upstream,
    private: takeStamp(stored.private).own,
    version,
    ...(renumbered && { renumbered, release: target.owner.release }),
  };
}

/** The last `count` parts of an address. A mirror may be installed under any host. */
function tail(address: string, count: number): string {
  return address.toLowerCase().split("/").slice(-count).join("/");
}

/**
 * MoveResourceState. Between two names of one upstream type it is an upgrade, of which the provider need not
 * know; otherwise the provider is asked under the names that it knows. `address` is the one that we are served under.
 */
export async function moveStored(
  muxer: Muxer,
  address: string,
  target: Target,
  request: Request<"moveState">,
): Promise<Response<"moveState">> {
  const { sourceAddress, sourceType, state } = request;
  // OpenTofu 1.11 sends only the first word of the type in place of an address.
  const isOurs = !sourceAddress.includes("/") || tail(sourceAddress, 2) === tail(address, 2);
  const source = isOurs ? muxer.target("resources", sourceType) : undefined;
  let release: Release = source?.owner.release ?? { address: sourceAddress, version: "", fingerprint: "" };
  // In the place of the source's provider, we have the address that a mover would have seen without us.
  if (tail(release.address, 1) === tail(address, 1)) release = { ...release, address: sourceAddress };
  const { instance, diagnostics } = await upgradeState(target, {
    ...state,
    ...FROM_ENGINE,
    ...(source && upstreamVersion(source, state.version)),
    type: source?.upstream ?? sourceType,
    release,
    private: request.private,
    identity: request.identity,
  });
  return { ...instance, diagnostics };
}
