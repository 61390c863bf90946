import type { JsonObject } from "../../../src/testing/index.js";

/** One resource's life: a configuration for each of the batch's rounds. The last one given stays. */
export interface Story {
  readonly title: string;
  readonly type: string;
  /** `undefined` leaves the resource out of that round. */
  readonly configs: readonly (JsonObject | undefined)[];
  /**
   * What the reference engine does in each round after the first: `-` for nothing. It keeps a story from
   * passing without telling what its title says.
   */
  readonly actions: string;
  /** Attributes that change behind the engine's back before the last round; `null` deletes the object. */
  readonly drift?: JsonObject | null;
  readonly ignoreChanges?: readonly string[];
}

/** Stories of one type, each as `title: [actions, ...configs]`. */
export function storiesOf(
  type: string,
  table: Record<string, [actions: string, ...configs: (JsonObject | undefined)[]]>,
): Story[] {
  return Object.entries(table).map(([title, [actions, ...configs]]) => ({ title, type, actions, configs }));
}

/** A value that is unknown in the plan of a round: an attribute of the `fw_attributes` that the round creates. */
export function unknownIn(round: 0 | 1, attribute: "etag" | "revision" | "addresses" = "etag") {
  return { $ref: `source${round}.${attribute}` };
}
