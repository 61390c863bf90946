/** What `tfmux upgrade` found, as plain JSON. It is what `--json` prints, and holds no secret. */
import { groupBy } from "../base/group-by.js";
import { type Effect, keyOf, type ModuleResult, OUTCOMES, type Rehearsed } from "./effect.js";
import type { Hints } from "./hints.js";
import type { TypePin } from "./pins/draft.js";
import type { Move } from "./pins/move.js";
import type { Site } from "./sites.js";

export interface SiteResult extends Rehearsed, Pick<Site, "kind" | "name"> {
  /** Why it could not be rehearsed. */
  readonly error?: string | undefined;
}

export type ResourceReport = Omit<Effect, "kind" | "type" | "from" | "renamed"> & { readonly site: string };

export interface TypeReport extends Hints, Pick<Effect, "kind" | "type" | "outcome"> {
  /** The release that it stays on, if it is pinned. */
  readonly pinnedTo: string | undefined;
  readonly held: boolean;
  /** Whether it was pinned, and no longer has to be. */
  readonly lifted: boolean;
  /** Worst first. */
  readonly resources: readonly ResourceReport[];
}

export interface ModuleReport extends Omit<ModuleResult, "effects"> {
  readonly site: string;
  readonly resources: readonly (ResourceReport & Pick<Effect, "type">)[];
}

export interface Report {
  readonly provider: {
    readonly name: string;
    readonly address: string;
    readonly from: string;
    readonly to: string;
  };
  /** `some`: all but the types that are pinned, and the modules that stay. */
  readonly moves: "all" | "some" | "nothing";
  readonly sites: readonly (Omit<SiteResult, "effects" | "modules"> & { readonly resources: number })[];
  readonly modules: readonly ModuleReport[];
  /** The provider alias for the modules that stay. */
  readonly alias: string | undefined;
  /** Worst first. */
  readonly types: readonly TypeReport[];
}

const rank = ({ outcome, holds }: Pick<Effect, "outcome" | "holds">): number =>
  OUTCOMES.indexOf(outcome) + (holds ? 0 : OUTCOMES.length);

export function buildReport(
  move: Move,
  sites: readonly SiteResult[],
  pins: readonly TypePin[] | undefined,
  hints: ReadonlyMap<string, Hints>,
  alias: string | undefined,
): Report {
  const all = sites.flatMap(({ name, effects }) => effects.map((effect) => ({ site: name, ...effect })));
  const sorted = all.toSorted(
    (a, b) => rank(a) - rank(b) || a.type.localeCompare(b.type) || a.resource.localeCompare(b.resource),
  );
  const types = groupBy(sorted, (effect) => [keyOf(effect)]).flatMap(([key, effects]) =>
    effects.slice(0, 1).map(({ kind, type, outcome, holds }): TypeReport => {
      const owner = move.stay({ kind, type })?.release.member;
      return {
        kind,
        type,
        outcome,
        held: holds,
        pinnedTo: pins?.find((pin) => keyOf(pin) === key)?.release.member.release.version,
        lifted: pins !== undefined && !holds && owner !== undefined && owner.key !== move.key,
        deprecations: [],
        suggestions: [],
        ...hints.get(key),
        resources: effects.map(({ kind: _, type: __, from: ___, renamed: ____, ...rest }) => rest),
      };
    }),
  );
  const { address, version } = move.from;
  return {
    provider: { name: move.key, address, from: version, to: move.to.member.release.version },
    moves: !pins ? "nothing" : pins.length > 0 || alias ? "some" : "all",
    sites: sites.map(({ effects, modules: _, ...site }) => ({ ...site, resources: effects.length })),
    modules: sites.flatMap(({ name: site, modules = [] }) =>
      modules.map(({ effects, ...module }) => ({
        site,
        ...module,
        resources: effects.map(({ kind: _, from: __, renamed: ___, ...rest }) => ({ site, ...rest })),
      })),
    ),
    alias,
    types,
  };
}
