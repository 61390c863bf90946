import type { Documented, Kind } from "../schema/index.js";

/** In the order of a report: what needs an edit or a decision, what may show in a plan, and what is only new. */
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
  /** Stored state is affected, yet the schema version is the same, so no upgrader is meant for it. */
  readonly noVersionBump: boolean;
}

/** The schema's own words on a deprecation. Before protocols had a field for them, they went in the description. */
export function deprecationOf({
  deprecated,
  deprecationMessage,
  description = "",
}: Documented): string | undefined {
  if (!deprecated) return undefined;
  return deprecationMessage || (/deprecat/i.test(description) ? description : "");
}
