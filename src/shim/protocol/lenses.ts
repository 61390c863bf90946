import type { Path, Value } from "../../cty/index.js";
import type * as pb from "../../wire/generated/tfplugin.js";
import type { Init } from "../../wire/index.js";
import type { Diagnosed, Diagnostic, Instance, RawState, Typed } from "../provider.js";
import type { Exchange } from "./exchange.js";

/** Both directions between our form of a message and the wire's, so that client and server share one definition. */
export interface Lens<Ours, Wire> {
  to(ours: Ours, exchange: Exchange): Init<Wire>;
  from(wire: Wire, exchange: Exchange): Ours;
}

/** Two lenses over different fields of one message. */
export function both<A, B, WireA, WireB>(a: Lens<A, WireA>, b: Lens<B, WireB>): Lens<A & B, WireA & WireB> {
  return {
    to: (ours, x) => Object.assign(a.to(ours, x) as object, b.to(ours, x)) as Init<WireA & WireB>,
    from: (wire, x) => Object.assign(a.from(wire, x) as A & object, b.from(wire, x)),
  };
}

/** What tfmux can do as a client. */
export const client: pb.Client = { writeOnly: true };

export function encodePath(path: Path): Init<pb.Path> {
  return {
    steps: path.map((step) =>
      typeof step === "string" ? { name: step } : typeof step === "number" ? { index: step } : step,
    ),
  };
}

/** An SDK may send a step with no selector, for a set's member. The path then ends at the set. */
export function decodePath({ steps }: pb.Path): Path {
  const path = steps.map(
    ({ name, key, index }) => name ?? index ?? (key === undefined ? undefined : { key }),
  );
  const end = path.indexOf(undefined);
  return (end < 0 ? path : path.slice(0, end)) as Path;
}

const ERROR = 1;
const WARNING = 2;

export function decodeDiagnostic({ severity, summary, detail, path }: pb.Diagnostic): Diagnostic {
  return {
    severity: severity === WARNING ? "warning" : "error",
    summary,
    ...(detail && { detail }),
    ...(path?.steps.length && { path: decodePath(path) }),
  };
}

function encodeDiagnostic({ severity, summary, detail, path }: Diagnostic): Init<pb.Diagnostic> {
  return {
    severity: severity === "warning" ? WARNING : ERROR,
    summary,
    detail,
    path: path && encodePath(path),
  };
}

export function encodeDiagnosed({ diagnostics }: Diagnosed): Init<pb.Diagnosed> {
  return { diagnostics: diagnostics.map(encodeDiagnostic) };
}

export const diagnosed: Lens<Diagnosed, pb.Diagnosed> = {
  to: encodeDiagnosed,
  from: ({ diagnostics }) => ({ diagnostics: diagnostics.map(decodeDiagnostic) }),
};

export const configured: Lens<Typed & { readonly config: Value }, pb.Configured> = {
  to: ({ type, config }, x) => ({ type, config: x.encode(config), client }),
  from: ({ type, config }, x) => ({ type, config: x.decode(config) }),
};

type WireInstance = Pick<pb.ReadResponse, "state" | "private" | "identity">;

/** An instance of the type that the call concerns, or of the type that it names itself. */
export const instance: Lens<Instance & Partial<Typed>, WireInstance & Partial<Typed>> = {
  to: (ours, x) => ({
    state: x.encode(ours.state, x.resource(ours.type ?? x.type)),
    private: x.private(ours.private),
    identity: x.encodeIdentity(ours.identity, ours.type),
  }),
  from: (wire, x) => ({
    state: x.decode(wire.state, x.resource(wire.type ?? x.type)),
    private: x.private(wire.private),
    identity: x.decodeIdentity(wire.identity, wire.type),
  }),
};

export function encodeStored({ json, flatmap }: RawState, x: Exchange): Init<pb.Stored> {
  return { json: x.stored(json), flatmap };
}

export function decodeStored(version: number, stored: pb.Stored | undefined): RawState {
  const json = stored ? Buffer.from(stored.json).toString() : "";
  return stored?.flatmap.size ? { version, json, flatmap: stored.flatmap } : { version, json };
}

export const stored: Lens<Typed & RawState, pb.UpgradeRequest> = {
  to: (ours, x) => ({ type: ours.type, version: ours.version, stored: encodeStored(ours, x) }),
  from: (wire) => ({ type: wire.type, ...decodeStored(wire.version, wire.stored) }),
};

/** An answer of one value, which we call `key`. */
export function answering<Key extends string>(
  key: Key,
): Lens<Diagnosed & Record<Key, Value>, pb.ValueResponse> {
  return both(diagnosed, {
    to: (ours: Record<Key, Value>, x) => ({ value: x.encode(ours[key]) }),
    from: (wire: { value?: pb.Encoded }, x) => ({ [key]: x.decode(wire.value) }) as Record<Key, Value>,
  });
}

export const leased: Lens<Typed & { readonly private: Uint8Array }, pb.LeaseRequest> = {
  to: (ours, x) => ({ type: ours.type, private: x.private(ours.private) }),
  from: (wire, x) => ({ type: wire.type, private: x.private(wire.private) }),
};

export const lease: Lens<
  Diagnosed & { readonly private: Uint8Array; readonly renewAt?: Date },
  pb.RenewResponse
> = {
  to: (ours, x) => {
    const at = ours.renewAt?.getTime();
    const renewAt =
      at === undefined ? undefined : { seconds: Math.floor(at / 1000), nanos: (at % 1000) * 1e6 };
    return { ...diagnosed.to(ours, x), private: x.private(ours.private), renewAt };
  },
  from: (wire, x) => ({
    ...diagnosed.from(wire, x),
    private: x.private(wire.private),
    renewAt: wire.renewAt && new Date(wire.renewAt.seconds * 1000 + wire.renewAt.nanos / 1e6),
  }),
};
