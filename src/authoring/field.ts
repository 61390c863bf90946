import { didYouMean, TfmuxError } from "../base/index.js";
import {
  type BigNumber,
  boolType,
  convert,
  dynamicType,
  fromPlain,
  listOf,
  mapOf,
  numberType,
  objectOf,
  setOf,
  stringType,
  type Type,
  tupleOf,
  type Value,
} from "../cty/index.js";
import type { Attribute, Block, NestedBlock, Nesting } from "../schema/index.js";
import { nestedType } from "../schema/index.js";
import type { Data, Flag, Known, Shape } from "./infer.js";

/** What a field declares, as data. */
export interface FieldSpec extends Omit<Attribute, "nested"> {
  /** The fields of a nested attribute or block. */
  readonly objects?: Omit<NestedBlock, "block"> & { readonly fields: Fields; readonly isBlock: boolean };
  readonly default?: Value;
  readonly forceNew?: boolean;
  readonly recomputed?: boolean;
  /** Whether its numbers may be more precise than a JavaScript number. */
  readonly exact?: boolean;
  readonly checks?: readonly ((value: never) => string | undefined)[];
  readonly equivalent?: (a: never, b: never) => boolean;
  /** The names of sibling fields. */
  readonly conflictsWith?: readonly string[];
  readonly exactlyOneOf?: readonly string[];
}

/** Inclusive limits. */
interface Limits {
  readonly min?: number;
  readonly max?: number;
}

function outside({ min = -Infinity, max = Infinity }: Limits, value: number): string | undefined {
  if (value >= min && value <= max) return undefined;
  return min === -Infinity
    ? `at most ${max}`
    : max === Infinity
      ? `at least ${min}`
      : `from ${min} to ${max}`;
}

/** The shapes that have a length. */
type Sized =
  | { leaf: string }
  | { array: Shape }
  | { record: Shape }
  | { nesting: "list" | "set" | "map"; fields: Fields };

/** The attributes and blocks of an object, by their Terraform names. */
export type Fields = Readonly<Record<string, Field<Shape, Flag>>>;

/** An attribute or block, made by `t`. It is optional until a method says otherwise; each returns a copy. */
export class Field<out S extends Shape, out F extends Flag = never> {
  /** Never set. It exists only so that TypeScript can infer the types of values. */
  declare readonly inferred?: { readonly shape: S; readonly flags: F };
  readonly spec: FieldSpec;

  /** Use `t`. */
  constructor(spec: FieldSpec) {
    this.spec = spec;
  }

  /** The program must set it. */
  required(): Field<S, F | "required"> {
    return new Field({ ...this.spec, required: true });
  }

  /** The program may set it. Needed only beside `computed` or `recomputed`. */
  optional(): Field<S, F | "optional"> {
    return new Field({ ...this.spec, optional: true });
  }

  /** The provider sets it on create, and updates keep it. */
  computed(): Field<S, F | "computed"> {
    return new Field({ ...this.spec, computed: true });
  }

  /** The provider sets it on create and again on every update. */
  recomputed(): Field<S, F | "computed" | "recomputed"> {
    return new Field({ ...this.spec, computed: true, recomputed: true });
  }

  /** The provider may leave this computed attribute null. */
  nullable(): Field<S, F | "nullable"> {
    return new Field(this.spec);
  }

  /** The value where the program sets none. */
  default(value: Known<S, "given">): Field<S, F | "default"> {
    return new Field({ ...this.spec, optional: true, default: convert(this.spec.type, fromPlain(value)) });
  }

  /** A change to it replaces the resource. */
  forceNew(): Field<S, F> {
    return new Field({ ...this.spec, forceNew: true });
  }

  /** It is a secret in state, and hidden in messages. */
  sensitive(): Field<S, F> {
    return new Field({ ...this.spec, sensitive: true });
  }

  /** It is in `config` only, and never in a plan or in state. */
  writeOnly(): Field<S, F | "writeOnly"> {
    return new Field({ ...this.spec, writeOnly: true });
  }

  /** Refuses a configured value, once it is known, if `check` returns a message. */
  check(check: (value: Known<S, "config">) => string | undefined): Field<S, F> {
    return new Field({ ...this.spec, checks: [...(this.spec.checks ?? []), check] });
  }

  /** The program must set one of these values, which become its type. */
  oneOf<const V extends Known<S, "config"> & (string | number)>(
    ...values: V[]
  ): Field<{ leaf: V; given: Known<S, "given"> }, F> {
    const message = `Must be one of ${values.map((value) => JSON.stringify(value)).join(", ")}`;
    return new Field(this.check((value) => (values.includes(value as V) ? undefined : message)).spec);
  }

  /** The number that the program sets must lie within the limits. */
  range(this: Field<{ leaf: number }, F>, limits: Limits): Field<S, F> {
    const check = (value: number): string | undefined => outside(limits, value)?.replace(/^/, "Must be ");
    return new Field(this.check(check).spec);
  }

  /** The number of characters in a string, or of members in a collection, must lie within the limits. */
  length(this: Field<Sized, F>, limits: Limits): Field<S, F> {
    const check = (value: string | object): string | undefined =>
      outside(limits, (typeof value === "string" ? [...value] : Object.keys(value)).length)?.replace(
        /^/,
        "Its length must be ",
      );
    return new Field(this.check(check).spec);
  }

  /** The string that the program sets must match. `message` replaces the one that quotes the pattern. */
  pattern(this: Field<{ leaf: string }, F>, pattern: RegExp, message = `Must match ${pattern}`): Field<S, F> {
    return new Field(this.check((value) => (value.search(pattern) < 0 ? message : undefined)).spec);
  }

  /** The program may not set it together with any of these fields of the same object. */
  conflictsWith(...names: string[]): Field<S, F> {
    return new Field({ ...this.spec, conflictsWith: names });
  }

  /** The program must set exactly one of this field and these others of the same object. */
  exactlyOneOf(...names: string[]): Field<S, F> {
    return new Field({ ...this.spec, exactlyOneOf: names });
  }

  /**
   * Says which values mean the same. If a new value is equivalent to the stored one, the stored one is kept
   * and nothing changes.
   */
  equivalent(equivalent: (a: Known<S, "state">, b: Known<S, "state">) => boolean): Field<S, F> {
    return new Field({ ...this.spec, equivalent });
  }

  /** Documents it, in Markdown. */
  describe(description: string): Field<S, F> {
    return new Field({ ...this.spec, description, markdown: true });
  }

  /** Warns programs that set it. */
  deprecated(deprecationMessage: string): Field<S, F> {
    return new Field({ ...this.spec, deprecated: true, deprecationMessage });
  }
}

/** A field that is only a type, as the members of a collection are. */
type Member = Field<Shape>;

/** How many blocks a list or set may hold. */
interface BlockLimits {
  readonly minItems?: number;
  readonly maxItems?: number;
}

/** The makers of fields. */
export interface FieldMakers {
  string(): Field<{ leaf: string }>;
  /** A number that JavaScript holds exactly. Configuration with any other is refused. */
  number(): Field<{ leaf: number }>;
  /** Any number. One that JavaScript would round arrives as a `BigNumber`; a `bigint` may be returned. */
  bigNumber(): Field<{ leaf: number | BigNumber; given: bigint }>;
  bool(): Field<{ leaf: boolean }>;
  /** A value of any type. */
  dynamic(): Field<{ leaf: Data }>;
  list<S extends Shape>(element: Field<S>): Field<{ array: S }>;
  set<S extends Shape>(element: Field<S>): Field<{ array: S }>;
  map<S extends Shape>(element: Field<S>): Field<{ record: S }>;
  tuple<const M extends readonly Member[]>(elements: M): Field<{ tuple: M }>;
  /** An object type. Its members are only types; for members with rules of their own, use `nested`. */
  object<M extends Readonly<Record<string, Member>>>(members: M): Field<{ object: M }>;
  /** An attribute that holds objects with attributes of their own. */
  nested<N extends Exclude<Nesting, "group">, M extends Fields>(
    nesting: N,
    fields: M,
  ): Field<{ nesting: N; fields: M }>;
  /** A block. An absent collection of blocks is empty, and an absent `group` has no attribute set. */
  block<N extends Nesting, M extends Fields>(
    nesting: N,
    fields: M,
    limits?: BlockLimits,
  ): Field<{ nesting: N; fields: M }, N extends "single" ? never : "present">;
}

/** Makes the fields of a schema: `t.string().required().forceNew()`. */
export const t: FieldMakers = {
  string: () => new Field({ type: stringType }),
  number: () => new Field({ type: numberType }),
  bigNumber: () => new Field({ type: numberType, exact: true }),
  bool: () => new Field({ type: boolType }),
  dynamic: () => new Field({ type: dynamicType, exact: true }),
  list: (element) => composite(listOf(element.spec.type), [element]),
  set: (element) => composite(setOf(element.spec.type), [element]),
  map: (element) => composite(mapOf(element.spec.type), [element]),
  tuple: (elements) => composite(tupleOf(elements.map(({ spec }) => spec.type)), elements),
  object: (members) =>
    composite(
      objectOf(Object.entries(members).map(([name, { spec }]) => [name, spec.type])),
      Object.values(members),
    ),
  nested: (nesting, fields) => objects({ nesting, fields, isBlock: false }),
  block: (nesting, fields, limits) => objects({ ...limits, nesting, fields, isBlock: true }),
};

function composite<S extends Shape>(type: Type, members: readonly Member[]): Field<S> {
  // A member's rules are refused rather than ignored, since ignoring `sensitive` would leak a secret.
  if (members.some(({ spec }) => Object.keys(spec).some((key) => key !== "type" && key !== "exact"))) {
    throw new TfmuxError(
      "usage",
      `The members of a ${type.kind} are only types. Put rules on the ${type.kind} itself, or use t.nested().`,
    );
  }
  return new Field({ type, exact: members.some(({ spec }) => spec.exact) });
}

function objects<S extends Shape, F extends Flag>(held: NonNullable<FieldSpec["objects"]>): Field<S, F> {
  return new Field({
    type: nestedType({ nesting: held.nesting, block: blockOf(held.fields) }),
    objects: held,
  });
}

const NAME = /^[a-z_][a-z0-9_]*$/;

/** The schema that fields describe. Throws if they break one of Terraform's rules. */
export function blockOf(fields: Fields): Block {
  const attributes = new Map<string, Attribute>();
  const blocks = new Map<string, NestedBlock>();
  for (const [name, field] of Object.entries(fields)) {
    const fault =
      field instanceof Field
        ? (faultOf(name, field.spec) ?? unknownSibling(field.spec, fields))
        : "must be made by t, as in t.string()";
    if (fault)
      throw new TfmuxError("usage", `The field ${JSON.stringify(name)} ${fault.replace(/[^.?]$/, "$&.")}`);
    const {
      objects,
      default: fallback,
      forceNew,
      recomputed,
      exact,
      checks,
      equivalent,
      conflictsWith,
      exactlyOneOf,
      ...declared
    } = field.spec;
    const { type, required, optional, computed, sensitive, writeOnly, ...documented } = declared;
    if (objects?.isBlock) {
      const { nesting, minItems = required ? 1 : 0, maxItems = 0 } = objects;
      blocks.set(name, { nesting, minItems, maxItems, block: { ...blockOf(objects.fields), ...documented } });
    } else {
      attributes.set(name, {
        ...declared,
        ...(objects && { nested: { nesting: objects.nesting, block: blockOf(objects.fields) } }),
        optional: optional || !(required || computed),
        computed: computed || fallback !== undefined,
      });
    }
  }
  return { attributes, blocks };
}

function faultOf(name: string, spec: FieldSpec): string | undefined {
  const provided = spec.computed || spec.default !== undefined;
  const inner = Object.values(spec.objects?.fields ?? {}).map((field) => field.spec);
  if (!NAME.test(name)) return "needs a Terraform name: lower-case letters, digits and underscores";
  if (spec.required && (spec.optional || provided)) {
    return "is required, so it cannot be optional or computed, or have a default";
  }
  if (spec.computed && spec.default !== undefined) return "cannot both be computed and have a default";
  if (spec.writeOnly && (provided || spec.forceNew)) {
    return "is write-only, so it cannot be computed, have a default or force replacement";
  }
  if (spec.objects?.isBlock && (provided || spec.sensitive || spec.writeOnly)) {
    return "is a block, so it cannot be computed, sensitive or write-only, or have a default. Use t.nested()";
  }
  if (spec.objects?.isBlock === false && inner.some(({ objects }) => objects?.isBlock)) {
    return "is a nested attribute, so it cannot hold a block";
  }
  if (spec.objects?.nesting === "set" && inner.some(holdsWriteOnly)) {
    return "is a set, so it cannot hold a write-only attribute";
  }
  return undefined;
}

function unknownSibling(
  { conflictsWith = [], exactlyOneOf = [] }: FieldSpec,
  fields: Fields,
): string | undefined {
  const name = [...conflictsWith, ...exactlyOneOf].find((other) => !Object.hasOwn(fields, other));
  return name && `names "${name}", which is not beside it.${didYouMean(name, Object.keys(fields))}`;
}

function holdsWriteOnly(spec: FieldSpec): boolean {
  return (
    spec.writeOnly || Object.values(spec.objects?.fields ?? {}).some((field) => holdsWriteOnly(field.spec))
  );
}
