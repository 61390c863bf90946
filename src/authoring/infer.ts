import type { BigNumber, Unknown } from "../cty/index.js";

/** Ordinary data of any shape. */
export type Data =
  string | number | BigNumber | boolean | null | readonly Data[] | { readonly [key: string]: Data };

/** What the type of a field's value is inferred from. `Known` lists the cases. */
export type Shape = object;

/** The rules of a field that bear on the type of its value. */
export type Flag =
  "required" | "optional" | "computed" | "recomputed" | "nullable" | "default" | "writeOnly" | "present";

/**
 * The stage at which a value is seen. In `config` and `state` everything is known. In `planned`, computed
 * attributes may be unknown, and in `draft` anything may be. `given` is what a provider returns, where a
 * nullable attribute may be left out.
 */
type Phase = "config" | "state" | "planned" | "draft" | "given";

/** The value of a shape, where it is neither null nor unknown. */
export type Known<S, P extends Phase> = S extends { leaf: infer T }
  ? T | (P extends "given" ? (S extends { given: infer G } ? G : never) : never)
  : S extends { array: infer E }
    ? readonly Element<E, P>[]
    : S extends { record: infer E }
      ? Readonly<Record<string, Element<E, P>>>
      : S extends { tuple: infer M }
        ? { readonly [K in keyof M]: Element<ShapeOf<M[K]>, P> }
        : S extends { object: infer M }
          ? { readonly [K in keyof M]: Element<ShapeOf<M[K]>, P> }
          : S extends { nesting: infer N; fields: infer M }
            ? N extends "single" | "group"
              ? Values<M, P>
              : Known<N extends "map" ? { record: Single<M> } : { array: Single<M> }, P>
            : never;

/** The shape of one object. */
type Single<M> = { nesting: "single"; fields: M };

/** The value of a member of a collection. */
type Element<S, P extends Phase> = Known<S, P> | (P extends "draft" ? Unknown : never);

/** How a field carries its shape and flags. The member is never set. */
interface Inferred<S, F> {
  readonly inferred?: { readonly shape: S; readonly flags: F };
}

/** The shape of a field. */
type ShapeOf<X> = X extends Inferred<infer S, Flag> ? S : never;

/** Whether a field has any of some flags. */
type Has<X, G extends Flag> =
  X extends Inferred<Shape, infer F> ? ([Extract<F, G>] extends [never] ? false : true) : never;

/** `null`, if the field can be null in a phase. */
type NullIn<X, P extends Phase> =
  Has<X, "nullable"> extends true
    ? null
    : P extends "config"
      ? Has<X, "required" | "present" | "default"> extends true
        ? never
        : null
      : Has<X, "writeOnly"> extends true
        ? null
        : Has<X, "required" | "present" | "default" | "computed"> extends true
          ? P extends "draft"
            ? Has<X, "computed"> extends true
              ? null
              : never
            : never
          : null;

/** The value of a field in a phase. */
export type ValueOf<X, P extends Phase> = [P, Has<X, "writeOnly">] extends ["state" | "planned", true]
  ? null
  :
      | Element<ShapeOf<X>, P>
      | NullIn<X, P>
      | ([P, Has<X, "computed">] extends ["planned", true] ? Unknown : never);

/** The object that fields describe, in a phase. */
export type Values<M, P extends Phase = "state"> = P extends "given"
  ? Returned<M, { [K in keyof M]: null extends NullIn<M[K], P> ? never : K }[keyof M]>
  : { readonly [K in keyof M]: ValueOf<M[K], P> };

/** What a provider returns: the attributes `Needed`, and any of the others. */
export type Returned<M, Needed extends keyof M = never> = {
  readonly [K in keyof M]?: ValueOf<M[K], "given"> | undefined;
} & { readonly [K in Needed]: ValueOf<M[K], "given"> };

/** The attributes that a provider must return: those with the flag `G` that are neither optional nor nullable. */
export type Owed<M, G extends Flag> = {
  [K in keyof M]: [Has<M[K], G>, Has<M[K], "optional" | "nullable">] extends [true, false] ? K : never;
}[keyof M];
