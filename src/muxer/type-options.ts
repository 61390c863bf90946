/**
 * Declares the manifest's keys for one resource type. The rules, the manifest's validation and JSON Schema,
 * and the validation of an SDK's parameter are all derived from this table.
 */

/** The TypeScript type of each form of value. A key's form can also be a list of the allowed words. */
interface Forms {
  readonly flag: boolean;
  /** `error`, `allow`, or a version, which allows the upgrade to that release alone. */
  readonly stopOrAllow: string;
  /** The same, with `hold` in place of `error`. */
  readonly holdOrAllow: string;
  readonly token: string;
  readonly tokens: readonly string[];
  readonly types: readonly string[];
  readonly versions: ReadonlyMap<number, number>;
  /** Maps an attribute's old dotted path, such as `rule.port`, to its new name. */
  readonly renames: Readonly<Record<string, string>>;
}

export type OptionForm = keyof Forms;

const TABLE = {
  token: { form: "token", help: "Its Pulumi token." },
  previousTokens: { form: "tokens", help: "Tokens that the type had in another Pulumi package." },
  movedFrom: { form: "types", help: "Upstream types that it replaces." },
  schemaVersions: {
    form: "versions",
    help: "Presents state that an earlier release stored under one schema version as another.",
  },
  replace: { form: ["deleteFirst", "createFirst"], help: "The order of a replacement." },
  upgradeReplace: {
    form: "stopOrAllow",
    help: "Whether an upgrade of the provider alone may replace it: error, allow, or the one release that may.",
  },
  upgradeUpdate: {
    form: "stopOrAllow",
    help: "Whether an upgrade of the provider alone may update it in place: error, allow, or the one release that may.",
  },
  upgradeOutputs: {
    form: "holdOrAllow",
    help: "Whether dependents see an output that only an upgrade of the provider changed: hold, allow, or the one release for which they do.",
  },
  renamed: {
    form: "renames",
    help: "Attributes that upstream renamed, as `old: new`. Programs may use either name.",
  },
  refreshBeforeUpdate: { form: "flag", help: "Whether Pulumi refreshes the resource before each update." },
} as const;

type ValueOf<F> = F extends OptionForm ? Forms[F] : F extends readonly (infer Word)[] ? Word : never;
type Options = { readonly [K in keyof typeof TABLE]?: ValueOf<(typeof TABLE)[K]["form"]> };

/** What the manifest says of one served type. */
export interface TypeOptions extends Options {}

export const OPTION_KEYS = Object.keys(TABLE) as (keyof TypeOptions)[];

/** Builds a record with one value for each key, such as its validator. */
export function mapOptions<T>(
  make: (form: OptionForm | readonly string[], help: string) => T,
): Record<keyof TypeOptions, T> {
  const entries = OPTION_KEYS.map((key) => [key, make(TABLE[key].form, TABLE[key].help)]);
  return Object.fromEntries(entries);
}
