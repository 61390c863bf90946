import { groupBy } from "../base/group-by.js";
import { bare, isNull } from "../cty/index.js";
import type { Diagnostic } from "../shim/index.js";
import { ALIAS_KEY, TOP_LEVEL } from "./config-schema.js";
import { keepConfigSecret } from "./connection.js";
import { configOf, isPicked, type Layering, programLayer } from "./layers.js";
import type { Member } from "./types.js";
import type { UnionMap } from "./union-map.js";

/**
 * Has one provider validate each block that the program wrote: the release that its alias picks, or else the one that
 * serves most. The others do so when they are first used. Warnings come then too.
 */
export async function validateBlocks(
  resources: Pick<UnionMap<unknown>, "keys" | "ownerOf">,
  layering: Layering,
): Promise<Diagnostic[]> {
  const alias = bare(layering.program.get(ALIAS_KEY) ?? null);
  const weight = (member: Member): number =>
    isPicked(member, alias)
      ? Number.MAX_SAFE_INTEGER
      : [...resources.keys()].filter((name) => resources.ownerOf(name) === member.key).length;
  const written = layering.members.filter(
    (member) => ![...programLayer(member, layering.program, layering.hcl).values()].every(isNull),
  );
  const results = groupBy(written, ({ configKey }) => [configKey]).map(async ([configKey, sharing]) => {
    const member = sharing.reduce((best, other) => (weight(other) > weight(best) ? other : best));
    const { value: config, problems } = configOf(member, layering);
    // What is required may stay unset in a provider that is never used.
    if (problems.length > 0) return [];
    keepConfigSecret(member, config);
    const { diagnostics } = await member.provider.call("validateProvider", { config });
    return diagnostics
      .filter(({ severity }) => severity === "error")
      .map((error) =>
        configKey === TOP_LEVEL ? error : { ...error, path: [configKey, ...(error.path ?? [])] },
      );
  });
  return (await Promise.all(results)).flat();
}
