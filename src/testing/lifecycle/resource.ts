/** One resource, driven as an engine would drive it: through validation, the real lifecycle and its checks. */
import { formatPath, fromPlain, PathSet, type Value } from "../../cty/index.js";
import {
  applyPlan,
  describeDiagnostic,
  failure,
  type Operation,
  type Plan,
  planChange,
  planDelete,
  readInstance,
  triage,
} from "../../lifecycle/index.js";
import type { Target } from "../../muxer/index.js";
import { decodeConfig } from "../../schema/index.js";
import { ABSENT, type Instance } from "../../shim/index.js";
import { type StoredState, schemaOf, storeState, upgradeState } from "../../upgrade/index.js";
import type { JsonObject } from "../files.js";

export class TestedResource {
  instance: Instance = ABSENT;
  config: Value = null;
  /** Its create failed part-way, so the next change replaces it. */
  tainted = false;
  readonly warnings: string[] = [];
  readonly operation: Operation;

  constructor(target: Target) {
    this.operation = {
      target,
      checks: "error",
      secrecy: { paths: [], texts: new Set() },
      name: (path) => formatPath(path),
      warn: (warning) => void this.warnings.push(describeDiagnostic(this.operation, warning)),
    };
  }

  /** Validates a configuration, and makes it the resource's. */
  async configure(given: JsonObject): Promise<void> {
    const { target } = this.operation;
    const { value: config, problems } = decodeConfig(schemaOf(target).block, fromPlain(given));
    const errors =
      problems.length > 0
        ? problems.map(({ path, reason }) => ({ severity: "error" as const, path, summary: reason }))
        : triage(this.operation, await target.call("validateResource", { config }));
    if (errors.length > 0) throw failure(this.operation, "accept this", errors, "invalid-value");
    this.config = config;
  }

  /** Takes the state through storage and the provider's upgrader, as every run of an engine does. */
  async reload(stored: Partial<StoredState> = {}): Promise<void> {
    const { target } = this.operation;
    const upgraded = await upgradeState(target, {
      ...storeState(target, this.instance, PathSet.none),
      ...stored,
    });
    triage(this.operation, upgraded);
    this.instance = upgraded.instance;
  }

  async refresh(): Promise<void> {
    const read = await readInstance(this.operation, this.instance);
    this.instance = read.state === null ? ABSENT : read;
  }

  async plan(): Promise<Plan> {
    const plan = await planChange(this.operation, this.instance, this.config);
    return this.tainted ? { ...plan, action: "replace" } : plan;
  }

  /** A replacement deletes first, as in Terraform. */
  async apply(plan: Plan): Promise<void> {
    if (plan.action === "none") return;
    if (plan.action === "replace") {
      await this.delete();
      return this.apply(await this.plan());
    }
    const { instance, error } = await applyPlan(this.operation, plan);
    this.instance = instance;
    this.tainted = error !== undefined && plan.action === "create";
    if (error) throw error;
  }

  async delete(): Promise<void> {
    await applyPlan(this.operation, await planDelete(this.operation, this.instance));
    this.instance = ABSENT;
    this.tainted = false;
  }
}
