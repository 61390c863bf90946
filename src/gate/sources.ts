/**
 * Finds the data sources whose results an upgrade changes. A data source has no state, so nothing records which release
 * last read it. Each resource records that instead: which releases served the data sources when it was last applied.
 * When the resource is about to change, every data source of this run that has moved to another release since then is
 * read again on its former release, and the two results are compared.
 */
import { lazy, memoize } from "../base/index.js";
import { PathSet, type Value } from "../cty/index.js";
import { ask, importInstance } from "../lifecycle/index.js";
import type { Member, Muxer, Release, Target } from "../muxer/index.js";
import { type Block, emptyBlock, impliedType, type Kind } from "../schema/index.js";
import { schemaOf } from "../upgrade/index.js";
import { differences, isEmpty } from "./changes.js";
import { differencesBetween, quietOperation } from "./earlier.js";
import { type ChangedSource, isNotKnown, type NotKnown } from "./evidence.js";
import { orNotKnown } from "./gather.js";
import { policyOf } from "./policy.js";
import { losesData, refit } from "./refit.js";
import { encodeRouting, formerServers, routesOf } from "./source-routing.js";

/** What a stored resource says of the releases that its inputs came from. */
export interface Provenance {
  /** The release that last applied the resource, if that is known. */
  readonly release: Release | undefined;
  /** What `Sources.routing` returned at that time. */
  readonly routing: string | undefined;
}

/** The data sources that one provider instance has read in this run, and the objects that it has looked up. */
export interface Sources {
  note(target: Target, config: Value, result: Value): void;
  /** For Pulumi's `.get()`, which has no state either. */
  noteLookup(target: Target, id: string, result: Value): void;
  /**
   * Text to store with a resource, which says which releases serve the data sources now. There is none in the usual
   * case, where the resource's own release serves them all.
   */
  routing(resource: Target): string | undefined;
  /** The data sources and lookups whose results differ from those of the releases that the resource last saw. */
  changed(resource: Target, provenance: Provenance): Promise<ChangedSource[]>;
}

/** One read of a data source, or one lookup. */
interface Reading {
  readonly target: Target;
  readonly result: Value;
  /** Repeats it on a release. Returns nothing if that release cannot take its arguments. */
  repeatOn(release: Target): Promise<Value | undefined>;
  /** The attributes that differ, by the earlier release's fingerprint. */
  readonly compared: Map<string, Promise<string[] | NotKnown>>;
}

const blockOf = (target: Target): Block =>
  target.kind === "resources"
    ? schemaOf(target).block
    : (target.owner.schema.dataSources.get(target.upstream)?.block ?? emptyBlock);

/** `kinds` are the kinds that a program can read without state. Under Pulumi, `.get()` makes `resources` one. */
export function createSources(muxer: Muxer, kinds: readonly Kind[]): Sources {
  const readings: Reading[] = [];
  const current = lazy(() => kinds.flatMap((kind) => routesOf(muxer, kind)));
  const routingFor = memoize((owner: Member) =>
    muxer.members.size === 1 || current().every(({ release }) => release === owner.release)
      ? ""
      : encodeRouting(current()),
  );

  function note(target: Target, result: Value, repeatOn: Reading["repeatOn"]): void {
    if (!policyOf(target).upgradeOutputs) readings.push({ target, result, repeatOn, compared: new Map() });
  }

  async function changedAttributes(
    { target, result, repeatOn }: Reading,
    release: Release,
  ): Promise<string[]> {
    const earlier = await muxer.earlier(target, release, target.upstream);
    const state = earlier && earlier.owner !== target.owner ? await repeatOn(earlier) : undefined;
    if (!earlier || state === undefined) return [];
    const block = blockOf(target);
    const found = differencesBetween({ block: blockOf(earlier), state }, { block, state: result });
    const changed = found.filter(({ before, after }) => !(isEmpty(before) && isEmpty(after)));
    if (changed.length === 0) return [];
    // An attribute that differs between two reads by one release, such as the time, says nothing about the upgrade.
    const unstable = PathSet.of(
      differences(impliedType(block), result, (await repeatOn(target)) ?? result).map(({ path }) => path),
    );
    return changed
      .filter(({ path }) => !unstable.touches(path))
      .map(({ path }) => String(path[0] ?? "all of it"));
  }

  /** The releases that may have served a reading when the resource was last applied. */
  function formerReleases(
    { target }: Reading,
    resource: Target,
    { release, routing }: Provenance,
  ): Release[] {
    if (routing !== undefined) return formerServers(target, routing, current());
    if (target.owner === resource.owner || target.owner.release.address === release?.address)
      return release ? [release] : [];
    const adopted = muxer.presumedWriter(target);
    return adopted?.isStated ? [adopted.release] : [];
  }

  return {
    note: (target, config, result) =>
      note(target, result, async (release) => {
        const { value, misfits } = refit(blockOf(target), blockOf(release), config);
        if (misfits.some(losesData)) return undefined;
        return (await ask(quietOperation(release), "read", "readDataSource", { config: value })).state;
      }),
    noteLookup: (target, id, result) =>
      note(
        target,
        result,
        async (release) => (await importInstance(quietOperation(release), id, null)).state,
      ),
    routing: ({ owner }) => routingFor(owner) || undefined,
    async changed(resource, provenance) {
      const found = new Map<Target, ChangedSource>();
      for (const reading of [...readings]) {
        const { target, compared } = reading;
        for (const from of formerReleases(reading, resource, provenance)) {
          const comparing =
            compared.get(from.fingerprint) ?? orNotKnown(() => changedAttributes(reading, from));
          compared.set(from.fingerprint, comparing);
          const answer = await comparing;
          if (!isNotKnown(answer) && answer.length === 0) continue;
          const known = found.get(target);
          found.set(target, {
            type: target.name,
            attributes: [...new Set([...(known?.attributes ?? []), ...(isNotKnown(answer) ? [] : answer)])],
            isLookup: target.kind === "resources",
            upgrade: { from, to: target.owner.release },
            doubt: isNotKnown(answer) ? answer.notKnown : known?.doubt,
          });
        }
      }
      return [...found.values()];
    },
  };
}
