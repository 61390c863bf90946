/**
 * The engine asks for each type's schema once, before it says which alias a resource uses. So a type that several
 * releases offer is served with the arguments of all.
 */
import { stringType } from "../../cty/index.js";
import { type Muxer, mayServe, type Target } from "../../muxer/index.js";
import { type Attribute, type Block, type Schema, uniteBlocks } from "../../schema/index.js";
import { describeRelease, schemaOf } from "../../upgrade/index.js";
import { versionOffset } from "../versions.js";

/**
 * The engine stores one schema version for a type. So each instance has this extra attribute, the marker, which names
 * its release and that release's schema version.
 */
export const MARKER = "tfmux_release";

const MARKER_ATTRIBUTE: Attribute = {
  type: stringType,
  computed: true,
  description: "The release that serves this resource.",
};

/** What the engine would be told of a type if only this release offered it. */
export function ownSchema(target: Target): Schema {
  const { kind, owner, upstream } = target;
  if (kind !== "resources") return owner.schema[kind].get(upstream) as Schema;
  const { version, block } = schemaOf(target);
  return { version: version + versionOffset(target), block };
}

export const markerOf = (target: Target): string =>
  `${describeRelease(target.owner.release)}, schema version ${ownSchema(target).version}`;

/** The schema version that a marker names. */
export const versionIn = (marker: string): number | undefined =>
  /, schema version \d+$/.test(marker) ? Number(marker.slice(marker.lastIndexOf(" "))) : undefined;

/** The schema of a type that several releases offer. */
export interface United extends Schema {
  /** The releases that offer it. The first is the one that the manifest's rules name. */
  readonly releases: readonly Target[];
  /** The releases that a rule or an alias may pick to serve it. */
  readonly servers: readonly Target[];
}

/** Returns the united schema of a type, or nothing if only one release offers it. */
export type Uniter = (target: Target) => United | undefined;

/** A block without the outputs that `served` lacks. No release would fill them in, and a reference would read null. */
function argumentsOf(block: Block, served: Block): Block {
  const kept = [...block.attributes].filter(
    ([name, one]) => one.optional || one.required || served.attributes.has(name),
  );
  return { ...block, attributes: new Map(kept) };
}

export function createUniter(muxer: Muxer): Uniter {
  const known = new Map<Target, United | undefined>();
  function unite(target: Target): United | undefined {
    const releases = muxer.releases(target);
    if (releases.length === 1) return undefined;
    const servers = releases.filter((one) => one === target || mayServe(one.owner));
    const block = releases
      .slice(1)
      .reduce(
        (all, one) =>
          servers.includes(one)
            ? uniteBlocks(all, ownSchema(one).block, true)
            : uniteBlocks(all, argumentsOf(ownSchema(one).block, all), false),
        ownSchema(target).block,
      );
    const attributes = new Map(block.attributes);
    if (target.kind === "resources") attributes.set(MARKER, MARKER_ATTRIBUTE);
    // An engine refuses state whose version is higher than the one that it was told.
    const version = Math.max(...servers.map((one) => ownSchema(one).version));
    return { releases, servers, version, block: { ...block, attributes } };
  }
  return (target) => {
    if (!known.has(target)) known.set(target, unite(target));
    return known.get(target);
  };
}

export const ownIdentity = ({ owner, upstream }: Target): Schema | undefined =>
  owner.schema.identities.get(upstream);

/** The identity schema to serve: the one with the highest version among the releases that may serve the type. */
export function identityOf(servers: readonly Target[]): Schema | undefined {
  return servers
    .flatMap((one) => ownIdentity(one) ?? [])
    .reduce<Schema | undefined>((best, one) => (best && best.version >= one.version ? best : one), undefined);
}
