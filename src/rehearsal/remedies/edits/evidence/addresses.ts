/** Finds the resource address of each recorded call. The provider protocol carries no addresses, so they are matched by state. */
import { groupBy } from "../../../../base/group-by.js";
import type { Plan } from "../../../plans/plan.js";
import type { Leaves } from "../../../plans/values.js";
import type { Mode, RecordedCall } from "./recording.js";
import { textsIn } from "./values.js";

const textsOf = (leaves: Leaves): string[] =>
  [...leaves.values()].flatMap(({ text }) => (text.startsWith('"') ? JSON.parse(text) : []));

/** The strings of a state tell instances apart, and unlike numbers and nulls they are the same in a call and in a plan's JSON. */
const keyOf = (mode: Mode, type: string, texts: readonly string[]): string =>
  JSON.stringify([mode, type, texts.filter(Boolean).sort()]);

/**
 * The calls of each instance of a provider that the configuration has. Instances whose states are alike each get the
 * calls of all of them, so an edit then has to hold for all.
 */
export function callsByAddress(
  calls: readonly RecordedCall[],
  { instances, changes }: Pick<Plan, "instances" | "changes">,
  provider: string,
): Map<string, RecordedCall[]> {
  const byState = new Map(
    groupBy(calls, ({ mode, type, prior, result }) => [keyOf(mode, type, textsIn(prior.state ?? result))]),
  );
  const isLeaving = (address: string): boolean =>
    ["delete", "forget"].includes(changes.get(address)?.action ?? "");
  const stored = [...instances].flatMap(([address, { of, values }]) =>
    isLeaving(address) ? [] : { address, of, values: values() },
  );
  const created = [...changes.values()].flatMap(({ address, of, action, after }) =>
    of && (action === "create" || action === "gone") ? { address, of, values: after } : [],
  );
  return new Map(
    [...stored, ...created]
      .filter(({ of }) => of.provider === provider)
      .map(({ address, of, values }) => {
        const mode = of.kind === "dataSources" ? "data" : "resource";
        return [address, byState.get(keyOf(mode, of.type, textsOf(values))) ?? []];
      }),
  );
}
