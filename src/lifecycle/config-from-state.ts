import { attributeOf, isArray, isMap, isNull, isWhollyKnown, type Value } from "../cty/index.js";
import { absentBlock, type Block, impliedType, mapObjects, nestedAt } from "../schema/index.js";
import { ABSENT, type Diagnostic, type Instance } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { configurablePart } from "./ignore-changes.js";
import { createOmissions } from "./nested-conflicts.js";
import type { Operation } from "./operation.js";
import { type Plan, planChange } from "./plan.js";
import { sameAt } from "./same-at.js";

/** How much of an attribute's stored value a configuration repeats: none, what is not empty, or all. */
type Level = "none" | "lean" | "full";

/** The most rounds that the search takes. Each round changes at least one attribute. */
const ROUNDS = 40;

function isZero(value: Value): boolean {
  if (isArray(value)) return value.length === 0;
  return isMap(value) ? value.size === 0 : isNull(value) || value === "" || value === 0 || value === false;
}

/** The part of a state that can be configured, without optional attributes that are empty. */
export function leanConfig(block: Block, state: Value): Value {
  const lean = (schema: Block, object: Value): Value => {
    if (!isMap(object)) return object;
    const members = [...object].map(([name, member]): [string, Value] => {
      const attribute = schema.attributes.get(name);
      const nested = nestedAt(schema, name);
      if (attribute?.optional && isZero(member)) return [name, null];
      return [name, nested ? mapObjects(nested, member, (item) => lean(nested.block, item)) : member];
    });
    return new Map(members);
  };
  return lean(block, configurablePart(block, state));
}

/**
 * A small configuration that is valid and plans no change to an imported object. Schemas say nothing of
 * defaults or conflicts, so the provider is asked: validation shows what to leave out, and a plan what to add.
 */
export async function configFromState(reporting: Operation, instance: Instance): Promise<Value> {
  const operation: Operation = { ...reporting, checks: "off", warn: () => {} };
  const { block } = schemaOf(operation.target);
  const values = { lean: leanConfig(block, instance.state), full: configurablePart(block, instance.state) };
  const names = [...impliedType(block).attributes.keys()];
  // The legacy SDK lets a configuration set `id`, which is never meant.
  const isOwnId = (name: string): boolean => name === "id" && block.attributes.get(name)?.computed === true;
  const settable = names.filter((name) => !isOwnId(name) && !isNull(attributeOf(values.full, name)));
  const isFree = (name: string): boolean => !block.attributes.get(name)?.required;
  const isComputed = (name: string): boolean => Boolean(block.attributes.get(name)?.computed);

  const omitted = createOmissions(block);
  const build = (levels: ReadonlyMap<string, Level>): Value => {
    const members = names.map((name): [string, Value] => {
      const level = levels.get(name) ?? "none";
      const nested = block.blocks.get(name);
      return [
        name,
        level !== "none" ? attributeOf(values[level], name) : nested ? absentBlock(nested) : null,
      ];
    });
    return omitted.from(new Map(members));
  };
  const validate = async (config: Value): Promise<Diagnostic[]> => {
    const { diagnostics } = await operation.target.call("validateResource", { config });
    return diagnostics.filter(({ severity }) => severity === "error");
  };
  const plan = (prior: Instance, config: Value): Promise<Plan | undefined> =>
    planChange(operation, prior, config).catch(() => undefined);

  // No plan ever asks for an optional computed attribute, since it keeps its value when it is left out. Yet a new
  // object might need it. So it is included, unless the provider would choose the same value for a new object.
  const levels = new Map<string, Level>();
  for (const name of settable) if (!isFree(name) || block.blocks.has(name)) levels.set(name, "lean");
  const given = settable.filter((name) => !isComputed(name)).map((name) => [name, "lean"] as const);
  const fresh = await plan(ABSENT, build(new Map(given)));
  for (const name of settable.filter(isComputed)) {
    if (block.attributes.get(name)?.deprecated || isZero(attributeOf(values.lean, name))) continue;
    if (!fresh || !sameAt(block, instance.state, fresh.planned.state, [name])) levels.set(name, "lean");
  }

  const banned = new Set<string>();
  let best: { config: Value; differing: readonly string[] } | undefined;
  for (let round = 0; round < ROUNDS; round++) {
    const config = build(levels);
    const errors = await validate(config);
    if (errors.length > 0) {
      if (omitted.add(config, errors)) continue;
      const blamed = blame(
        errors,
        settable.filter((name) => isFree(name) && !banned.has(name)),
      );
      const present = blamed.filter(
        (name) => !isZero(attributeOf(config, name)) || levels.get(name) === "full",
      );
      const dropped = present.find(isComputed) ?? present[0];
      const added = blamed.find((name) => !levels.has(name) && !isZero(attributeOf(values.lean, name)));
      // An error about an absent attribute means that it is needed. Any other is a conflict or a refused value.
      const wanted = errors.some(({ path }) => path?.[0] === added) || dropped === undefined;
      if (added !== undefined && wanted) levels.set(added, "lean");
      else if (dropped === undefined) break;
      else levels.delete(dropped) && banned.add(dropped);
      continue;
    }
    const result = await plan(instance, config);
    if (result?.action === "none") return config;
    const differing = names.filter(
      (name) => !result || !sameAt(block, instance.state, result.planned.state, [name]),
    );
    if (!best || differing.length < best.differing.length) best = { config, differing };
    if (result && omitted.swap((path) => !sameAt(block, instance.state, result.planned.state, path)))
      continue;
    const open = settable.filter((name) => !banned.has(name) && levels.get(name) !== "full");
    const changed = open.filter((name) => differing.includes(name));
    const known = changed.filter((name) => result && isWhollyKnown(attributeOf(result.planned.state, name)));
    if (changed.length === 0) {
      // The legacy SDK does not say which blocks are computed. A block that differs whatever it is given may be one, so
      // it is left out.
      const stuck = differing.filter((name) => block.blocks.has(name) && levels.delete(name));
      if (stuck.length === 0) break;
      for (const name of stuck) banned.add(name);
    }
    for (const name of known.length > 0 ? known : changed) {
      levels.set(name, levels.has(name) || isZero(attributeOf(values.lean, name)) ? "full" : "lean");
    }
  }
  const shown = best?.differing.slice(0, 12).map((name) => reporting.name([name]));
  reporting.warn({
    severity: "warning",
    summary: shown
      ? `With any inputs that were tried, the provider plans a change to ${shown.join(", ")}. It may have defaults that it cannot import. Check the next preview before running it.`
      : "No inputs were found that the provider accepts for this object. Correct them by hand, and check the next preview.",
  });
  return best?.config ?? build(levels);
}

/** The attributes that errors are about: by their paths first, then by the names in their text. */
function blame(errors: readonly Diagnostic[], names: readonly string[]): string[] {
  const words = new Set(errors.flatMap(({ summary, detail }) => `${summary} ${detail ?? ""}`.split(/\W+/)));
  const pointedAt = names.filter((name) => errors.some(({ path }) => path?.[0] === name));
  return [...new Set([...pointedAt, ...names.filter((name) => words.has(name))])];
}
