/**
 * A data source has no state, so nothing says which release last read it. A pending resource does say, and its inputs
 * may come from there. So the data sources of a run are noted, and put to that release when such a resource would change.
 */
import { PathSet, type Value } from "../cty/index.js";
import { ask } from "../lifecycle/index.js";
import type { Muxer, Release, Target } from "../muxer/index.js";
import { type Block, emptyBlock, impliedType } from "../schema/index.js";
import { differences, isEmpty } from "./changes.js";
import { differencesBetween, quietOperation } from "./earlier.js";
import type { ChangedSource } from "./evidence.js";
import { policyOf } from "./policy.js";
import { losesData, refit } from "./refit.js";

/** The data sources that one provider instance has read in this run. */
export interface Sources {
  note(target: Target, config: Value, result: Value): void;
  /** Those that the release serving `resource` has answered, and that `earlier` answers differently. */
  changed(resource: Target, earlier: Release): Promise<ChangedSource[]>;
}

interface Reading {
  readonly target: Target;
  readonly config: Value;
  readonly result: Value;
  /** The attributes that differ, by the earlier release's fingerprint. */
  readonly compared: Map<string, Promise<string[]>>;
}

const blockOf = ({ owner, upstream }: Target): Block =>
  owner.schema.dataSources.get(upstream)?.block ?? emptyBlock;

const read = async (target: Target, config: Value): Promise<Value> =>
  (await ask(quietOperation(target), "read", "readDataSource", { config })).state;

export function createSources(muxer: Muxer): Sources {
  const readings: Reading[] = [];

  async function compare({ target, config, result }: Reading, release: Release): Promise<string[]> {
    const earlier = await muxer.earlier(target, release, target.upstream);
    if (!earlier || earlier.owner === target.owner) return [];
    const [was, is] = [blockOf(earlier), blockOf(target)];
    const { value, misfits } = refit(is, was, config);
    // The program could not have asked this of the earlier release.
    if (misfits.some(losesData)) return [];
    const found = differencesBetween(
      { block: was, state: await read(earlier, value) },
      { block: is, state: result },
    );
    const changed = found.filter(({ before, after }) => !(isEmpty(before) && isEmpty(after)));
    if (changed.length === 0) return [];
    // What differs between two answers of one release, such as the time, is the world's.
    const moving = PathSet.of(
      differences(impliedType(is), result, await read(target, config)).map(({ path }) => path),
    );
    return changed.filter(({ path }) => !moving.touches(path)).map(({ path }) => String(path[0]));
  }

  return {
    note(target, config, result) {
      if (!policyOf(target).upgradeOutputs) readings.push({ target, config, result, compared: new Map() });
    },
    async changed(resource, earlier) {
      const found = new Map<string, Set<string>>();
      for (const reading of readings.filter(({ target }) => target.owner === resource.owner)) {
        const { target, compared } = reading;
        if (!compared.has(earlier.fingerprint)) compared.set(earlier.fingerprint, compare(reading, earlier));
        for (const name of (await compared.get(earlier.fingerprint)) ?? [])
          found.set(target.name, (found.get(target.name) ?? new Set<string>()).add(name));
      }
      return [...found].map(([type, names]) => ({ type, attributes: [...names] }));
    },
  };
}
