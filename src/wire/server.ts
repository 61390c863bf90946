import { promisify } from "node:util";
import {
  type handleServerStreamingCall,
  type handleUnaryCall,
  Metadata,
  Server,
  ServerCredentials,
  type ServiceDefinition,
  type StatusObject,
  type UntypedHandleCall,
} from "@grpc/grpc-js";
import { messageOf } from "../base/index.js";
import { redact, withSecrets } from "../secrets/index.js";
import type { Init, Method } from "./codec.js";
import { type Address, GrpcError, type MutualTls, OPTIONS, Status, targetOf } from "./grpc.js";

/** What answers one method. What it throws becomes the call's status, without secrets. */
export interface Handler {
  readonly method: ServiceDefinition[string];
  readonly handle: UntypedHandleCall;
}

export interface GrpcServer {
  readonly address: Address;
  /** Stops serving, without waiting for calls in flight. */
  close(): void;
}

function statusOf(error: unknown): StatusObject {
  const metadata = new Metadata();
  const known = error instanceof GrpcError ? error : undefined;
  if (known?.details) metadata.set("grpc-status-details-bin", Buffer.from(known.details));
  // A lone surrogate cannot be percent-encoded; a trip through UTF-8 replaces it.
  return {
    code: known?.code ?? Status.unknown,
    details: Buffer.from(redact(messageOf(error))).toString(),
    metadata,
  };
}

/** Answers a method with one message. */
export function unary<Q, R>(
  method: Method<Q, R>,
  answer: (request: Q) => Init<R> | Promise<Init<R>>,
): Handler {
  const handle: handleUnaryCall<Q, Init<R>> = ({ request }, respond) =>
    withSecrets(async () => {
      try {
        respond(null, await answer(request));
      } catch (error) {
        respond(statusOf(error));
      }
    });
  return { method, handle };
}

/** Answers a method with a stream of messages, which is abandoned if the caller goes away. */
export function streaming<Q, R>(
  method: Method<Q, R>,
  answer: (request: Q) => AsyncIterable<Init<R>>,
): Handler {
  const handle: handleServerStreamingCall<Q, Init<R>> = async (call) => {
    try {
      for await (const message of answer(call.request)) {
        if (call.cancelled) return;
        if (call.write(message)) continue;
        await new Promise<void>((resolve) => {
          const resume = (): void => resolve(void call.off("drain", resume).off("close", resume));
          call.on("drain", resume).on("close", resume);
        });
      }
      call.end();
    } catch (error) {
      call.emit("error", statusOf(error));
    }
  };
  return { method, handle };
}

/** A method without a handler is unimplemented. Port 0 takes a free one. */
export async function serveGrpc(options: {
  readonly handlers: readonly Handler[];
  readonly listen: Address;
  readonly tls?: MutualTls;
}): Promise<GrpcServer> {
  const { handlers, listen, tls } = options;
  const server = new Server(OPTIONS);
  for (const { method, handle } of handlers) server.addService({ method }, { method: handle });
  const security = tls
    ? ServerCredentials.createSsl(
        Buffer.from(tls.ca),
        [{ private_key: Buffer.from(tls.key), cert_chain: Buffer.from(tls.cert) }],
        true,
      )
    : ServerCredentials.createInsecure();
  const port = await promisify(server.bindAsync).call(server, targetOf(listen), security);
  return {
    address: "path" in listen ? listen : { host: listen.host, port },
    close: () => server.forceShutdown(),
  };
}
