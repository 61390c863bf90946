import { Client, connectivityState, credentials, type ServiceError } from "@grpc/grpc-js";
import type { Init, Method } from "./codec.js";
import { type Address, GrpcError, type MutualTls, OPTIONS, targetOf } from "./grpc.js";

/** A connection to a gRPC server. Calls have no deadline and are never repeated; they fail with a `GrpcError`. */
export interface GrpcClient {
  /** False once the connection has failed or been lost. */
  readonly open: boolean;
  unary<Q, R>(method: Method<Q, R>, request: Init<Q>): Promise<R>;
  /** Starts the call at once. Leaving the iteration early cancels it. */
  stream<Q, R>(method: Method<Q, R>, request: Init<Q>): AsyncIterable<R>;
  close(): void;
}

const failure = ({ code, details }: ServiceError): GrpcError => new GrpcError(code, details);

export function connectGrpc(address: Address, tls?: MutualTls): GrpcClient {
  const security = tls
    ? credentials.createSsl(Buffer.from(tls.ca), Buffer.from(tls.key), Buffer.from(tls.cert))
    : credentials.createInsecure();
  const client = new Client(targetOf(address), security, {
    ...OPTIONS,
    "grpc.enable_retries": 0,
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.client_idle_timeout_ms": 2 ** 31 - 1,
    "grpc.default_authority": "localhost",
    ...(tls && { "grpc.ssl_target_name_override": "localhost" }),
  });
  const channel = client.getChannel();
  let open = true;
  const watch = (state: connectivityState): void =>
    channel.watchConnectivityState(state, Number.POSITIVE_INFINITY, () => {
      const next = channel.getConnectivityState(false);
      open = next === connectivityState.CONNECTING || next === connectivityState.READY;
      if (open) watch(next);
    });
  watch(connectivityState.IDLE);

  return {
    get open() {
      return open;
    },
    unary: ({ path, requestSerialize, responseDeserialize }, request) =>
      new Promise((resolve, reject) => {
        // grpc-js records a stack trace for every call, which nothing here reads.
        const { stackTraceLimit } = Error;
        Error.stackTraceLimit = 0;
        try {
          client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, response) =>
            error ? reject(failure(error)) : resolve(response as ReturnType<typeof responseDeserialize>),
          );
        } finally {
          Error.stackTraceLimit = stackTraceLimit;
        }
      }),
    stream({ path, requestSerialize, responseDeserialize }, request) {
      const call = client.makeServerStreamRequest(path, requestSerialize, responseDeserialize, request);
      let failed: GrpcError | undefined;
      call.on("error", (error: ServiceError) => {
        failed = failure(error);
      });
      return (async function* () {
        try {
          yield* call;
          if (failed) throw failed;
        } catch (error) {
          throw failed ?? error;
        } finally {
          call.cancel();
        }
      })();
    },
    close: () => client.close(),
  };
}
