import type { Path, Unknown } from "../cty/index.js";
import type { Field, Fields } from "./field.js";
import type { Data, Flag, Known, Owed, Returned, Shape, ValueOf, Values } from "./infer.js";

/** A value, or a promise of one. */
export type Awaitable<T> = T | PromiseLike<T>;

/** Nothing, as a function with no `return` gives. */
// biome-ignore lint/suspicious/noConfusingVoidType: `undefined` would refuse such a function
export type Nothing = void;

/** What every function of a provider receives. To fail, throw. */
export interface Context {
  /** Aborts when the user interrupts the run, or a timeout passes. What the function then returns is still saved. */
  readonly signal: AbortSignal;
  /** Shows a warning, about an attribute if a path is given. */
  warn(message: string, path?: Path): void;
  /** Reports an error and goes on. The call fails, but what the function returns is saved. */
  error(message: string, path?: Path): void;
}

/** What the functions of a configured provider receive. */
export interface ClientContext<C> extends Context {
  /** What `configure` returned. */
  readonly client: C;
}

/** What is kept with a resource beside its attributes. */
export interface InstanceContext {
  /** Data that is stored with the resource and never shown: null until it is set. */
  readonly privateData: Data;
  /** Replaces the private data with anything that JSON can hold. */
  setPrivateData(data: unknown): void;
}

/** What `create`, `update` and `delete` receive. */
export interface ApplyContext<M, C> extends ClientContext<C>, InstanceContext {
  /** Records the attributes that are known so far. If the function then throws, these are saved in the state. */
  save(values: Returned<M>): void;
}

/** What `create` and `update` receive. */
export interface WriteContext<M, C> extends ApplyContext<M, C> {
  /** What the program set, with defaults and write-only attributes. */
  readonly config: Values<M, "config">;
  /** The planned state. The function's result is merged into it. */
  readonly planned: Values<M, "planned">;
}

/** What `plan` receives. */
export interface PlanContext<M, C> extends ClientContext<C>, InstanceContext {
  /** Null when the resource is to be created. */
  readonly prior: Values<M> | null;
  readonly config: Values<M, "draft">;
  /** The plan so far. The function's result is merged into it. */
  readonly planned: Values<M, "draft">;
  /** Replaces the resource, if the value at the path changes. */
  replace(name: keyof M & string, ...steps: Path): void;
}

/** Attributes as they are stored, which may not match the current schema. */
export type Stored = Readonly<Record<string, Data>>;

/** Upgraders by the version that they read. Each returns the next version's attributes. */
export type Upgraders = Readonly<Record<number, (stored: Stored, context: Context) => Awaitable<object>>>;

/** What identifies the remote object of a resource. */
interface IdentityDefinition<M, I> {
  /** Import needs the required attributes. */
  readonly schema: I;
  readonly version?: number;
  readonly upgrade?: Upgraders;
  of(state: Values<M>): Values<I, "given">;
}

/** The documentation of a provider, type or function. */
export interface Described {
  /** In Markdown. */
  readonly description?: string;
  /** A warning for programs that use it. */
  readonly deprecated?: string;
}

/** A resource type with the fields `M`, identity fields `I` and client `C`. */
export interface ResourceDefinition<M = Fields, I = Fields, C = unknown> extends Described {
  readonly schema: M;
  /** The schema version, 0 by default. */
  readonly version?: number;
  /** State passes through each upgrader from its own version up. */
  readonly upgrade?: Upgraders;
  /** Converts the state of another type, by that type's name, into this type's state. */
  readonly moveFrom?: Readonly<
    Record<
      string,
      (
        stored: Stored,
        context: Context & InstanceContext & { readonly address: string; readonly version: number },
      ) => Awaitable<Returned<NoInfer<M>>>
    >
  >;
  readonly identity?: IdentityDefinition<NoInfer<M>, I>;
  /**
   * After how long each function's `signal` aborts, as in `"90s"` or `"1h30m"`. Programs can change these, with
   * a `timeouts` block or Pulumi's `customTimeouts`.
   */
  readonly timeouts?: { readonly [K in "create" | "read" | "update" | "delete"]?: string };
  /** Checks attributes against each other, before the provider is configured. */
  validate?(context: Context & { readonly config: Values<M, "draft"> }): Awaitable<Nothing>;
  /** Adjusts the plan of a create or update. */
  plan?(
    context: PlanContext<M, C>,
  ): Awaitable<{ readonly [K in keyof M]?: ValueOf<M[K], "draft"> | Unknown } | Nothing>;
  /** Returns the computed attributes. */
  create(context: WriteContext<M, C>): Awaitable<Result<NoInfer<M>, "computed">>;
  /** Returns what differs from `state`, or null if the object is gone. Without it, state is taken as true. */
  read?(
    context: ClientContext<C> & InstanceContext & { readonly state: Values<M> },
  ): Awaitable<Returned<NoInfer<M>> | null>;
  /** Returns the recomputed attributes. Without it, every change replaces the resource. */
  update?(
    context: WriteContext<M, C> & { readonly prior: Values<M> },
  ): Awaitable<Result<NoInfer<M>, "recomputed">>;
  /** Deletes the object. Without it, the resource is only removed from the state. */
  delete?(context: ApplyContext<M, C> & { readonly state: Values<M> }): Awaitable<unknown>;
  /** Returns enough attributes for `read` to find the object. `identity` is null for an import by ID. */
  import?(
    context: ClientContext<C> &
      InstanceContext & { readonly id: string; readonly identity: Values<I, "config"> | null },
  ): Awaitable<Returned<NoInfer<M>>>;
}

/**
 * A function's result, which must have every attribute with the flag `G`. If there are none, it may return
 * nothing.
 */
type Result<M, G extends Flag> = [Owed<M, G>] extends [never]
  ? Returned<M> | Nothing
  : Returned<M, Owed<M, G>>;

/** A data source with the fields `M` and client `C`. */
export interface DataSourceDefinition<M = Fields, C = unknown> extends Described {
  readonly schema: M;
  /** Checks attributes against each other, before the provider is configured. */
  validate?(context: Context & { readonly config: Values<M, "draft"> }): Awaitable<Nothing>;
  /** Returns the computed attributes. */
  read(
    context: ClientContext<C> & { readonly config: Values<M, "config"> },
  ): Awaitable<Result<NoInfer<M>, "computed">>;
}

/** A pure function. It has no client, since engines call functions on unconfigured providers. */
export interface FunctionDefinition<A = Fields, V extends Shape = Shape, R extends Shape = Shape>
  extends Described {
  /** In order. Null is refused unless a parameter is `optional()`. */
  readonly parameters: A;
  /** The type of any further arguments. */
  readonly variadic?: Field<V>;
  readonly returns: Field<R>;
  call(
    named: {
      readonly [K in keyof A]: A[K] extends Field<infer S, infer F>
        ? Known<S, "config"> | ("optional" extends F ? null : never)
        : never;
    },
    rest: readonly Known<V, "config">[],
  ): Awaitable<Known<NoInfer<R>, "given">>;
}

/** A provider's configuration, with the fields `M`, and the client `C` that is made from it. */
export interface ProviderDefinition<M = Fields, C = unknown> extends Described {
  readonly config?: M;
  /** Runs once, before the first call that needs it. Without it, the client is the configuration. */
  configure?(context: Context & { readonly config: Values<M, "config"> }): Awaitable<C>;
  /** Releases what `configure` opened. */
  close?(client: C): Awaitable<unknown>;
}
