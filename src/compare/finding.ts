import type { Documented, Kind } from "../schema/index.js";

/**
 * The severities, in the report's order: changes that need an edit or a decision, changes that may show in a
 * plan, and additions.
 */
export const SEVERITIES = ["breaking", "notice", "addition"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Each sort of change, with its severity. */
export const CHANGES = {
  "type-removed": "breaking",
  "version-reset": "breaking",
  "signature-changed": "breaking",
  removed: "breaking",
  retyped: "breaking",
  renested: "breaking",
  required: "breaking",
  "read-only": "breaking",
  limited: "breaking",
  "pulumi-renamed": "breaking",
  "version-raised": "notice",
  "element-added": "notice",
  "not-computed": "notice",
  sensitivity: "notice",
  deprecated: "notice",
  "type-added": "addition",
  added: "addition",
} as const satisfies Record<string, Severity>;

/** What changed in a type, or in one of its fields. */
export interface Difference {
  readonly change: keyof typeof CHANGES;
  /** The field, by Terraform names without indexes. Empty for the type itself. */
  readonly path: readonly string[];
  readonly message: string;
  /** The likely successor of a removed type or field. */
  readonly renamedTo?: string | undefined;
  /** What the release that deprecated it says. Empty if it says nothing more. */
  readonly deprecation?: string | undefined;
}

/** One difference between two releases of a provider. */
export interface Finding extends Difference {
  readonly severity: Severity;
  /** `provider` is the provider's own configuration. */
  readonly kind: Kind | "provider";
  readonly type: string;
  /**
   * Whether the change affects stored state although the schema version is the same, so that no state
   * upgrader runs.
   */
  readonly noVersionBump: boolean;
}

/**
 * The deprecation message in a schema. Older protocols had no field for it, so providers put it in the
 * description.
 */
export function deprecationOf({
  deprecated,
  deprecationMessage,
  description = "",
}: Documented): string | undefined {
  if (!deprecated) return undefined;
  return deprecationMessage || (/deprecat/i.test(description) ? description : "");
}
