/** A plan as one record, whichever engine made it. It holds secrets; a `Finding` does not. */
import type { RuleKind } from "../../muxer/index.js";
import type { Leaves } from "./values.js";

/** A type of some provider, which is what a pin holds back. */
export interface TypeName {
  readonly kind: RuleKind;
  /** As a manifest's rules name it. */
  readonly type: string;
  /** The provider's address, or a static package's name. */
  readonly provider: string;
}

export const keyOf = ({ kind, type, provider }: TypeName): string => `${provider} ${kind} ${type}`;

export interface Location {
  /** Absolute. */
  readonly file: string;
  readonly line: number;
}

/** A resource in the state, or a data source, as this plan read it. */
export interface Instance {
  readonly of: TypeName;
  /** Its address without instance keys, which is how others name it in `dependsOn`. */
  readonly block: string;
  readonly dependsOn: readonly string[];
  values(): Leaves;
}

/** `gone`: it is in the state, and the provider cannot find it. `output`: an output of the root or stack changes. */
export type Action = "gone" | "delete" | "replace" | "update" | "create" | "forget" | "output";

/** A move, a state-only update and a step of the provider itself are no changes, and have none of these. */
export interface Change {
  /** A resource's address or URN, or `output.NAME`. */
  readonly address: string;
  readonly of?: TypeName | undefined;
  readonly action: Action;
  readonly before: Leaves;
  readonly after: Leaves;
  /** The attributes that force a replacement. */
  readonly forcing: readonly string[];
  /** Whether the program may have made the value at a path differ, from other things that differ. Without it, any. */
  mayFollow?(path: string): boolean;
}

/** An error or a warning of the engine or a provider. */
export interface Diagnostic {
  /** With every known secret hidden. */
  readonly message: string;
  readonly address?: string | undefined;
  /** The type of the resource that it is about. */
  readonly of?: TypeName | undefined;
  /** The types that its expression or its text refers to. */
  readonly refersTo: readonly TypeName[];
  readonly location?: Location | undefined;
}

export interface Plan {
  /** By address or URN. */
  readonly instances: ReadonlyMap<string, Instance>;
  readonly changes: ReadonlyMap<string, Change>;
  /** None, if it ran to the end. */
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
  /** The resources of the state that it left out. */
  readonly unplanned: readonly string[];
}

/** The plan of an engine that stopped before it planned anything. */
export function failedPlan(errors: readonly Diagnostic[]): Plan {
  return { instances: new Map(), changes: new Map(), errors, warnings: [], unplanned: [] };
}

/** Whether it had any resource to plan. */
export const hasState = ({ instances, changes }: Plan): boolean =>
  [...instances.values()].some(({ of }) => of.kind === "resources") ||
  [...changes.values()].some(({ action }) => action === "gone");
