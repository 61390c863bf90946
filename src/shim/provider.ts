import type { Path, Value } from "../cty/index.js";
import type { FunctionSignature, ProviderSchema } from "../schema/index.js";

/** An error or warning from a provider. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail?: string;
  readonly path?: Path;
}

/** What every call answers. Values that a provider returns beside an error are still given. */
export interface Diagnosed {
  readonly diagnostics: readonly Diagnostic[];
}

/** Names the resource, data source or other thing that a call concerns. */
export interface Typed {
  readonly type: string;
}

/** A remote object as its provider last described it. */
export interface Instance {
  /** Null if there is no such object. */
  readonly state: Value;
  readonly private: Uint8Array;
  /** Null if the type has no identity, or none is known. */
  readonly identity: Value;
}

/** State as stored, under the schema version that wrote it. */
export interface RawState {
  readonly version: number;
  /** JSON text. */
  readonly json: string;
  /** Stands in for `json` in state from before Terraform 0.12. */
  readonly flatmap?: ReadonlyMap<string, string>;
}

interface Configured extends Typed {
  readonly config: Value;
}

/** `provider_meta`. Where the schema declares it and none is given, an encoded null is sent. */
interface WithMeta {
  readonly meta?: Value;
}

interface Lease {
  readonly private: Uint8Array;
  readonly renewAt?: Date;
}

/** One result of a list query, or only diagnostics. */
export interface Listed extends Diagnosed {
  readonly displayName: string;
  readonly identity: Value;
  readonly state: Value;
}

export type ActionEvent = { readonly progress: string } | Diagnosed;

/** The one internal protocol: each call's request and response. Values conform to the provider's schema. */
export interface Calls {
  validateProvider: [{ readonly config: Value }, Diagnosed];
  configure: [{ readonly config: Value; readonly terraformVersion?: string }, Diagnosed];

  /** `writeOnly` says whether the engine supports write-only attributes; by default it does. */
  validateResource: [Configured & { readonly writeOnly?: boolean }, Diagnosed];
  upgradeState: [Typed & RawState, Diagnosed & { readonly state: Value }];
  upgradeIdentity: [Typed & RawState, Diagnosed & { readonly identity: Value }];
  moveState: [
    Typed & {
      readonly sourceAddress: string;
      readonly sourceType: string;
      readonly state: RawState;
      readonly private: Uint8Array;
      readonly identity?: RawState;
    },
    Diagnosed & Instance,
  ];
  read: [Typed & WithMeta & Instance, Diagnosed & Instance];
  /** The response's `state`, `private` and `identity` are the planned ones. */
  plan: [
    Configured & WithMeta & { readonly prior: Instance; readonly proposed: Value },
    Diagnosed & Instance & { readonly requiresReplace: readonly Path[]; readonly legacy: boolean },
  ];
  apply: [
    Configured & WithMeta & { readonly prior: Value; readonly planned: Instance },
    Diagnosed & Instance & { readonly legacy: boolean },
  ];
  /** By `id`, or by `identity` if that is not null. */
  import: [
    Typed & { readonly id: string; readonly identity: Value },
    Diagnosed & { readonly imported: readonly (Typed & Instance)[] },
  ];
  generateConfig: [Typed & { readonly state: Value }, Diagnosed & { readonly config: Value }];

  validateDataSource: [Configured, Diagnosed];
  readDataSource: [Configured & WithMeta, Diagnosed & { readonly state: Value }];

  /** `type` is the function's name. An error about one argument has that argument's index as its path. */
  callFunction: [Typed & { readonly arguments: readonly Value[] }, Diagnosed & { readonly result: Value }];

  validateEphemeral: [Configured, Diagnosed];
  openEphemeral: [Configured, Diagnosed & Lease & { readonly result: Value }];
  renewEphemeral: [Typed & { readonly private: Uint8Array }, Diagnosed & Lease];
  closeEphemeral: [Typed & { readonly private: Uint8Array }, Diagnosed];

  validateList: [Configured & { readonly includeState?: Value; readonly limit?: Value }, Diagnosed];
  list: [
    Configured & { readonly includeState: boolean; readonly limit: number },
    Diagnosed & { readonly results: AsyncIterable<Listed> },
  ];

  validateAction: [Configured, Diagnosed];
  planAction: [Configured, Diagnosed];
  invokeAction: [Configured, Diagnosed & { readonly events: AsyncIterable<ActionEvent> }];
}

export type CallName = keyof Calls;
export type Request<K extends CallName> = Calls[K][0];
export type Response<K extends CallName> = Calls[K][1];

/**
 * A provider, whether a binary of protocol 5 or 6 or code in this process. Creating one starts nothing.
 *
 * What the provider reports comes back as diagnostics. `call` rejects, with a `TfmuxError` that names the
 * provider and the call, only if there was no usable answer. A process that died is started and configured
 * again for the next call; no call is ever repeated.
 */
export interface SubProvider {
  schema(): Promise<ProviderSchema>;
  call<K extends CallName>(name: K, request: Request<K>): Promise<Response<K>>;
  /** The functions that it offers now, beyond its schema. OpenTofu asks a configured provider for them. */
  addedFunctions?(): Promise<ReadonlyMap<string, FunctionSignature>>;
  /** Asks calls in flight to end early. They still answer. */
  stop(): Promise<void>;
  /** Ends the process, if one runs, and removes its files. */
  close(): Promise<void>;
}

/** No private bytes. */
export const NO_PRIVATE: Uint8Array = new Uint8Array();

/** The instance of an object that does not exist. */
export const ABSENT: Instance = { state: null, private: NO_PRIVATE, identity: null };

export function hasErrors({ diagnostics }: Diagnosed): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

/** A diagnostic's summary and detail as one text. */
export function describeDiagnostic({ summary, detail }: Diagnostic): string {
  return detail ? `${summary}: ${detail}` : summary;
}
