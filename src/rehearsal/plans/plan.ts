/** A plan as one record, whichever engine made it. It holds secrets, so it is never printed as it is. */
import type { RuleKind } from "../../muxer/index.js";
import type { Leaves } from "./values.js";

/** A resource type, data source or other named thing of a provider. This is what a pin holds back. */
export interface TypeName {
  readonly kind: RuleKind;
  /** The name that a manifest's rules use for it. */
  readonly type: string;
  /** The provider's address, or a static package's name. */
  readonly provider: string;
}

export const keyOf = ({ kind, type, provider }: TypeName): string => `${provider} ${kind} ${type}`;

export interface Location {
  /** An absolute path. */
  readonly file: string;
  readonly line: number;
}

/** The `block` of a Pulumi invoke. The engine records no dependency on one, so anything may use its result. */
export const NO_BLOCK = "";

/** A resource in the state, or a data source, as this plan read it. */
export interface Instance {
  readonly of: TypeName;
  /** Its address without instance keys, which is how others name it in `dependsOn`. */
  readonly block: string;
  readonly dependsOn: readonly string[];
  /** Whether this plan imports it, so that the state does not have it yet. */
  readonly isImported?: boolean | undefined;
  /** Whether it is a data source that only the apply reads. It then has no values. */
  readonly isDeferred?: boolean | undefined;
  values(): Leaves;
}

/**
 * `gone` means that the resource is in the state and the provider cannot find it. `output` is a changed output of the
 * root or stack.
 */
export type Action = "gone" | "delete" | "replace" | "update" | "create" | "forget" | "output";

/**
 * One planned change. A move, an update of the state alone, and a step of a Pulumi provider resource do not count as
 * changes.
 */
export interface Change {
  /** A resource's address or URN, or `output.NAME`. */
  readonly address: string;
  readonly of?: TypeName | undefined;
  readonly action: Action;
  readonly before: Leaves;
  readonly after: Leaves;
  /** The attributes that force a replacement. */
  readonly forcing: readonly string[];
  /**
   * Whether the configuration computes the value at this path from other values, so that it may only be following their
   * change. If this is missing, any path may be.
   */
  mayFollow?(path: string): boolean;
  /** For a root's output, what its expression names directly. */
  readonly refersTo?: readonly string[] | undefined;
}

/** An error or a warning of the engine or a provider. */
export interface Diagnostic {
  /** The text, with every known secret hidden. */
  readonly message: string;
  readonly address?: string | undefined;
  /** The type of the resource that it is about. */
  readonly of?: TypeName | undefined;
  /** The types that its expression or its text refers to. */
  readonly refersTo: readonly TypeName[];
  readonly location?: Location | undefined;
}

export interface Plan {
  /** `instances` and `changes` are keyed by address or URN. */
  readonly instances: ReadonlyMap<string, Instance>;
  readonly changes: ReadonlyMap<string, Change>;
  /** Empty if the plan ran to the end. */
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
  /** The resources that are in the state and that the plan left out. */
  readonly unplanned: readonly string[];
  /**
   * The name of the provider configuration that manages a resource, such as `aws.west`. Undefined if that has no
   * settings, and so chooses no account of its own.
   */
  configurationOf?(address: string): string | undefined;
}

/** The plan of an engine that stopped before it planned anything. */
export function failedPlan(errors: readonly Diagnostic[]): Plan {
  return { instances: new Map(), changes: new Map(), errors, warnings: [], unplanned: [] };
}

/** Whether the state had any resource to plan. */
export const hasState = ({ instances, changes }: Plan): boolean =>
  [...instances.values()].some(({ of, isImported }) => of.kind === "resources" && !isImported) ||
  [...changes.values()].some(({ action }) => action === "gone");
