import type { ProviderSchema } from "../../schema/index.js";
import type { Init, Method } from "../../wire/index.js";
import type { Diagnosed, Diagnostic, Typed } from "../provider.js";
import { type BlockKind, Exchange } from "./exchange.js";
import { encodeDiagnosed, type Lens } from "./lenses.js";

/** One call of the internal protocol as protocol 6 carries it. `Message` is its answer, or one event of a stream. */
export interface Translation<Request, Message> {
  readonly path: string;
  encodeRequest(request: Request, schema: ProviderSchema): [Uint8Array, Exchange];
  decodeRequest(bytes: Uint8Array, schema: ProviderSchema): [Request, Exchange];
  encodeMessage(message: Message, exchange: Exchange): Uint8Array;
  decodeMessage(bytes: Uint8Array, exchange: Exchange): Message;
  /** A message that holds nothing but these diagnostics. */
  encodeDiagnostics(diagnostics: readonly Diagnostic[]): Uint8Array;
}

/** `kind` is that of the type which the request names; without it the call concerns the provider or a function. */
export function translate<Request, Message, WireRequest, WireMessage>(
  method: Method<WireRequest, WireMessage>,
  kind: BlockKind | undefined,
  request: Lens<Request, NoInfer<WireRequest>>,
  message: Lens<Message, NoInfer<WireMessage>>,
  onlyDiagnostics: (ours: Diagnosed) => NoInfer<Init<WireMessage>> = (ours) =>
    encodeDiagnosed(ours) as Init<WireMessage>,
): Translation<Request, Message> {
  const begin = (subject: unknown, schema: ProviderSchema): Exchange =>
    new Exchange(schema, kind, (subject as Partial<Typed>).type ?? "");
  return {
    path: method.path,
    encodeRequest(ours, schema) {
      const exchange = begin(ours, schema);
      return [method.requestSerialize(request.to(ours, exchange)), exchange];
    },
    decodeRequest(bytes, schema) {
      const wire = method.requestDeserialize(bytes);
      const exchange = begin(wire, schema);
      return [request.from(wire, exchange), exchange];
    },
    encodeMessage: (ours, exchange) => method.responseSerialize(message.to(ours, exchange)),
    decodeMessage: (bytes, exchange) => message.from(method.responseDeserialize(bytes), exchange),
    encodeDiagnostics: (diagnostics) => method.responseSerialize(onlyDiagnostics({ diagnostics })),
  };
}
