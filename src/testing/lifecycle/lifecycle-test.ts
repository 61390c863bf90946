import { isDeepStrictEqual } from "node:util";
import { messageOf, TfmuxError } from "../../base/index.js";
import {
  attributeOf,
  convert,
  equals,
  fromPlain,
  type Json,
  PathSet,
  stringifyJson,
  toPlain,
  type Value,
} from "../../cty/index.js";
import { importInstance, readInstance } from "../../lifecycle/index.js";
import { createViewer } from "../../objchange/index.js";
import { impliedType } from "../../schema/index.js";
import { schemaOf } from "../../upgrade/index.js";
import type { JsonObject } from "../files.js";
import type { LifecycleCase, LifecycleResult, LifecycleStep } from "./case.js";
import { withTarget } from "./open.js";
import { TestedResource } from "./resource.js";

/** A step did not do what the case says. Unlike a provider's error, this never counts for `fails`. */
class Unmet extends Error {}

const stateOf = ({ instance }: TestedResource): JsonObject => toPlain(instance.state) as JsonObject;

/** A line for each attribute that differs, among those that count. */
function differences(
  { operation }: TestedResource,
  before: Value,
  after: Value,
  counts = (_: string) => true,
): string {
  const { block } = schemaOf(operation.target);
  const { show } = createViewer(block, [before, after], PathSet.none);
  return [...impliedType(block).attributes]
    .filter(
      ([name, type]) => counts(name) && !equals(type, attributeOf(before, name), attributeOf(after, name)),
    )
    .map(
      ([name]) =>
        `\n  ${name}: ${show([name], attributeOf(before, name))} => ${show([name], attributeOf(after, name))}`,
    )
    .join("");
}

async function expectPlan(resource: TestedResource, action: string, when: string) {
  const plan = await resource.plan();
  if (plan.action === action) return plan;
  const lines = plan.action === "create" ? "" : differences(resource, plan.prior.state, plan.planned.state);
  const wanted = action === "none" ? "empty" : `"${action}"`;
  throw new Unmet(
    `${when}, the plan should be ${wanted}, and is ${plan.action === "none" ? "empty" : `"${plan.action}"`}.${lines}`,
  );
}

async function runImport(resource: TestedResource, step: LifecycleStep & { do: "import" }): Promise<void> {
  const { operation, instance } = resource;
  const { target } = operation;
  const id = typeof step.id === "function" ? step.id(stateOf(resource)) : (step.id ?? stateOf(resource)?.id);
  if (id === undefined || id === null) throw new Unmet("Give the step an `id`: the state has none.");
  const schema = target.owner.schema.identities.get(target.upstream);
  if (typeof id === "object" && !schema) throw new Unmet("The resource has no identity. Give `id` as text.");
  const identity =
    typeof id === "object" && schema ? convert(impliedType(schema.block), fromPlain(id)) : null;
  const found = await importInstance(operation, String(id), identity);
  if (found.state === null) throw new TfmuxError("not-found", "The import found no object.");
  if (instance.state === null) {
    resource.instance = found;
    return;
  }
  // No provider can read timeouts back, since they are the program's.
  const ignored = ["timeouts", ...(step.ignore ?? [])];
  const lines = differences(resource, instance.state, found.state, (name) => !ignored.includes(name));
  if (lines)
    throw new Unmet(`The import differs from the state. List in \`ignore\` what cannot be read.${lines}`);
}

async function runStep(resource: TestedResource, step: LifecycleStep): Promise<void> {
  const exists = resource.instance.state !== null;
  if (step.do === "create" && exists && !resource.tainted) throw new Unmet("The resource exists already.");
  if (!exists && step.do !== "create" && !("config" in step && step.do !== "update"))
    throw new Unmet(
      "There is no resource yet. Begin with a create, or with an import or upgrade that has a `config`.",
    );
  if ("config" in step && step.config) await resource.configure(step.config);
  switch (step.do) {
    case "create":
      return resource.apply(await resource.plan());
    case "update":
      return resource.apply(await expectPlan(resource, step.action ?? "update", "For this configuration"));
    case "drift":
      await step.change(stateOf(resource));
      await resource.refresh();
      return resource.apply(
        await expectPlan(resource, step.action ?? "update", "After the change and a refresh"),
      );
    case "import":
      return runImport(resource, step);
    case "upgrade": {
      const state = typeof step.state === "function" ? step.state(stateOf(resource)) : step.state;
      return resource.reload({ version: step.version, json: stringifyJson(fromPlain(state) as Json) });
    }
    case "delete": {
      const before = resource.instance;
      await resource.delete();
      if (step.stillRead || (await readInstance(resource.operation, before)).state === null) return;
      throw new Unmet(
        "A read still finds the object. If `read` cannot tell that it is gone, give the step `stillRead: true`.",
      );
    }
    default:
      throw new Unmet(
        "There is no such step. The steps are create, update, drift, import, upgrade and delete.",
      );
  }
}

async function checkStep(resource: TestedResource, step: LifecycleStep): Promise<void> {
  const { fails, expect = {} } = step;
  let message: string | undefined;
  try {
    await runStep(resource, step);
  } catch (error) {
    if (fails === undefined || !(error instanceof TfmuxError)) throw error;
    message = error.message;
  }
  if (fails !== undefined) {
    if (message === undefined) throw new Unmet(`It should fail with ${fails}, and succeeded.`);
    if (typeof fails === "string" ? !message.includes(fails) : message.search(fails) < 0)
      throw new Unmet(`It should fail with ${fails}, and failed with: ${message}`);
  } else if (resource.instance.state !== null) {
    // Pulumi plans without a refresh, and Terraform with one.
    await resource.reload();
    await expectPlan(resource, "none", "Afterwards");
    await resource.refresh();
    await expectPlan(resource, "none", "After a refresh");
  }
  checkState(resource, expect);
}

function checkState(resource: TestedResource, expected: JsonObject): void {
  const { attributes } = impliedType(schemaOf(resource.operation.target).block);
  const wanted = new Map<string, Value>();
  for (const [name, value] of Object.entries(expected)) {
    const type = attributes.get(name);
    if (!type) throw new Unmet(`\`expect\` names ${name}, which the schema lacks.`);
    // Plain data does not say which type a dynamic value has.
    if (!isDeepStrictEqual(value, stateOf(resource)?.[name]))
      wanted.set(name, convert(type, fromPlain(value), [name]));
  }
  const lines = differences(resource, wanted, resource.instance.state, (name) => wanted.has(name));
  if (lines) throw new Unmet(`The state is not as expected (expected => found).${lines}`);
}

/**
 * Takes one resource through the steps, with no engine, under the lifecycle and the checks that tfmux runs in
 * production. Each step must be followed by an empty plan, with and without a refresh. It throws at the first step
 * that goes otherwise, and in any case deletes what is left.
 */
export function lifecycleTest(testCase: LifecycleCase): Promise<LifecycleResult[]> {
  return withTarget(testCase, async (target) => {
    const resource = new TestedResource(target);
    const results: LifecycleResult[] = [];
    const faults: string[] = [];
    for (const step of testCase.steps) {
      try {
        await checkStep(resource, step);
      } catch (error) {
        faults.push(`Step ${results.length + 1} (${step.do}) of ${testCase.type}: ${messageOf(error)}`);
        break;
      }
      results.push({ state: stateOf(resource), warnings: [...new Set(resource.warnings.splice(0))] });
    }
    if (resource.instance.state !== null)
      await resource
        .delete()
        .catch((error: unknown) => faults.push(`The object is left behind: ${messageOf(error)}`));
    if (faults.length > 0) throw new TfmuxError("check", faults.join("\n"));
    return results;
  });
}
