/**
 * A data source has no state, so nothing says which release last read it. A pending resource does say, and its inputs
 * may come from there. So the data sources of a run are noted, and put to that release when such a resource would change.
 */
import { PathSet, type Value } from "../cty/index.js";
import { ask, importInstance } from "../lifecycle/index.js";
import type { Muxer, Release, Target } from "../muxer/index.js";
import { type Block, emptyBlock, impliedType } from "../schema/index.js";
import { schemaOf } from "../upgrade/index.js";
import { differences, isEmpty } from "./changes.js";
import { differencesBetween, quietOperation } from "./earlier.js";
import type { ChangedSource } from "./evidence.js";
import { policyOf } from "./policy.js";
import { losesData, refit } from "./refit.js";

/** The data sources that one provider instance has read in this run, and the objects that it has looked up. */
export interface Sources {
  note(target: Target, config: Value, result: Value): void;
  /** For Pulumi's `.get()`, which has no state either. */
  noteLookup(target: Target, id: string, result: Value): void;
  /** Those that the release serving `resource` has answered, and that `earlier` answers differently. */
  changed(resource: Target, earlier: Release): Promise<ChangedSource[]>;
}

interface Reading {
  readonly target: Target;
  readonly result: Value;
  /** Asks the same of a release. Nothing if the program could not have asked it of that one. */
  again(release: Target): Promise<Value | undefined>;
  /** The attributes that differ, by the earlier release's fingerprint. */
  readonly compared: Map<string, Promise<string[]>>;
}

const blockOf = (target: Target): Block =>
  target.kind === "resources"
    ? schemaOf(target).block
    : (target.owner.schema.dataSources.get(target.upstream)?.block ?? emptyBlock);

export function createSources(muxer: Muxer): Sources {
  const readings: Reading[] = [];

  function note(target: Target, result: Value, again: Reading["again"]): void {
    if (!policyOf(target).upgradeOutputs) readings.push({ target, result, again, compared: new Map() });
  }

  async function compare({ target, result, again }: Reading, release: Release): Promise<string[]> {
    const earlier = await muxer.earlier(target, release, target.upstream);
    const state = earlier && earlier.owner !== target.owner ? await again(earlier) : undefined;
    if (!earlier || state === undefined) return [];
    const block = blockOf(target);
    const found = differencesBetween({ block: blockOf(earlier), state }, { block, state: result });
    const changed = found.filter(({ before, after }) => !(isEmpty(before) && isEmpty(after)));
    if (changed.length === 0) return [];
    // What differs between two answers of one release, such as the time, is the world's.
    const moving = PathSet.of(
      differences(impliedType(block), result, (await again(target)) ?? result).map(({ path }) => path),
    );
    return changed
      .filter(({ path }) => !moving.touches(path))
      .map(({ path }) => String(path[0] ?? "all of it"));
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
    async changed(resource, earlier) {
      const found = new Map<Target, Set<string>>();
      for (const reading of readings.filter(({ target }) => target.owner === resource.owner)) {
        const { target, compared } = reading;
        if (!compared.has(earlier.fingerprint)) compared.set(earlier.fingerprint, compare(reading, earlier));
        for (const name of (await compared.get(earlier.fingerprint)) ?? [])
          found.set(target, (found.get(target) ?? new Set<string>()).add(name));
      }
      return [...found].map(([{ name, kind }, names]) => ({
        type: name,
        attributes: [...names],
        isLookup: kind === "resources",
      }));
    },
  };
}
