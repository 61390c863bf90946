/** Reads the few facts that the writer of pins needs from a root's state, as `state pull` prints it. */
import * as z from "zod";

const Instance = z.object({
  schema_version: z.number().default(0),
  attributes: z.object({ tfmux_release: z.string().nullish() }).optional(),
});
const State = z.object({
  resources: z
    .array(
      z.object({ mode: z.string(), type: z.string(), provider: z.string(), instances: z.array(Instance) }),
    )
    .default([]),
});

function resourcesIn(state: string, address: string): z.infer<typeof State>["resources"] {
  const { resources } = State.parse(JSON.parse(state.trim() || "{}"));
  return resources.filter(({ mode, provider }) => mode === "managed" && provider.includes(`"${address}"`));
}

/** The resource types of a provider that have instances in a state. */
export const typesIn = (state: string, address: string): string[] =>
  resourcesIn(state, address).flatMap(({ type, instances }) => (instances.length > 0 ? type : []));

/**
 * Whether a state has an instance that only tfmux can upgrade. Under an alias, the engine stores the new
 * release's schema version with the earlier release's data. The plain provider would believe that version,
 * and never run its state upgraders.
 */
export function needsUpgrader(state: string, address: string): boolean {
  return resourcesIn(state, address)
    .flatMap(({ instances }) => instances)
    .some(({ schema_version: stored, attributes }) => {
      const written = /schema version (\d+)$/.exec(attributes?.tfmux_release ?? "")?.[1];
      return Number(written ?? stored) < stored;
    });
}
