/**
 * The evidence for a root that has a pin. The engine talks to the pin, whose schema has the arguments of all its releases,
 * and in which an argument's successor would not look new. So each call is handed to the release that served it, in that
 * release's own schema.
 */
import { attributeOf, type Value } from "../../../../cty/index.js";
import { MARKER } from "../../../../opentofu/index.js";
import type { Block } from "../../../../schema/index.js";
import type { PinnedReleases } from "../../../units/root/pinned.js";
import { schemaFor, type UnitEvidence } from "../source/declarations.js";
import { fieldsOf } from "./fields.js";
import { fitToSchema } from "./fit.js";
import type { Mode, RecordedCall } from "./recording.js";
import type { Release } from "./release.js";

type Pin = Pick<PinnedReleases, "address" | "versionsOf">;
type Share = Pick<UnitEvidence, "before" | "calls" | "serves">;

const versionsOf = (pin: Pin, mode: Mode, type: string): string[] =>
  pin.versionsOf({ kind: mode === "data" ? "dataSources" : "resources", type, provider: pin.address });

/** Where aliases choose among releases, only a resource's own state says which one served it. */
function servedBy(pin: Pin, { mode, type, result }: RecordedCall): string | undefined {
  const [versions, marker] = [new Set(versionsOf(pin, mode, type)), attributeOf(result, MARKER)];
  return [...versions].find((one) => versions.size === 1 || String(marker).includes(` ${one},`));
}

function inSchema(block: Block, call: RecordedCall): RecordedCall {
  const fields = fieldsOf(block);
  const state = (value: Value): Value => value && fitToSchema(fields, value, () => true);
  return {
    ...call,
    config: fitToSchema(fields, call.config),
    prior: { ...call.prior, state: state(call.prior.state) },
    result: state(call.result),
  };
}

/**
 * Shares out a pin's calls among the releases that are to be upgraded. An instance that none of them served keeps its
 * address and gets no call, so that it counts as one that could not be tried.
 */
export function callsByRelease(
  pin: Pin,
  releases: readonly Release[],
  calls: UnitEvidence["calls"],
): Promise<Share[]> {
  const isUpgraded = (call: RecordedCall): boolean =>
    releases.some(({ version }) => version === servedBy(pin, call));

  async function shareOf(release: Release): Promise<Share> {
    const schema = await release.schema();
    const own = [...calls].flatMap(([address, all]): [string, RecordedCall[]][] => {
      const served = all.flatMap((call) => {
        const block = schemaFor(schema, call.mode, call.type)?.block;
        return block && servedBy(pin, call) === release.version ? inSchema(block, call) : [];
      });
      return served.length === 0 && all.some(isUpgraded) ? [] : [[address, served]];
    });
    const settings = fieldsOf(schema.provider.block);
    return {
      before: {
        ...release,
        configured: (request) =>
          release.configured({ ...request, config: fitToSchema(settings, request.config) }),
      },
      calls: new Map(own),
      serves: (mode, type) => mode === "provider" || versionsOf(pin, mode, type).includes(release.version),
    };
  }
  return Promise.all(releases.map(shareOf));
}
