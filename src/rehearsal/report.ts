/** What `tfmux upgrade` found, as plain JSON. It is what `--json` prints, and holds no secret. */
import { groupBy } from "../base/group-by.js";
import { TfmuxError } from "../base/index.js";
import type { Site } from "../inventory/states.js";
import { redact } from "../secrets/index.js";
import { type Effect, keyOf, type ModuleResult, OUTCOMES, type Rehearsed, type TypeName } from "./effect.js";
import type { Hints } from "./hints.js";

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

/** What was decided. */
export interface Choice {
  /** The release that each type stays on, by `keyOf`. Absent if nothing may move. */
  readonly pins: ReadonlyMap<string, string> | undefined;
  readonly alias?: string | undefined;
  wasPinned(name: TypeName): boolean;
}

/** One site that fails does not hide the others' results. */
export async function rehearseEach(
  sites: readonly Site[],
  { onProgress }: { onProgress(sites: number, total: number): void },
  rehearse: (site: Site, onProgress: (share: number) => void) => Promise<Rehearsed>,
): Promise<SiteResult[]> {
  const results: SiteResult[] = [];
  for (const [index, site] of sites.entries()) {
    const onShare = (share: number): void => onProgress(index + share, sites.length);
    onShare(0);
    const rehearsed = await rehearse(site, onShare).catch((error: unknown) => {
      if (!(error instanceof TfmuxError)) throw error;
      return { effects: [], pending: [], error: redact(error.message) };
    });
    results.push({ kind: site.kind, name: site.name, ...rehearsed });
  }
  return results;
}

export function buildReport(
  provider: Report["provider"],
  sites: readonly SiteResult[],
  { pins, alias, wasPinned }: Choice,
  hints: ReadonlyMap<string, Hints>,
): Report {
  const all = sites.flatMap(({ name, effects }) => effects.map((effect) => ({ site: name, ...effect })));
  const sorted = all.toSorted(
    (a, b) => rank(a) - rank(b) || a.type.localeCompare(b.type) || a.resource.localeCompare(b.resource),
  );
  const types = groupBy(sorted, (effect) => [keyOf(effect)]).flatMap(([key, effects]) =>
    effects.slice(0, 1).map(({ kind, type, outcome, holds }): TypeReport => {
      return {
        kind,
        type,
        outcome,
        held: holds,
        pinnedTo: pins?.get(key),
        lifted: pins !== undefined && !holds && wasPinned({ kind, type }),
        deprecations: [],
        suggestions: [],
        ...hints.get(key),
        resources: effects.map(({ kind: _, type: __, from: ___, renamed: ____, ...rest }) => rest),
      };
    }),
  );
  return {
    provider,
    moves: !pins ? "nothing" : pins.size > 0 || alias ? "some" : "all",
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
