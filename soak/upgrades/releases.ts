/** What the releases of the simulated provider do differently. */

export const TYPES = ["sim_a", "sim_b"] as const;
/** The data source. Its changes are listed with `sim_a`. */
export const SOURCE = "sim_image";
export type TypeName = (typeof TYPES)[number];

/** What a release may change about a type, and whether its upgrader has a part in that. Later releases keep it. */
export const CHANGES = {
  /** A new schema version, and nothing else. */
  bump: true,
  /** `guard` is new. Objects have its default already, and Read says so. */
  harmlessDefault: false,
  /** `guard` is new. Objects lack its default, and Read says so. */
  newDefault: false,
  /** `guard` is new, and Read skips it. */
  unreadDefault: false,
  /** `tier`, which is updated in place, has another default. */
  changedDefault: false,
  /** `class`, which forces a replacement, has another default. */
  changedForcingDefault: false,
  /** `mode`, in the members of the set `rules`, has another default. */
  changedSetDefault: false,
  /** Read gives the `zone` of older objects in upper case. */
  respelledArgument: false,
  /** Each update makes a new `signature`. */
  regenerates: false,
  /** The data source answers in lower case. */
  respelledSource: false,
  /** `zone` becomes `region`. */
  rename: false,
  upgradedRename: true,
  /** The upgrader loses the zone `z1`. */
  lossy: true,
  /** The upgrader refuses the size `s2`. */
  failing: true,
  /** `host` is in lower case, from the upgrader on or from the first Read. */
  upgradedOutput: true,
  readOutput: false,
  changedId: true,
  /** `legacy` is gone. */
  droppedOutput: false,
  /** Objects that earlier releases made are not found. */
  cannotFind: false,
} as const;
export type Change = keyof typeof CHANGES;

export interface TypeHistory {
  /** Its ID is its name, and creating it again takes the object over. */
  readonly fixedName: boolean;
  /** Read does not fill `zone`. */
  readonly skipsZone: boolean;
  readonly guardForces: boolean;
  /** `mode` is updated in place. By default it forces a replacement. */
  readonly modeUpdates?: boolean | undefined;
  /** `legacy` also plans what is ignored. `raw` keeps no private bytes, and fails on any. Default: `framework`. */
  readonly sdk?: "framework" | "legacy" | "raw" | undefined;
  /** The release that brings each change. */
  readonly since: Partial<Record<Change, number>>;
}

export type History = Record<TypeName, TypeHistory>;

/** Releases 1 and 2 bring the changes. This one is release 2 with `failing` and `cannotFind` put right. */
export const REPAIRED = 3;

/** Whether a release has any of these changes. */
export function has({ since }: TypeHistory, release: number, ...changes: Change[]): boolean {
  return changes.some(
    (change) =>
      (since[change] ?? Infinity) <= release &&
      !(release === REPAIRED && (change === "failing" || change === "cannotFind")),
  );
}

/** The last release up to this one that brought an upgrader. */
export function schemaVersion({ since }: TypeHistory, release: number): number {
  const raised = Object.entries(since).filter(([change, at]) => CHANGES[change as Change] && at <= release);
  return Math.max(0, ...raised.map(([, at]) => at));
}

export const zoneName = (type: TypeHistory, release: number): string =>
  has(type, release, "rename", "upgradedRename") ? "region" : "zone";

export function canFind(type: TypeHistory, release: number, maker: number): boolean {
  return !has(type, release, "cannotFind") || has(type, maker, "cannotFind") || maker === REPAIRED;
}
