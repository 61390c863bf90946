import { groupBy } from "../base/group-by.js";
import { bare, isNull } from "../cty/index.js";
import type { Diagnostic } from "../shim/index.js";
import { ALIAS_KEY, TOP_LEVEL } from "./config-schema.js";
import { keepConfigSecret } from "./connection.js";
import { configOf, type Layering, programLayer, relevance } from "./layers.js";
import type { Member } from "./types.js";
import type { UnionMap } from "./union-map.js";

/**
 * Has a provider validate each block of settings that the program wrote. Where releases share a block, the
 * most relevant one validates it now, and the others when they are first used. Warnings are also left until
 * then.
 */
export async function validateBlocks(
  resources: Pick<UnionMap<unknown>, "keys" | "ownerOf">,
  layering: Layering,
): Promise<Diagnostic[]> {
  const alias = bare(layering.program.get(ALIAS_KEY) ?? null);
  const weight = (member: Member): number => relevance(member, alias, resources);
  const written = layering.members.filter(
    (member) => ![...programLayer(member, layering.program, layering.hcl).values()].every(isNull),
  );
  const results = groupBy(written, ({ configKey }) => [configKey]).map(async ([configKey, sharing]) => {
    const member = sharing.reduce((best, other) => (weight(other) > weight(best) ? other : best));
    const { value: config, problems } = configOf(member, layering);
    // Missing required settings are not an error yet, since the provider may never be used.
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
