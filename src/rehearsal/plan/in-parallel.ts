import { withSecrets } from "../../secrets/index.js";

/** As many as OpenTofu keeps in flight, and so as many as services are used to. */
const IN_FLIGHT = 10;

/** The results of `work` for each item, in their order. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const lanes = Array.from({ length: IN_FLIGHT }, async () => {
    for (const [index, item] of queue) results[index] = await withSecrets(() => work(item));
  });
  // No lane may outlive a failure, after which providers are closed.
  for (const lane of await Promise.allSettled(lanes)) if (lane.status === "rejected") throw lane.reason;
  return results;
}
