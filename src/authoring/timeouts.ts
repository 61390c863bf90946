/**
 * Implements a resource's `timeouts`: it adds a block to the schema, hides that block from the provider's
 * functions, and limits the time of each call.
 */
import { TfmuxError } from "../base/index.js";
import {
  attributeOf,
  equals,
  fromJson,
  isMap,
  type Json,
  parseJson,
  type Value,
  withAttribute,
} from "../cty/index.js";
import { impliedType } from "../schema/index.js";
import type { Instance } from "../shim/index.js";
import type { ResourceDefinition } from "./definition.js";
import { type Fields, t } from "./field.js";
import { type DefinedResource, type ResourceHandlers, resourceHandlers } from "./resource.js";
import type { Sessions } from "./session.js";

type Step = keyof NonNullable<ResourceDefinition["timeouts"]>;

const BLOCK = "timeouts";
const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;
const EXPECTED = 'a duration, such as "90s" or "1h30m"';
/** Node fires a timer at once if its delay is longer than this. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** The milliseconds in a duration as Terraform writes it; `undefined` for other text. */
export function parseDuration(text: string): number | undefined {
  if (text === "" || text.replaceAll(PART, "") !== "") return undefined;
  return [...text.matchAll(PART)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0),
    0,
  );
}

/** A resource's fields as programs see them. */
export function fieldsWithTimeouts({ schema, timeouts }: ResourceDefinition): Fields {
  if (!timeouts) return schema;
  if (Object.hasOwn(schema, BLOCK))
    throw new TfmuxError("usage", 'A resource with `timeouts` cannot have a field "timeouts" too.');
  const steps = Object.entries(timeouts).map(([step, usual]) => {
    if (parseDuration(String(usual)) === undefined)
      throw new TfmuxError("usage", `timeouts.${step} must be ${EXPECTED}.`);
    const field = t
      .string()
      .check((text) => (parseDuration(text) === undefined ? `Must be ${EXPECTED}` : undefined));
    return [step, field.describe(`How long the ${step} may take. The default is ${usual}.`)];
  });
  return { ...schema, [BLOCK]: t.block("single", Object.fromEntries(steps)) };
}

function without(object: Value): Value {
  return isMap(object) ? new Map([...object].filter(([name]) => name !== BLOCK)) : object;
}

function withBlockOf<T extends { readonly state: Value }>(source: Value, answer: T): T {
  const { state } = answer;
  return isMap(state)
    ? { ...answer, state: withAttribute(state, BLOCK, attributeOf(source, BLOCK)) }
    : answer;
}

/** Wraps the handlers of a resource that has `timeouts`. `resource.schema` must not include the block. */
export function timedHandlers(
  resource: DefinedResource,
  sessions: Sessions,
  client: () => unknown,
): ResourceHandlers {
  const own = resourceHandlers(resource, sessions, client);
  const bare = <T extends Instance>(instance: T): T => ({ ...instance, state: without(instance.state) });

  function limited(step: Step, object: Value): ResourceHandlers {
    const given = attributeOf(attributeOf(object, BLOCK), step);
    const duration = typeof given === "string" ? given : resource.definition.timeouts?.[step];
    const milliseconds = parseDuration(duration ?? "");
    if (milliseconds === undefined) return own;
    const limit = {
      milliseconds: Math.min(milliseconds, LONGEST_TIMER),
      reason: `The ${step} timed out after ${duration}`,
    };
    return resourceHandlers(
      resource,
      { ...sessions, run: (work, otherwise) => sessions.run(work, otherwise, limit) },
      client,
    );
  }

  /** The stored block, without the steps that no longer have a timeout. */
  function storedBlock(json: string): Value {
    const stored = attributeOf(parseJson(json), BLOCK);
    const type = fieldsWithTimeouts(resource.definition)[BLOCK]?.spec.type;
    if (!isMap(stored) || type?.kind !== "object") return null;
    return new Map([
      [BLOCK, fromJson(type, new Map([...stored].filter(([step]) => type.attributes.has(step))) as Json)],
    ]);
  }

  return {
    upgradeIdentity: own.upgradeIdentity,
    async upgradeState(request) {
      const answer = await own.upgradeState(request);
      return answer.state === null ? answer : withBlockOf(storedBlock(request.json), answer);
    },
    moveState: async (request) => withBlockOf(null, await own.moveState(request)),
    async import(request) {
      const answer = await limited("read", null).import(request);
      return { ...answer, imported: answer.imported.map((one) => withBlockOf(null, one)) };
    },
    read: async (request) =>
      withBlockOf(request.state, await limited("read", request.state).read(bare(request))),
    plan: async (request) =>
      withBlockOf(
        request.config,
        await own.plan({ ...request, prior: bare(request.prior), config: without(request.config) }),
      ),
    async apply(request) {
      const [prior, planned] = [without(request.prior), bare(request.planned)];
      // A change to the timeouts alone is stored, and calls no function.
      if (equals(impliedType(resource.schema.block), prior, planned.state))
        return { ...request.planned, legacy: false, diagnostics: [] };
      const step = planned.state === null ? "delete" : prior === null ? "create" : "update";
      const source = request.planned.state ?? request.prior;
      return withBlockOf(
        source,
        await limited(step, source).apply({ ...request, prior, planned, config: without(request.config) }),
      );
    },
  };
}
