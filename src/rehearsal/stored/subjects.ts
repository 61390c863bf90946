import { lazy } from "../../base/index.js";
import type { StateFile } from "../../inventory/state/file.js";
import { type Origin, peerOrigin, shortSource } from "../../inventory/state/origin.js";
import type { StackResource } from "../../inventory/state/stack.js";
import { managedIn, type TerraformResource } from "../../inventory/state/tfstate.js";
import type { Release, Target } from "../../muxer/index.js";
import { fromEngine } from "../../opentofu/index.js";
import { refusedInputs } from "../../pulumi/calls/index.js";
import type { Package, ServedResource } from "../../pulumi/package/index.js";
import { readState, recordOf } from "../../pulumi/state/index.js";
import type { Diagnostic } from "../../shim/index.js";
import type { StoredState } from "../../upgrade/index.js";

/** One stored resource, and where the manifest sends it. */
export interface Subject {
  /** Its URN or address. */
  readonly resource: string;
  /** The last part of that, for tables. */
  readonly name: string;
  /** Its token or type in the state. */
  readonly type: string;
  /** Absent if the manifest no longer serves it. */
  readonly target: Target | undefined;
  /** What the state says of it. Throws a `TfmuxError` if that is damaged. */
  read(): Found;
}

export interface Found {
  /** Absent if it has no record and no target to read it by. */
  readonly stored?: StoredState | undefined;
  readonly warnings: readonly Diagnostic[];
  /** The stored inputs that the new schema refuses. */
  readonly refused?: readonly string[] | undefined;
  /** The provider that wrote it, with placeholders for what the state does not say. */
  readonly writer: Origin;
}

/** The resources that concern a package, and how many each other provider has. */
export interface Subjects {
  readonly subjects: Subject[];
  readonly others: Map<string, number>;
}

const UNKNOWN_VERSION = "OLD_VERSION";

/** Sorts the states' resources. A provider is the package's concern if the package serves any of its resources. */
export function subjectsOf(pkg: Package, states: readonly StateFile[]): Subjects {
  const all = states.flatMap((state) =>
    state.engine === "pulumi" ? fromStack(pkg, state.resources) : fromTfstate(pkg, managedIn(state)),
  );
  const own = new Set(
    all.filter(({ subject, isOwn }) => isOwn || subject.target).map(({ provider }) => provider),
  );
  const others = new Map<string, number>();
  for (const { provider } of all)
    if (!own.has(provider)) others.set(provider, (others.get(provider) ?? 0) + 1);
  return { subjects: all.filter(({ provider }) => own.has(provider)).map(({ subject }) => subject), others };
}

interface Candidate {
  readonly subject: Subject;
  readonly provider: string;
  readonly isOwn: boolean;
}

function originOf({ address, version, fingerprint }: Release): Origin {
  return version === fingerprint
    ? { source: shortSource(address), version }
    : { path: "PATH_OF_THE_OLD_RELEASE" };
}

function fromStack(pkg: Package, resources: readonly StackResource[]): Candidate[] {
  const heirs = lazy(() => {
    const current = pkg.resources().filter(({ successor }) => !successor);
    return new Map(
      current.flatMap((served) => served.aliases.map((alias): [string, ServedResource] => [alias, served])),
    );
  });
  return resources.map(({ urn, token, provider, open }) => {
    const served = pkg.resource(token) ?? heirs().get(token);
    const read = (): Found => {
      const saved = open();
      const { stored, warnings } = served
        ? readState(served, saved)
        : { stored: recordOf(saved.outputs), warnings: [] };
      const source = served ? shortSource(served.target.owner.release.address) : "SOURCE";
      const writer = stored?.release ? originOf(stored.release) : peerOrigin(provider);
      const isOwn = served && recordOf(saved.outputs)?.type === served.target.upstream;
      const refused = isOwn ? refusedInputs(served.mapping, saved.inputs) : undefined;
      return { stored, warnings, refused, writer: writer ?? { source, version: UNKNOWN_VERSION } };
    };
    const name = urn.split("::").slice(3).join("::");
    const subject = { resource: urn, name, type: token, target: served?.target, read };
    return { subject, provider: provider.name, isOwn: provider.name === pkg.name };
  });
}

function fromTfstate({ muxer }: Package, resources: readonly TerraformResource[]): Candidate[] {
  const heirs = lazy(
    () =>
      new Map(
        [...muxer.targets("resources")].flatMap((target) =>
          (target.options.movedFrom ?? []).map((type): [string, Target] => [type, target]),
        ),
      ),
  );
  const typeOf = (address: string): string => address.slice(address.lastIndexOf("/") + 1);
  const ownTypes = new Set([...muxer.members.values()].map(({ release }) => typeOf(release.address)));
  return resources.map(({ address, provider, stored }) => {
    const served = muxer.target("resources", stored.type);
    const found: Found = {
      // The file has the name that was served, which may be a clone of the upstream type.
      stored: served ? fromEngine(served, stored) : stored,
      warnings: [],
      writer: { source: shortSource(provider), version: UNKNOWN_VERSION },
    };
    const target = served ?? heirs().get(stored.type);
    const subject = { resource: address, name: address, type: stored.type, target, read: () => found };
    return { subject, provider: shortSource(provider), isOwn: ownTypes.has(typeOf(provider)) };
  });
}
